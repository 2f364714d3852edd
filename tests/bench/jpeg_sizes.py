"""The bytes that --optimize, --tune perceptual and jpegli save against the default JPEG, at equal looks.

    python3 tests/bench/jpeg_sizes.py PHOTO... --imgpipe build/imgpipe

It needs libjxl's `ssimulacra2` and `butteraugli_main`, 0.9 or later, as in Debian 13's libjxl-devtools. With the Python
package pyjpegli it also shows jpegli. Pillow decodes every file.
"""

import argparse
import importlib.util
import io
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

SCORES = (70, 75, 80, 85, 90)
QUALITIES = (30, 50, 70, 80, 85, 90, 94, 97, 99)

Encoder = Callable[[Path, int], bytes]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("photos", type=Path, nargs="+", help="a JPEG is shrunk to a quarter of its width, which removes its artefacts")
    add("--imgpipe", type=Path, default=Path("build/imgpipe"))
    add("--subsampling", default="420", choices=["420", "422", "444", "gray"])
    add("--jobs", type=int, default=2, help="photographs at a time")
    return parser.parse_args()


@dataclass
class Curve:
    """One photograph from one encoder, at each of QUALITIES. Each metric is a distance, so lower is better."""

    sizes: np.ndarray
    distances: dict[str, np.ndarray]

    def size_at(self, metric: str, distance: float) -> float:
        return interpolate(self.distances[metric], self.sizes, distance)


def interpolate(distances: np.ndarray, values: np.ndarray, distance: float) -> float:
    """Between logarithms. NaN for a distance that no quality reaches."""
    falling = np.log(np.minimum.accumulate(distances))
    return float(np.exp(np.interp(np.log(distance), falling[::-1], np.log(values)[::-1], left=np.nan, right=np.nan)))


def output_of(*command: object, given: bytes | None = None) -> bytes:
    return subprocess.run([str(word) for word in command], input=given, capture_output=True, check=True).stdout


def with_imgpipe(arguments: argparse.Namespace, options: list[str], source: Path, quality: int) -> bytes:
    sampling = ["-p", "gray"] if arguments.subsampling == "gray" else ["--subsampling", arguments.subsampling]
    return output_of(
        arguments.imgpipe, source, "-o", "-", "-f", "jpeg", "-d", "cpu", "-q", quality, *sampling, *options
    )


def with_jpegli(option: str, source: Path, quality: int) -> bytes:
    """The binding writes fixed Huffman tables, so jpegtran gives it better ones."""
    import pyjpegli  # type: ignore[import-not-found]

    with Image.open(source) as picture:
        data = pyjpegli.encode(picture.tobytes(), picture.width, picture.height, quality=quality)
    return output_of("jpegtran", option, given=data)


def encoders_for(arguments: argparse.Namespace) -> dict[str, Encoder]:
    encoders: dict[str, Encoder] = {"default": partial(with_imgpipe, arguments, [])}
    for options in ("--optimize", "--tune perceptual", "--tune perceptual --progressive"):
        encoders[f"`{options}`"] = partial(with_imgpipe, arguments, options.split())
    if arguments.subsampling == "420" and importlib.util.find_spec("pyjpegli"):
        encoders["jpegli"] = partial(with_jpegli, "-optimize")
        encoders["jpegli, progressive"] = partial(with_jpegli, "-progressive")
    return encoders


def distances_of(source: Path, decoded: Image.Image) -> tuple[float, float]:
    path = source.with_name("decoded.ppm")
    decoded.save(path)
    score = float(output_of("ssimulacra2", source, path))
    return 100 - score, float(output_of("butteraugli_main", source, path, "--pnorm", 3).split()[-1])


def curves_of(photo: Path, encoders: dict[str, Encoder], gray: bool) -> dict[str, Curve]:
    with tempfile.TemporaryDirectory() as folder, Image.open(photo) as original:
        picture = original.convert("L" if gray else "RGB").convert("RGB")
        source = Path(folder, "source.ppm")
        (picture.reduce(4) if original.format in ("JPEG", "MPO") else picture).save(source)
        judged: dict[bytes, tuple[float, float]] = {}  # the metrics are dear, and some encoders give the same pixels
        curves = {}
        for name, encode in encoders.items():
            files, pairs = [encode(source, quality) for quality in QUALITIES], []
            for data in files:
                decoded = Image.open(io.BytesIO(data)).convert("RGB")
                pixels = decoded.tobytes()
                judged[pixels] = judged.get(pixels) or distances_of(source, decoded)
                pairs.append(judged[pixels])
            distances = dict(zip(("SSIMULACRA 2", "butteraugli"), np.transpose(pairs), strict=True))
            curves[name] = Curve(np.array([len(data) for data in files]), distances)
        return curves


def share_of_default(curves: dict[str, Curve], name: str, metric: str, score: int) -> float:
    """Where `metric` is what the default has at that SSIMULACRA 2 score."""
    default = curves["default"]
    distance = interpolate(default.distances["SSIMULACRA 2"], default.distances[metric], 100 - score)
    return curves[name].size_at(metric, distance) / default.size_at(metric, distance)


def saving(shares: np.ndarray) -> str:
    known = shares[~np.isnan(shares)]
    return f"{1 - np.exp(np.log(known).mean()):.1%}" if known.size else "-"


def print_table(header: list[object], rows: list[list[object]]) -> None:
    print()
    rule: list[object] = ["---", *["---:"] * (len(header) - 1)]
    for cells in (header, rule, *rows):
        print("| " + " | ".join(map(str, cells)) + " |")


def print_savings(photos: list[dict[str, Curve]], metric: str) -> None:
    names = list(photos[0])[1:]
    shares = np.array([[[share_of_default(p, name, metric, s) for s in SCORES] for p in photos] for name in names])
    shares[:, np.isnan(shares).any(axis=0)] = np.nan  # so that every row has the same photographs
    rows: list[list[object]] = []
    for name, own in zip(names, shares, strict=True):
        each = sorted((photo for photo in own if not np.isnan(photo).all()), key=np.nanmean)
        rows.append([name, *map(saving, own.T), saving(own), f"{saving(each[-1])} to {saving(each[0])}"])
    rows.append(["Photographs that reach it", *(~np.isnan(shares[0])).sum(axis=0), "", ""])
    print_table([f"Saved at equal {metric}", *SCORES, "All", "By photograph"], rows)


def print_same_quality(photos: list[dict[str, Curve]]) -> None:
    rows: list[list[object]] = []
    for name in ("default", "`--tune perceptual`"):
        distances = {metric: [p[name].distances[metric] for p in photos] for metric in photos[0][name].distances}
        rows.append([f"SSIMULACRA 2, {name}", *(f"{100 - d:.1f}" for d in np.mean(distances["SSIMULACRA 2"], axis=0))])
        rows.append([f"butteraugli, {name}", *(f"{d:.2f}" for d in np.mean(distances["butteraugli"], axis=0))])
    shares = np.array([p["`--tune perceptual`"].sizes / p["default"].sizes for p in photos])
    print_table(["At the same `-q`", *QUALITIES], [*rows, ["Saved", *map(saving, shares.T)]])


def main() -> None:
    arguments = parse_arguments()
    measure = partial(curves_of, encoders=encoders_for(arguments), gray=arguments.subsampling == "gray")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        photos = list(pool.map(measure, arguments.photos))
    print_savings(photos, "SSIMULACRA 2")
    print_savings(photos, "butteraugli")
    print_same_quality(photos)


if __name__ == "__main__":
    main()
