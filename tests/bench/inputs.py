"""The inputs of the folder jobs: seeded mosaics of crops from photographs, at the photographs' own resolution.

    python3 tests/bench/inputs.py PHOTOS FOLDER JOB [--distinct N] [--total N]

File number i is a real copy of distinct picture i % distinct, so the first `distinct` names cover every picture.
"""

import argparse
import io
import math
import multiprocessing
import os
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

QUALITY = 90
DISTINCT = 32
TILE_SIDES = (192, 512)
GRAY = "gray"
MIXED_SAMPLINGS = ("420", "422", "420", "444", "420", GRAY, "420", "440", "422", "411", "444")
MIXED_MEGAPIXELS = (0.1, 12)


@dataclass(frozen=True)
class Job:
    count: int
    size: tuple[int, int] | None  # None for a size, sampling and scan order of each picture's own
    pipeline: str
    input_suffix: str = "jpg"
    output_suffix: str = "jpg"
    distinct: int = DISTINCT


JOBS = {
    "card": Job(10_000, (1920, 1080), "gray blur:3 transpose histogram", output_suffix="png"),
    "thumbs": Job(2_000, (4000, 3000), "resize:fit=1024"),
    "dataset": Job(100_000, (500, 375), "resize:short=256,filter=bilinear crop:224", distinct=64),
    "png": Job(2_000, (1920, 1080), "blur:3", input_suffix="png", output_suffix="png"),
    "mixed": Job(2_000, None, "resize:fit=1024", distinct=40),
}


def cores() -> int:
    return len(os.sched_getaffinity(0))


@cache
def load_photos(folder: Path) -> list[np.ndarray]:
    """The folder's photographs in OpenCV's channel order. Screenshots flatter every codec, and are left out."""
    paths = [
        str(path)
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".jpg", ".jpeg", ".png") and "screenshot" not in path.name.lower()
    ]
    with ThreadPoolExecutor(cores()) as pool:
        photos = [photo for photo in pool.map(cv2.imread, paths) if photo is not None]
    photos = [photo for photo in photos if min(photo.shape[:2]) >= TILE_SIDES[1]]
    if not photos:
        raise SystemExit(f"{folder} holds no photograph with both sides of at least {TILE_SIDES[1]} pixels")
    return photos


def mosaic(photos: list[np.ndarray], width: int, height: int, chance: random.Random) -> np.ndarray:
    picture = np.empty((height, width, 3), np.uint8)
    top = 0
    while top < height:
        rows = min(chance.randint(*TILE_SIDES), height - top)
        left = 0
        while left < width:
            columns = min(chance.randint(*TILE_SIDES), width - left)
            photo = chance.choice(photos)
            x, y = chance.randint(0, photo.shape[1] - columns), chance.randint(0, photo.shape[0] - rows)
            picture[top : top + rows, left : left + columns] = photo[y : y + rows, x : x + columns]
            left += columns
        top += rows
    return picture


def _jpeg(picture: np.ndarray, sampling: str = "420", progressive: bool = False) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, QUALITY, cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)]
    if sampling == GRAY:
        picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    else:
        settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")]
    return cv2.imencode(".jpg", picture, settings)[1].tobytes()


def _png(picture: np.ndarray) -> bytes:
    """At Pillow's defaults, level 6 with a filter chosen for each row, as most PNG files are."""
    file = io.BytesIO()
    Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).save(file, "PNG")
    return file.getvalue()


def _mixed_size(index: int, chance: random.Random) -> tuple[int, int]:
    """Areas are spread evenly on a logarithmic scale, in an order that ties them to no sampling."""
    steps = JOBS["mixed"].distinct
    low, high = MIXED_MEGAPIXELS
    pixels = 1e6 * low * (high / low) ** (index * 17 % steps / (steps - 1))
    aspect = chance.choice((4 / 3, 3 / 2, 16 / 9, 1, 3 / 4, 2 / 3))
    return round(math.sqrt(pixels * aspect)), round(math.sqrt(pixels / aspect))


def encoded_picture(photos: Path, job_name: str, index: int) -> bytes:
    job = JOBS[job_name]
    chance = random.Random(f"{job_name} {index}")
    picture = mosaic(load_photos(photos), *(job.size or _mixed_size(index, chance)), chance)
    if job.size is None:
        return _jpeg(picture, MIXED_SAMPLINGS[index % len(MIXED_SAMPLINGS)], progressive=index % 10 == 9)
    return _png(picture) if job.input_suffix == "png" else _jpeg(picture)


def _write_copies(photos: Path, job_name: str, index: int, paths: list[str]) -> None:
    data = encoded_picture(photos, job_name, index)
    for path in paths:
        with open(path, "wb") as file:
            file.write(data)


def make(photos: Path, folder: Path, job_name: str, distinct: int | None = None, total: int | None = None) -> list[str]:
    """Fills `folder` with the job's inputs, and returns their paths in order. The counts default to the job's."""
    job = JOBS[job_name]
    total = total or job.count
    distinct = min(distinct or job.distinct, total)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [f"{folder}/{number:06}.{job.input_suffix}" for number in range(total)]
    cv2.setNumThreads(0)
    load_photos(photos)  # before the fork, so that the workers share them
    tasks = [(photos, job_name, index, paths[index::distinct]) for index in range(distinct)]
    with multiprocessing.get_context("fork").Pool(min(cores(), distinct)) as pool:
        pool.starmap(_write_copies, tasks, chunksize=1)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the inputs of one folder job.")
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("folder", type=Path, help="where the inputs go")
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--distinct", type=int, help="how many different pictures; a few dozen by default")
    parser.add_argument("--total", type=int, help="how many files; the job's count by default")
    arguments = parser.parse_args()
    make(arguments.photos, arguments.folder, arguments.job, arguments.distinct, arguments.total)


if __name__ == "__main__":
    main()
