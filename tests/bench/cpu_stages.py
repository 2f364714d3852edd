"""Every stage on the CPU, with one thread and with all, beside OpenCV's nearest function; resize beside Pillow too.

    python3 tests/bench/cpu_stages.py PHOTO [STAGE...]

A time is the fastest of several runs. Both sides write into memory that they have used before. Where the peer defines
the same pixels, the results are compared.
"""

import argparse
import math
import os
import subprocess
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SEPIA = np.float32([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
EMBOSS = np.float32([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])
GAMMA = np.uint8(255 * (np.arange(256) / 255) ** (1 / 2.2) + 0.5)
LEVELS = np.uint8(np.clip(255 * (np.arange(256) - 16) / 219 + 0.5, 0, 255))
SMALL = (1024, 768)
SETTLING_SECONDS = 0.02
ROUNDS = 4


@dataclass
class Case:
    stage: str
    peer_name: str = ""
    peer: Callable | None = None  # takes the picture and its own last result, for reuse
    channels: tuple[int, ...] = (1, 3)
    same_pixels: bool = True
    pillow_filter: Image.Resampling | None = None
    translucent: bool = False


def sharpen(picture, out):
    out = cv2.GaussianBlur(picture, (0, 0), 1, out)
    return cv2.addWeighted(picture, 1.5, out, -0.5, 0, out)


def sobel(picture, out):
    gx, gy, ax, ay = out or [None] * 4
    gx, gy = cv2.Sobel(picture, cv2.CV_16S, 1, 0, gx), cv2.Sobel(picture, cv2.CV_16S, 0, 1, gy)
    ax, ay = cv2.convertScaleAbs(gx, ax), cv2.convertScaleAbs(gy, ay)
    return [gx, gy, cv2.add(ax, ay, ax), ay]


def histogram(picture, _):
    return [cv2.calcHist([picture], [c], None, [256], [0, 256]) for c in range(np.atleast_3d(picture).shape[2])]


def stats(picture, _):
    return cv2.meanStdDev(picture), cv2.minMaxLoc(picture.reshape(len(picture), -1))


def resize(name, interpolation):
    def peer(picture, out):
        return cv2.resize(picture, SMALL, out, interpolation=getattr(cv2, interpolation))

    stage, pillow_filter = f"resize:{SMALL[0]}x{SMALL[1]},filter={name}", Image.Resampling[name.upper()]
    return Case(stage, f"resize, {interpolation}", peer, (1, 3, 4), False, pillow_filter)


def square(radius):
    return np.ones((2 * radius + 1,) * 2, np.uint8)


CASES = [
    *(resize(name, "INTER_AREA") for name in ("lanczos", "bilinear")),
    replace(resize("lanczos", "INTER_AREA"), channels=(4,), translucent=True),
    resize("nearest", "INTER_NEAREST"),
    Case("gray", "cvtColor", lambda a, out: cv2.cvtColor(a, cv2.COLOR_RGB2GRAY, out), (3, 4), False),
    Case("planar", "split", cv2.split, (3, 4)),
    Case("histogram", "calcHist", histogram, same_pixels=False),
    Case("transpose", "transpose", cv2.transpose, (1, 3, 4)),
    Case("rotate:90", "rotate", lambda a, out: cv2.rotate(a, cv2.ROTATE_90_CLOCKWISE, out)),
    Case("flip:horizontal", "flip", lambda a, out: cv2.flip(a, 1, out), (1, 3, 4)),
    Case("flip:vertical", "flip", lambda a, out: cv2.flip(a, 0, out), (3,)),
    Case("crop:1001,x=33,y=7", "copyTo", lambda a, out: cv2.copyTo(a[7:1008, 33:1034], None, out), (3,)),
    Case("pad:border=9", "copyMakeBorder", lambda a, out: cv2.copyMakeBorder(a, *[9] * 4, 0, out), (3,)),
    Case("rgb", "cvtColor", lambda a, out: cv2.cvtColor(a, cv2.COLOR_GRAY2RGB, out), (1,)),
    Case("flatten", channels=(4,)),
    Case("overlay:assets/logo.png", channels=(3,)),
    Case("invert", "bitwise_not", cv2.bitwise_not, (3,)),
    Case("gamma:2.2", "LUT", lambda a, out: cv2.LUT(a, GAMMA, out), (3,)),
    Case("levels:16/235", "LUT", lambda a, out: cv2.LUT(a, LEVELS, out), (1,)),
    Case(
        f"recolor:{'/'.join(map(str, SEPIA.ravel()))}",
        "transform",
        lambda a, out: cv2.transform(a, SEPIA, out),
        (3,),
        False,
    ),
    Case("threshold:99", "threshold", lambda a, out: cv2.threshold(a, 99, 255, cv2.THRESH_BINARY, out)[1], (1,)),
    Case("threshold:otsu", "threshold", lambda a, out: cv2.threshold(a, 0, 255, cv2.THRESH_OTSU, out)[1], (1,)),
    Case("equalize", "equalizeHist", cv2.equalizeHist, (1,)),
    Case("stats", "meanStdDev, minMaxLoc", stats, same_pixels=False),
    Case("normalize", "multiply", lambda a, out: cv2.multiply(a, (1 / 255,) * 4, out, 1, cv2.CV_32F), (3,), False),
    *(Case(f"blur:{r}", "blur", lambda a, out, r=r: cv2.blur(a, square(r).shape, out)) for r in (1, 3, 50)),
    *(Case(f"gaussian:{s}", "GaussianBlur", lambda a, out, s=s: cv2.GaussianBlur(a, (0, 0), s, out)) for s in (1, 3)),
    Case("sharpen", "GaussianBlur, addWeighted", sharpen, (3,), False),
    Case("sobel", "Sobel, convertScaleAbs, add", sobel, same_pixels=False),
    Case("convolve:-2/-1/0/-1/1/1/0/1/2", "filter2D", lambda a, out: cv2.filter2D(a, -1, EMBOSS, out)),
    Case("erode:1", "erode", lambda a, out: cv2.erode(a, square(1), out)),
    Case("dilate:5", "dilate", lambda a, out: cv2.dilate(a, square(5), out)),
    *(
        Case(f"median:{r}", "medianBlur", lambda a, out, r=r: cv2.medianBlur(a, 2 * r + 1, out), (1,))
        for r in (1, 2, 3)
    ),
]


def time_peer(function, picture, runs, result=None):
    """A slow peer gets fewer runs."""
    fastest, deadline = math.inf, time.perf_counter() + 0.02 * runs
    for run in range(runs):
        start = time.perf_counter()
        result = function(picture, result)
        fastest = min(fastest, time.perf_counter() - start)
        if run > 0 and start > deadline:
            break
    return fastest, result


def time_imgpipe(process, stage, threads, runs):
    process.stdin.write(f"{runs} {threads} {stage}\n".encode())
    process.stdin.flush()
    seconds, checksum = process.stdout.readline().split()
    return float(seconds), int(checksum)


def start_imgpipe(program, picture):
    height, width, channels = np.atleast_3d(picture).shape
    command = [program.resolve(), str(width), str(height), str(channels)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT)
    process.stdin.write(picture.data)
    return process


def require_equal(checksum, result, stage):
    if zlib.crc32(np.ascontiguousarray(result)) != checksum:
        raise SystemExit(f"{stage}: the results differ")


def measure(case, picture, process, thread_counts, runs):
    """The two sides take turns, so that both meet the same neighbours on a shared machine."""
    cells = []
    for threads in thread_counts:
        cv2.setNumThreads(threads)
        seconds, peer_seconds, result = math.inf, math.inf, None
        for _ in range(ROUNDS):
            # Idle threads spin for a while, and so would take the other side's cores.
            time.sleep(SETTLING_SECONDS * (threads > 1))
            round_seconds, checksum = time_imgpipe(process, case.stage, threads, runs)
            seconds = min(seconds, round_seconds)
            if case.peer:
                time.sleep(SETTLING_SECONDS * (threads > 1))
                round_seconds, result = time_peer(case.peer, picture, runs, result)
                peer_seconds = min(peer_seconds, round_seconds)
        cells += [f"{1e3 * seconds:.2f}", f"{peer_seconds / seconds:.2f}" if case.peer else ""]
        if case.peer and case.same_pixels:
            require_equal(checksum, result, case.stage)
    peers = case.peer_name
    if case.pillow_filter is not None:
        image = Image.fromarray(picture)
        seconds, result = time_peer(lambda a, _: a.resize(SMALL, case.pillow_filter), image, ROUNDS * runs)
        # Pillow rounds the colours times their alpha to 8 bits.
        if not case.translucent:
            require_equal(checksum, result, case.stage)
        peers += f"; {1e3 * seconds / float(cells[0]):.1f} times Pillow"
    return [*cells, peers]


def main():
    parser = argparse.ArgumentParser(description="Time the CPU stages beside OpenCV.")
    parser.add_argument("photo", type=Path, help="a photograph of several megapixels")
    parser.add_argument("stages", nargs="*", help="only the cases whose text starts with one of these")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bench/bench_cpu_stages")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=4, help=f"in each of {ROUNDS} rounds")
    arguments = parser.parse_args()

    photo = Image.open(arguments.photo)
    pictures = {(len(mode), False): np.asarray(photo.convert(mode)) for mode in ("L", "RGB", "RGBA")}
    pictures[4, True] = np.dstack([pictures[3, False], pictures[3, False][..., 0]])
    processes = {kind: start_imgpipe(arguments.program, picture) for kind, picture in pictures.items()}
    thread_counts = sorted({1, arguments.threads})
    head = ["Stage", "Channels"]
    for threads in thread_counts:
        head += [f"{threads} threads, ms" if threads > 1 else "Serial, ms", "Times OpenCV"]
    print(f"{photo.width}×{photo.height}, OpenCV {cv2.__version__}, Pillow {Image.__version__}\n")
    print(f"| {' | '.join(head)} | OpenCV's function |\n| --- |{' ---: |' * (len(head) - 1)} --- |")
    for case in CASES:
        for channels in case.channels if case.stage.startswith(tuple(arguments.stages) or "") else ():
            kind = channels, case.translucent
            cells = measure(case, pictures[kind], processes[kind], thread_counts, arguments.runs)
            name = case.stage.partition(":")[0] if "/" in case.stage else case.stage
            print(f"| `{name}`{', translucent' * case.translucent} | {channels} | {' | '.join(cells)} |", flush=True)
    for process in processes.values():
        process.communicate()


if __name__ == "__main__":
    main()
