"""Checks of the files that a timed run wrote. Each raises RuntimeError at the first wrong one."""

import io
import json
import multiprocessing
import os
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import peers
from inputs import cores
from kinds import QUALITY
from PIL import Image, ImageCms, ImageOps

# A peer's filters and borders differ from imgpipe's, and its crop may lie a pixel aside, so both pictures are smoothed.
# Another picture, or this one turned, stays below this.
LEAST_PEER_PSNR, SMOOTHING = 24, (5, 5)


def on_all_cores(work: Callable[..., Any], tasks: list[tuple[Any, ...]]) -> list[Any]:
    with multiprocessing.get_context("fork").Pool(cores()) as pool:
        return pool.starmap(work, tasks, chunksize=len(tasks) // (8 * cores()) + 1)


def _pixels(file: Any) -> np.ndarray:
    return np.asarray(Image.open(file))


def _reference(job: str, source: str) -> np.ndarray:
    if job == "card":
        return cv2.blur(np.asarray(Image.open(source).convert("L")), peers.BOX).T
    if job == "png":
        return cv2.blur(_pixels(source), peers.BOX)
    file = io.BytesIO()
    if job == "phone":  # in the pipeline's order, which the peers need not keep
        image = ImageOps.exif_transpose(Image.open(source))
        image = ImageCms.applyTransform(image, peers.to_srgb(image.info["icc_profile"]))
        image.resize(peers.resized_size(job, *image.size), Image.Resampling.LANCZOS).save(file, "JPEG", quality=QUALITY)
    else:
        peers.pillow(job, source, file)
    return _pixels(file)


def check_against_reference(job: str, source: str, output: str) -> list[list[int]] | None:
    """Returns the histogram that the file's report row must hold, if any."""
    expected = _reference(job, source)
    if not np.array_equal(_pixels(output), expected):
        raise RuntimeError(f"{output} does not have the pixels that Pillow and OpenCV give")
    return [np.bincount(expected.ravel(), minlength=256).tolist()] if job == "card" else None


def check_resemblance(output: str, model: str) -> None:
    actual, expected = _pixels(output), _pixels(model)
    if actual.shape != expected.shape:
        raise RuntimeError(f"{output} has the shape {actual.shape}, not {expected.shape}")
    if (psnr := cv2.PSNR(cv2.blur(actual, SMOOTHING), cv2.blur(expected, SMOOTHING))) < LEAST_PEER_PSNR:
        raise RuntimeError(f"{output} is not the job's picture: its PSNR is {psnr:.1f} dB")


def check_and_remove_copies(model: str, outputs: list[str]) -> None:
    expected = Path(model).read_bytes()
    for output in outputs:
        with open(output, "rb", buffering=0) as file:
            if file.read(len(expected) + 1) != expected:
                raise RuntimeError(f"{output} differs from {model}")
        os.unlink(output)


def check_report(report: Path, count: int, histograms: list[Any]) -> dict[str, dict[str, int]]:
    """Returns how many files each phase did on each device."""
    rows = json.loads(f"[{','.join(report.read_text().splitlines())}]")
    if len(rows) != count:
        raise RuntimeError(f"the report has {len(rows)} rows for {count} files")
    for index, row in enumerate(rows):
        if row["status"] != "ok" or row.get("histogram") != histograms[index % len(histograms)]:
            raise RuntimeError(f"the report's row for {row['input']} is wrong")
    return {phase: dict(Counter(row["ran"][phase] for row in rows)) for phase in ("decode", "stages", "encode")}


def _unlink_all(folder: Path, names: list[str]) -> None:
    for name in names:
        os.unlink(f"{folder}/{name}")


def remove(folder: Path) -> None:
    """Freeing gigabytes of a RAM disk takes one core seconds."""
    if not folder.exists():
        return
    names = [name for name in os.listdir(folder) if not name.startswith(".")]
    if len(names) > 100:
        on_all_cores(_unlink_all, [(folder, names[part :: cores()]) for part in range(cores())])
    shutil.rmtree(folder)
