"""Paths, bytes and arrays as the engine takes them."""

import os
from collections.abc import Sequence
from ctypes import addressof, c_char_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._library import SAMPLES, SOURCE_SAMPLES, Image, Request

Path = str | os.PathLike[str]
_PILLOW_MODES = ("L", "LA", "RGB", "RGBA")


PATH, SIZE, OFFSET, BUFFER, IMAGE = COLUMNS = range(5)


class Items(NamedTuple):
    """A row of COLUMNS for each image, so that Python does next to nothing for each. `owner` keeps its addresses valid.

    An image is a file, a range of a file, a file's bytes or pixels.
    """

    table: NDArray[np.uint64]
    owner: object


def _from_pillow(image: Any) -> Any:
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode in ("F", "I"):
        raise TypeError(f"a Pillow image must have 8-bit or 16-bit samples, and the mode {image.mode} has not")
    if image.mode in _PILLOW_MODES and "transparency" not in image.info:
        return image
    gray = image.mode in ("1", "L", "La")
    has_alpha = image.mode[-1] in "Aa" or "transparency" in image.info
    has_alpha |= image.mode == "P" and image.palette.mode == "RGBA"
    return image.convert(("L" if gray else "RGB") + ("A" if has_alpha else ""))


def host_array(source: Any) -> NDArray[Any]:
    if isinstance(source, np.ndarray):
        return source
    if hasattr(source, "getbands"):
        return np.asarray(_from_pillow(source))
    if hasattr(source, "__dlpack__"):
        kind, gpu = source.__dlpack_device__()
        if kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED):
            return _dlpack.download(source, gpu)
        return np.from_dlpack(source)
    try:
        return np.asarray(memoryview(source))
    except TypeError:
        raise TypeError(f"an image is a path, bytes, an array or a Pillow image, not {type(source).__name__}") from None


def describe(array: NDArray[Any], samples: Sequence[str]) -> tuple[Image, NDArray[Any]]:
    """With the array that it points into, which is a copy only where a row's samples do not touch."""
    if array.dtype.name not in samples or not array.dtype.isnative:
        raise TypeError(f"an image's samples must be {' or '.join(samples)}, not {array.dtype}")
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] > 4 or array.size == 0 or max(array.shape) >= 2**31:
        raise ValueError(f"an image's shape is (H, W) or (H, W, C) with 1 to 4 channels, not {array.shape}")
    if not array[0].flags.c_contiguous or array.strides[0] < array[0].nbytes:
        array = array.copy()
    height, width, channels = array.shape
    return Image(array.ctypes.data, array.strides[0], width, height, channels, SAMPLES.index(array.dtype.name)), array


def name_of(source: Any) -> str | None:
    return os.fsdecode(source) if isinstance(source, str | os.PathLike) else None


def are_paths(sources: Sequence[Any]) -> bool:
    return all(issubclass(kind, str | os.PathLike) for kind in set(map(type, sources)))


def files(paths: Sequence[Any]) -> Items:
    names = np.frombuffer(os.fsencode("\0".join(["", *map(os.fspath, paths), ""])), np.uint8)
    starts = np.flatnonzero(names == 0)[:-1] + 1
    if len(starts) != len(paths):
        raise ValueError(f"{next(path for path in map(os.fspath, paths) if chr(0) in path)!r} holds a NUL")
    table = np.zeros((len(paths), len(COLUMNS)), np.uint64)
    table[:, PATH] = starts + names.ctypes.data
    return Items(table, names)


def _contents(sources: Sequence[bytes]) -> Items:
    table, addresses = np.zeros((len(sources), len(COLUMNS)), np.uint64), (c_char_p * len(sources))(*sources)
    table[:, SIZE], table[:, BUFFER] = list(map(len, sources)), np.frombuffer(bytes(addresses), np.uint64)
    return Items(table, addresses)


def _any_source(source: Any) -> Items:
    if isinstance(source, str | os.PathLike):
        return files([source])
    array, table = host_array(source), np.zeros((1, len(COLUMNS)), np.uint64)
    if array.ndim == 1 and array.itemsize == 1:
        array = np.ascontiguousarray(array)
        table[0, SIZE], table[0, BUFFER] = array.size, array.ctypes.data
        return Items(table, array)
    image, array = describe(array, SOURCE_SAMPLES)
    table[0, IMAGE] = addressof(image)
    return Items(table, (image, array))


def items_of(sources: Sequence[Any]) -> Items:
    if are_paths(sources):
        return files(sources)
    if set(map(type, sources)) == {bytes}:
        return _contents(sources)
    tables, owners = zip(*map(_any_source, sources), strict=True)
    return Items(np.concatenate(tables), owners)


def request_for(items: Items, keys: NDArray[np.uint64]) -> Request:
    """Ranges of files never share a request with whole ones."""
    columns = np.empty((len(COLUMNS) + 1, len(keys)), np.uint64)
    columns[:-1], columns[-1] = items.table.T, keys
    start = columns.ctypes.data
    paths, sizes, offsets, buffers, images, draw_keys = range(start, start + columns.nbytes, columns.strides[0])
    request = Request(count=len(keys), paths=paths, sizes=sizes, buffers=buffers, images=images, draw_keys=draw_keys)
    request.offsets = offsets if columns[OFFSET, 0] else None
    request.owner = columns
    return request
