"""Time and peak memory as the files grow in number and in size. It prints a table of docs/results/folders.md.

    python3 tests/bench/scale.py PHOTOS

Each device's outputs are counted and compared with the other's. It needs 12 GB of RAM disk.
"""

import argparse
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import inputs
import kinds
import outputs
import timed

BUILD = Path(__file__).resolve().parents[2] / "build"
COUNTS = (10_000, 100_000)
SIZES = ((5472, 3648), (16320, 12240))
LARGE_PIPELINES = ("resize:fit=1600", "blur:3")
MOST_COMPARED = 500


def shown(run: timed.Run) -> str:
    return f"{run.seconds:.2f} s | " + (f"{run.peak_bytes / 1e6:,.0f} MB" if run.peak_bytes else "")


def sample_of(folder: Path, count: int) -> list[bytes]:
    names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    if len(names) != count:
        raise RuntimeError(f"{folder} holds {len(names)} outputs, not {count}")
    return [(folder / name).read_bytes() for name in names[:: count // MOST_COMPARED + 1]]


def measure(arguments: argparse.Namespace, source: Path, count: int, pipeline: str, *options: str) -> str:
    cells, samples = [], []
    for device in arguments.devices:
        target = source.with_name(device)
        run = timed.run(arguments.imgpipe, source, "-o", f"{target}/", "-p", pipeline, "-d", device, *options)
        cells.append(shown(run))
        samples.append(sample_of(target, count))
    if any(sample != samples[0] for sample in samples):
        raise RuntimeError(f"the devices disagree on {pipeline}")
    return " | ".join(cells)


def clear(place: Path) -> None:
    for folder in place.iterdir():
        outputs.remove(folder)


def many_files(arguments: argparse.Namespace, place: Path) -> Iterator[str]:
    pipeline = inputs.JOBS["dataset"].pipeline
    for count in (round(count * arguments.scale) for count in COUNTS):
        inputs.make(arguments.photos, place / "in", "dataset", total=count)
        yield f"| {count:,} files | {measure(arguments, place / 'in', count, pipeline)} |"
        cells = measure(arguments, place / "in", count, pipeline, "--resume")
        yield f"| The same again with `--resume` | {cells} |"
        clear(place)


def large_files(arguments: argparse.Namespace, place: Path) -> Iterator[str]:
    for size in SIZES:
        width, height = (round(side * arguments.scale**0.5) for side in size)
        picture = inputs.mosaic(inputs.load_photos(arguments.photos), width, height, random.Random(width))
        (place / "in").mkdir()
        cv2.imwrite(f"{place}/in/large.jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, kinds.QUALITY])
        for pipeline in LARGE_PIPELINES:
            cells = measure(arguments, place / "in", 1, pipeline, "--overwrite")
            yield f"| {width * height / 1e6:.0f} megapixels, `{pipeline}` | {cells} |"
        clear(place)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of photographs to cut the inputs from")
    add("--imgpipe", type=Path, default=BUILD / "imgpipe", help="the program; build/imgpipe by default")
    add("--devices", type=lambda text: text.split(","), default=["cpu", "gpu"], help="cpu,gpu by default")
    add("--scale", type=float, default=1, help="the share of the files and of the pixels to make")
    add("--ram-disk", type=Path, default=Path("/dev/shm"), help="/dev/shm by default")
    arguments = parser.parse_args()

    subprocess.run([arguments.imgpipe, "devices"], check=False)
    print("\n| Job |", *(f"{device.upper()} time | Peak memory |" for device in arguments.devices))
    print("| --- |", *("---: | ---: |" for _ in arguments.devices))
    with tempfile.TemporaryDirectory(dir=arguments.ram_disk) as place:
        for rows in (many_files, large_files):
            for row in rows(arguments, Path(place)):
                print(row, flush=True)


if __name__ == "__main__":
    main()
