"""Paths, bytes and arrays as the engine takes them."""

import os
from collections.abc import Sequence
from ctypes import addressof, c_char_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._library import SAMPLES, Image, Request, c_string

Path = str | os.PathLike[str]
_PILLOW_MODES = ("L", "LA", "RGB", "RGBA")


class Item(NamedTuple):
    """One image: a file, a range of a file, a file's bytes or pixels. `owner` keeps the addresses valid."""

    name: str | None
    path: bytes | None = None
    size: int = 0
    offset: int = 0
    buffer: int = 0
    image: int = 0
    owner: object = None


def _from_pillow(image: Any) -> Any:
    if image.mode == "F" or image.mode.startswith("I"):
        raise TypeError(f"a Pillow image must have 8-bit samples, and the mode {image.mode} has not")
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


def item_of(source: Any) -> Item:
    if isinstance(source, str | os.PathLike):
        return Item(os.fsdecode(source), c_string(source))
    array = np.frombuffer(source, np.uint8) if isinstance(source, bytes) else host_array(source)
    if array.ndim == 1 and array.itemsize == 1:
        array = np.ascontiguousarray(array)
        return Item(None, size=array.size, buffer=array.ctypes.data, owner=array)
    image, array = describe(array, SAMPLES[:1])
    return Item(None, image=addressof(image), owner=(image, array))


def request_for(items: Sequence[Item], keys: NDArray[np.uint64]) -> Request:
    """Ranges of files never share a request with whole ones."""
    _, paths, *numbers, _ = zip(*items, strict=True)
    columns = np.array([*numbers, keys.tolist()], np.uint64)
    sizes, offsets, buffers, images, draw_keys = range(
        columns.ctypes.data, columns.ctypes.data + columns.nbytes, columns.strides[0]
    )
    request = Request(
        count=len(items),
        paths=(c_char_p * len(items))(*paths),
        sizes=sizes,
        offsets=offsets if items[0].offset else None,
        buffers=buffers,
        images=images,
        draw_keys=draw_keys,
    )
    request.owner = columns
    return request
