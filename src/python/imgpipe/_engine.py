"""The library's engine, which starts when it is needed, and again after `close` or a fork."""

import ctypes
import importlib
import os
import sys
import threading
from collections.abc import Mapping
from ctypes import byref, c_char_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _options
from ._errors import DeviceError
from ._gpu import Pool, current_gpu, gpus
from ._library import (
    INTO_GPU_TENSOR,
    INTO_HOST_TENSOR,
    EngineOptions,
    Handle,
    Image,
    Options,
    Result,
    c_string,
    call,
    library,
    parse_pipeline,
)
from ._sources import Items, request_for
from ._stacks import HostPool, HostStack, PooledStack, Shape, Stack, TorchStack

RESULT = np.dtype(Result)
OPAQUE_RESULT = np.dtype((np.void, RESULT.itemsize))  # which NumPy copies whole, instead of member by member
TEXTS = ("error", "drawn", "measurements")
_MILLISECONDS_BETWEEN_SIGNALS = 100


class Outcome(NamedTuple):
    results: NDArray[Any]  # of RESULT
    texts: NDArray[Any]  # a row of TEXTS for each, as bytes or None


def _texts_of(results: NDArray[Any]) -> NDArray[Any]:
    texts = np.empty((len(results), len(TEXTS)), object)
    for column, name in enumerate(TEXTS):
        addresses = results[name]
        if np.count_nonzero(addresses):
            texts[:, column] = (c_char_p * len(results)).from_buffer_copy(addresses.tobytes())[:]
    return texts


class Submitted:
    """Images on their way into a stack."""

    def __init__(self, engine: Handle, pipeline: Handle, items: Items, keys: Any, stack: Stack) -> None:
        request = request_for(items, keys)
        request.delivery = INTO_HOST_TENSOR if stack.gpu is None else INTO_GPU_TENSOR
        request.tensor = ctypes.pointer(Image(stack.address, 0, *stack.shape))
        request.stream = stack.stream()
        self.stack = stack
        with current_gpu(stack.gpu):
            needs = pipeline, items, stack
            self._batch = Handle(
                library.imgpipe_submit, library.imgpipe_batch_free, engine, byref(request), needs=needs
            )

    def finish(self) -> Outcome:
        while not library.imgpipe_batch_is_ready(self._batch, _MILLISECONDS_BETWEEN_SIGNALS):
            pass
        with current_gpu(self.stack.gpu):
            call(library.imgpipe_batch_wait, self._batch, self.stack.stream())
        count, stride = self.stack.count, library.imgpipe_result_stride()
        raw = ctypes.string_at(library.imgpipe_batch_result(self._batch, 0), count * stride)
        results: NDArray[Any] = np.ndarray(count, RESULT, raw, strides=stride)
        texts = _texts_of(results)
        self.cancel()
        return Outcome(results, texts)

    def cancel(self) -> None:
        self._batch.free()


def _torchs_gpu() -> int | None:
    torch = sys.modules.get("torch")
    if not torch or not torch.cuda.is_initialized():
        return None
    try:
        gpu = int(torch.cuda.current_device())
        return None if gpus()[gpu].problem else gpu
    except DeviceError:
        return None


class Engine:
    def __init__(self, stages: str, device: str, to: str, options: Mapping[str, Any]) -> None:
        self.to = _options.one_of("to", to, "numpy", "torch", "dlpack")
        self.torch: Any = importlib.import_module("torch") if to == "torch" else None
        self.expected_shape: Shape | None = None  # of every result, until one has another
        self.shapes_vary = False
        self._stages, self._device = stages, device
        self._members = _options.read_options(options, _options.READING | _options.PROCESSING, _options.ENGINE)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process, self._lock = os.getpid(), threading.RLock()
        self._pipeline = parse_pipeline(self._stages, self._members[0].get("keep_depth", False))
        self._handle: Handle | None = None
        self._pool: Pool | None = None  # with a GPU
        self._host_pool = HostPool()

    def _guard(self) -> Any:
        if self._process != os.getpid():
            self._device = "cpu"
            self._start_afresh()
        return self._lock

    def _open(self, device: str) -> Handle:
        options, engine_options = Options(**self._members[0]), EngineOptions(**self._members[1])
        engine_options.device = c_string(device)
        with current_gpu(_torchs_gpu() if device in ("auto", "gpu") else None):
            arguments = self._pipeline, byref(engine_options), byref(options)
            return Handle(library.imgpipe_engine_open, library.imgpipe_engine_close, *arguments, needs=self._pipeline)

    def _started(self) -> Handle:
        if self._handle is None:
            self._handle = self._open(self._device)
            gpu = library.imgpipe_engine_gpu(self._handle)
            self._pool = Pool(gpu) if gpu >= 0 else None
        return self._handle

    def check(self) -> None:
        """Raises what starting would. With `auto`, CUDA is left alone until the first image, since a fork may come."""
        if self._device == "auto":
            self._open("cpu").free()
        else:
            self.gpu()

    def gpu(self) -> int | None:
        with self._guard():
            self._started()
            return self._pool.gpu if self._pool else None

    def torch_gpu(self) -> int | None:
        """Where torch's tensors go. A torch without CUDA gets them on the host."""
        gpu = self.gpu() if self.torch else None
        return gpu if gpu is not None and self.torch.version.cuda else None

    def new_stack(self, count: int, shape: Shape) -> Stack:
        with self._guard():
            self._started()
            if self._pool and self.to == "dlpack":
                return PooledStack(count, shape, self._pool)
            gpu = self.torch_gpu()
            if gpu is None:
                return HostStack(count, shape, self.torch, self._host_pool)
            return TorchStack(count, shape, self.torch, gpu)

    def predict(self, items: Items, keys: NDArray[np.uint64]) -> list[Shape | None]:
        """From the headers; None for an image that fails."""
        request, shapes = request_for(items, keys), (Image * len(keys))()
        with self._guard():
            call(library.imgpipe_predict_shapes, self._started(), byref(request), shapes)
        return [Shape(*(getattr(image, name) for name in Shape._fields)) if image.width else None for image in shapes]

    def submit(self, items: Items, keys: NDArray[np.uint64], shape: Shape) -> Submitted:
        with self._guard():
            return Submitted(self._started(), self._pipeline, items, keys, self.new_stack(len(keys), shape))

    def close(self) -> None:
        """Batches under way are finished first, by whoever waits for them."""
        with self._guard():
            if self._handle:
                self._handle.free()
            self._handle, self._pool, self._host_pool = None, None, HostPool()
