"""The bytes of --optimize beside ImageMagick's, libvips's and oxipng's. It prints a table of docs/results/codecs.md.

    python3 tests/bench/png_sizes.py FOLDER...

Each folder is a row. It needs `magick` and `vips` on the path, and the Python package pyoxipng. Every tool gets the
bare pixels, so none can pass a well-packed original on, and every result is compared with them.
"""

import argparse
import io
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import oxipng
from PIL import Image

BUILD = Path(__file__).resolve().parents[2] / "build"
Tool = Callable[[Path], list[bytes]]


def command(*lines: list[str]) -> Tool:
    def run(source: Path) -> list[bytes]:
        target, files = source.with_name("result.png"), []
        for line in lines:
            target.unlink(missing_ok=True)
            subprocess.run([word.format(source, target) for word in line], check=True, capture_output=True)
            files.append(target.read_bytes())
        return files

    return run


def tools(imgpipe: str) -> dict[str, Tool]:
    """A peer runs at its highest level without filters and with adaptive ones, and its smaller file counts."""
    own = [imgpipe, "{0}", "-o", "{1}", "-d", "cpu", "--threads", "1"]
    return {
        "Default": command(own),
        "`--optimize`": command([*own, "--optimize"]),
        "ImageMagick": command(*(["magick", "{0}", "-strip", "-quality", q, "{1}"] for q in ("90", "91", "95"))),
        "libvips": command(
            *(
                ["vips", "pngsave", "{0}", "{1}", "--compression=9", "--keep=none", f"--filter={f}"]
                for f in ("none", "all")
            )
        ),
        "oxipng": lambda source: [oxipng.optimize_from_memory(source.read_bytes(), level=2)],
        "oxipng `-o6`": lambda source: [oxipng.optimize_from_memory(source.read_bytes(), level=6)],
    }


def bare_pixels(path: Path) -> Image.Image:
    with Image.open(path) as image:
        pixels = image.convert("RGBA" if image.has_transparency_data else "RGB")
    pixels.info.clear()
    return pixels


def processor_seconds() -> float:
    return sum(os.times()[:4])


def measure(path: Path, all_tools: dict[str, Tool], source: Path, seconds: dict[str, float]) -> dict[str, int]:
    pixels = bare_pixels(path)
    pixels.save(source, compress_level=0)
    expected, sizes = pixels.convert("RGBA").tobytes(), {}
    for name, tool in all_tools.items():
        start = processor_seconds()
        files = tool(source)
        seconds[name] += (processor_seconds() - start) / len(files)
        if any(Image.open(io.BytesIO(file)).convert("RGBA").tobytes() != expected for file in files):
            raise RuntimeError(f"{name} changed the pixels of {path}")
        sizes[name] = min(map(len, files))
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--imgpipe", default=str(BUILD / "imgpipe"))
    parser.add_argument("--each", action="store_true", help="print each file's sizes too")
    arguments = parser.parse_args()
    all_tools = tools(arguments.imgpipe)
    seconds = dict.fromkeys(all_tools, 0.0)
    print("| Bytes | Files |", " | ".join(all_tools), "| Worst file against the smaller of ImageMagick and libvips |")
    print("| --- |" + " ---: |" * (len(all_tools) + 2))
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            paths, totals, worst = sorted(folder.iterdir()), Counter[str](), 0.0
            for path in paths:
                sizes = measure(path, all_tools, Path(scratch, "source.png"), seconds)
                totals.update(sizes)
                worst = max(worst, sizes["`--optimize`"] / min(sizes["ImageMagick"], sizes["libvips"]))
                if arguments.each:
                    print(path.name, *sizes.values(), flush=True)
            cells = " | ".join(f"{total:,}" for total in totals.values())
            print(f"| {folder.name} | {len(paths)} | {cells} | {worst:.3f} |", flush=True)
    print("| Processor seconds | |", " | ".join(f"{total:.1f}" for total in seconds.values()), "| |")


if __name__ == "__main__":
    main()
