"""Scans and science: A4 pages made straight and clean, and 16-bit plates made small, beside OpenCV on all cores.

    python3 tests/bench/scans.py --imgpipe build/imgpipe

The script draws 16 inputs of each kind and links to them, and needs 3 GB of RAM disk. The pages are uncompressed gray
TIFFs, or JPEGs in the row jpeg-pages. OpenCV has one process a core, and its clock runs only while they work. imgpipe's
times are of the whole process, and its steady rates leave the start out. The codecs alone are imgpipe on the CPU,
reading the inputs and writing the results. Every file of every timed run must equal the CPU's from an earlier run, and
those must agree with OpenCV's.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import outputs
import timed
from inputs import cores

A4, PLATE = (2480, 3508), (2048, 2048)
DISTINCT = 16
TEXT = "the of a scanned page is turned by hand and light falls unevenly on paper Monday 1907 quickly judge"
UNCOMPRESSED = [cv2.IMWRITE_TIFF_COMPRESSION, 1]


def angle_of_page(index: int) -> float:
    return (index * 1.37 % 9.7 + 0.3) * (-1) ** index


def draw_page(index: int, path: str) -> None:
    random, (width, height) = np.random.default_rng(index), A4
    page = np.full((height, width), 240, np.uint8)
    for top in range(480, height - 400, 56):
        text = " ".join(random.choice(TEXT.split(), 30))[:84]
        cv2.putText(page, text, (380, top), cv2.FONT_HERSHEY_COMPLEX, 1.05, 30, 2, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle_of_page(index), 1)
    levels = cv2.warpAffine(page, turn, A4, borderValue=240) * np.linspace(0.55, 1, width, dtype=np.float32)
    levels += 1.5 * random.standard_normal(levels.shape, np.float32)
    cv2.imwrite(
        path, levels.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85] if path.endswith(".jpg") else UNCOMPRESSED
    )


def draw_plate(index: int, path: str) -> None:
    random = np.random.default_rng(index)
    cells = cv2.resize(random.random((64, 64), np.float32) ** 4, PLATE, interpolation=cv2.INTER_CUBIC)
    levels = 9000 + 40000 * cells + 200 * random.standard_normal(PLATE, np.float32)
    cv2.imwrite(path, levels.clip(0, 65535).astype(np.uint16), UNCOMPRESSED)


def opencv_angle(page: np.ndarray) -> float:
    """By row sums of a quarter-size copy's ink, which is as little as gives 0.2 degrees here."""
    small = cv2.resize(page, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    ink = cv2.adaptiveThreshold(small, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 15)
    x, y = cv2.findNonZero(ink).reshape(-1, 2)[::4].T.astype(np.float32)
    y += small.shape[1]

    def sharpness(degrees: float) -> int:
        rows = np.bincount((y + x * np.float32(np.tan(np.radians(degrees)))).astype(np.intp))
        return int(rows @ rows)

    coarse = max(np.arange(-10, 10.1, 0.5), key=sharpness)
    return float(max(coarse + np.arange(-0.3, 0.31, 0.1), key=sharpness))


def opencv_page(source: str, target: str) -> None:
    page = cv2.imread(source, cv2.IMREAD_GRAYSCALE)
    turn = cv2.getRotationMatrix2D((A4[0] / 2, A4[1] / 2), -opencv_angle(page), 1)
    page = cv2.warpAffine(page, turn, A4, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    page = cv2.adaptiveThreshold(page, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 31, 10)
    left, top, width, height = cv2.boundingRect(cv2.bitwise_not(page))
    # OpenCV has no Group 4. A 1-bit PNG is its quickest small file.
    cv2.imwrite(f"{target}.png", page[top : top + height, left : left + width], [cv2.IMWRITE_PNG_BILEVEL, 1])


def opencv_plate(source: str, target: str) -> None:
    plate = cv2.GaussianBlur(cv2.imread(source, cv2.IMREAD_UNCHANGED), (13, 13), 2)
    small = cv2.resize(plate, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    cv2.imwrite(f"{target}.tif", small, UNCOMPRESSED)  # as imgpipe does


def check_page(index: int, row: dict[str, float], ours: np.ndarray, theirs: np.ndarray) -> bool:
    return (
        abs(row["deskew"] - angle_of_page(index)) <= 0.2
        and np.allclose(ours.shape, theirs.shape, rtol=0.01)
        and abs(np.mean(ours == 0) / np.mean(theirs == 0) - 1) < 0.1
    )


def check_plate(index: int, row: dict[str, float], ours: np.ndarray, theirs: np.ndarray) -> bool:
    """OpenCV's area filter is softer than Lanczos."""
    return ours.dtype == np.uint16 and ours.shape == theirs.shape and cv2.PSNR(ours, theirs, 65535) > 45


@dataclass
class Job:
    suffix: str
    files_a_core: int
    options: list[str]
    pipeline: str
    draw: Callable[[int, str], None]
    opencv: Callable[[str, str], None]
    check: Callable[[int, dict[str, float], np.ndarray, np.ndarray], bool]


PAGE_JOB = (["--pages", "all", "--optimize"], "gray deskew threshold:adaptive trim", draw_page, opencv_page, check_page)
JOBS = {
    "pages": Job("tif", 100, *PAGE_JOB),
    "jpeg-pages": Job("jpg", 100, [*PAGE_JOB[0], "-f", "tiff"], *PAGE_JOB[1:]),
    "plates": Job(
        "tif", 200, ["--depth", "keep"], "gaussian:2 resize:scale=0.25", draw_plate, opencv_plate, check_plate
    ),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--imgpipe", type=Path, default=Path("build/imgpipe"))
    add("--rows", default="pages,plates", help=f"some of {','.join(JOBS)}")
    add("--devices", default="cpu,gpu")
    add("--scale", type=float, default=1, help="a factor on the number of files")
    add("--repeats", type=int, default=1, help="the best run counts")
    add("--ram-disk", type=Path, default=Path("/dev/shm"))
    return parser.parse_args()


class Bench:
    def __init__(self, arguments: argparse.Namespace, job: Job, work: Path) -> None:
        self.arguments, self.job, self.work = arguments, job, work
        self.count = max(DISTINCT, round(job.files_a_core * cores() * arguments.scale))
        (work / "drawn").mkdir()
        drawn = [f"{work}/drawn/{index:06}.{job.suffix}" for index in range(DISTINCT)]
        outputs.on_all_cores(job.draw, list(enumerate(drawn)))
        self.sources = self.link(drawn, "in")
        self.rows = self.run("drawn", "-o", work / "models", "-d", "cpu", "-p", job.pipeline)[1]
        self.models = sorted(map(str, (work / "models").glob("0*")))

    def link(self, files: list[str], folder: str) -> list[str]:
        (self.work / folder).mkdir()
        links = [f"{self.work}/{folder}/{number:06}{Path(files[0]).suffix}" for number in range(self.count)]
        for number, link in enumerate(links):
            os.link(files[number % DISTINCT], link)
        return links

    def run(self, folder: str, *words: str | Path) -> tuple[float, list[dict]]:
        report = self.work / "rows.jsonl"
        run = timed.run(self.arguments.imgpipe, self.work / folder, *self.job.options, *words, "--report", report)
        return run.seconds, [json.loads(line) for line in report.read_text().splitlines()]

    def opencv_rate(self) -> float:
        folder = self.work / "opencv"
        folder.mkdir(exist_ok=True)
        tasks = [(source, f"{folder}/{Path(source).stem}") for source in self.sources[: max(DISTINCT, self.count // 6)]]
        with multiprocessing.get_context("fork").Pool(cores()) as pool:
            pool.starmap(self.job.opencv, tasks[: cores()], chunksize=1)
            start = time.perf_counter()
            pool.starmap(self.job.opencv, tasks, chunksize=1)
            rate = len(tasks) / (time.perf_counter() - start)
        for index, pair in enumerate(zip(self.models, sorted(folder.iterdir()), strict=False)):
            ours, theirs = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in pair)
            if not self.job.check(index, self.rows[index], ours, theirs):
                raise SystemExit(f"imgpipe and OpenCV disagree on input {index}")
        return rate

    def rates(self, device: str) -> tuple[float, float]:
        """Of the whole process, and steady."""
        output = self.work / "out"
        seconds, rows = self.run("in", "-o", output, "-d", device, "-p", self.job.pipeline)
        steady = timed.steady_rate(output)
        if len(rows) != self.count or any(row["ran"]["stages"] != device for row in rows):
            raise SystemExit(f"-d {device} did not run every file's stages")
        copies = [(model, [row["output"] for row in rows[i::DISTINCT]]) for i, model in enumerate(self.models)]
        outputs.on_all_cores(outputs.check_and_remove_copies, copies)
        outputs.remove(output)
        return self.count / seconds, steady or self.count / seconds

    def codec_rate(self) -> float:
        """On the CPU, where TIFF is coded. Recoding the results reads them too, so that time is taken off again."""
        if not (self.work / "results").exists():
            self.link(self.models, "results")
        reading, rereading = (self.reading_seconds(folder) for folder in ("in", "results"))
        recoding = self.run("results", "-o", self.work / "recoded", "-d", "cpu", "-p", "flip")[0]
        outputs.remove(self.work / "recoded")
        return self.count / (reading + max(recoding - rereading, 0))

    def reading_seconds(self, folder: str) -> float:
        depth = self.job.options if "--depth" in self.job.options else []
        return timed.run(self.arguments.imgpipe, "check", self.work / folder, "-d", "cpu", *depth).seconds

    def lines(self) -> list[str]:
        repeats = range(self.arguments.repeats)
        opencv, codecs = max(self.opencv_rate() for _ in repeats), max(self.codec_rate() for _ in repeats)
        lines = [f"{self.count:,} files; OpenCV {opencv:,.0f}/s, the codecs alone {codecs:,.0f}/s"]
        for device in self.arguments.devices.split(","):
            whole, steady = (
                f"{rate:,.0f}/s, {rate / opencv:.2f} times OpenCV, {rate / codecs:.0%} of the codecs"
                for rate in max(self.rates(device) for _ in repeats)
            )
            lines.append(f"{device} {whole}; steady {steady}")
        return lines


def main() -> None:
    arguments = parse_arguments()
    cv2.setNumThreads(1)
    for name in arguments.rows.split(","):
        with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=arguments.ram_disk) as work:
            print(f"{name:12}" + f"\n{'':12}".join(Bench(arguments, JOBS[name], Path(work)).lines()), flush=True)


if __name__ == "__main__":
    main()
