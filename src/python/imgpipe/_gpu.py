"""The machine's GPUs, and device memory for results that no framework allocates."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_int, cast
from itertools import count, takewhile
from typing import NamedTuple
from weakref import finalize, ref

from . import _library
from ._library import Context, Handle, call, library, text_of


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]
    memory: int
    problem: str | None  # why imgpipe cannot use it


def gpus() -> list[Gpu]:
    """Every visible GPU, in CUDA's order. Without one it raises DeviceError, which says why."""
    listed = POINTER(POINTER(_library.Gpu))()
    with Context() as context:
        context.check(library.imgpipe_list_gpus(context, byref(listed)))
        found = [gpu.contents for gpu in takewhile(bool, (listed[index] for index in count()))]
        return [
            Gpu(text_of(gpu.name), (gpu.major, gpu.minor), gpu.memory, gpu.problem and text_of(gpu.problem))
            for gpu in found
        ]


@contextmanager
def current_gpu(gpu: int | None) -> Iterator[None]:
    """Makes it the thread's current device for a while."""
    if gpu is None:
        yield
        return
    previous = c_int()
    call(library.imgpipe_switch_gpu, gpu, byref(previous))
    try:
        yield
    finally:
        if previous.value != gpu:
            call(library.imgpipe_switch_gpu, previous.value, byref(previous))


class Buffer:
    """Device memory with a stream of its own, on which every write is ordered."""

    def __init__(self, gpu: int, size: int) -> None:
        with current_gpu(gpu):
            self._handle = Handle(library.imgpipe_gpu_buffer_new, library.imgpipe_gpu_buffer_free, size)
        made = cast(self._handle._as_parameter_, POINTER(_library.GpuBuffer)).contents
        self.gpu, self.size = gpu, size
        self.address: int = made.memory
        self.stream: int = made.stream


class Pool:
    """Keeps buffers for reuse, because freeing one waits for all work on the GPU."""

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self.spare: defaultdict[int, list[Buffer]] = defaultdict(list)

    def lend(self, size: int) -> "Loan":
        step = 1 << max(size.bit_length() - 3, 16)  # four sizes to each doubling
        size = -(-size // step) * step
        try:
            return Loan(self, self.spare[size].pop())
        except IndexError:
            return Loan(self, Buffer(self.gpu, size))


def _give_back(process: int, lender: "ref[Pool]", buffer: Buffer, readers: set[int]) -> None:
    pool = lender()
    if pool is None or process != os.getpid():
        return
    with current_gpu(buffer.gpu):
        for stream in readers:
            call(library.imgpipe_order_streams, stream, buffer.stream)
    pool.spare[buffer.size].append(buffer)


class Loan:
    """A buffer in use. DLPack orders only the hand-over, so its next writes wait for the streams that read it."""

    def __init__(self, pool: Pool, buffer: Buffer) -> None:
        self.buffer = buffer
        self._readers: set[int] = set()
        finalize(self, _give_back, os.getpid(), ref(pool), buffer, self._readers).atexit = False

    def share_with(self, stream: int) -> None:
        with current_gpu(self.buffer.gpu):
            call(library.imgpipe_order_streams, self.buffer.stream, stream)
        self._readers.add(stream)
