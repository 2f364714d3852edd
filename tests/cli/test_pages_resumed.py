"""--pages with --resume, in place, in shards, and through accidents."""

import errno
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from archives import pack
from folders import accident, contents, make, picture, pixels, refused, rows_of, run, temporary_files
from paged import assert_pages, book

pytestmark = pytest.mark.usefixtures("workplace")

BLANK = np.full((12, 16, 3), 255, np.uint8)


def shelf():
    return {"a.tif": book(1, 2, 3), "b.tif": book(4), "c.tif": book(BLANK, 5, 6), "d.tif": book(BLANK, BLANK)}


@pytest.mark.parametrize("output", ["out/", "out/ -f png", "out/ -f tiff,jpeg", "out/all.npy", "out/ --pack 2"])
def test_resume_tells_the_same_rows_without_work(output):
    make("in", shelf())
    pack("in/e.tar", {"f.tif": book(7, BLANK, 8)})
    Path("out").mkdir()
    line = f"in -o {output} --archives --pages all -p 'stats require:std=3'"
    rows, files = rows_of(line), contents("out")
    assert len(rows) == 12
    assert rows_of(line, "--resume") == rows
    assert b"Wrote 0 images" in run(line, "--resume").stderr
    assert contents("out") == files
    message = refused(line.replace("--pages all", "--pages 2-3"), "--resume")
    assert ("exists already" if "--pack" in output else "--pages all") in message


def test_resume_makes_a_missing_page_again():
    make("in", shelf())
    rows, files = rows_of("in -o out/ -f png --pages all"), contents("out")
    Path("out/c-0002.png").unlink()
    assert b"3 already done" in run("in -o out/ -f png --pages all --resume").stderr
    assert (rows_of("in -o out/ -f png --pages all --resume"), contents("out")) == (rows, files)


def test_a_stack_moves_whole_files():
    make("in", {"a.tif": book(1, 2), "c.tif": book(6, 7, 8)})
    run("in -o all.npy --pages all")
    make("in", {"b.tif": book(3, 4, 5)})
    assert [row["index"] for row in rows_of("in -o all.npy --pages all --resume")] == list(range(8))
    np.testing.assert_array_equal(np.load("all.npy"), [pixels(seed) for seed in range(1, 9)])


def test_shards_take_whole_files():
    make("in", shelf())
    rows = [row for shard in range(3) for row in rows_of(f"in -o out/ -f png --pages all --shard {shard}/3")]
    assert len(rows) == len(rows_of("in -o whole/ -f png --pages all"))
    assert contents("out") == contents("whole")


def test_in_place_needs_every_page():
    files = make("in", {"a.tif": book(1, 2, BLANK), "b.webp": book(3, 4, BLANK, kind="WEBP", lossless=True)})
    for options in ("", "--pages 1-2", "--pages 2-", "--pages all -p require:std=3"):
        rows = rows_of(f"in -o in/ --overwrite {options}", status=1)
        assert ["would lose" in row["error"] for row in rows] == [True, True]
        assert contents("in") == files
    make("in", {"a.tif": book(1, 2), "b.webp": book(3, 4, kind="WEBP", lossless=True)})
    rows = rows_of("in -o in/ --overwrite --pages 1-2 -p invert")
    assert rows_of("in -o in/ --overwrite --pages 1-2 -p invert --resume") == rows
    assert_pages("in/a.tif", 1, 2, inverted=True)
    assert_pages("in/b.webp", 3, 4, inverted=True)


def test_an_animated_png_is_never_replaced():
    files = make(".", {"a.png": book(1, 2, kind="PNG")})
    assert b"would lose its other pages" in run("a.png -o a.png --overwrite --pages all", status=1).stderr
    assert contents(".") == files


@pytest.mark.parametrize("output", ["in/ --overwrite", "in/ -f png", "out/ -f png,tiff", "all.npy"])
@pytest.mark.parametrize("mishap", [{"signal": signal.SIGKILL}, {"errno": errno.ENOSPC, "call": "write"}])
def test_an_accident_at_any_moment_resumes_to_the_same_files(output, mishap, interposer):
    line = f"in -o {output} --pages all -p invert -j 2 --memory 16K"
    files = {"in/a.tif": book(1, 2, 3), "in/b.tif": book(4, 5), "in/c.tif": picture(6, "TIFF")}
    make("whole", files)
    rows, expected = rows_of(line, cwd="whole"), contents("whole")
    for at in range(1, 300, 3):
        shutil.rmtree("cut", ignore_errors=True)
        make("cut", files)
        if run(line, cwd="cut", status=None, env={**interposer, **accident(at, **mishap)}).returncode == 0:
            break
        for name, content in contents("cut").items():
            assert content in (expected[name], files.get(name))
        assert rows_of(line, "--resume", cwd="cut") == rows
        assert (contents("cut"), temporary_files("cut")) == (expected, [])
    assert 3 < at < 298
