"""--pages: from the options to the outputs and their rows."""

import json
from pathlib import Path

import numpy as np
import pytest
from archives import members_of, pack, without_ran
from folders import contents, make, picture, pixels, refused, rows_of, run, temporary_files
from paged import assert_pages, book, damaged_book, pages_of
from PIL import Image, ImageSequence

pytestmark = pytest.mark.usefixtures("workplace")

BLANK = np.full((12, 16, 3), 255, np.uint8)


def places(rows):
    return [(row["input"], row.get("page"), row.get("output")) for row in rows]


def test_a_tiff_holds_all_pages_and_each_has_a_row(device):
    make("in", {"a.tif": book(1, 2, 3), "b.tif": book(4), "c.jpg": picture(5, "JPEG")})
    rows = rows_of(f"in -o out/ --pages all -p 'stats invert' -j 4 -d {device} --summary all.json")
    assert places(rows) == [
        *(("in/a.tif", page, "out/a.tif") for page in (1, 2, 3)),
        ("in/b.tif", 1, "out/b.tif"),
        ("in/c.jpg", 1, "out/c-0001.jpg"),
    ]
    assert {(row["ran"]["stages"], *row["notes"]) for row in rows} == {(device,)}
    means = [row["stats"]["mean"] for row in rows[:4]]
    np.testing.assert_allclose(means, [pixels(seed).mean((0, 1)) for seed in (1, 2, 3, 4)])
    assert_pages("out/a.tif", 1, 2, 3, inverted=True)
    assert_pages("out/b.tif", 4, inverted=True)
    summary = json.loads(Path("all.json").read_text())
    assert (summary["inputs"], summary["ok"], summary["pages"]) == (3, 3, 5)
    assert summary["measurements"]["stats"][0]["images"] == 5
    assert summary["bytes_read"] == sum(map(len, contents("in").values()))


@pytest.mark.parametrize(("which", "pages"), [("2-3", [2, 3]), ("3", [3]), ("3-", [3, 4]), ("2-9", [2, 3, 4])])
def test_a_range_keeps_the_pages_numbers(which, pages):
    make(".", {"a.tif": book(1, 2, 3, 4)})
    rows = rows_of(f"a.tif -o out/ --pages {which} -f png,tiff")
    assert places(rows) == [("a.tif", page, f"out/a-{page:04}.png") for page in pages]
    assert len(contents("out")) == len(pages) + 1
    assert_pages("out/a.tif", *pages)
    for row in rows:
        assert_pages(row["output"], row["page"])
        assert [each["bytes"] for each in row["outputs"]] == [Path(e["output"]).stat().st_size for e in row["outputs"]]


@pytest.mark.parametrize("which", ["0", "3-2", "-2", "1,2", "first", "2-x", "100001", "1-99999999999999999999"])
def test_a_wrong_range_is_refused(which):
    make(".", {"a.tif": book(1, 2)})
    assert "2-5" in refused(f"a.tif -o out/ --pages={which}")


def test_a_file_without_the_first_page_fails():
    make("in", {"a.tif": book(1, 2), "b.png": picture()})
    rows = rows_of("in -o out/ --pages 3-4", status=1)
    assert [row["error"] for row in rows] == [f"there is no page 3; its last is page {last}" for last in (2, 1)]


@pytest.mark.parametrize("kind", ["WEBP", "PNG", "GIF"])
def test_an_animation_keeps_its_frames_and_delays(kind, device):
    frames = [pixels(seed) & 0xC0 for seed in range(5)]
    delays = [40, 120, 70, 200, 50]
    make(".", {f"a.{kind}": book(*frames, kind=kind, duration=delays, loop=0, lossless=True)})
    run(f"a.{kind} -o out.webp --pages all --lossless -p flip -j 3 -d {device}")
    with Image.open("out.webp") as opened:
        found = [(np.asarray(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(opened)]
    np.testing.assert_array_equal([frame for frame, _ in found], np.stack(frames)[:, :, ::-1])
    assert [delay for _, delay in found] == delays


def test_an_array_gets_a_leading_axis():
    make("in", {"a.tif": book(1, 2, 3), "b.png": picture(4), "c.tif": book(5, pixels(6, 8, 8))})
    rows = rows_of("in -o out/ -f npy --pages all", status=1)
    np.testing.assert_array_equal(np.load("out/a.npy"), np.stack([pixels(seed) for seed in (1, 2, 3)]), strict=True)
    np.testing.assert_array_equal(np.load("out/b.npy"), pixels(4)[None], strict=True)
    assert rows[-1]["error"].startswith("page 2: it comes to 8x8 RGB, and the pages before it 16x12 RGB")
    assert not Path("out/c.npy").exists()


@pytest.mark.parametrize("memory", ["1G", "2K"])
def test_each_page_is_an_entry_of_a_stack(memory, device):
    make("in", {"a.tif": book(1, 2, 3), "b.tif": damaged_book(7, 8, 9, page=3), "c.png": picture(4)})
    pack("in/d.tar", {"e.tif": book(5, BLANK, 6)})
    rows = rows_of(f"in -o all.npy --archives --pages all -p require:std=3 --memory {memory} -d {device}", status=1)
    assert [row.get("index") for row in rows] == [0, 1, 2, None, 3, 4, None, 5]
    np.testing.assert_array_equal(np.load("all.npy"), np.stack([pixels(seed) for seed in range(1, 7)]), strict=True)


@pytest.mark.parametrize("output", ["out/", "out/ -f png", "out/ -f webp", "out/ -f npy,jpeg"])
def test_a_damaged_page_fails_its_file_and_leaves_nothing(output, device):
    make("in", {"a.tif": damaged_book(*range(30), page=17)})
    (row,) = rows_of(f"in -o {output} --pages all -j 4 -d {device}", status=1)
    assert (row["status"], row["page"]) == ("failed", 17)
    assert row["error"].startswith("page 17: ")
    assert row["error"].count("page") == 1
    assert (contents("out"), temporary_files("out")) == ({}, [])
    assert b"page 17" in run("--pages all", "in", "-p", "stats", status=1).stderr
    assert len(rows_of("in -o fine/ --pages 1-16")) == 16


def test_dropped_pages_are_left_out():
    make("in", {"a.tif": book(BLANK, 2, BLANK, 4), "b.tif": book(BLANK, BLANK)})
    rows = rows_of("in -o out/ --pages all -p require:std=3")
    assert [(row["page"], row["status"] == "ok") for row in rows] == [*enumerate([0, 1, 0, 1], 1), (1, 0), (2, 0)]
    assert list(contents("out")) == ["a.tif"]
    assert_pages("out/a.tif", 2, 4)
    result = run("in -o png/ -f png --pages all -p require:std=3")
    assert sorted(contents("png")) == ["a-0002.png", "a-0004.png"]
    assert b"1 dropped; 2 pages left out" in result.stderr


def test_threads_memory_and_device_change_no_byte(device):
    files = {f"{i}.tif": book(*(pixels(i * 99 + j, 40 + j % 3, 30) for j in range(1 + 7 * i))) for i in range(6)}
    make("in", {**files, "x.webp": book(*range(20), kind="WEBP", lossless=True)})
    line = "in --pages all -f tiff,png --optimize --variant a=blur:1 --variant b='gray threshold' --overwrite -o out/"
    rows, expected = rows_of(f"{line} -j 1"), contents("out")
    assert len(rows) == 131
    for options in ("-j 7", "-j 5 --memory 64K"):
        assert without_ran(rows_of(f"{line} {options} -d {device}")) == without_ran(rows)
        assert contents("out") == expected


def test_a_named_file_is_numbered_only_for_several_pages():
    make(".", {"a.tif": book(1, 2, 3)})
    run("a.tif -o one.png --pages 2")
    assert_pages("one.png", 2)
    assert [row["output"] for row in rows_of("a.tif -o p.png --pages 2-")] == ["p-0002.png", "p-0003.png"]
    assert_pages("p-0003.png", 3)
    before = contents(".")
    assert b"p-0002.png exists" in run("a.tif -o p.png --pages all", status=1).stderr
    assert contents(".") == before


def test_pipes_carry_pages():
    assert_pages(run("- -o - -f tiff --pages all", input=book(1, 2, 3)).stdout, 1, 2, 3)
    result = run("- -o - -f png --pages all", input=book(1, 2, 3), status=1)
    assert (result.stdout, b"holds one page, not 3" in result.stderr) == (b"", True)


def test_numbered_pages_overwrite_nothing():
    make(".", {"in/a.tif": book(1, 2, 3), "out/a-0003.png": b""})
    (row,) = rows_of("in -o out/ -f png --pages all", status=1)
    assert "out/a-0003.png exists" in row["error"]
    assert contents("out") == {"a-0003.png": b""}
    run("in -o out/ -f png --pages all --overwrite")
    assert "a-0001.png exists" in refused("in -o out/ -f png --pages all")
    assert "another input" in refused("in/a.tif out/a-0002.png -o out/ -f png --pages all --overwrite")
    assert "two outputs" in refused("in -o new/ -f png --pages all --report new/a-0002.png")
    make("in", {"a.gif": picture(0, "GIF")})
    assert "both be written to a-0001.png" in refused("in -o new/ -f png --pages all")


@pytest.mark.parametrize("option", ["--dedupe 4", "--sheet s.png"])
def test_options_for_single_pictures_are_refused(option):
    make(".", {"a.tif": book(1, 2)})
    assert "cannot go with --pages" in refused(f"a.tif -o out/ --pages all {option}")


def test_a_dry_run_shows_the_first_name():
    make(".", {"a.tif": book(1, 2)})
    assert (
        b"a.tif -> out/a-0002.png and so on, out/a.tif\n"
        in run("a.tif -o out/ --pages 2- -f png,tiff --dry-run").stdout
    )


@pytest.mark.parametrize(("name", "memory"), [("a.tar", "1G"), ("a.tar", "2K"), ("a.zip", "2K")])
def test_members_have_pages(name, memory):
    pack(name, {"x.tif": book(1, 2), "x.two.tif": book(3, 4), "x.txt": b"x", "y.tif": damaged_book(5, 6, page=2)})
    rows = rows_of(f"{name} -o out/ --pages all -f tiff,png --memory {memory}", status=1)
    members = dict(members_of(f"out/{name}"))
    pngs = ["x-0001.png", "x-0002.png", "x.two-0001.png", "x.two-0002.png"]
    assert list(members) == ["x.tif", *pngs[:2], "x.two.tif", *pngs[2:], "x.txt"]
    assert_pages(members["x.two.tif"], 3, 4)
    for seed, (png, row) in enumerate(zip(pngs, rows, strict=False), 1):
        assert_pages(members[png], seed)
        assert row["outputs"][1]["output"] == f"out/{name}/{png}"
    assert [row["page"] for row in rows] == [1, 2, 1, 2, 2]
    run(f"{name} -o flat/ --pages all -f tiff,png --unpack --memory {memory}", status=1)
    assert contents("flat/a") == members


def test_pages_are_packed():
    make("in", {"a.tif": book(1, 2), "b.tif": book(3)})
    rows = rows_of("in -o out/ --pages all -f png --pack 1")
    assert [row["output"] for row in rows] == [
        f"out/00000{n}.png" for n in ("0.tar/a-0001", "0.tar/a-0002", "1.tar/b-0001")
    ]
    assert_pages(members_of("out/000000.tar")[1][1], 2)


def test_optimize_keeps_every_page():
    pages = [pixels(seed, 200, 100)[..., 0] > 250 for seed in range(3)]
    make(".", {"a.tif": book(*pages)})
    run("a.tif -o out/ --pages all --optimize")
    np.testing.assert_array_equal(pages_of("out/a.tif"), pages)
    assert Path("out/a.tif").stat().st_size < Path("a.tif").stat().st_size
