"""The command's options as keywords, and the members of the library's structs that they set."""

import difflib
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_char_p
from typing import Any

from ._library import c_string

# Gives the members for a keyword's name and value.
Reader = Callable[[str, Any], dict[str, Any]]


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= operator.index(value) <= most:
        limit = f"from {least} to {most}" if most < 2**31 else f"at least {least}, and fit 64 bits"
        raise ValueError(f"{name} must be {limit}, not {value}")
    return operator.index(value)


def one_of(name: str, value: Any, *words: str) -> str:
    if str(value) not in words:
        raise ValueError(f"{name} must be {' or '.join(map(repr, words))}, not {value!r}")
    return str(value)


def _number(least: int, most: int) -> Reader:
    return lambda name, value: {name: whole_number(name, value, least, most)}


def _flag(member: str = "") -> Reader:
    return lambda name, value: {member or name: bool(value)}


def _choice(*words: str, first: int = 0) -> Reader:
    return lambda name, value: {name: first + words.index(one_of(name, value, *words))}


def _text(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be text, not {value!r}")
    if not value:
        raise ValueError(f"{name} is empty")
    return {name: c_string(value)}


def _amount(step: int, unit: str) -> Reader:
    def read(name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, str):
            found = re.fullmatch(rf"(\d+(?:\.\d+)?)([KMGT]?)(?:{unit})?", value.upper())
            if not found:
                raise ValueError(f"{name} must be a number, or text such as '512M' or '2G', not {value!r}")
            value = round(float(found[1]) * step ** " KMGT".index(found[2] or " "))
        return {name: whole_number(name, value, 1)}

    return read


def string_array(strings: Any) -> Any:
    """Of one name or of several."""
    names = [strings] if isinstance(strings, str | bytes | os.PathLike) else list(strings)
    return (c_char_p * len(names))(*map(c_string, names))


def _hashes(name: str, value: Any) -> dict[str, Any]:
    reports = string_array(value)
    return {name: reports, "hash_count": len(reports)}


def _variants(name: str, value: Any) -> dict[str, Any]:
    texts = string_array([f"{key}={stages}" for key, stages in value.items()] if isinstance(value, Mapping) else value)
    return {"variants": texts, "variant_count": len(texts)}


def _words(name: str, value: Any) -> dict[str, Any]:
    return _text(name, ",".join(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else value)


def _quality(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        value = ",".join(f"{key}={quality}" for key, quality in value.items())
    return _text("qualities", value) if isinstance(value, str) else _number(1, 100)(name, value)


_BYTES = _amount(1024, "I?B")
READING: dict[str, Reader] = {
    "no_orient": _flag("keep_orientation"),
    "palette": lambda name, value: {"palette_indices": bool(one_of(name, value, "indices"))},
    "depth": lambda name, value: {"keep_depth": one_of(name, value, "8", "keep") == "keep"},
}
PROCESSING: dict[str, Reader] = {"background": _text, "threads": _number(1, 1024), "max_pixels": _amount(1000, "P")}
WRITING: dict[str, Reader] = {
    "format": _words,
    "quality": _quality,
    "optimize": _flag(),
    "tune": _choice("none", "perceptual"),
    "dpi": _number(1, 65535),
    "subsampling": _choice("420", "422", "444"),
    "progressive": _flag(),
    "lossless": _flag(),
    "png_level": lambda name, value: {name: 0 if value == "fast" else whole_number(name, value, 1, 9)},
    "metadata": _choice("none", "color", "all", "public", first=1),
}
SEED: dict[str, Reader] = {"seed": _number(0, 2**64 - 1)}
ENGINE: dict[str, Reader] = {"memory": _BYTES, "gpu_memory": _BYTES}
JOB: dict[str, Reader] = {
    **dict.fromkeys(("files_from", "report", "device", "shard", "summary", "sheet"), _text),
    **dict.fromkeys(("overwrite", "resume", "fail_fast", "sync", "keep_suffix", "keep_time", "timings"), _flag()),
    **dict.fromkeys(("archives", "unpack", "follow_links", "keep_order"), _flag()),
    "null": _flag("null_separated"),
    "dry_run": lambda name, value: {"mode": int(bool(value)), "use_standard_streams": bool(value)},
    "memory": _BYTES,
    "pages": lambda name, value: _text(name, value if isinstance(value, str) else str(whole_number(name, value, 1))),
    "sidecars": _words,
    "variant": _variants,
    "hashes": _hashes,
    "pack": _number(1, 2**31 - 1),
    "dedupe": lambda name, value: {name: True, "dedupe_distance": whole_number(name, value, 0, 64)},
}


def read_options(options: Mapping[str, Any], *tables: Mapping[str, Reader]) -> list[dict[str, Any]]:
    """The members that each table gives. None stands for the default."""
    known = [name for table in tables for name in table]
    for name in options.keys() - known:
        meant = "".join(f"; did you mean '{near}'?" for near in difflib.get_close_matches(name, known, 1))
        raise TypeError(f"there is no option '{name}' here{meant}")
    members: list[dict[str, Any]] = [{} for _ in tables]
    for found, table in zip(members, tables, strict=True):
        for name in table.keys() & options.keys():
            if options[name] is not None:
                found.update(table[name](name, options[name]))
    return members
