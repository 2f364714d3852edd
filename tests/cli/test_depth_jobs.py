"""--depth keep in a job: stacks, rows, resuming and in place."""

import io

import numpy as np
import pytest
from folders import contents, make, picture, refused, rows_of, run
from paged import book, pages_of
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")


def deep(seed):
    return np.random.default_rng(seed).integers(0, 65536, (12, 17), dtype=np.uint16)


def file_of(seed, kind):
    file = io.BytesIO()
    Image.fromarray(deep(seed)).save(file, kind)
    return file.getvalue()


def test_a_stack_holds_the_stored_values(device):
    make("in", {"a.png": file_of(1, "PNG"), "b.tif": book(deep(2), deep(3)), "c.png": picture()})
    line = f"in -o all.npy --depth keep --pages all -p flip -d {device}"
    rows = rows_of(line, status=1)
    assert [(row["depth"], row["notes"], row["ran"]["stages"]) for row in rows[:3]] == [(16, [], device)] * 3
    assert "its samples have 8 bits, and the stack's 16" in rows[3]["error"]
    expected = np.stack([deep(seed)[:, ::-1, None] for seed in (1, 2, 3)])
    np.testing.assert_array_equal(np.load("all.npy"), expected, strict=True)
    assert rows_of(line, "--resume", status=1) == rows
    assert "--depth keep" in refused(line.replace("--depth keep", ""), "--resume")


def test_in_place_needs_every_bit():
    files = make("in", {"a.png": file_of(1, "PNG"), "b.tif": book(deep(2), deep(3))})
    for options in ("", "--depth keep -p depth:8"):
        rows = rows_of(f"in/b.tif -o in/ --overwrite --pages all {options}", status=1)
        rows += rows_of(f"in/a.png -o in/ --overwrite {options}", status=1)
        assert ["would lose its bit depth" in row["error"] for row in rows] == [True, True]
        assert contents("in") == files
    run("in/a.png -o in/ --overwrite --depth keep -p invert")
    run("in/b.tif -o in/ --overwrite --depth keep --pages all -p invert")
    found = [*pages_of("in/a.png"), *pages_of("in/b.tif")]
    np.testing.assert_array_equal(found, [65535 - deep(seed) for seed in (1, 2, 3)])


def test_levels_run_to_65535_in_variants_too():
    make("in", {"a.png": file_of(1, "PNG")})
    run("in -o out/ --depth keep --variant t=levels:1000/30000")
    np.testing.assert_array_equal(pages_of("out/a-t.png")[0] == 65535, deep(1) >= 30000)
    assert "255" in refused("in -o new/ -p levels:1000/30000")
