"""Running the command from a test."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("IMGPIPE", ROOT / "build/imgpipe")).resolve()


def imgpipe(*arguments, status=0, env=None, **options):
    """Runs the command and checks its exit status, unless that is None."""
    command = [PROGRAM, *(a if isinstance(a, bytes) else str(a) for a in arguments)]
    result = subprocess.run(command, capture_output=True, env={**os.environ, **(env or {})}, timeout=600, **options)
    assert status in (None, result.returncode), f"status {result.returncode}: {result.stderr.decode(errors='replace')}"
    return result


def parse_rows(report):
    return [json.loads(line) for line in report.splitlines()]


def run_folder(arrays, pipeline, device, folder, *options):
    """Runs (H, W, C) arrays through one process, since starting a GPU is slow. Returns their results and rows."""
    source, target = folder / "in", folder / "out"
    source.mkdir(parents=True)
    for index, array in enumerate(arrays):
        # Stored, because the GPU leaves a few compressed streams to the CPU, and their stages with them.
        picture = Image.fromarray(array[..., 0] if array.shape[2] == 1 else array)
        picture.save(source / f"{index:05}.png", compress_level=0)
    result = imgpipe(source, "-o", f"{target}/", "-f", "npy", "-p", pipeline, "-d", device, "--report", "-", *options)
    rows = parse_rows(result.stdout)
    assert [row["ran"]["stages"] for row in rows] == [device] * len(arrays)
    return [np.load(row["output"]) for row in rows], rows
