"""Release 1.0's command: its options with their defaults, its report and its exit statuses."""

import io
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import released
from command import PROGRAM, imgpipe, parse_rows
from PIL import Image, ImageCms, JpegImagePlugin

PICTURE = released.picture("command", 48, 32, 3)
ORIENTATION, ARTIST = 0x0112, 0x013B


@pytest.fixture(autouse=True)
def files(workplace):
    for folder in ("in", "bad"):
        os.mkdir(folder)
    for name in ("a.png", "in/a.png", "in/b.png", "bad/b.png"):
        PICTURE.save(name)
    Path("bad/a.png").write_bytes(Path("a.png").read_bytes()[:100])
    Image.new("RGBA", (16, 16), (9, 9, 9, 0)).save("clear.png")


def run(line, **options):
    return imgpipe(*shlex.split(line), **options)


def written(line):
    return Image.open(io.BytesIO(run(f"{line} -o -").stdout))


def names(folder):
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


def save_tagged(name):
    exif = Image.Exif()
    exif.update({ORIENTATION: 6, ARTIST: "someone"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PICTURE.save(name, exif=exif, icc_profile=profile)


def test_options_keep_their_names_and_letters():
    now = released.interface(json.loads(run("help --json").stdout))["options"]
    for name, then in released.record("interface")["options"].items():
        assert now[name]["takes_value"] == then["takes_value"], name
        assert then["letter"] in (None, now[name]["letter"]), name


@pytest.mark.parametrize(
    "line",
    [
        "a.png -o out/ -f jpeg -q 85 -p gray -p transpose -j 4 -d cpu",
        "-oout/ -fjpeg -q85 -pgray -ptranspose -j4 -dcpu a.png",
        "-oout -fjpg -q=85 '-pgray transpose' -dauto -- a.png",
        "--output out --format jpeg --quality 85 --pipeline 'gray transpose' --threads 4 --device cpu a.png",
        "--output=other --output=out --format=jpeg --quality=9 --quality=85 '--pipeline=gray transpose' a.png",
    ],
)
def test_spellings(line):
    run(line)
    expected = io.BytesIO()
    PICTURE.convert("L").transpose(Image.Transpose.TRANSPOSE).save(expected, "JPEG", quality=85)
    assert np.array_equal(Image.open("out/a.jpg"), Image.open(expected))


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {"quality": 90, "subsampling": 2}),
        ("-q 1 --subsampling 420", {"quality": 1, "subsampling": 2}),
        ("-q 100 --subsampling 422", {"quality": 100, "subsampling": 1}),
        ("--subsampling 444 --progressive", {"quality": 90, "subsampling": 0, "progressive": True}),
    ],
)
def test_jpeg_settings(options, settings):
    actual, file = written(f"a.png -f jpeg {options}"), io.BytesIO()
    PICTURE.save(file, "JPEG", **settings)
    assert actual.quantization == Image.open(file).quantization
    assert JpegImagePlugin.get_sampling(actual) == settings["subsampling"]
    assert ("progressive" in actual.info) == ("progressive" in settings)


@pytest.mark.parametrize(
    ("options", "suffix"),
    [
        ("", "png"),
        ("-f png --png-level fast", "png"),
        ("-f png --png-level 9", "png"),
        ("-f webp --lossless", "webp"),
        ("-f tiff", "tiff"),
        ("-f pnm", "pnm"),
        ("-f npy", "npy"),
        ("--sync --memory 64M --max-pixels 1536", "png"),
    ],
)
def test_exact_formats(options, suffix):
    run(f"a.png -o out/ {options}")
    assert np.array_equal((np.load if suffix == "npy" else Image.open)(f"out/a.{suffix}"), PICTURE)


def test_webp_is_lossy_at_quality_90_by_default():
    default, at_90, at_50 = (run(f"a.png -o - -f webp {options}").stdout for options in ("", "-q 90", "-q 50"))
    assert b"VP8 " in default[:64] and default == at_90 and len(at_50) < len(at_90)


@pytest.mark.parametrize(
    ("option", "color"),
    [("", (255, 255, 255)), ("--background black", (0, 0, 0)), ("--background '#102030'", (16, 32, 48))],
)
def test_background(option, color):
    assert written(f"clear.png -f pnm {option}").getpixel((0, 0)) == color


@pytest.mark.parametrize(
    ("options", "size", "has_profile", "artist", "orientation"),
    [
        ("", (32, 48), True, None, 1),
        ("--metadata color", (32, 48), True, None, 1),
        ("--metadata none", (32, 48), False, None, 1),
        ("--metadata all", (32, 48), True, "someone", 1),
        ("--no-orient", (48, 32), True, None, 6),
    ],
)
def test_metadata_and_orientation(options, size, has_profile, artist, orientation):
    save_tagged("tagged.jpg")
    result = written(f"tagged.jpg -f jpeg {options}")
    assert (result.size, "icc_profile" in result.info) == (size, has_profile)
    assert (result.getexif().get(ARTIST), result.getexif().get(ORIENTATION, 1)) == (artist, orientation)


def test_in_place_needs_overwrite_and_keeps_all_metadata():
    save_tagged("in/tagged.jpg")
    run("in -o in -p invert", status=2)
    assert np.array_equal(Image.open("in/a.png"), PICTURE)
    run("in -o in -p invert --overwrite")
    assert np.array_equal(Image.open("in/a.png"), 255 - np.asarray(PICTURE))
    assert Image.open("in/tagged.jpg").getexif()[ARTIST] == "someone"


def test_resume_does_only_new_inputs():
    run("in -o out")
    before = os.stat("out/a.png")
    PICTURE.save("in/c.png")
    run("in -o out --resume")
    assert names("out") == ["a.png", "b.png", "c.png"]
    assert os.stat("out/a.png").st_ino == before.st_ino


def test_dry_run_writes_nothing():
    assert b"out/a.jpg" in run("in -o out -f jpeg --dry-run").stdout
    assert not os.path.exists("out")


def test_keep_suffix():
    run("in -o out -f jpeg --keep-suffix")
    assert names("out") == ["a.png.jpg", "b.png.jpg"]


def test_fail_fast():
    for number in range(300):
        os.link("a.png", f"bad/c{number}.png")
    run("bad -o all -j 1", status=1)
    run("bad -o some -j 1 --fail-fast", status=1)
    assert len(names("some")) < len(names("all")) == 301


@pytest.mark.parametrize(("option", "separator"), [("", b"\n"), ("-0", b"\0"), ("--null", b"\0")])
def test_lists(option, separator):
    Path("list").write_bytes(separator.join([b"in/b.png", b"a.png"]))
    for source in ("list", "-"):
        report = run(f"--files-from {source} {option} -p stats", input=Path("list").read_bytes()).stdout
        assert [row["input"] for row in parse_rows(report)] == ["a.png", "in/b.png"]


def test_shards_share_the_inputs():
    def share(shard, **options):
        return [row["input"] for row in parse_rows(run(f"in -p stats --shard {shard}", **options).stdout)]

    assert sorted(share("0/2") + share("1/2")) == ["in/a.png", "in/b.png"]
    assert share("auto", env={"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}) == share("1/2")


def test_messages():
    assert run("a.png -o b.png").stderr and not run("a.png -o c.png --quiet").stderr
    assert b"decode" in run("a.png -o d.png --timings").stderr
    assert run("--version").stdout.startswith(b"imgpipe 1.")
    assert b"--output" in run("-h").stdout and b"--output" in run("--help").stdout
    assert b"radius" in run("help blur").stdout
    assert run("devices").stdout.startswith(b"cpu ")


def test_help_json_keeps_its_fields():
    facts = json.loads(run("help --json").stdout)
    blur = next(stage for stage in facts["stages"] if stage["name"] == "blur")
    assert facts.keys() >= {"version", "options", "stages"}
    assert facts["options"][0].keys() >= {"name", "letter", "value", "heading", "help"}
    assert blur.keys() >= {"summary", "description", "pattern", "equal_to", "measures", "parameters", "examples"}
    assert blur["parameters"][0].keys() >= {"name", "summary", "accepts", "default", "required", "positional"}


def test_report_rows(device):
    run(f"bad -o out -p 'gray transpose' -d {device} --report rows.jsonl", status=1)
    failed, done = parse_rows(Path("rows.jsonl").read_text())
    assert released.includes(failed, {"input": "bad/a.png", "status": "failed"}) and isinstance(failed["error"], str)
    ran = dict.fromkeys(("decode", "stages", "encode"), device)
    sizes = {"width": 32, "height": 48, "channels": 1}
    row = {"input": "bad/b.png", "output": "out/b.png", "status": "ok", **sizes, "ran": ran, "notes": []}
    assert released.includes(done, row), done


def test_rows_of_measurements_notes_and_stacks():
    Image.new("I;16", (3, 2), 0x4040).save("deep.png")
    (row,) = parse_rows(run("deep.png -p histogram -d cpu").stdout)
    assert released.includes(row, {"histogram": [[0] * 64 + [6] + [0] * 191], "ran": {"encode": None}})
    assert "output" not in row and "16" in row["notes"][0]
    rows = parse_rows(run("in -o stack.npy --report -").stdout)
    assert released.includes(rows, [{"index": 0, "output": "stack.npy"}, {"index": 1}])
    assert np.array_equal(np.load("stack.npy"), [np.asarray(PICTURE)] * 2)


def test_compare_draws_differences():
    run("a.png -o b.png -p invert")
    assert run("compare a.png b.png --diff d.png", status=1).stdout.startswith(b"different")
    assert Image.open("d.png").size == PICTURE.size


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("check in", 0),
        ("compare a.png in/b.png", 0),
        ("check bad", 1),
        ("missing.png a.png -o out/", 1),
        ("a.png -o out/ --max-pixels 1535", 1),
        ("compare in bad", 1),
        ("a.png", 2),
        ("a.png -o b.png --no-such-option", 2),
        ("a.png -o b.png -p no_such_stage", 2),
        ("a.png -o b.png -f jpeg", 2),
        ("in -o one.png", 2),
        ("compare a.png", 2),
        ("a.png -o b.png -d gpu:999", 3),
        ("a.png -o /dev/full -f png", 3),
    ],
)
def test_exit_statuses(line, status):
    run(line, status=status)


def test_an_interrupt_gives_130():
    """The report is larger than a pipe holds, so the job is still running when its first row is read."""
    for number in range(2000):
        os.link("a.png", f"in/c{number}.png")
    with subprocess.Popen([PROGRAM, "in", "-p", "histogram", "-d", "cpu", "-j", "1"], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGINT)
        job.stdout.read()
    assert job.returncode == 130
