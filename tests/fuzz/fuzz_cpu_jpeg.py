"""The CPU's decoder takes the files that the GPU's takes."""

from fuzz_gpu_jpeg import seeds

__all__ = ["seeds"]
