"""Where the members of a plain tar lie. `tarfile` would take minutes for the millions in a training set."""

import os
import re
from collections.abc import Iterator
from itertools import product

_BLOCK = 512
_REGULAR, _HARD_LINK, _LONG_NAME, _LONG_LINK, _EXTENDED, _SPARSE = b"0\x007", b"1", b"L", b"K", b"x", b"S"
_LONGEST_EXTENSION = 1 << 20
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\3\4")


def expand_braces(pattern: str) -> list[str]:
    """As a shell does with {000..127} and {a,b}. A name that exists is never expanded."""
    if os.path.lexists(pattern):
        return [pattern]

    def choices(inside: str) -> list[str]:
        if "," in inside:
            return inside.split(",")
        first, last = inside.split("..")
        padded = any(len(end) > 1 and end[0] == "0" for end in (first, last))
        step = 1 if int(first) <= int(last) else -1
        numbers = range(int(first), int(last) + step, step)
        if len(numbers) > 10**7:
            raise ValueError(f"{pattern!r} stands for more than ten million shards")
        return [str(number).zfill(max(len(first), len(last)) if padded else 0) for number in numbers]

    parts = re.split(r"\{(\d+\.\.\d+|[^{}]*,[^{}]*)\}", pattern)
    return list(map("".join, product(*(choices(part) if at % 2 else [part] for at, part in enumerate(parts)))))


def _number(field: bytes) -> int:
    return int.from_bytes(field[1:], "big") if field[0] == 0x80 else int(field.strip(b" \0") or b"0", 8)


def _text(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _records(extension: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each is its own length, a space, KEY=VALUE and a newline."""
    while extension:
        length = int(extension.partition(b" ")[0])
        key, value = extension[: length - 1].partition(b" ")[2].split(b"=", 1)
        yield key, value
        extension = extension[max(length, 1) :]


def _checked_size(header: bytes) -> int:
    if len(header) < _BLOCK:
        raise ValueError("it ends inside a header")
    try:
        size, checksum = _number(header[124:136]), _number(header[148:156])
    except ValueError:
        size = checksum = -1
    # The checksum's own field counts as spaces. Zeros add nothing, and most bytes are zero.
    if size < 0 or checksum != sum(header.replace(b"\0", b"")) - sum(header[148:156]) + 8 * ord(" "):
        raise ValueError("a header is damaged")
    return size


def _walk(descriptor: int) -> Iterator[tuple[bytes, int, int]]:
    end, offset = os.fstat(descriptor).st_size, 0
    stated: dict[bytes, bytes] = {}  # by extensions, for the next member
    places: dict[bytes, tuple[int, int]] = {}
    while (header := os.pread(descriptor, _BLOCK, offset)) != bytes(_BLOCK):
        if not header:
            raise ValueError("it is cut short before its end marker")
        size, kind, start = _checked_size(header), header[156:157], offset + _BLOCK
        if kind in (_LONG_NAME, _LONG_LINK, _EXTENDED):
            extension = os.pread(descriptor, min(size, _LONGEST_EXTENSION), start)
            key = b"path" if kind == _LONG_NAME else b"linkpath"
            stated.update(_records(extension) if kind == _EXTENDED else [(key, _text(extension))])
        else:
            size = int(stated.get(b"size", size))
            folder = _text(header[345:500]) if header[257:263] == b"ustar\0" else b""
            name = stated.get(b"path") or (folder and folder + b"/") + _text(header[:100])
            if kind == _SPARSE or any(key.startswith(b"GNU.sparse") for key in stated):
                raise ValueError(f"its member {os.fsdecode(name)!r} is stored sparse")
            if not 0 <= size <= end - start:
                raise ValueError(f"it is cut short in {os.fsdecode(name)!r}")
            linked = places.get(stated.get(b"linkpath") or _text(header[157:257])) if kind == _HARD_LINK else None
            if kind in _REGULAR or linked:
                places[name] = linked or (start, size)
                yield name, *places[name]
            stated = {}
        offset = start + -(-size // _BLOCK) * _BLOCK


def members(path: str, descriptor: int) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and size of each file."""
    try:
        yield from _walk(descriptor)
    except ValueError as error:
        packed = os.pread(descriptor, 8, 0).startswith(_COMPRESSED)
        cause = "it is compressed, so its members cannot be reached in any order; unpack it" if packed else error
        raise ValueError(f"{path!r} cannot be read as a tar: {cause}") from None
