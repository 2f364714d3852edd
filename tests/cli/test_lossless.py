"""JPEG to JPEG by coefficients, held against jpegtran."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, imgpipe
from converting import assert_close, convert, opened, pixels_of
from handmade import cmyk_profile, exif, p3_profile, saved, segment, with_segments
from PIL import Image, ImageOps

LAKE = Image.open(ROOT / "assets/lake.jpg").convert("RGB")
LOSSY = "encoded with loss"
TURNS = [
    "",
    "-flip horizontal",
    "-rotate 180",
    "-flip vertical",
    "-transpose",
    "-rotate 90",
    "-transverse",
    "-rotate 270",
]


def photo(width=96, height=64, mode="RGB", **options):
    return saved(LAKE.resize((width, height)).convert(mode), "JPEG", **options)


def jpegtran(data, *passes):
    for options in passes:
        done = subprocess.run(["jpegtran", "-copy", "none", *options.split()], input=data, capture_output=True)
        assert done.returncode == 0, done.stderr
        data = done.stdout
    return data


def coded(data):
    """From the first table on."""
    at = 2
    while data[at + 1] >= 0xE0:
        at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    return data[at:]


def kinds():
    files = {f"{name}.jpg": photo(subsampling=name) for name in ("4:4:4", "4:2:2", "4:2:0")}
    files |= {"gray.jpg": photo(mode="L"), "cmyk.jpg": photo(mode="CMYK"), "rgb.jpg": photo(keep_rgb=True)}
    files |= {"progressive.jpg": photo(progressive=True), "restarts.jpg": photo(restart_marker_rows=1)}
    return files | {"4:4:0.jpg": jpegtran(photo(64, 96, subsampling="4:2:2"), "-transpose")}


@pytest.mark.parametrize(
    ("stages", "more", "passes"),
    [
        ("rotate:90", "", ["-rotate 90 -perfect"]),
        ("rotate:180", "--optimize", ["-rotate 180 -perfect -optimize"]),
        ("rotate:270", "--progressive", ["-rotate 270 -perfect -progressive"]),
        ("flip", "--optimize --progressive", ["-flip horizontal -perfect -progressive"]),
        ("transpose stats", "-q 10", ["-transpose -perfect"]),
        ("crop:41x23,x=16,y=32", "", ["-crop 41x23+16+32"]),
        ("crop:41x23,x=0,y=0", "", ["-crop 41x23+0+0"]),
        ("rotate:90 crop:32x45,x=16,y=32", "", ["-rotate 90 -perfect -crop 32x45+16+32"]),
    ],
)
def test_the_scans_equal_jpegtrans(stages, more, passes, tmp_path, device):
    files = kinds()
    options = ("--lossless", "-p", stages, *more.split())
    for name, result in convert(tmp_path, files, *options, to="jpeg", device=device, may_fall_back=True).items():
        expected = jpegtran(files[name], *passes)
        assert coded(result.data) == coded(expected), name
        assert_close(result.pixels, pixels_of(expected), name)
        assert (result.notes, result.image.size) == ("", (result.row["width"], result.row["height"]))


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2"])
def test_only_the_mirrored_sides_must_be_whole_blocks(sampling, tmp_path):
    original = photo(101, 75, subsampling=sampling)
    for stages, passes in {
        "transpose": ["-transpose -perfect"],
        "crop:64x32,x=16,y=16 rotate:180": ["-crop 64x32+16+16", "-rotate 180 -perfect"],
        "crop:85x48,x=16,y=16 rotate:90": ["-crop 85x48+16+16", "-rotate 90 -perfect"],
        "crop:48x59,x=32,y=16 rotate:270": ["-crop 48x59+32+16", "-rotate 270 -perfect"],
        **({"crop:32x24,x=16,y=8 rotate:90": ["-crop 32x24+16+8", "-rotate 90"]} if sampling == "4:2:2" else {}),
    }.items():
        result = convert(tmp_path, {"a.jpg": original}, "--lossless", "-p", stages, to=None)["a.jpg"]
        assert coded(result.data) == coded(jpegtran(original, *passes)), stages


def test_each_orientation_is_made_upright_in_place(tmp_path, device):
    files = {f"{turn}.jpg": photo(exif=b"Exif\0\0" + exif(turn), icc_profile=p3_profile()) for turn in range(1, 9)}
    results = convert(tmp_path, files, "--lossless", in_place=True, device=device)
    for (name, result), turn in zip(results.items(), TURNS, strict=True):
        assert coded(result.data) == coded(jpegtran(files[name], f"{turn} -perfect")), name
        tags = result.image.getexif()
        assert (tags[274], tags[271], tags.get_ifd(0x8769)[40962]) == (1, "Maker", result.image.width)
        assert (result.image.info["icc_profile"], result.notes) == (p3_profile(), "")


def test_four_quarter_turns_give_the_original(tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(photo())
    for _ in range(4):
        imgpipe(path, "-o", path, "--overwrite", "--lossless", "-p", "rotate:90")
    assert path.read_bytes() == photo()


def test_a_trimmed_border_is_a_crop(tmp_path, device):
    framed = saved(ImageOps.expand(LAKE.resize((40, 24)).convert("L"), 16, 255), "JPEG")
    result = convert(tmp_path, {"a.jpg": framed}, "--lossless", "-p", "trim", to=None, device=device)["a.jpg"]
    assert coded(result.data) == coded(jpegtran(framed, "-crop 40x24+16+16"))


@pytest.mark.parametrize(
    "stages",
    [
        *("rotate:90", "flip", "crop:32,x=8,y=0", "resize:fit=50", "invert", "gray", "pad:128", "erase:8x8"),
        *("crop:32,x=0,y=0 pad:48,at=top-left", "rotate:1,filter=nearest", "planar"),
    ],
)
def test_anything_else_is_encoded_with_a_note(stages, tmp_path, device):
    files = {"a.jpg": photo(101, 75), "b.png": saved(LAKE.resize((48, 48)), "PNG")}
    usual = convert(tmp_path, files, "-p", stages, to="jpeg")
    for name, result in convert(tmp_path, files, "--lossless", "-p", stages, to="jpeg", device=device).items():
        assert result.data == usual[name].data
        assert LOSSY in result.notes


def test_in_place_a_loss_is_refused(tmp_path, device):
    result = convert(tmp_path, {"a.jpg": photo(101, 75)}, "--lossless", "-p", "flip", in_place=True, device=device)
    assert "cannot be replaced --lossless" in result["a.jpg"].error
    assert Path(result["a.jpg"].row["input"]).read_bytes() == photo(101, 75)


def test_damage_has_the_decoders_verdict(tmp_path, device):
    whole = photo()
    files = {"cut.jpg": whole[:-200], "unended.jpg": whole[:-2], "stray.jpg": whole[:20] + b"stray" + whole[20:]}
    results = convert(tmp_path, files, "--lossless", "-p", "flip", to=None, device=device, may_fall_back=True)
    assert "truncated" in results.pop("cut.jpg").error
    assert {coded(result.data) for result in results.values()} == {coded(jpegtran(whole, "-flip horizontal"))}


def test_inks_stay_unless_a_stage_asks_for_rgb(tmp_path):
    files = {"a.jpg": photo(mode="CMYK", icc_profile=cmyk_profile())}
    image = convert(tmp_path, files, "--lossless", "-p", "flip", to=None)["a.jpg"].image
    assert (image.mode, image.info["icc_profile"]) == ("CMYK", cmyk_profile())
    for stage in ("rgb", "srgb"):
        assert convert(tmp_path, files, "--lossless", "-p", stage, to=None)["a.jpg"].image.mode == "RGB"


@pytest.mark.parametrize("policy", ["none", "color", "all", "public"])
def test_optimize_alone_keeps_the_pixels_in_no_more_bytes(policy, tmp_path, device):
    tight = photo(optimize=True)
    files = kinds() | {"tight.jpg": tight, "no_jfif.jpg": tight[:2] + tight[20:]}
    files |= {
        "arithmetic.jpg": jpegtran(tight, "-arithmetic"),
        "comment.jpg": with_segments(tight, segment(0xFE, b"a")),
    }
    options = ("--optimize", "--metadata", policy)
    results = convert(tmp_path, files, *options, to=None, device=device, may_fall_back=True)
    for name, result in results.items():
        assert len(result.data) <= len(files[name]), name
        assert coded(jpegtran(result.data, "")) == coded(jpegtran(files[name], "")), name
    assert coded(results["4:2:0.jpg"].data) == coded(jpegtran(files["4:2:0.jpg"], "-optimize"))


def test_optimize_adds_no_profile_for_what_exif_says(tmp_path):
    adobe_rgb = Image.Exif()
    adobe_rgb[0x8769] = {40961: 0xFFFF, 0xA005: {1: "R03"}}
    files = {"a.jpg": photo(optimize=True, exif=adobe_rgb)}
    assert "icc_profile" in convert(tmp_path, files, "--optimize", to=None)["a.jpg"].image.info
    assert convert(tmp_path, files, "--optimize", "--metadata", "all", to=None)["a.jpg"].data == files["a.jpg"]


def test_optimize_leaves_an_imperfect_turn_to_the_viewer(tmp_path, device):
    files = {f"{side}.jpg": photo(96, side, exif=b"Exif\0\0" + exif(6)) for side in (64, 75)}
    results = convert(tmp_path, files, "--optimize", to=None, device=device)
    assert coded(results["64.jpg"].data) == coded(jpegtran(files["64.jpg"], "-rotate 90 -optimize"))
    shown, expected = (ImageOps.exif_transpose(opened(data)) for data in (results["75.jpg"].data, files["75.jpg"]))
    assert np.array_equal(shown, expected)


def test_optimize_with_a_quality_encodes_anew(tmp_path):
    result = convert(tmp_path, {"a.jpg": photo(quality=95)}, "--optimize", "-q", 50, to=None)["a.jpg"]
    assert result.image.quantization == opened(photo(quality=50)).quantization


def test_the_corpus_transposes_as_jpegtran_does(corpus, tmp_path):
    files = {path.name: path.read_bytes() for path in corpus.glob("jpeg/*.jpg")}
    results = convert(tmp_path, files, "--lossless", "--no-orient", "-p", "transpose", to=None)
    read = {name: result for name, result in results.items() if not result.error}
    assert len(read) > 40
    for name, result in read.items():
        if LOSSY in result.notes:  # TurboJPEG knows no such sampling
            assert name in ("go_410.jpg", "baseline_32x32x8_ycbcr_2x2_2x1_1x2_interleaved.jpg")
            continue
        assert coded(result.data) == coded(jpegtran(files[name], "-transpose")), name
