"""The inputs of the folder jobs: seeded mosaics of crops from photographs, at the photographs' own resolution.

    python3 tests/bench/inputs.py PHOTOS FOLDER JOB [--distinct N] [--total N]

File number i is a real copy of distinct picture i % distinct, so the first `distinct` names cover every picture.
"""

import argparse
import io
import json
import multiprocessing
import os
import random
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import kinds
import numpy as np
from kinds import Kind
from PIL import Image, ImageCms

TILE_SIDES = (192, 512)
NUMBERED = re.compile(r"\d{6,}\.(jpg|png|webp)")
CROPPING = "resize:short=256,filter=bilinear crop:224"


@dataclass(frozen=True)
class Job:
    count: int
    kind: Kind | Callable[[int, random.Random], Kind]  # of all files, or drawn for each
    pipeline: str
    output_suffix: str = "jpg"
    distinct: int = 32
    checked: int = 256  # of the distinct files, against the reference

    @property
    def wholly_on_gpu(self) -> bool:
        """Among files of many kinds, some are left to the CPU by design."""
        return isinstance(self.kind, Kind)


TIDY_JOBS = {
    "card": Job(10_000, Kind((1920, 1080)), "gray blur:3 transpose histogram", "png"),
    "thumbs": Job(2_000, Kind((4000, 3000)), "resize:fit=1024"),
    "dataset": Job(100_000, Kind((500, 375)), CROPPING, distinct=64),
    "png": Job(2_000, Kind((1920, 1080), "png", "RGB"), "blur:3", "png"),
    "mixed": Job(2_000, kinds.mixed, "resize:fit=1024", distinct=kinds.MIXED_DISTINCT),
}
REAL_JOBS = {
    "imagenet": Job(100_000, kinds.imagenet, f"rgb {CROPPING}", distinct=4096),
    "scrape": Job(40_000, kinds.scrape, f"rgb {CROPPING}", distinct=2048),
    "progressive": Job(40_000, kinds.progressive, f"rgb {CROPPING}", distinct=2048),
    "phone": Job(1_000, kinds.phone, "srgb resize:fit=1600", checked=8),
}
JOBS = REAL_JOBS | TIDY_JOBS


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


@cache
def _display_p3(folder: Path) -> bytes:
    for path in sorted(folder.glob("*.jp*g")):
        profile = Image.open(path).info.get("icc_profile")
        if profile and "Display P3" in ImageCms.getProfileDescription(io.BytesIO(profile)):
            return profile
    raise RuntimeError(f"{folder} holds no JPEG with a Display P3 profile, as most phones write")


def _draw(job_name: str, index: int) -> tuple[Kind, random.Random]:
    """Returns the chance too, with which the picture is then made."""
    kind, chance = JOBS[job_name].kind, random.Random(f"{job_name} {index}")
    return kind if isinstance(kind, Kind) else kind(index, chance), chance


def _write_copies(photos: Path, job_name: str, index: int, paths: list[str]) -> None:
    kind, chance = _draw(job_name, index)
    picture = mosaic(load_photos(photos), *kind.size, chance)
    data = kinds.encode(picture, kind, _display_p3(photos) if kind.orientation else None)
    for path in paths:
        with open(path, "wb") as file:
            file.write(data)


def _effort(kind: Kind) -> int:
    return kind.size[0] * kind.size[1] * (1 if kind.suffix == "jpg" else 30)


def make(photos: Path, folder: Path, job_name: str, distinct: int | None = None, total: int | None = None) -> list[str]:
    """Fills `folder` with the job's inputs, and returns their paths in order. The counts default to the job's.

    What an earlier call made there is kept if it is the same, and replaced if it is not.
    """
    cv2.setNumThreads(0)  # here and in the peers, each core has a process
    job = JOBS[job_name]
    total = total or job.count
    distinct = min(distinct or job.distinct, total)
    drawn = [_draw(job_name, index)[0] for index in range(distinct)]
    paths = [f"{folder}/{number:06}.{drawn[number % distinct].suffix}" for number in range(total)]
    stamp, recipe = folder / ".made", json.dumps([total, sorted(os.listdir(photos)), repr(drawn)])
    if stamp.exists() and stamp.read_text() == recipe:
        return paths
    folder.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    for name in filter(NUMBERED.fullmatch, os.listdir(folder)):
        os.unlink(folder / name)
    load_photos(photos)  # before the fork, so that the workers share them
    slowest_first = sorted(range(distinct), key=lambda index: -_effort(drawn[index]))
    tasks = [(photos, job_name, index, paths[index::distinct]) for index in slowest_first]
    with multiprocessing.get_context("fork").Pool(min(cores(), distinct)) as pool:
        pool.starmap(_write_copies, tasks, chunksize=1)
    stamp.write_text(recipe)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the inputs of one folder job.")
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("folder", type=Path, help="where the inputs go")
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--distinct", type=int, help="how many different pictures; the job's number by default")
    parser.add_argument("--total", type=int, help="how many files; the job's count by default")
    arguments = parser.parse_args()
    make(arguments.photos, arguments.folder, arguments.job, arguments.distinct, arguments.total)


if __name__ == "__main__":
    main()
