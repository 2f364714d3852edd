"""One image at a time."""

import ctypes
import errno
import os
import secrets
import shutil
from contextlib import suppress
from typing import Any

from . import _options
from ._library import SAMPLES, Options, c_string, call, library
from ._pipeline import Pipeline
from ._sources import Path, describe, host_array


def load(source: Any, stages: str = "", *, device: str = "cpu", **options: Any) -> Any:
    """A path, a file's bytes or an array, upright and through `stages`, as (H, W, C). The options are a Pipeline's."""
    with Pipeline(stages, device=device, **options) as pipeline:
        return pipeline(source)


def encode(image: Any, format: str, **options: Any) -> bytes:
    """A file's bytes for an array or a Pillow image. Only "npy" holds floats."""
    (members,) = _options.read_options({"format": format, **options}, _options.WRITING | _options.PROCESSING)
    described, _pixels = describe(host_array(image), SAMPLES)
    file, size = ctypes.c_void_p(), ctypes.c_size_t()
    try:
        settings = ctypes.byref(Options(**members))
        call(library.imgpipe_encode, ctypes.byref(described), None, settings, ctypes.byref(file), ctypes.byref(size))
        return bytes((ctypes.c_char * size.value).from_address(file.value or 0))
    finally:
        library.imgpipe_free(file)


def save(image: Any, path: Path, *, format: str | None = None, overwrite: bool = True, **options: Any) -> None:
    """Writes in the format of the name's suffix. Whatever happens, the name has its old file or the whole new one."""
    named = library.imgpipe_format_of_name(c_string(path))
    if not format and not named:
        raise ValueError(f"the suffix of {os.fspath(path)!r} names no format; give one, as in format='png'")
    data = encode(image, format or named.decode(), **options)
    if not overwrite and os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(path))
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device, which must not be replaced
        with open(target, "wb") as stream:
            stream.write(data)
        return
    unfinished = os.path.join(os.path.dirname(target), f".imgpipe-{secrets.token_hex(8)}")
    try:
        with open(unfinished, "xb") as file:
            file.write(data)
        with suppress(FileNotFoundError):
            shutil.copymode(target, unfinished)
        os.replace(unfinished, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(unfinished)
