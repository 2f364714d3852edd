"""libimgpipe, with the structs of imgpipe.h as far as the package uses them. Every call releases the GIL."""

import ctypes
import os
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any
from weakref import finalize

from ._errors import DeviceError, ImageError

OK, USAGE, INPUT, MEMORY, OUTPUT, DEVICE, CANCELLED, DROPPED = range(8)
INTO_HOST_TENSOR, INTO_GPU_TENSOR = 2, 3
SAMPLES = ("uint8", "float16", "float32", "uint16")
SOURCE_SAMPLES = ("uint8", "uint16")


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(ctypes.Structure):
    def __init__(self, **members: Any) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **members)


class Options(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("format", c_char_p),
        *_members(c_int, "quality png_level subsampling metadata"),
        *_members(c_bool, "progressive lossless keep_orientation to_srgb"),
        ("threads", c_int),
        ("background", c_char_p),
        *_members(c_uint64, "max_pixels seed"),
        *_members(c_bool, "palette_indices optimize"),
        *_members(c_int, "tune dpi"),
        ("qualities", c_char_p),
        ("keep_depth", c_bool),
    )


class Image(ctypes.Structure):
    _fields_ = (
        *_members(c_size_t, "pixels stride"),
        *_members(c_int, "width height channels sample"),
        *_members(c_bool, "planar padded"),
    )


class File(ctypes.Structure):
    _fields_ = _members(c_char_p, "input output error")


class Progress(ctypes.Structure):
    _fields_ = (
        *_members(c_size_t, "total done failed resumed"),
        *_members(c_uint64, "bytes_read bytes_written pixels"),
        ("seconds", c_double),
        ("dropped", c_size_t),
    )


OnFile = CFUNCTYPE(None, c_void_p, POINTER(File))


class Job(Sized):
    _fields_ = (
        ("struct_size", c_size_t),
        ("inputs", POINTER(c_char_p)),
        ("input_count", c_size_t),
        *_members(c_char_p, "files_from output report device shard"),
        ("memory", c_uint64),
        ("mode", c_int),
        *_members(c_bool, "null_separated overwrite resume fail_fast sync keep_suffix timings wants_rows"),
        *_members(c_bool, "use_standard_streams ends_process"),
        ("terminal_columns", c_int),
        ("on_file", OnFile),
        *_members(c_void_p, "on_progress user"),
        *_members(c_char_p, "sidecars summary sheet"),
        ("hashes", POINTER(c_char_p)),
        ("hash_count", c_size_t),
        *_members(c_int, "pack dedupe_distance"),
        *_members(c_bool, "dedupe archives unpack follow_links keep_order"),
        ("variants", POINTER(c_char_p)),
        ("variant_count", c_size_t),
        ("keep_time", c_bool),
        ("pages", c_char_p),
    )


class Timing(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("place", c_int), ("seconds", c_double))


class Summary(ctypes.Structure):
    _fields_ = (
        ("progress", POINTER(Progress)),
        *_members(c_size_t, "hidden not_images folder_links special_files output_folders"),
        ("notes", c_size_t * 32),
        ("on_gpu", c_size_t),
        *_members(c_int, "shard_index shard_count threads"),
        ("resumable", c_bool),
        ("measurements", c_char_p),
        ("timings", POINTER(POINTER(Timing))),
        ("timing_count", c_size_t),
        ("gpu_failure", c_char_p),
        *_members(c_size_t, "archives repeats outputs grown pages dropped_pages"),
    )


class EngineOptions(Sized):
    _fields_ = (("struct_size", c_size_t), ("device", c_char_p), *_members(c_uint64, "memory gpu_memory"))


class Request(Sized):
    _fields_ = (
        *_members(c_size_t, "struct_size count"),
        *_members(c_void_p, "paths buffers sizes"),
        ("delivery", c_int),
        ("tensor", POINTER(Image)),
        *_members(c_void_p, "stream offsets images draw_keys"),
    )


class Result(ctypes.Structure):
    """Its pointers are plain numbers, so that NumPy can read all results at once."""

    _fields_ = (
        ("status", c_int),
        ("error", c_size_t),
        ("image", Image),
        *_members(c_size_t, "file file_size measurements"),
        ("notes", c_uint32),
        *_members(c_int, "decoded processed encoded"),
        ("drawn", c_size_t),
        ("geometry", c_double * 6),
        ("source_format", c_size_t),
        *_members(c_int, "source_width source_height orientation"),
    )


class GpuBuffer(ctypes.Structure):
    _fields_ = _members(c_size_t, "memory size stream")


class Gpu(ctypes.Structure):
    _fields_ = (
        *_members(c_char_p, "name problem"),
        *_members(c_int, "major minor multiprocessors"),
        ("memory", c_uint64),
    )


_P = c_void_p
# The result, then the arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "context_new": (_P,),
    "context_free": (None, _P),
    "message": (c_char_p, _P),
    "free": (None, _P),
    "note_text": (c_char_p, c_uint32),
    "format_of_name": (c_char_p, c_char_p),
    "pipeline_parse_for": (c_int, _P, c_char_p, _P, _P),
    "pipeline_free": (None, _P),
    "encode": (c_int, _P, _P, _P, _P, _P, _P),
    "run": (c_int, _P, _P, _P, _P, _P),
    "cancel": (None, _P),
    "engine_open": (c_int, _P, _P, _P, _P, _P),
    "engine_close": (None, _P),
    "engine_gpu": (c_int, _P),
    "predict_shapes": (c_int, _P, _P, _P, _P),
    "submit": (c_int, _P, _P, _P, _P),
    "batch_is_ready": (c_bool, _P, c_int),
    "batch_wait": (c_int, _P, _P, _P),
    "batch_result": (_P, _P, c_size_t),
    "result_stride": (c_size_t,),
    "batch_free": (None, _P),
    "switch_gpu": (c_int, _P, c_int, _P),
    "gpu_buffer_new": (c_int, _P, c_size_t, _P),
    "gpu_buffer_free": (None, _P),
    "order_streams": (c_int, _P, _P, _P),
    "copy_from_gpu": (c_int, _P, _P, _P, c_size_t, c_bool, _P),
    "list_gpus": (c_int, _P, _P),
}

library = ctypes.CDLL(str(Path(__file__).with_name("libimgpipe.so.1")))
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(library, f"imgpipe_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


def text_of(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def c_string(text: str | bytes | os.PathLike[Any]) -> bytes:
    raw = os.fsencode(text)
    if b"\0" in raw:
        raise ValueError(f"{text!r} holds a NUL, at which it would be cut short")
    return raw


class Context:
    """Each call has one of its own, so neither threads nor finalizers can overwrite a message."""

    def __enter__(self) -> "Context":
        self._as_parameter_ = c_void_p(library.imgpipe_context_new())
        return self

    def __exit__(self, *_: object) -> None:
        library.imgpipe_context_free(self)

    def check(self, status: int) -> None:
        if status == OK:
            return
        message = text_of(library.imgpipe_message(self))
        if status == INPUT:
            raise ImageError("the image", message)
        kinds = {USAGE: ValueError, MEMORY: MemoryError, OUTPUT: OSError, DEVICE: DeviceError}
        raise kinds.get(status, RuntimeError)(message)


def call(function: Callable[..., int], *arguments: Any) -> None:
    """Calls a function that takes a context first and returns a status."""
    with Context() as context:
        context.check(function(context, *arguments))


def _free_in(process: int, free: Callable[[Any], None], pointer: c_void_p, needs: object) -> None:
    # A forked child has neither its parent's threads nor its GPU.
    if process == os.getpid():
        free(pointer)


class Handle:
    """An object of the library, made by a function that takes its address last. `needs` lives until it is freed."""

    def __init__(self, make: Any, free: Callable[[Any], None], *arguments: Any, needs: object = None) -> None:
        self._as_parameter_ = pointer = c_void_p()
        self.free = finalize(self, _free_in, os.getpid(), free, pointer, needs)
        call(make, *arguments, ctypes.byref(pointer))


def parse_pipeline(stages: str, keep_depth: bool = False) -> Handle:
    if not isinstance(stages, str):
        raise TypeError(f"the stages are text such as 'rgb resize:fit=512', not {type(stages).__name__}")
    options = ctypes.byref(Options(keep_depth=keep_depth))
    return Handle(library.imgpipe_pipeline_parse_for, library.imgpipe_pipeline_free, c_string(stages), options)


def note_texts(notes: int) -> list[str]:
    return [text_of(library.imgpipe_note_text(1 << bit)) for bit in range(notes.bit_length()) if notes >> bit & 1]
