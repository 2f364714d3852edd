"""Inputs for the package's tests, and what Pillow makes of them."""

import io
import os
import tarfile
import time

import numpy as np
from imgpipe._sources import host_array
from PIL import Image

SMALL = "rgb resize:20x16,filter=bilinear"
RANDOM = "rgb random_resized_crop:16 random_flip"


def noise(width, height, channels=3, seed=0):
    return np.random.default_rng([width, height, seed]).integers(0, 256, (height, width, channels), np.uint8)


def pillow_image(array):
    return Image.fromarray(array[..., 0] if array.shape[2] == 1 else array)


def file_of(array, format="JPEG", **options):
    file = io.BytesIO()
    pillow_image(array).save(file, format, **options)
    return file.getvalue()


def opened(source):
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)


def small(source):
    """What SMALL must give."""
    return np.asarray(opened(source).convert("RGB").resize((20, 16), Image.Resampling.BILINEAR))


def write_tree(root, count=23):
    """Returns the folder and its paths, in ImageFolder's order."""
    paths = [root / ("ant", "bee", "cat")[index % 3] / f"{index:02}.jpg" for index in range(count)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file_of(noise(30 + index, 50 - index % 23, 1 if index % 7 == 6 else 3)))
    return root, sorted(paths)


def write_tar(path, members, format=tarfile.PAX_FORMAT, mode="w"):
    with tarfile.open(path, mode, format=format) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def on_host(array):
    """Of any kind of result."""
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return host_array(array)


def thread_count():
    return len(os.listdir("/proc/self/task"))


def threads_return_to(count):
    """A thread that was joined may be listed for a moment more."""
    deadline = time.monotonic() + 10
    while thread_count() > count and time.monotonic() < deadline:
        time.sleep(0.01)
    return thread_count() <= count
