"""--memory bounds the work in flight, however many files and threads there are."""

import os
import resource
import shlex
import subprocess
import sys

import numpy as np
import pytest
from command import PROGRAM
from folders import contents, make, rows_of
from paged import book

MIB = 1 << 20
# A child's peak starts at its parent's, so a small Python in between does the measuring.
MEASURE = "import os, sys; _, s, u = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); print(s, u[2])"

pytestmark = [
    pytest.mark.usefixtures("workplace"),
    pytest.mark.skipif(b"san_init" in PROGRAM.read_bytes(), reason="a sanitizer holds on to freed memory"),
    pytest.mark.skipif(b"EMULATED_GPU" in PROGRAM.read_bytes(), reason="each thread has the emulator's shared memory"),
]


def peak_of(line):
    command = [sys.executable, "-S", "-c", MEASURE, PROGRAM, "-d", "cpu", *shlex.split(line)]
    result = subprocess.run(command, capture_output=True, check=True, timeout=600)
    status, kibibytes = map(int, result.stdout.split())
    assert status == 0, result.stderr
    return kibibytes << 10


def make_copies(name, count, side):
    make("in", {f"{name}.pgm": b"P5 %d %d 255 " % (side, side) + bytes(side * side)})
    for number in range(1, count):
        os.link(f"in/{name}.pgm", f"in/{name}{number}.pgm")


@pytest.mark.parametrize("output", ["-o out/ -p 'transpose crop:8'", "-o all.npy -p 'transpose crop:1000'"])
def test_many_threads_stay_within_the_limit(output):
    make_copies("a", 32, 2000)
    program_itself = peak_of("in -o idle/ --shard 0/1000000")
    assert peak_of(f"in {output} -j 16 --memory 48M") <= program_itself + 48 * MIB


def test_an_image_over_the_limit_runs_alone():
    make_copies("large", 4, 3000)
    make_copies("small", 8, 100)
    alone = peak_of("in/large.pgm -o out/ -p 'transpose crop:8' -j 1")
    assert peak_of("in -o out/ --overwrite -p 'transpose crop:8' -j 8 --memory 4M") <= alone + 6 * MIB


def test_an_image_that_the_machine_cannot_hold_fails_alone():
    make_copies("small", 3, 100)
    with open("in/huge.pgm", "wb") as file:
        file.truncate(file.write(b"P5 22000 22000 255 ") + 22000**2)
    limit = (400 * MIB, 400 * MIB)
    rows = rows_of("in -o out -j 2", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
    assert "out of memory" in rows[0]["error"]
    assert len(contents("out")) == 3


@pytest.mark.parametrize("output", ["out/", "out/ -f pnm", "all.npy"])
def test_a_long_file_is_held_a_few_pages_at_a_time(output):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000), dtype=np.uint8)
    make("in", {"a.tif": book(*[noise] * 120)})
    program_itself = peak_of("in -o idle/ --shard 0/1000000")
    assert peak_of(f"in -o {output} --pages all -j 4 --memory 48M") <= program_itself + 48 * MIB
