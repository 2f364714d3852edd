"""The folder jobs in OpenCV, Pillow and libvips, each at its fastest ordinary settings with one process a core."""

import ctypes
import importlib.util
import multiprocessing
import os
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
from inputs import JOBS, QUALITY, cores
from PIL import Image, ImageFilter

FIT, SHORT, CROP, RADIUS = 1024, 256, 224, 3
BOX = (2 * RADIUS + 1, 2 * RADIUS + 1)
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def resized_size(job: str, width: int, height: int) -> tuple[int, int]:
    if job == "dataset":
        short = min(width, height)
        return width * SHORT // short, height * SHORT // short
    long = max(width, height, FIT)
    return (2 * width * FIT + long) // (2 * long), (2 * height * FIT + long) // (2 * long)


def crop_corner(width: int, height: int) -> tuple[int, int]:
    return round((width - CROP) / 2), round((height - CROP) / 2)


def _read_reduced(job: str, source: str) -> tuple[Any, tuple[int, int]]:
    with Image.open(source) as header:
        size, kind = resized_size(job, *header.size), "GRAYSCALE" if header.mode == "L" else "COLOR"
        factors = [factor for factor in (8, 4, 2) if header.width // factor >= size[0]]
    flag = getattr(cv2, f"IMREAD_REDUCED_{kind}_{factors[0]}") if factors else cv2.IMREAD_UNCHANGED
    return cv2.imread(source, flag), size


def opencv(job: str, source: str, target: str, reduced: bool = False) -> None:
    """Without settings it writes PNG at level 1 with the Sub filter and run matches, which is its fastest."""
    if job == "card":
        image = cv2.transpose(cv2.blur(cv2.imread(source, cv2.IMREAD_GRAYSCALE), BOX))
        cv2.calcHist([image], [0], None, [256], [0, 256])
        cv2.imwrite(target, image)
        return
    if job == "png":
        cv2.imwrite(target, cv2.blur(cv2.imread(source, cv2.IMREAD_UNCHANGED), BOX))
        return
    if reduced:
        image, size = _read_reduced(job, source)
    else:
        image = cv2.imread(source, cv2.IMREAD_UNCHANGED)
        size = resized_size(job, image.shape[1], image.shape[0])
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if job == "dataset":
        x, y = crop_corner(*size)
        image = image[y : y + CROP, x : x + CROP]
    cv2.imwrite(target, image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])


def pillow(job: str, source: str, target: Any, draft: bool = False) -> None:
    image = Image.open(source)
    if job == "card":
        if draft:
            image.draft("L", None)
        image = image.convert("L").filter(ImageFilter.BoxBlur(RADIUS)).transpose(Image.Transpose.TRANSPOSE)
        image.histogram()
        image.save(target, "PNG", compress_level=1)
        return
    if job == "png":
        image.filter(ImageFilter.BoxBlur(RADIUS)).save(target, "PNG", compress_level=1)
        return
    size = resized_size(job, *image.size)
    if draft:
        image.draft(None, size)
    if job == "dataset":
        x, y = crop_corner(*size)
        image = image.resize(size, Image.Resampling.BILINEAR).crop((x, y, x + CROP, y + CROP))
    else:
        image = image.resize(size, Image.Resampling.LANCZOS)
    image.save(target, "JPEG", quality=QUALITY)


@cache
def _pyvips() -> Any:
    """Imported in the workers alone, because its threads do not survive a fork."""
    import pyvips

    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    return pyvips


def libvips(job: str, source: str, target: str) -> None:
    images = _pyvips().Image
    if job in ("card", "png"):
        image = images.new_from_file(source, access="sequential")
        if job == "card":
            image = image.recomb([[0.299, 0.587, 0.114]]).cast("uchar")
        image = image.convsep(images.new_from_array([[1] * BOX[0]], scale=BOX[0]), precision="integer")
        if job == "card":
            image = image.copy_memory()
            image.hist_find()
            image = image.rot90().fliphor()
        image.pngsave(target, compression=1)
        return
    if job == "dataset":  # whose pictures are wider than tall
        image = images.thumbnail(source, 100 * SHORT, height=SHORT)
        image = image.crop(*crop_corner(image.width, image.height), CROP, CROP)
    else:
        image = images.thumbnail(source, FIT, size="down")
    image.jpegsave(target, Q=QUALITY, subsample_mode="on", keep="none")


PEERS: dict[str, Callable[[str, str, str], None]] = {
    "opencv": opencv,
    "pillow": pillow,
    "libvips": libvips,
    "opencv-reduced": partial(opencv, reduced=True),
    "pillow-draft": partial(pillow, draft=True),
}
# These decode less than the whole picture. They give other pixels and set no target, and help only on these jobs.
SHORTCUTS = {"opencv-reduced": ("thumbs", "mixed"), "pillow-draft": ("card", "thumbs", "mixed")}


def is_installed(peer: str) -> bool:
    return peer != "libvips" or importlib.util.find_spec("pyvips") is not None


def target_of(job: str, source: str, folder: Path) -> str:
    return f"{folder}/{os.path.basename(source).partition('.')[0]}.{JOBS[job].output_suffix}"


def _work(peer: str, job: str, files: list[tuple[str, str]], ready: Any, taken: Any, busy: Any) -> None:
    # Keeping freed memory spares the peer the page faults of a fresh buffer for every image.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, 1 << 30)
    try:
        PEERS[peer](job, *files[0])
    finally:
        ready.wait()
    start = time.perf_counter()
    while True:
        with taken.get_lock():
            index = taken.value
            taken.value += 1
        if index >= len(files):
            break
        PEERS[peer](job, *files[index])
    with busy.get_lock():
        busy.value += time.perf_counter() - start


def seconds_for(peer: str, job: str, sources: list[str], folder: Path) -> float:
    """The workers' mean busy time, which leaves out their start, a first file each, and waiting for the last one."""
    folder.mkdir()
    files = [(source, target_of(job, source, folder)) for source in sources]
    context = multiprocessing.get_context("fork")
    count = min(cores(), len(files))
    ready, taken, busy = context.Barrier(count), context.Value("q", 0), context.Value("d", 0.0)
    workers = [context.Process(target=_work, args=(peer, job, files, ready, taken, busy)) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode != 0 for worker in workers):
        raise RuntimeError(f"{peer} failed on {job}")
    return busy.value / count
