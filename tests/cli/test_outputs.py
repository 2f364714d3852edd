"""What a job refuses to replace, what it replaces when asked, and its report."""

import io
import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM, parse_rows
from folders import contents, make, picture, pictures, pixels, refused, rows_of, run
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")


def test_two_inputs_with_one_output():
    make("in", pictures("a.jpg", "a.png", "0.png"))
    for options in ("", "--overwrite", "--dry-run", "--shard 0/2", "--shard 1/2"):
        message = refused(f"in -o out -f png {options}")
        assert all(words in message for words in ("in/a.jpg", "in/a.png", "--keep-suffix"))
    run("in -o out -f png --keep-suffix")
    assert sorted(contents("out")) == ["0.png", "a.jpg.png", "a.png"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("in other -o out", "in/a.png and other/a.png"),
        ("in/a.png other/a.png -o out --keep-suffix", "in/a.png and other/a.png"),
        ("clash -o out -f png", "clash/x.jpg"),
        ("in -o other", "other/a.png exists"),
        ("in -o other --resume", "other/a.png exists"),
        ("in -o blocked --overwrite", "blocked/b.png is a folder"),
        ("clash -o in/a.png/", "in/a.png"),
        ("in -o one.png", "2 inputs"),
        ("in -o - -f npy", "stack"),
        ("in/a.png -o a.gif", "GIF"),
        ("in/a.png -o a.png -f jpeg", "contradicts"),
        ("in/a.png -o -", "-f"),
        ("in/a.png -o - -f png --report -", "standard output"),
        ("in/a.png -o - -f png -p histogram", "standard output"),
        ("in", "-o"),
        ("empty -o out", "no image"),
        ("missing -o out", "No such file"),
        ("in -o out --report in/b.png", "in/b.png is an input"),
        ("in -o out --report out/a.png", "two outputs"),
        ("in -o out --report other", "folder"),
        ("in -o out --report rows/", "folder"),
        ("in/a.png -o a.jpg --lossless", "JPEG cannot"),
        ("in -o out -f jpeg --lossless", "JPEG cannot"),
        ("in -o in --overwrite -p overlay:in/b.png", "in/b.png, which overlay needs"),
        ("in -o other --overwrite -p overlay:./other/a.png --shard 0/2", "which overlay needs"),
        ("--files-from list -o out --report list", "list is an input"),
        ("in -p histogram:plot=in/a.png", "in/a.png is an input"),
        ("in -o out --shard 2/2", "--shard"),
        ("in -o out --shard 1", "--shard"),
    ],
)
def test_wrong_usage_is_found_before_any_work(line, words):
    make(".", pictures("in/a.png", "in/b.png", "other/a.png", "clash/x.jpg", "clash/x.png/y.png", "blocked/b.png/c"))
    make(".", {"empty/notes.txt": b"", "list": b"in/a.png"})
    assert words in refused(line)


def test_overwrite_replaces_outputs_and_keeps_their_permissions():
    make("in", pictures("a.png", "b.png"))
    make("out", {"a.png": b"older", "unrelated.png": b"stays"})
    os.chmod("out/a.png", 0o640)
    run("in -o out --overwrite", umask=0o022)
    np.testing.assert_array_equal(Image.open("out/a.png"), pixels(0))
    assert Path("out/unrelated.png").read_bytes() == b"stays"
    assert [stat.S_IMODE(os.stat(f"out/{name}.png").st_mode) for name in "ab"] == [0o640, 0o644]


def test_a_replacement_keeps_the_originals_tags():
    make("in", pictures("a.png"))
    try:
        os.setxattr("in/a.png", "user.xdg.tags", b"holiday")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    os.chmod("in/a.png", 0o444)
    run("in -o in --overwrite")
    assert os.getxattr("in/a.png", "user.xdg.tags") == b"holiday"


def test_a_file_named_with_o_is_replaced_without_overwrite():
    make(".", {"a.png": picture(), "b.png": b"older"})
    run("a.png -o b.png")
    np.testing.assert_array_equal(Image.open("b.png"), pixels(0))
    assert sorted(os.listdir()) == ["a.png", "b.png"]


@pytest.mark.parametrize(
    "line",
    [
        *("in -o in", "in -o ./in/../in/", "in -o link", "link -o in", "in/a.png -o in/", "links -o in"),
        *("in/a.png -o in/a.png", "in/a.png -o link/a.png", "in/a.png -o links/a.png", "links/a.png -o in/a.png"),
        *("--files-from list -o .", "links/a.png -o in/"),
    ],
)
def test_the_output_is_the_input(line):
    make(".", {"in/a.png": picture(), "list": b"in/a.png"})
    os.mkdir("links")
    os.symlink("in", "link")
    os.symlink("../in/a.png", "links/a.png")
    assert "is the input" in refused(line)
    for _ in range(2):
        run(line, "-p", "flip:vertical", "--overwrite", "--resume")
        np.testing.assert_array_equal(Image.open("in/a.png"), pixels(0)[::-1])


@pytest.mark.parametrize(
    ("line", "opened"),
    [("- -o a.png", "a.png"), ("- -o b.png --report a.png", "a.png"), ("--files-from - -o out --report list", "list")],
)
def test_the_file_on_standard_input_is_an_input_too(line, opened):
    make(".", {"a.png": picture(), "list": b"a.png"})
    with open(opened, "rb") as file:
        assert "input" in refused(line, stdin=file)


@pytest.mark.parametrize(("link", "target"), [("in/logo.png", "logo.png"), ("logo.png", "in/logo.png")])
def test_a_watermark_is_not_replaced_through_a_link(link, target):
    make(".", pictures("in/a.png", target))
    Path(link).symlink_to(Path(target).resolve())
    assert "which overlay needs" in refused(f"in -o in --overwrite -p overlay:{link}")


def test_in_place_links_and_their_targets_are_processed_once():
    make("in", pictures("a.png"))
    os.symlink("a.png", "in/b.png")
    os.link("in/a.png", "in/c.png")
    run("in -o in -p flip:vertical --overwrite -j 1")
    for name in "abc":
        np.testing.assert_array_equal(Image.open(f"in/{name}.png"), pixels(0)[::-1])


def test_an_output_never_replaces_another_input():
    make("out", pictures("in/a.png", "in/in/a.png"))
    assert "another input" in refused("out/in -o out --overwrite")


@pytest.mark.parametrize(("name", "loss"), [("a.tif", "page"), ("a.webp", "frame"), ("a.png", "depth")])
def test_an_original_that_would_lose_something_is_never_replaced(name, loss, device):
    file = io.BytesIO()
    if name == "a.png":
        Image.fromarray(np.uint16([[255, 4660, 65280]])).save(file, "PNG")
    else:
        frames = [Image.fromarray(pixels(seed)) for seed in range(2)]
        frames[0].save(file, {"a.tif": "TIFF", "a.webp": "WEBP"}[name], save_all=True, append_images=frames[1:])
    before = make("in", {name: file.getvalue(), "b.png": picture()})
    rows = rows_of(f"in -o in -p blur --overwrite -d {device}", status=1)
    assert loss in rows[0]["error"]
    assert contents("in")[name] == before[name]
    assert contents("in")["b.png"] != before["b.png"]


def test_a_dry_run_lists_the_work_and_writes_nothing():
    before = make(".", pictures("in/a.jpg", "in/b.png", "out/b.png"))
    listing = run("in -o out -f png -p blur:2 --overwrite --dry-run --report rows").stdout.decode()
    assert listing.startswith("in/a.jpg -> out/a.png\nin/b.png -> out/b.png (replaces a file)\n")
    assert "blur" in listing
    assert contents(".", state=True) == before


@pytest.mark.parametrize("output", ["out/", "out.npy"])
def test_fail_fast_stops_at_a_bad_input(output):
    make("in", {**pictures("a.png", "c.png", "d.png"), "b.png": b"broken"})
    rows = rows_of(f"in -o {output} --fail-fast -j 1", status=1)
    assert [row["status"] for row in rows] == ["ok", "failed"]
    assert [name for name in contents(".") if name.startswith("out")] == (["out/a.png"] if output == "out/" else [])
    make("in", {"b.png": picture()})
    assert b"1 already done" in run(f"in -o {output} --fail-fast --resume").stderr


def test_a_row():
    make("in", {"a.png": picture(), "b.png": b""})
    run("in -o out -p 'histogram gray transpose histogram:as=after' --report out/rows.jsonl", status=1)
    good, bad = parse_rows(Path("out/rows.jsonl").read_bytes())
    gray = np.asarray(Image.fromarray(pixels(0)).convert("L"))
    assert good == {
        **{"input": "in/a.png", "output": "out/a.png", "status": "ok", "width": 12, "height": 16, "channels": 1},
        "ran": {"decode": "cpu", "stages": "cpu", "encode": "cpu"},
        "notes": [],
        "source": {"format": "png", "width": 16, "height": 12, "orientation": 1},
        "geometry": [0, 1, 0, 1, 0, 0],
        "histogram": [np.bincount(plane.ravel(), minlength=256).tolist() for plane in np.moveaxis(pixels(0), 2, 0)],
        "after": [np.bincount(gray.ravel(), minlength=256).tolist()],
    }
    assert bad == {"input": "in/b.png", "status": "failed", "error": bad["error"]}
    assert "empty" in bad["error"]


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_report_on_a_descriptor_takes_its_turn_with_the_shell(name):
    make(".", pictures("a.png"))
    script = f'(echo 1; "$0" a.png -o b.png --report {name}; echo 2) >log'
    subprocess.run(["sh", "-c", script, PROGRAM], check=True)
    before, row, after = parse_rows(Path("log").read_bytes())
    assert (before, row["input"], after) == (1, "a.png", 2)


def test_a_stage_that_measures_for_its_pixels_leaves_standard_output_to_the_picture():
    assert run("- -o - -f png -p deskew", input=picture()).stdout.startswith(b"\x89PNG")
    assert b"cannot both" in run("- -o - -f png -p 'deskew stats'", input=picture(), status=2).stderr
