"""Images for models, with Pillow's pixels at a GPU's speed."""

from ._batch import Batch
from ._dlpack import GpuArray
from ._errors import DeviceError, ImageError
from ._files import encode, load, save
from ._gpu import Gpu, gpus
from ._job import Summary, run
from ._library import library as _c
from ._loader import Loader
from ._pipeline import Pipeline

__version__: str = _c.imgpipe_version().decode()
__all__ = [
    "Batch",
    "DeviceError",
    "Gpu",
    "GpuArray",
    "ImageError",
    "Loader",
    "Pipeline",
    "Summary",
    "encode",
    "gpus",
    "load",
    "run",
    "save",
]
