"""AVIF output, as avifdec, exiftool and Pillow read it."""

import json
import shutil
import struct
import subprocess

import numpy as np
import pytest
from command import ROOT, imgpipe
from converting import assert_close, assert_refused, convert, opened, pixels_of
from handmade import box, exif, linear_gray_profile, noise, p3_profile, png_chunk, saved, with_chunks, xmp
from PIL import Image, ImageOps

MODES = ("L", "LA", "RGB", "RGBA")
PHOTO = Image.open(ROOT / "assets/lake.jpg").resize((161, 107))


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.check_output([name, *arguments], text=True)


def described(result):
    lines = (
        line.removeprefix(" * ").partition(":") for line in tool("avifdec", "--info", result.row["output"]).splitlines()
    )
    return {name.strip(): value.strip() for name, _, value in lines}


def test_lossless_keeps_every_sample(tmp_path):
    pictures = {f"{mode}-{w}.png": noise(mode, w, h) for mode in MODES for w, h in ((1, 1), (67, 33))}
    results = convert(tmp_path, {name: saved(p, "PNG") for name, p in pictures.items()}, "--lossless", to="avif")
    again = convert(tmp_path, {f"{name}.avif": result.data for name, result in results.items()}, to="png")
    for name, picture in pictures.items():
        tool("avifdec", results[name].row["output"], tmp_path / "decoded.png")
        for decoded in ((tmp_path / "decoded.png").read_bytes(), results[name].data, again[f"{name}.avif"].data):
            assert_close(pixels_of(decoded, "RGBA"), pixels_of(picture, "RGBA"), name)
        assert described(results[name])["Format"] == ("YUV400" if name.startswith("L") else "YUV444")


def test_quality_trades_bytes_for_error_as_pillows_does(tmp_path):
    def error(data):
        return np.sqrt(np.mean((pixels_of(data, "RGB") - pixels_of(PHOTO).astype(float)) ** 2))

    qualities = (20, 55, 90)
    files = [convert(tmp_path, {"a.png": saved(PHOTO, "PNG")}, "-q", q, to="avif")["a.png"].data for q in qualities]
    assert len(files[0]) < len(files[1]) < len(files[2])
    assert error(files[0]) > error(files[1]) > error(files[2])
    for quality, file in zip(qualities, files, strict=True):
        assert error(file) < 1.4 * error(saved(PHOTO, "AVIF", quality=quality, max_threads=1))


@pytest.mark.parametrize("subsampling", ["420", "422", "444"])
def test_lossy_colours_come_with_exact_alpha(tmp_path, subsampling):
    picture = PHOTO.copy()
    picture.putalpha(noise("L", *PHOTO.size))
    result = convert(tmp_path, {"a.png": saved(picture, "PNG")}, "--subsampling", subsampling, to="avif")["a.png"]
    assert described(result)["Format"] == f"YUV{subsampling}"
    assert_close(result.pixels[..., 3], pixels_of(picture)[..., 3])
    assert np.abs(result.pixels[..., :3].astype(int) - pixels_of(PHOTO)).mean() < 3


def test_the_bytes_depend_on_no_device_thread_count_or_instruction_set(tmp_path, device):
    Image.open(ROOT / "assets/lake.jpg").save(tmp_path / "a.png", compress_level=0)
    run = (tmp_path / "a.png", "-p", "resize:width=400", "-o", "-", "-f", "avif")
    expected = imgpipe(*run, "-d", "cpu", "-j", 1, env={"IMGPIPE_ISA": "baseline", "AOM_SIMD_CAPS_MASK": "0"}).stdout
    assert imgpipe(*run, "-d", device, "-j", 4).stdout == expected


def test_metadata_follows_the_policy(tmp_path):
    packet = xmp('tiff:Artist="Someone"')
    files = {
        "color.jpg": saved(PHOTO, "JPEG", icc_profile=p3_profile(), exif=b"Exif\0\0" + exif(6), xmp=packet),
        "gray.png": saved(noise("L"), "PNG", icc_profile=linear_gray_profile()),
    }
    for policy in ("none", "color", "all"):
        results = convert(tmp_path, files, "--metadata", policy, to="avif")
        image = results["color.jpg"].image
        assert image.size == PHOTO.size[::-1]
        assert image.info.get("icc_profile") == (None if policy == "none" else p3_profile())
        assert results["gray.png"].image.info.get("icc_profile") == (
            None if policy == "none" else linear_gray_profile()
        )
        (tags,) = json.loads(tool("exiftool", "-json", "-G", "-n", results["color.jpg"].row["output"]))
        assert tags["File:FileType"] == "AVIF" and "ExifTool:Warning" not in tags
        assert (tags.get("XMP:Artist"), tags.get("EXIF:Orientation")) == (
            ("Someone", 1) if policy == "all" else (None, None)
        )


def test_an_orientation_that_is_not_applied_becomes_a_turn_in_the_boxes(tmp_path):
    files = {f"{turn}.png": with_chunks(saved(noise(), "PNG"), png_chunk(b"eXIf", exif(turn))) for turn in range(1, 9)}
    results = convert(tmp_path, files, "--no-orient", "--lossless", to="avif")
    again = convert(tmp_path, {f"{name}.avif": result.data for name, result in results.items()})
    for name, data in files.items():
        upright = pixels_of(ImageOps.exif_transpose(opened(data)))
        assert_close(pixels_of(ImageOps.exif_transpose(results[name].image)), upright, name)
        assert_close(again[f"{name}.avif"].pixels, upright, name)


def test_high_dynamic_range_keeps_its_numbers(tmp_path):
    pq = with_chunks(saved(noise(), "PNG"), png_chunk(b"cICP", bytes([9, 16, 0, 1])))
    info = described(convert(tmp_path, {"a.png": pq}, to="avif")["a.png"])
    assert (info["Color Primaries"], info["Transfer Char."], info["ICC Profile"]) == ("9", "16", "Absent")


def test_without_a_format_an_avif_still_becomes_a_jpeg_or_png(tmp_path):
    results = convert(tmp_path, {f"{mode}.avif": saved(noise(mode), "AVIF") for mode in ("RGB", "RGBA")}, to=None)
    assert [results[name].image.format for name in ("RGB.avif", "RGBA.avif")] == ["JPEG", "PNG"]


def test_only_a_lossless_avif_stays_lossless(tmp_path):
    lossless = convert(tmp_path, {"a.png": saved(noise(), "PNG")}, "--lossless", to="avif")["a.png"].data
    files = {"exact.avif": lossless, "lossy.avif": saved(noise(), "AVIF")}
    results = convert(tmp_path, files, "-p", "invert", "-f", "avif", in_place=True)
    assert_close(results["exact.avif"].pixels, 255 - pixels_of(noise()))
    assert not results["exact.avif"].notes and "lower quality" in results["lossy.avif"].notes
    webp = convert(tmp_path, {"a.webp": saved(noise(), "WEBP", lossless=True)}, to="avif")["a.webp"]
    assert described(webp)["Format"] == "YUV420"


def test_an_original_that_would_lose_something_stays(tmp_path):
    frames = saved(noise(), "AVIF", save_all=True, append_images=[noise(seed=1)])
    extra = saved(noise(), "AVIF") + box(b"uuid", struct.pack("16s", b"a maker's own") + b"data")
    cases = {"frames.avif": (frames, "frames"), "extra.avif": (extra, "data beside EXIF and XMP")}
    assert_refused(tmp_path, cases, "-f", "avif", "-p", "flip", in_place=True)


def test_a_picture_that_readers_would_refuse_is_not_written(tmp_path):
    assert_refused(tmp_path, {"a.png": (saved(Image.new("L", (32769, 1)), "PNG"), "32768 pixels a side")}, to="avif")
