"""Memory for results of one shape, in the kind of array that the caller asked for."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import Any, NamedTuple
from weakref import finalize, ref

import numpy as np
from numpy.typing import NDArray

from ._dlpack import GpuArray
from ._gpu import Pool, current_gpu
from ._library import SAMPLES, call, library


class Shape(NamedTuple):
    """As in imgpipe_image."""

    width: int
    height: int
    channels: int
    sample: int
    planar: bool

    @property
    def sides(self) -> tuple[int, int, int]:
        return (self.channels, self.height, self.width) if self.planar else (self.height, self.width, self.channels)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(SAMPLES[self.sample])


def _axes(whole: bool, channels_first: bool) -> tuple[int, ...]:
    image = (2, 0, 1) if channels_first else (0, 1, 2)
    return (0, *(axis + 1 for axis in image)) if whole else image


class Stack(ABC):
    """`count` entries that follow each other from `address`."""

    gpu: int | None = None
    address: int

    def __init__(self, count: int, shape: Shape) -> None:
        self.count, self.shape = count, shape

    def stream(self) -> int:
        """The one on which the entries are used next."""
        return 0

    @abstractmethod
    def copy_in(self, start: int, source: Any, source_start: int, count: int) -> None:
        """From a stack of the same kind and shape."""

    @abstractmethod
    def view(self, entry: int | None, channels_first: bool) -> Any:
        """One entry or all. `channels_first` shows (H, W, C) as (C, H, W)."""


class _Lent:
    """The base of every view of a block, which so tells when the last one has gone."""

    def __init__(self, block: NDArray[Any]) -> None:
        self.block, self.__array_interface__ = block, block.__array_interface__


class HostPool:
    """Keeps the last few large blocks, because the kernel must clear each page of a new one."""

    _LARGE, _KEPT = 4 << 20, 2

    def __init__(self) -> None:
        self._spare: deque[NDArray[Any]] = deque(maxlen=self._KEPT)

    def empty(self, sides: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        if math.prod(sides) * dtype.itemsize < self._LARGE:
            return np.empty(sides, dtype)
        block = self._spare.pop() if self._spare else None
        if block is None or (block.shape, block.dtype) != (sides, dtype):
            block = np.empty(sides, dtype)
        lent = _Lent(block)
        finalize(lent, _keep, ref(self._spare), block)
        return np.asarray(lent)


def _keep(spare: "ref[deque[NDArray[Any]]]", block: NDArray[Any]) -> None:
    if (blocks := spare()) is not None:
        blocks.append(block)


class HostStack(Stack):
    def __init__(self, count: int, shape: Shape, torch: Any, pool: HostPool) -> None:
        super().__init__(count, shape)
        self._array, self._torch = pool.empty((count, *shape.sides), shape.dtype), torch
        self.address = self._array.ctypes.data

    def copy_in(self, start: int, source: "HostStack", source_start: int, count: int) -> None:
        self._array[start : start + count] = source._array[source_start : source_start + count]

    def view(self, entry: int | None, channels_first: bool) -> Any:
        array = (self._array if entry is None else self._array[entry]).transpose(_axes(entry is None, channels_first))
        return self._torch.from_numpy(array) if self._torch else array


class TorchStack(Stack):
    """torch's allocator owns the memory, and gives it out again only in the order of the streams that used it."""

    def __init__(self, count: int, shape: Shape, torch: Any, gpu: int) -> None:
        super().__init__(count, shape)
        self._torch, self.gpu = torch, gpu
        dtype = getattr(torch, SAMPLES[shape.sample])
        self._tensor = torch.empty((count, *shape.sides), dtype=dtype, device=torch.device("cuda", gpu))
        self.address = self._tensor.data_ptr()

    def stream(self) -> int:
        current = self._torch.cuda.current_stream(self.gpu)
        self._tensor.record_stream(current)
        return int(current.cuda_stream)

    def copy_in(self, start: int, source: "TorchStack", source_start: int, count: int) -> None:
        self._tensor[start : start + count] = source._tensor[source_start : source_start + count]

    def view(self, entry: int | None, channels_first: bool) -> Any:
        tensor = self._tensor if entry is None else self._tensor[entry]
        return tensor.permute(_axes(entry is None, True)) if channels_first else tensor


class PooledStack(Stack):
    def __init__(self, count: int, shape: Shape, pool: Pool) -> None:
        super().__init__(count, shape)
        self._entry_bytes = math.prod(shape.sides) * shape.dtype.itemsize
        self._loan = pool.lend(count * self._entry_bytes)
        self.gpu, self.address = pool.gpu, self._loan.buffer.address

    def _address_of(self, entry: int) -> int:
        return self.address + entry * self._entry_bytes

    def stream(self) -> int:
        return self._loan.buffer.stream

    def copy_in(self, start: int, source: "PooledStack", source_start: int, count: int) -> None:
        addresses = self._address_of(start), source._address_of(source_start)
        with current_gpu(self.gpu):
            call(library.imgpipe_order_streams, source.stream(), self.stream())
            call(library.imgpipe_copy_from_gpu, *addresses, count * self._entry_bytes, False, self.stream())
            call(library.imgpipe_order_streams, self.stream(), source.stream())

    def view(self, entry: int | None, channels_first: bool) -> GpuArray:
        sides = (self.count, *self.shape.sides) if entry is None else self.shape.sides
        axes = _axes(entry is None, channels_first)
        return GpuArray(self._loan, self._address_of(entry or 0), sides, self.shape.dtype, axes)
