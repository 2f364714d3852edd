"""Which files are inputs, and what their outputs are called."""

import os
from pathlib import Path

import numpy as np
import pytest
from command import imgpipe
from folders import contents, make, picture, pictures, pixels, refused, rows_of, run, seeded
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

ODD_NAMES = [
    *("100%d.jpg", "%s%n.jpg", "br[1].jpg", "shot 12:30.jpg", "-x.jpg", "two\nlines.jpg", "cr\r.jpg", " edge .jpg"),
    *('say "hi"\\.jpg', "\x1b[31m.jpg", "$(id);*.jpg", "café 写真.jpg", "a.b.c.jpg", "%41.jpg"),
    os.fsdecode(b"latin\xe9\xff.jpg"),
    "n" * 251 + ".jpg",
    "d" * 255 + "/deep.jpg",
]


def test_odd_names_are_ordinary_files():
    make("in", dict.fromkeys(ODD_NAMES, picture(0, "JPEG")))
    rows = rows_of("in -o out -f png")
    ordered = sorted(ODD_NAMES, key=os.fsencode)
    assert [row["input"] for row in rows] == [f"in/{name}" for name in ordered]
    assert [row["output"] for row in rows] == [f"out/{name[:-3]}png" for name in ordered]
    assert sorted(contents("out")) == sorted(f"{name[:-3]}png" for name in ordered)
    resumed = run("in -o out -f png --resume")
    assert f"{len(ordered)} already done".encode() in resumed.stderr


@pytest.mark.parametrize("option", ["", "--overwrite"])
def test_odd_names_as_arguments_and_in_place(option):
    make(".", dict.fromkeys(ODD_NAMES[:-1], picture(0, "JPEG")))
    run(f"-o {'.' if option else 'out'} {option} --", *ODD_NAMES[:-1])
    written = contents("." if option else "out")
    assert sorted(written) == sorted(ODD_NAMES[:-1])
    assert picture(0, "JPEG") not in written.values()


def test_names_reach_json_and_the_terminal_escaped():
    make("in", {os.fsdecode(b"\xff\n\x1b[2J.jpg"): b"broken", "a.png": picture()})
    result = run("in -o out --report -", status=1)
    assert b'"in/\\udcff\\n\\u001b[2J.jpg"' in result.stdout
    for shown in (result.stderr, run("in -o other --dry-run").stdout):
        assert b"in/\\xff\\n\\x1b[2j.jpg" in shown.lower()
        assert b"\x1b" not in shown


def test_a_name_that_grows_too_long_fails_alone():
    make("in", pictures("n" * 251 + ".jpg", "a.jpg"))
    rows = rows_of("in -o out -f png --keep-suffix", status=1)
    assert "too long" in rows[1]["error"]
    assert list(contents("out")) == ["a.jpg.png"]


def test_files_are_picked_by_suffix_and_decoded_by_content():
    jpegs = dict.fromkeys(["b.JPG", "c.JPEG", "d.jfif", "e.JpG"], picture(0, "JPEG"))
    make("in", {"a.jpg": picture(), **jpegs})
    run("in -o out")
    assert sorted(contents("out")) == ["a.jpg", *jpegs]
    assert {Image.open(f"out/{name}").format for name in contents("out")} == {"JPEG"}
    run("in -o lossless -f png")
    np.testing.assert_array_equal(Image.open("lossless/a.png"), pixels(0))


def test_a_name_changes_only_with_the_format():
    make("in", pictures("a.PNG", "b.jpeg", "c.bmp", "d.gif", "e.ppm"))
    for options, names in [
        ("", "a.PNG b.jpeg c.png d.png e.ppm"),
        ("-f jpeg", "a.jpg b.jpeg c.jpg d.jpg e.jpg"),
        ("-f png --keep-suffix", "a.PNG b.jpeg.png c.bmp.png d.gif.png e.ppm.png"),
        ("-f npy", "a.npy b.npy c.npy d.npy e.npy"),
    ]:
        run(f"in -o 'out{options}' {options}")
        assert sorted(contents(f"out{options}")) == names.split()


def test_what_is_no_image_is_passed_over_and_counted():
    make("in", {**pictures("a.png", ".cache/b.png", "._a.jpg"), ".DS_Store": b"x", "Thumbs.db": b"x"})
    make("elsewhere", pictures("c.png"))
    os.mkfifo("in/x.jpg")
    for link, target in [("loop", "."), ("self.jpg", "self.jpg"), ("linked", "../elsewhere"), ("z.png", "a.png")]:
        os.symlink(target, f"in/{link}")
    result = run("in -o out")
    assert sorted(contents("out")) == ["a.png", "z.png"]
    assert b"1 non-image file, 3 hidden items, 3 linked folders, 1 special file." in result.stderr


def test_an_output_folder_inside_the_input_is_passed_over():
    make("in", pictures("a.png", "b/c.png"))
    run("in -o in/b/small")
    assert b"1 output folder" in run("in -o ./in/../in/b/small/ --overwrite").stderr
    assert sorted(contents("in/b/small")) == ["a.png", "b/c.png"]


def test_what_cannot_be_read_is_a_named_failure():
    make("in", {"a.png": picture(), "b.jxl": b"\xff\x0a" + bytes(40)})
    os.symlink("gone.png", "in/c.png")
    os.mkfifo("pipe.png")
    Path("list").write_text("pipe.png\n")
    rows = rows_of("in missing.png --files-from list -o out", status=1)
    errors = {row["input"]: row.get("error") for row in rows}
    assert errors["in/a.png"] is None
    assert "JPEG XL" in errors["in/b.jxl"]
    assert "No such file" in errors["in/c.png"]
    assert "No such file" in errors["missing.png"]
    assert "not a regular file" in errors["pipe.png"]


def test_rare_image_formats_fail_and_are_not_passed_over():
    make("in", dict.fromkeys(["a.sgi", "b.xbm", "c.X3F", "d.dcm", "e.ktx2"], b"some other format"))
    assert [row["error"] for row in rows_of("in -o out", status=1)] == ["imgpipe does not read this image format"] * 5


def test_an_output_keeps_its_relative_path(workplace):
    make(".", pictures("folder/sub/a.png", "some/where/b.png", "listed/c.png", "absolute/d.png", "tree/e/f.png"))
    Path("list").write_text(f"./listed//c.png\n{workplace}/absolute/d.png\ntree\n")
    run("folder// some/where/b.png --files-from list -o out")
    absolute = f"{str(workplace).lstrip('/')}/absolute/d.png"
    assert contents("out").keys() == {"sub/a.png", "b.png", "listed/c.png", absolute, "tree/e/f.png"}


def test_rows_come_in_bytewise_order_of_the_paths():
    random = seeded("order")
    names = {"".join(random.choices("aB-_ é0", k=random.randint(1, 4))) + random.choice(["/x", ""]) for _ in range(300)}
    make("in", {f"{name}.pgm": b"P5 1 1 255 x" for name in names})
    found = [row["input"] for row in rows_of("in in -p histogram -j 5")]
    assert found == sorted((f"in/{name}.pgm" for name in names), key=os.fsencode)


LISTED = ["in/a b.png", "in/é😀.png", "in/sub/c.png"]
CLEAN = "".join(f"{name}\n" for name in LISTED)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.rstrip().encode(), id="no final newline"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r").encode(), id="CR"),
        pytest.param(CLEAN.replace("\n", "\r\r\n").encode(), id="CRLF converted twice"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(b"".join(f"{name}\r\n".encode("utf-8-sig") for name in LISTED), id="joined lists"),
        pytest.param(("\n" + CLEAN.replace("\n", "\n\r\n \t\n")).encode(), id="empty lines"),
        pytest.param(("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"), id="UTF-16LE"),
        pytest.param(("\ufeff" + CLEAN).encode("utf-16-be"), id="UTF-16BE"),
        pytest.param((CLEAN + CLEAN).encode(), id="repeats"),
    ],
)
def test_a_list_as_other_tools_save_it(content):
    make(".", {**pictures(*LISTED, "in/unlisted.png"), "list": content})
    assert [row["input"] for row in rows_of("--files-from list -o out")] == sorted(LISTED, key=os.fsencode)
    assert contents("out").keys() == set(LISTED)


def test_a_listed_name_that_is_spelled_wrongly_says_how():
    make(".", {**pictures("a.png"), "list": b'a.png \n"a.png"\nb.png\n'})
    quoted, spaced, missing = (row["error"] for row in rows_of("--files-from list -o out", status=1))
    assert "quotes" in quoted and "white space" in spaced and missing.endswith("No such file or directory")
    assert run("--files-from list -o out --dry-run").stdout.count(b" (cannot be opened)\n") == 3


def test_a_list_separated_by_nul_on_standard_input():
    make(".", dict.fromkeys(ODD_NAMES, picture(0, "JPEG")))
    names = b"\0".join(map(os.fsencode, ODD_NAMES)) + b"\0"
    assert "-0" in refused("--files-from - -o out", input=names)
    run("--files-from - -0 -o out", input=names)
    assert contents("out").keys() == set(ODD_NAMES)


@pytest.mark.parametrize("listed", ["../a.png", "sub/../../a.png", ".imgpipe/a.png"])
def test_nothing_is_written_outside_the_output_folder(listed):
    make(".", {**pictures("a.png", "here/sub/b.png", "here/.imgpipe/a.png"), "here/list": listed.encode()})
    assert listed in refused("--files-from list -o out --overwrite", cwd="here")


def test_no_link_in_the_output_folder_leads_outside_it():
    make(".", pictures("in/sub/a.png", "in/b.png", "outside/b.png"))
    os.mkdir("out")
    os.symlink("../outside", "out/sub")
    assert "link" in refused("in -o out --overwrite")
    os.remove("out/sub")
    os.symlink("../outside/b.png", "out/b.png")
    run("in -o out --overwrite")
    assert contents("outside") == {"b.png": picture(2)}
    assert not Path("out/b.png").is_symlink()


@pytest.mark.parametrize(
    ("output", "written"),
    [("new", "new/a.png"), ("new.png/", "new.png/a.png"), ("old.png", "old.png/a.png"), ("v1.2", "v1.2/a.png")]
    + [("new.png", "new.png"), ("deep/er/new.PNG", "deep/er/new.PNG")],
)
def test_whether_the_output_is_a_folder_or_a_file(output, written):
    make(".", pictures("a.png"))
    os.mkdir("old.png")
    assert rows_of(f"a.png -o {output}")[0]["output"] == written
    np.testing.assert_array_equal(Image.open(written), pixels(0))


def test_check_goes_through_a_list_and_writes_nothing():
    before = make(".", {"a.png": picture(), "b.png": picture()[:70], "list": b"a.png\nb.png\n"})
    assert imgpipe("check", "--files-from", "list", status=1).stdout.startswith(b"b.png: ")
    assert contents(".", state=True) == before
