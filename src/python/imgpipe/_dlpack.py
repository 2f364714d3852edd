"""Arrays on the GPU, to and from other libraries through DLPack."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_void_p, py_object
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gpu import Buffer, Loan, current_gpu
from ._library import call, library

CUDA, CUDA_MANAGED = 2, 13
_UNSIGNED = 1
_DEFAULT_STREAM, _NO_STREAM = 1, -1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_size_t),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_size_t),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def _tensor_in(capsule: object) -> _Tensor:
    return _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))


class GpuArray:
    """A result on the GPU, for any library's `from_dlpack`. Its memory is reused once nothing refers to it."""

    def __init__(
        self, loan: Loan, address: int, shape: tuple[int, ...], dtype: np.dtype[Any], axes: tuple[int, ...]
    ) -> None:
        """`shape` is that of the dense array in memory, and `axes` the order in which this one shows them."""
        self._loan, self._axes = loan, axes
        self._interface = {"data": (address, False), "shape": shape, "typestr": dtype.str, "version": 3}
        self.shape, self.dtype = tuple(shape[axis] for axis in axes), dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype}, gpu={self._loan.buffer.gpu})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._loan.buffer.gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a GpuArray is only shared where it lies, never copied")
        if stream != _NO_STREAM:
            self._loan.share_with(stream or _DEFAULT_STREAM)
        # NumPy makes the capsule without touching the memory, and its deleter lets go of the loan from any thread.
        owner = SimpleNamespace(__array_interface__=self._interface, loan=self._loan)
        capsule = np.asarray(owner).transpose(self._axes).__dlpack__()
        tensor = _tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


@cache
def _owner_of_copy_stream(gpu: int) -> Buffer:
    return Buffer(gpu, 0)


def download(array: Any, gpu: int) -> NDArray[Any]:
    """A host copy of another library's 8-bit or 16-bit array, after the work that makes it."""
    stream = _owner_of_copy_stream(gpu).stream
    with current_gpu(gpu):
        capsule = array.__dlpack__(stream=stream)
        tensor = _tensor_in(capsule)
        if (tensor.code, tensor.lanes) != (_UNSIGNED, 1) or tensor.bits not in (8, 16):
            raise TypeError(f"an image's samples must be uint8 or uint16, not {getattr(array, 'dtype', 'this type')}")
        shape = tensor.shape[: tensor.ndim]
        dense = np.empty(shape, f"uint{tensor.bits}")
        if dense.size == 0:
            return dense
        size = dense.itemsize
        strides = [size * step for step in tensor.strides[: tensor.ndim]] if tensor.strides else dense.strides
        reaches = [(side - 1) * stride for side, stride in zip(shape, strides, strict=True)]
        span = np.empty(sum(map(abs, reaches)) + size, np.uint8)
        lowest = sum(reach for reach in reaches if reach < 0)
        start = tensor.data + tensor.byte_offset + lowest
        call(library.imgpipe_copy_from_gpu, span.ctypes.data, start, span.size, True, stream)
    return np.ndarray(shape, dense.dtype, span, -lowest, strides)
