"""Converting files that a test has built, many in one process."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from command import imgpipe, parse_rows
from PIL import Image


@dataclass
class Result:
    row: dict

    @property
    def error(self):
        """Empty for a file that was converted."""
        return self.row.get("error", "")

    @property
    def notes(self):
        return " ".join(self.row["notes"])

    @property
    def data(self):
        assert self.row["status"] == "ok", self.row
        return Path(self.row["output"]).read_bytes()

    @property
    def image(self):
        return opened(self.data)

    @property
    def pixels(self):
        data = self.data
        return np.load(io.BytesIO(data)) if self.row["output"].endswith(".npy") else pixels_of(data)


def opened(data):
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


def pixels_of(picture, mode=None):
    """(H, W, C), as Pillow has it, of an image or of a file's bytes."""
    image = opened(picture) if isinstance(picture, bytes) else picture
    return np.atleast_3d(image.convert(mode) if mode else image)


def assert_close(actual, expected, name="", tolerance=0):
    assert actual.shape == expected.shape, f"{name} has the shape {actual.shape}, not {expected.shape}"
    difference = np.abs(actual.astype(np.int32) - expected)
    assert difference.max() <= tolerance, (
        f"{name}: {(difference > tolerance).sum()} differ, by up to {difference.max()}"
    )


def convert(folder, files, *options, to="npy", device="cpu", in_place=False, may_fall_back=False):
    """Maps the names of `files` to their results. With `to` None, imgpipe chooses the format.

    A file that the GPU's decoder gives up on runs wholly on the CPU, which only `may_fall_back` accepts.
    """
    root = Path(tempfile.mkdtemp(dir=folder))
    source, target = root / "in", root / ("in" if in_place else "out")
    source.mkdir()
    for name, data in files.items():
        (source / name).write_bytes(data)
    options += ("--overwrite",) if in_place else ("-f", to, "--keep-suffix") if to else ()
    run = imgpipe(source, "-o", f"{target}/", "-d", device, "--report", "-", *options, status=None)
    results = {Path(row["input"]).name: Result(row) for row in parse_rows(run.stdout)}
    assert results.keys() == files.keys(), run.stderr
    good = [result for result in results.values() if not result.error]
    assert run.returncode == (len(good) < len(results)), run.stderr
    assert may_fall_back or all(result.row["ran"]["stages"] == device for result in good)
    assert in_place or len(list(target.glob("[!.]*"))) == len(good)
    return results


def assert_decodes(folder, cases, *options, tolerance=0, **settings):
    """`cases` maps a name to a file and the pixels that it must give."""
    results = convert(folder, {name: data for name, (data, _) in cases.items()}, *options, **settings)
    for name, (_, expected) in cases.items():
        assert_close(results[name].pixels, np.atleast_3d(expected), name, tolerance)
    return results


def assert_refused(folder, cases, *options, **settings):
    """`cases` maps a name to a file and words that its error must hold."""
    results = convert(folder, {name: data for name, (data, _) in cases.items()}, *options, **settings)
    wrong = {name: results[name].error for name, (_, words) in cases.items() if words not in results[name].error}
    assert not wrong, wrong
