"""Profiles, DPI, EXIF and XMP on their way from each format into each other, and the srgb stage."""

import io
import struct

import numpy as np
import pytest
from command import imgpipe
from converting import assert_close, assert_decodes, assert_refused, convert, opened, pixels_of
from handmade import (
    exif,
    linear_gray_profile,
    noise,
    p3_profile,
    png_chunk,
    saved,
    segment,
    with_chunks,
    with_segments,
    xmp,
)
from PIL import Image, ImageCms, ImageOps, IptcImagePlugin, features

P3 = p3_profile()
THUMBNAIL = b"\xff\xd8 the picture before it was cropped \xff\xd9"
XMP = xmp('tiff:Orientation="6" tiff:Artist="Someone"')
MAKE, ORIENTATION, DETAILS, DATE, PIXEL_WIDTH, PIXEL_HEIGHT = 271, 274, 34665, 36867, 40962, 40963
WRITTEN = ("jpeg", "png", "webp", "tiff")


def tagged_files():
    """23×17 as stored, at 300 by 150 DPI, and to be turned by a quarter."""
    block = exif(6, ">", THUMBNAIL)
    common = {"icc_profile": P3, "dpi": (300, 150)}
    png_tags = png_chunk(b"eXIf", block), png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP)
    tiff_tags = Image.Exif()
    tiff_tags.load(block)
    tiff_tags[700] = XMP
    return {
        "a.jpg": saved(noise(), "JPEG", exif=b"Exif\0\0" + block, xmp=XMP, **common),
        "b.png": with_chunks(saved(noise(), "PNG", **common), *png_tags),
        "c.tif": saved(noise(), "TIFF", exif=tiff_tags, **common),
        "d.webp": saved(noise(), "WEBP", exif=block, xmp=XMP, icc_profile=P3),
    }


def unloaded(result):
    """Loading a TIFF, Pillow turns it and deletes the tag."""
    return Image.open(io.BytesIO(result.data))


@pytest.mark.parametrize("policy", [None, "none", "all"])
@pytest.mark.parametrize("to", WRITTEN)
def test_what_each_policy_keeps(to, policy, tmp_path):
    options = ("--metadata", policy) if policy else ()
    for name, result in convert(tmp_path, tagged_files(), "-p", "crop:10x12", *options, to=to).items():
        image = unloaded(result)
        tags, details = image.getexif(), image.getexif().get_ifd(DETAILS)
        assert image.info.get("icc_profile") == (None if policy == "none" else P3), name
        keeps_dpi = policy != "none" and to != "webp" and name != "d.webp"
        assert (image.info.get("dpi") == pytest.approx((150, 300), abs=0.02)) == keeps_dpi, name
        assert tags.get(ORIENTATION, 1) == 1, name
        assert THUMBNAIL not in result.data, name
        if policy == "all":
            assert (tags[MAKE], details[DATE]) == ("Maker", "2020:01:02 03:04:05"), name
            assert (details[PIXEL_WIDTH], details[PIXEL_HEIGHT]) == (10, 12), name
            assert image.info["xmp"] == XMP.replace(b'"6"', b'"1"'), name
        else:
            assert not any(words in result.data for words in (b"Maker", b"2020:01", b"Someone")), name


@pytest.mark.parametrize("to", ["jpeg", "png"])
def test_the_gpu_writes_the_same_metadata(to, gpu, tmp_path):
    runs = [convert(tmp_path, tagged_files(), "--metadata", "all", to=to, device=device) for device in ("cpu", gpu)]
    for on_cpu, on_gpu in zip(*(run.values() for run in runs), strict=True):
        assert (on_gpu.row["ran"]["encode"], on_gpu.data) == ("gpu", on_cpu.data)


def test_an_output_that_replaces_its_input_keeps_everything(device, tmp_path):
    for name, result in convert(tmp_path, tagged_files(), in_place=True, device=device).items():
        image = unloaded(result)
        assert (image.size, image.getexif()[MAKE], image.info["icc_profile"]) == ((17, 23), "Maker", P3), name
        assert b"Someone" in image.info["xmp"]


def test_all_keeps_what_only_the_same_format_holds(device, tmp_path):
    def resource(number, content):
        return struct.pack(">4sH2xI", b"8BIM", number, len(content)) + content + bytes(len(content) % 2)

    extended_xmp = segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + b"depth map" * 7000)
    photoshop = b"Photoshop 3.0\0" + resource(0x40C, THUMBNAIL) + resource(0x404, b"\x1c\2\x78\0\x09a caption")
    jpeg = saved(noise(), "JPEG", comment=b"a comment", xmp=xmp('GCamera:MotionPhoto="1"'))
    png = saved(noise(), "PNG")
    files = {
        "a.jpg": with_segments(jpeg, extended_xmp, segment(0xE5, b"unknown"), segment(0xED, photoshop)),
        "b.png": with_chunks(
            png[:-12] + png_chunk(b"tEXt", b"late\0two") + png[-12:], png_chunk(b"tEXt", b"early\0one")
        ),
    }
    kept = convert(tmp_path, files, "--metadata", "all", to=None, device=device)
    assert extended_xmp in kept["a.jpg"].data
    assert THUMBNAIL not in kept["a.jpg"].data
    assert kept["a.jpg"].image.info["comment"] == b"a comment"
    assert b'MotionPhoto="0"' in kept["a.jpg"].image.info["xmp"]
    assert IptcImagePlugin.getiptcinfo(kept["a.jpg"].image) == {(2, 120): b"a caption"}
    assert kept["b.png"].image.text == {"early": "one", "late": "two"}
    for result in convert(tmp_path, files, to=None).values():
        assert not any(words in result.data for words in (b"depth map", b"a comment", b"a caption", b"tEXt"))


@pytest.mark.parametrize("policy", ["none", "all"])
@pytest.mark.parametrize("to", WRITTEN)
def test_no_orient_leaves_the_turn_to_the_viewer(to, policy, tmp_path):
    for name, result in convert(tmp_path, tagged_files(), "--no-orient", "--metadata", policy, to=to).items():
        assert (result.row["width"], result.row["height"], unloaded(result).getexif()[ORIENTATION]) == (23, 17, 6), name
        assert ImageOps.exif_transpose(result.image).size == (17, 23), name


@pytest.mark.parametrize("to", WRITTEN)
def test_a_profile_fits_the_channels_of_its_output(to, device, tmp_path):
    gray = linear_gray_profile()
    files = {"p3.jpg": saved(noise(), "JPEG", icc_profile=P3), "gray.png": saved(noise("L"), "PNG", icc_profile=gray)}
    grays, colors = (
        {
            name: r.image.info.get("icc_profile")
            for name, r in convert(tmp_path, files, "-p", stage, to=to, device=device).items()
        }
        for stage in ("gray", "rgb")
    )
    assert grays == {"gray.png": None if to == "webp" else gray, "p3.jpg": None}
    assert (colors["p3.jpg"], colors["gray.png"][16:20]) == (P3, b"RGB ")


def test_a_profile_of_many_segments_and_too_much_xmp_for_a_jpeg(tmp_path):
    large = P3 + np.random.default_rng(0).bytes(200_000)
    result = convert(tmp_path, {"a.jpg": saved(noise(), "JPEG", icc_profile=large)}, to="jpeg")["a.jpg"]
    assert result.image.info["icc_profile"] == large
    long_xmp = saved(noise(), "WEBP", xmp=xmp(" " * 70000))
    assert_refused(tmp_path, {"a.webp": (long_xmp, "--metadata color leaves it out")}, "--metadata", "all", to="jpeg")


def to_srgb(image, profile):
    return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))


def test_srgb_converts_as_little_cms_does_and_leaves_no_profile(device, tmp_path):
    jpeg, translucent = saved(noise(), "JPEG", icc_profile=P3), noise("RGBA")
    converted = np.dstack([to_srgb(translucent.convert("RGB"), P3), translucent.getchannel("A")])
    light = np.arange(256, dtype=np.uint8).reshape(16, 16)
    encoded = np.where(light == 0, 0, 255 * (1.055 * (light / 255) ** (1 / 2.4) - 0.055))
    cases = {
        "a.jpg": (jpeg, to_srgb(opened(jpeg), P3)),
        "b.png": (saved(translucent, "PNG", icc_profile=P3), converted),
        "c.png": (saved(Image.fromarray(light), "PNG", icc_profile=linear_gray_profile()), encoded),
        "untagged.png": (saved(noise(), "PNG"), noise()),
    }
    assert np.abs(converted.astype(int) - translucent).max() > 30
    results = assert_decodes(tmp_path, cases, "-p", "srgb", to="png", device=device, tolerance=1)
    assert not any("icc_profile" in result.image.info for result in results.values())
    assert_close(results["b.png"].pixels[..., 3], converted[..., 3])


def test_a_damaged_profile_fails_only_where_it_is_needed(tmp_path):
    files = {f"{index}.jpg": saved(noise(), "JPEG", icc_profile=data) for index, data in enumerate([P3[:200], b"junk"])}
    assert_refused(tmp_path, {name: (data, "ICC profile is damaged") for name, data in files.items()}, "-p", "srgb")
    assert_decodes(tmp_path, {name: (data, pixels_of(data)) for name, data in files.items()})


def test_srgb_must_come_first():
    assert b"first" in imgpipe("-", "-o", "-", "-f", "png", "-p", "gray srgb", input=b"", status=2).stderr


@pytest.mark.skipif("avif" not in features.get_supported(), reason="this Pillow writes no AVIF")
def test_an_avif_in_display_p3_keeps_its_colours(tmp_path):
    picture, options = noise("RGB", 64, 48), {"speed": 10, "max_threads": 1}
    plain = saved(picture, "AVIF", **options)
    files = {
        "plain.avif": plain,
        "by-number.avif": plain.replace(b"nclx\0\1", b"nclx\0\x0c"),
        "by-profile.avif": saved(picture, "AVIF", icc_profile=P3, exif=b"Exif\0\0" + exif(6), xmp=XMP, **options),
    }
    results = convert(tmp_path, files, "--metadata", "all", to="png")
    assert "icc_profile" not in results["plain.avif"].image.info
    made = results["by-number.avif"].image.info["icc_profile"]
    assert_close(pixels_of(to_srgb(picture, made)), pixels_of(to_srgb(picture, P3)), tolerance=2)
    tagged = results["by-profile.avif"].image
    assert (tagged.size, tagged.info["icc_profile"], tagged.getexif()[MAKE]) == ((48, 64), P3, "Maker")
    assert b'Orientation="1"' in tagged.info["xmp"]
