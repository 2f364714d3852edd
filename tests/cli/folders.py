"""Making and comparing folders, for the tests of folder jobs. Paths are relative to the `workplace` fixture."""

import functools
import io
import os
import random
import shlex
import subprocess
from pathlib import Path

import numpy as np
from command import imgpipe, parse_rows
from PIL import Image

SEED = int(os.environ.get("IMGPIPE_SEED", "1"), 0)
EFFORT = float(os.environ.get("IMGPIPE_EFFORT", "1"))
KINDS = {".jpg": "JPEG", ".jpeg": "JPEG", ".ppm": "PPM", ".bmp": "BMP", ".gif": "GIF", ".tif": "TIFF", ".webp": "WEBP"}


def seeded(*words):
    return random.Random(f"{SEED} {words}")


def pixels(seed, width=16, height=12):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


@functools.cache
def picture(seed=0, kind="PNG", width=16, height=12):
    file = io.BytesIO()
    Image.fromarray(pixels(seed, width, height)).save(file, kind)
    return file.getvalue()


def pictures(*names):
    """A different picture for each name, in the format of its suffix."""
    return {name: picture(seed, KINDS.get(Path(name).suffix.lower(), "PNG")) for seed, name in enumerate(names)}


def album(count):
    """JPEGs and PNGs in several folders, and one broken file among them."""
    names = [f"{('', 'b/', 'b/c/')[i % 3]}{i:03}.{('png', 'jpg')[i % 2]}" for i in range(count)]
    return {**pictures(*names), "b/002-broken.png": picture()[:60]}


def make(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return files


def contents(folder, state=False):
    """Every file below the folder by its relative path. `state` includes those of .imgpipe."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if state or name != ".imgpipe"]
        for name in names:
            path = Path(parent, name)
            if path.is_file():
                found[os.path.relpath(path, folder)] = path.read_bytes()
    return found


def temporary_files(folder):
    return [name for name in contents(folder, state=True) if ".imgpipe" in name and not name.endswith(".journal")]


def run(line, *more, **options):
    """Runs a command line on the CPU, unless it names a device."""
    return imgpipe("-d", "cpu", *shlex.split(line), *more, **options)


def rows_of(line, *more, **options):
    return parse_rows(run(line, "--report", "-", *more, **options).stdout)


def refused(line, *more, **options):
    """Checks that the line is wrong usage and changes nothing. Returns the message."""
    before = contents(".", state=True), sorted(Path().rglob("*"))
    result = run(line, *more, status=2, **options)
    assert (contents(".", state=True), sorted(Path().rglob("*"))) == before
    return result.stderr.decode()


def accident(at, signal=0, errno=0, call=None):
    """The environment that makes interposer.c cause one."""
    variables = {"ACCIDENT_AT": at, "ACCIDENT_SIGNAL": int(signal), "ACCIDENT_ERRNO": errno, "ACCIDENT_CALL": call}
    return {name: str(value) for name, value in variables.items() if value}


def preloaded(name, tmp_path_factory):
    """The environment that loads NAME.c of this folder into the command."""
    library = tmp_path_factory.mktemp(name) / f"{name}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(f"{name}.c"), "-ldl"], check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
