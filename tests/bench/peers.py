"""The folder jobs in OpenCV, Pillow and libvips, each at its fastest ordinary settings with one process a core."""

import ctypes
import importlib.util
import io
import multiprocessing
import os
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
from inputs import CROPPING, JOBS, cores
from kinds import QUALITY
from PIL import Image, ImageCms, ImageFilter, ImageOps

FIT, PHONE_FIT, SHORT, CROP, RADIUS = 1024, 1600, 256, 224, 3
CROPPING_JOBS = tuple(name for name, job in JOBS.items() if job.pipeline.endswith(CROPPING))
BOX = (2 * RADIUS + 1, 2 * RADIUS + 1)
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def resized_size(job: str, width: int, height: int) -> tuple[int, int]:
    if job in CROPPING_JOBS:
        short = min(width, height)
        return width * SHORT // short, height * SHORT // short
    fit = PHONE_FIT if job == "phone" else FIT
    long = max(width, height, fit)
    return (2 * width * fit + long) // (2 * long), (2 * height * fit + long) // (2 * long)


def crop_corner(width: int, height: int) -> tuple[int, int]:
    return round((width - CROP) / 2), round((height - CROP) / 2)


def _read_reduced(job: str, source: str) -> tuple[Any, tuple[int, int]]:
    with Image.open(source) as header:
        size, kind = resized_size(job, *header.size), "GRAYSCALE" if header.mode == "L" else "COLOR"
        factors = [factor for factor in (8, 4, 2) if header.width // factor >= size[0] and header.format == "JPEG"]
    flag = getattr(cv2, f"IMREAD_REDUCED_{kind}_{factors[0]}") if factors else cv2.IMREAD_UNCHANGED
    return cv2.imread(source, flag), size


def _three_channels(image: Any) -> Any:
    """What `rgb` does, left to the end, where the image is smallest."""
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    if image.shape[2] == 3:
        return image
    alpha = cv2.cvtColor(image[..., 3], cv2.COLOR_GRAY2BGR)
    return ~cv2.multiply(~cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), alpha, scale=1 / 255)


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
    if job in CROPPING_JOBS:
        x, y = crop_corner(*size)
        image = _three_channels(image[y : y + CROP, x : x + CROP])
    cv2.imwrite(target, image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])


@cache
def to_srgb(profile: bytes) -> Any:
    return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")


def _on_white(image: Image.Image) -> Image.Image:
    white = Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return white


def _pillow_crop(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Gray is resized as it is, which is faster and gives the same pixels."""
    image = _on_white(image) if image.mode == "RGBA" else image.convert("RGB") if image.mode == "P" else image
    x, y = crop_corner(*size)
    image = image.resize(size, Image.Resampling.BILINEAR).crop((x, y, x + CROP, y + CROP))
    return image.convert("RGB") if image.mode == "L" else image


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
    if job == "phone":
        image.thumbnail(size)
        ImageOps.exif_transpose(image, in_place=True)
        ImageCms.applyTransform(image, to_srgb(image.info["icc_profile"]), inPlace=True)
    elif job in CROPPING_JOBS:
        image = _pillow_crop(image, size)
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
    if job in CROPPING_JOBS:
        if job == "dataset":  # whose pictures are all wider than tall
            image = images.thumbnail(source, 100 * SHORT, height=SHORT)
        else:
            image = images.thumbnail(source, SHORT, height=SHORT, crop="centre")
        image = image.crop(*crop_corner(image.width, image.height), CROP, CROP)
        if image.bands != 3:
            image = image.flatten(background=255) if image.bands == 4 else image.colourspace("srgb")
    elif job == "phone":
        image = images.thumbnail(source, PHONE_FIT, size="down", export_profile="srgb")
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
SHORTCUTS = {
    "opencv-reduced": ("thumbs", "mixed", "scrape", "progressive"),
    "pillow-draft": ("card", "thumbs", "mixed", "scrape", "progressive", "phone"),
}


def runs(peer: str, job: str) -> bool:
    """OpenCV knows no colour profiles."""
    return job in SHORTCUTS.get(peer, JOBS) and (peer, job) != ("opencv", "phone")


def is_installed(peer: str) -> bool:
    return peer != "libvips" or importlib.util.find_spec("pyvips") is not None


def target_of(job: str, source: str, folder: Path) -> str:
    return f"{folder}/{os.path.basename(source).partition('.')[0]}.{JOBS[job].output_suffix}"


class _Queue:
    """Hands the files' numbers to the workers. Once the time is up, it ends with the round of distinct files."""

    def __init__(self, context: Any, count: int, round_length: int, most_seconds: float) -> None:
        self.count, self.round_length, self.most_seconds = count, round_length, most_seconds
        self.taken = context.Value("q", 0)

    def take(self, seconds: float) -> int | None:
        with self.taken.get_lock():
            index = self.taken.value
            if index == self.count or (index and index % self.round_length == 0 and seconds > self.most_seconds):
                return None
            self.taken.value += 1
        return index


def _work(peer: str, job: str, files: list[tuple[str, str]], ready: Any, queue: _Queue, busy: Any) -> None:
    # Keeping freed memory spares the peer the page faults of a fresh buffer for every image.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, 1 << 30)
    try:
        for first_of_format in {Path(source).suffix: (source, target) for source, target in files[20::-1]}.values():
            PEERS[peer](job, *first_of_format)
    finally:
        ready.wait()
    start = time.perf_counter()
    while (index := queue.take(time.perf_counter() - start)) is not None:
        PEERS[peer](job, *files[index])
    with busy.get_lock():
        busy.value += time.perf_counter() - start


def run(peer: str, job: str, sources: list[str], folder: Path, most_seconds: float) -> tuple[int, float]:
    """Returns the files done and the workers' mean busy time. That leaves out their start, a first file of each format,
    and waiting for the last worker."""
    folder.mkdir()
    files = [(source, target_of(job, source, folder)) for source in sources]
    context = multiprocessing.get_context("fork")
    count = min(cores(), len(files))
    queue = _Queue(context, len(files), JOBS[job].distinct, most_seconds)
    ready, busy = context.Barrier(count), context.Value("d", 0.0)
    workers = [context.Process(target=_work, args=(peer, job, files, ready, queue, busy)) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode != 0 for worker in workers):
        raise RuntimeError(f"{peer} failed on {job}")
    return queue.taken.value, busy.value / count
