"""The command line: its grammar, its messages and its help."""

import json
import os
import re
import shlex
import shutil

import numpy as np
import pytest
from command import ROOT, imgpipe
from PIL import Image, JpegImagePlugin

LOGO = ROOT / "assets/logo.png"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(LOGO, "a.png")
    return tmp_path


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "no input"),
        ("a.png -o b.png --overwrit", "did you mean '--overwrite'"),
        ("a.png -o b.png --qualty=3", "did you mean '--quality'"),
        ("a.png -overwrite", "did you mean '--overwrite'"),
        ("a.png -o b.png -z", "unknown option '-z'"),
        ("a.png -o", "-o needs a value"),
        ("a.png -o --overwrite", "-o needs a value"),
        ("a.png -o ''", "is empty"),
        ("a.png -o b.png --sync=yes", "takes no value"),
        ("a.png -o b.jpg -q 0", "from 1 to 100"),
        ("a.png -o b.jpg -q 101", "from 1 to 100"),
        ("a.png -o b.jpg -q 8x", "from 1 to 100"),
        ("a.png -o b.png -j -1", "from 1 to 1024"),
        ("a.png -o b.png --png-level fats", "did you mean 'fast'"),
        ("a.png -o b.jpg --subsampling 411", "420, 422 or 444"),
        ("a.png -o b.png --metadata colour", "did you mean 'color'"),
        ("a.png -o out/ -f jepg", "did you mean 'jpeg'"),
        ("a.png -o b.png -d cuda", "did you mean 'gpu'"),
        ("a.png -o b.png -d gpu:", "gpu:0,2"),
        ("a.png -o b.png -d gpu:0,", "gpu:0,2"),
        ("a.png -o b.png -d gpu:-1", "gpu:0,2"),
        ("a.png -o b.jpg --background reddish", "#rrggbb"),
        ("a.png -o b.png --memory lots", "such as 512M"),
        ("a.png -o b.png --memory 1e99", "such as 512M"),
        ("a.png -o b.png --max-pixels 0", "500M"),
        ("a.png -o b.png --max-pixels 0x10", "500M"),
        ("a.png -o b.png -p 'gray blurr:3'", "did you mean 'blur'"),
        ("a.png -o . --overwrite -p gray blur:3", "no file 'blur:3'"),
        ("a.png -o out/ -p blur 3", "in quotes"),
        ("a.png -o b.png --diff c.png", "does not go with"),
        ("check a.png -o b.png", "does not go with"),
        ("chek a.png", "did you mean `imgpipe check`"),
        ("--quiet check a.png", "must come first"),
        ("devices now", "takes no argument"),
        ("help blurr", "did you mean 'blur'"),
        ("a.png out.png", "if 'out.png' is meant to be it, put -o before it"),
        ("a.png small/ -p resize:fit=9", "if 'small/' is meant to be it, put -o before it"),
        ("a.png a.png", "name a file or a folder with -o"),
        ("a.png -o o.jpg -optimize", "did you mean '--optimize'"),
        ("a.png -o o.jpg -optimze", "did you mean '--optimize'"),
        ("a.png -o o.jpg -overwrit", "did you mean '--overwrite'"),
        ("a.png -o o.jpg -flip", "`-p flip:vertical`"),
        ("a.png -o o.jpg -resize 50%", "`-p resize:fit=800`"),
        ("a.png -o o.jpg --resize=50%", "`-p resize:fit=800`"),
        ("a.png -o o.jpg -density 300", "'-density'; write `--dpi 300`"),
        ("a.png -o o.jpg -quality 80", "did you mean '--quality'"),
        ("a.png -o o.jpg -progressive", "did you mean '--progressive'"),
        ("a.png -o o.jpg -strip", "`--metadata none`"),
        ("a.png -o o.jpg +repage", "'+repage'; leave it out"),
        ("-format png -path out a.png", "did you mean '--format'"),
        ("-path out a.png", "`-o out/`"),
        ("-outfile b.jpg a.png", "`-o out.png`"),
        ("-output b.jpg a.png", "did you mean '--output'"),
        ("a.png -o -optimize", "-o needs a value"),
        ("a.png -o -strip", "-o needs a value"),
    ],
)
def test_wrong_usage_is_explained_and_writes_nothing(here, line, words):
    result = imgpipe(*shlex.split(line), status=2)
    assert words in result.stderr.decode()
    assert result.stdout == b""
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize(
    "line",
    [
        "-q 40 -p 'gray transpose' -o b.jpg a.png",
        "--quality=40 a.png --pipeline=gray --pipeline transpose --output b.jpg",
        "a.png -q99 -oc.jpg -pgray -q=40 -p transpose -ob.jpg",
        "-q 40 -p 'gray transpose' -o b.jpg -- a.png",
    ],
)
def test_spellings_of_one_request_give_one_file(here, line):
    expected = imgpipe("a.png", "-o", "-", "-f", "jpg", "-p", "gray transpose", "-q", "40").stdout
    imgpipe(*shlex.split(line))
    assert (here / "b.jpg").read_bytes() == expected
    assert sorted(os.listdir()) == ["a.png", "b.jpg"]


def test_other_programs_options_get_advice_that_works(here):
    words = """auto-orient blur border colorspace composite convolve copy crop define despeckle dither edge
        equalize extent fill filter flatten flip flop font fuzz gamma gravity grayscale hflip i identify interlace jobs
        level limit morphology negate opaque optimise ordered-dither orient path posterize profile quantize r resize
        rotate sampling-factor sepia-tone sharpen strip threshold transpose transverse trim y"""
    advice = set()
    for word in words.split():
        message = imgpipe("a.png", "-o", "b.jpg", f"-{word}", status=2).stderr.decode()
        assert f"unknown option '-{word}'; " in message and not re.search("did you mean|lists them", message)
        advice.update(re.findall("`(-[^`]*)`", message))
    assert os.listdir() == ["a.png"] and len(advice) > 30
    for options in advice:
        imgpipe("a.png", "-o", "out/", "--dry-run", *shlex.split(options))


@pytest.mark.parametrize("folder", ["out", "output", "optimized", "originals", "verify", "thumbs", "ptimize/", "7"])
def test_a_folder_may_be_joined_to_its_option(here, folder):
    imgpipe("a.png", f"-o{folder}")
    assert (here / folder / "a.png").exists()


def test_encoder_options_reach_the_file(here):
    imgpipe("a.png", "-o", "b.jpg", "-q", 100, "--subsampling", 422, "--progressive", "--background", "black")
    with Image.open("b.jpg") as picture:
        assert JpegImagePlugin.get_sampling(picture) == 1
        assert picture.info["progressive"]
        assert set(picture.quantization[0]) == {1}
        assert picture.getpixel((0, 0)) == (0, 0, 0)


@pytest.mark.parametrize(("limit", "status"), [("17280", 0), ("17279", 1), ("17.28k", 0), ("17.2K", 1), ("0.02MP", 0)])
def test_pixel_counts_take_decimal_prefixes(here, limit, status):
    assert Image.open("a.png").size == (240, 72)
    imgpipe("check", "a.png", "--max-pixels", limit, status=status)


def test_a_file_may_be_named_like_an_option_or_a_command(here):
    os.mkdir("check")
    for name in ("-x.png", "-o.png", "check/b.png"):
        shutil.copy(LOGO, name)
    imgpipe("./check", "-x.png", "-o.png", "-o", "out/")
    assert sorted(path.name for path in here.glob("out/*.png")) == ["-o.png", "-x.png", "b.png"]


def test_standard_input_and_output(here):
    written = imgpipe("-", "-o", "-", "-f", "npy", "-p", "transpose", input=LOGO.read_bytes()).stdout
    (here / "b.npy").write_bytes(written)
    assert np.array_equal(np.load("b.npy"), np.asarray(Image.open(LOGO)).swapaxes(0, 1))


def test_help_covers_every_option_and_stage():
    facts = json.loads(imgpipe("help", "--json").stdout)
    overview = imgpipe("--help").stdout.decode()
    assert overview == imgpipe("help").stdout.decode()
    assert [stage["name"] for stage in facts["stages"]] == sorted(p.parent.name for p in ROOT.glob("filters/*/stage.c"))
    for option in facts["options"]:
        assert f"--{option['name']}" in overview
    for stage in facts["stages"]:
        assert f"\n  {stage['name']} " in overview
        page = " ".join(imgpipe("help", stage["name"]).stdout.decode().split())
        assert all(example in page for example in stage["examples"])
        assert all(parameter["accepts"] in page for parameter in stage["parameters"])
        assert (stage["equal_to"] or "") in page
        assert stage["pattern"] and "Pattern" not in page


def test_version_is_the_headers():
    version = re.search(r'IMGPIPE_VERSION "(.*)"', (ROOT / "src/include/imgpipe.h").read_text())[1]
    assert imgpipe("--version").stdout.decode() == f"imgpipe {version}\n"


def test_the_command_includes_only_the_public_header():
    for source in (ROOT / "src/cli").iterdir():
        assert all(name.startswith("cli/") for name in re.findall(r'#include "(.*)"', source.read_text())), source


def test_devices_agrees_with_what_a_job_can_use():
    lines = imgpipe("devices", env={"IMGPIPE_ISA": "baseline", "OMP_NUM_THREADS": "3"}).stdout.decode().splitlines()
    assert lines[0].startswith("cpu    baseline, 3 threads")
    result = imgpipe("check", LOGO, "-d", "gpu", status=0 if lines[1].startswith("gpu:0") else 3)
    assert result.returncode == 0 or lines[1].removeprefix("gpu    none: ") in result.stderr.decode()
