"""--optimize for all but JPEG's tables: the same pixels in fewer bytes, and never more than the original had."""

import io
import json
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from command import ROOT
from converting import assert_close, convert, opened, pixels_of
from handmade import (
    cmyk_profile,
    linear_gray_profile,
    noise,
    p3_profile,
    png_chunk,
    saved,
    tiff,
    with_chunks,
    xmp,
)
from PIL import Image, ImageDraw, ImageOps

GRAY, RGB, PALETTE, GRAY_ALPHA, RGBA = 0, 2, 3, 4, 6
BITS, COMPRESSION, PHOTOMETRIC, GROUP_4 = 258, 259, 262, 4
PHOTO = Image.open(ROOT / "assets/lake.jpg").resize((161, 107))
DEEP = Image.fromarray(np.random.default_rng(2).integers(65536, size=(17, 23), dtype=np.uint16))
SECRET = b"Someone's secret"
XMP = xmp(f'tiff:Artist="{SECRET.decode()}"')


def of_colors(colors, width=131, height=97):
    """RGBA noise of these colours."""
    table = np.array([(*color, 255)[:4] for color in colors], np.uint8)
    return Image.fromarray(table[np.random.default_rng(1).integers(len(table), size=(height, width))])


def some_colors(count, channels=3):
    return np.random.default_rng(count).integers(256, size=(count, channels)).tolist()


def grays(levels):
    return of_colors([(level,) * 3 for level in levels])


def page():
    picture = Image.new("1", (403, 300), 1)
    for line in range(20):
        ImageDraw.Draw(picture).text((5, 14 * line), f"Line {line**5} of a scanned page, number {line * 7919}", fill=0)
    return picture


def keyed(opaque_too):
    pixels = np.array(noise("RGB", 131, 97).convert("RGBA"))
    pixels[10:80:2, ::3] = (1, 2, 3, 0)
    pixels[0, 0] = (1, 2, 3 if opaque_too else 4, 255)
    return Image.fromarray(pixels)


def check_png(result):
    """Returns its bits and colour type."""
    if shutil.which("pngcheck"):
        subprocess.run(["pngcheck", "-q", result.row["output"]], check=True)
    return tuple(result.data[24:26])


def test_a_png_takes_the_smallest_form_that_is_exact(tmp_path, device):
    cases = {
        "bilevel": (grays([0, 255]), (1, GRAY)),
        "four-grays": (grays([0, 85, 170, 255]), (2, GRAY)),
        "sixteen-grays": (grays(range(0, 256, 17)), (4, GRAY)),
        "gray": (grays(range(256)), (8, GRAY)),
        "almost-bilevel": (grays([0, 254]), (1, PALETTE)),
        "four-colors": (of_colors(some_colors(4, 4)), (2, PALETTE)),
        "sixteen-colors": (of_colors(some_colors(16)), (4, PALETTE)),
        "256-colors": (of_colors(some_colors(256, 4)), (8, PALETTE)),
        "257-colors": (of_colors(some_colors(257)), (8, RGB)),
        "gray-alpha": (noise("LA", 131, 97).convert("RGBA"), (8, GRAY_ALPHA)),
        "gray-key": (of_colors([(7, 7, 7, 0), *((v,) * 3 for v in range(8, 256))]), (8, GRAY)),
        "key": (keyed(False), (8, RGB)),
        "key-in-use": (keyed(True), (8, RGBA)),
        "hidden-colors": (of_colors([(*color, 0) for color in some_colors(300)]), (8, RGBA)),
        "dot": (of_colors([(9, 8, 7)], 1, 1), (8, RGB)),
    }
    files = {f"{name}.tiff": saved(picture, "TIFF") for name, (picture, _) in cases.items()}
    results = convert(tmp_path, files, "--optimize", to="png", device=device)
    for name, (picture, form) in cases.items():
        result = results[f"{name}.tiff"]
        assert_close(pixels_of(result.data, "RGBA"), pixels_of(picture), name)
        assert (name, check_png(result), result.row["ran"]["encode"]) == (name, form, "cpu")


def test_a_png_is_smaller_than_pillows_best(tmp_path):
    pictures = {
        "photo": PHOTO,
        "page": page(),
        "logo": Image.open(ROOT / "assets/logo.png"),
        "palette": PHOTO.quantize(64),
    }
    pictures["flat"] = Image.new("RGB", (1500, 1000), "teal")
    files = {f"{name}.tiff": saved(picture, "TIFF") for name, picture in pictures.items()}
    results = convert(tmp_path, files, "--optimize", "--metadata", "none", to="png")
    for name, picture in pictures.items():
        assert len(results[f"{name}.tiff"].data) <= len(saved(picture, "PNG", optimize=True)), name
        assert_close(pixels_of(results[f"{name}.tiff"].data, "RGBA"), pixels_of(picture, "RGBA"), name)


@pytest.mark.parametrize("to", ["png", "tiff"])
def test_a_profile_decides_between_gray_and_palette(tmp_path, to):
    few = grays([3, 90, 200])
    cases = {
        "rgb.png": (few.convert("RGB"), p3_profile(), "P"),
        "gray.png": (few.convert("L"), linear_gray_profile(), "L"),
    }
    files = {name: saved(picture, "PNG", icc_profile=profile) for name, (picture, profile, _) in cases.items()}
    results = convert(tmp_path, files, "--optimize", "-p", "flip", to=to)
    for name, (picture, profile, mode) in cases.items():
        assert (results[name].image.mode, results[name].image.info["icc_profile"]) == (mode, profile)
        assert_close(pixels_of(results[name].data, "RGB"), pixels_of(ImageOps.mirror(picture), "RGB"), name)


def test_a_background_keeps_its_colour_in_any_form(tmp_path):
    def background(data):
        stated = data[data.index(b"bKGD") + 4 :]
        if data[25] == PALETTE:
            return tuple(opened(data).getpalette()[3 * stated[0] :][:3])
        return struct.unpack_from(">3H", stated) if data[25] == RGB else (stated[1] * 255 // (2 ** data[24] - 1),) * 3

    colors = {"white.png": (255, 255, 255), "gray.png": (85, 85, 85), "red.png": (200, 0, 0)}
    plain = saved(grays([0, 255]).convert("RGB"), "PNG")
    files = {name: with_chunks(plain, png_chunk(b"bKGD", struct.pack(">3H", *color))) for name, color in colors.items()}
    for name, result in convert(tmp_path, files, "--optimize", in_place=True).items():
        assert check_png(result)[0] <= 2 and background(result.data) == colors[name]
        assert_close(pixels_of(result.data, "RGB"), pixels_of(plain), name)


@pytest.mark.parametrize("to", ["png", "tiff"])
def test_a_masks_indices_stay(tmp_path, to):
    mask = PHOTO.quantize(11)
    files = {"a.png": saved(mask, "PNG", compress_level=0)}
    result = convert(tmp_path, files, "--optimize", "--palette", "indices", to=to)["a.png"]
    assert_close(result.pixels, pixels_of(mask))
    assert result.image.getpalette()[:33] == mask.getpalette()[:33]


def test_a_tiff_takes_a_smaller_form(tmp_path):
    cases = {
        "page": (page().convert("RGBA"), "1"),
        "noise": (grays([0, 255]), "1"),
        "checks": (Image.fromarray(np.indices((64, 999)).sum(0) % 2 == 0), "1"),
        "gray": (PHOTO.convert("L").convert("RGB"), "L"),
        "four-grays": (grays([0, 85, 170, 255]), "L"),
        "two-colors": (of_colors(some_colors(2)), "P"),
        "palette": (of_colors(some_colors(200)), "P"),
        "opaque": (PHOTO.convert("RGBA"), "RGB"),
        "alpha": (of_colors(some_colors(3, 4)), "RGBA"),
    }
    files = {f"{name}.png": saved(picture, "PNG") for name, (picture, _) in cases.items()}
    results, plain = (convert(tmp_path, files, *options, to="tiff") for options in (["--optimize"], []))
    again = convert(tmp_path, {f"{name}.tiff": result.data for name, result in results.items()}, to="png")
    for name, (picture, mode) in cases.items():
        result = results[f"{name}.png"]
        assert (name, result.image.mode, result.image.tag_v2[COMPRESSION] == GROUP_4) == (name, mode, mode == "1")
        for data in (result.data, again[f"{name}.png.tiff"].data):
            assert_close(pixels_of(data, "RGBA"), pixels_of(picture, "RGBA"), name)
        assert name in ("checks", "noise") or len(result.data) < len(plain[f"{name}.png"].data), name
    assert results["page.png"].image.tag_v2[PHOTOMETRIC] == 0


def test_a_map_keeps_its_stored_numbers(tmp_path):
    original = saved(page().convert("L"), "TIFF", tiffinfo={33550: (1.0, 1.0, 0.0)})
    image = convert(tmp_path, {"a.tiff": original}, "--optimize", in_place=True)["a.tiff"].image
    assert image.tag_v2[BITS] == (8,) and image.tag_v2[33550] == (1, 1, 0)


@pytest.mark.parametrize("options", [["--lossless"], ["-q", "60"]])
def test_a_webp_keeps_the_pixels_that_it_would_have(tmp_path, options):
    files = {"a.png": (ROOT / "assets/logo.png").read_bytes()}
    plain, small = (convert(tmp_path, files, *options, *more, to="webp")["a.png"] for more in ([], ["--optimize"]))
    assert_close(small.pixels, plain.pixels)
    assert len(small.data) <= len(plain.data)


def tight_files(orientation):
    """Files that no encoding anew could match, with every kind of metadata."""
    block = Image.Exif()
    block[315], block[274] = SECRET.decode(), orientation
    tagged = {"icc_profile": p3_profile(), "exif": block.tobytes(), "xmp": XMP}
    tiff_tags = {315: SECRET.decode(), 274: orientation, 700: XMP}
    # Its indices are a ramp, and the order of its palette is nothing that the colours give away.
    ramp = Image.fromarray((np.indices((300, 300)).prod(0) % 256).astype(np.uint8))
    ramp.putpalette(bytes(np.array(some_colors(256), np.uint8)))
    rows = np.diff(np.array(ramp), axis=1, prepend=np.uint8(0))
    png = saved(ramp, "PNG", icc_profile=p3_profile(), exif=block.tobytes())
    stream = zlib.compress(b"".join(b"\1" + row.tobytes() for row in rows), 9)
    png = png[: png.index(b"IDAT") - 4] + png_chunk(b"IDAT", stream) + png_chunk(b"IEND", b"")
    return {
        "ramp.png": with_chunks(png, png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP))),
        "plain.jpg": saved(PHOTO, "JPEG", quality=30, optimize=True, **tagged),
        "progressive.jpg": saved(PHOTO, "JPEG", quality=30, progressive=True, **tagged),
        "lossy.webp": saved(PHOTO, "WEBP", quality=20, **tagged),
        "jpeg.tiff": saved(PHOTO, "TIFF", compression="jpeg", quality=30, icc_profile=p3_profile(), tiffinfo=tiff_tags),
        "lossy.avif": saved(PHOTO, "AVIF", quality=20, speed=10, max_threads=1, **tagged),
    }


def optimized(folder, files, *options, **settings):
    """Each file in its own format, which for AVIF must be asked for."""
    avifs = {name: data for name, data in files.items() if name.endswith(".avif")}
    others = {name: data for name, data in files.items() if name not in avifs}
    results = convert(folder, others, "--optimize", *options, to=None, **settings)
    return results | (
        convert(folder, avifs, "--optimize", "-f", "avif", *options, to=None, **settings) if avifs else {}
    )


def shown(data):
    return pixels_of(ImageOps.exif_transpose(opened(data)), "RGBA")


@pytest.mark.parametrize("policy", ["none", "color", "public", "all"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_no_output_is_larger_than_its_original_and_the_policy_holds(tmp_path, policy, orientation):
    files = tight_files(orientation)
    results = optimized(tmp_path, files, "--metadata", policy)
    keeps_texts = policy in ("public", "all")
    for name, result in results.items():
        assert len(result.data) <= len(files[name]), name
        assert_close(shown(result.data), shown(files[name]), name)
        assert result.image.info.get("icc_profile") == (None if policy == "none" else p3_profile()), name
        assert (SECRET in result.data) == keeps_texts and not result.notes, name
    if shutil.which("exiftool"):
        paths = [result.row["output"] for result in results.values()]
        for tags in json.loads(subprocess.check_output(["exiftool", "-json", "-G", *paths])):
            assert "ExifTool:Warning" not in tags, tags
            assert ("EXIF:Artist" in tags, "XMP:Artist" in tags) == (keeps_texts, keeps_texts), tags


def test_a_quality_applies_only_where_it_saves_bytes(tmp_path, device):
    files = {name: data for name, data in tight_files(1).items() if name.startswith(("plain", "lossy"))}
    fine, coarse = (optimized(tmp_path, files, "-q", q, device=device) for q in (95, 3))
    for name, data in files.items():
        assert len(coarse[name].data) < len(fine[name].data) <= len(data), name
        assert_close(shown(fine[name].data), shown(data), name)


def test_in_place_nothing_grows_or_is_noted(tmp_path):
    files = tight_files(1)
    for name, result in optimized(tmp_path, files, in_place=True).items():
        assert len(result.data) <= len(files[name]) and SECRET in result.data and not result.notes, name


def test_what_decoding_would_lose_is_kept(tmp_path):
    frames = {"save_all": True, "append_images": [noise(seed=1)]}
    files = {
        "frames.png": saved(noise(), "PNG", **frames),
        "frames.webp": saved(noise(), "WEBP", xmp=XMP, **frames),
        "deep.png": saved(DEEP, "PNG"),
        "deep.tiff": saved(DEEP, "TIFF", compression="tiff_lzw", strip_size=46, tiffinfo={315: SECRET.decode()}),
        "tiles.tiff": tiff(np.array(DEEP)[..., None], ">", tile=16, tags={315: SECRET.decode()}),
        "inks.tiff": saved(PHOTO.convert("CMYK"), "TIFF", compression="jpeg", icc_profile=cmyk_profile()),
    }
    for name, result in optimized(tmp_path, files).items():
        assert len(result.data) <= len(files[name]) and SECRET not in result.data and not result.notes, name
        made, original = (Image.open(io.BytesIO(data)) for data in (result.data, files[name]))
        assert made.n_frames == original.n_frames and made.info.get("icc_profile") == original.info.get("icc_profile")
        for image in (made, original):
            image.seek(image.n_frames - 1)
        assert_close(pixels_of(made), pixels_of(original), name)


def test_a_repacked_tiff_keeps_its_details_and_loses_its_location(tmp_path):
    tags = Image.Exif()
    tags[315] = "Someone"
    tags.get_ifd(34665)[36867] = "2020:01:02 03:04:05"
    tags.get_ifd(34853)[27] = SECRET
    original = saved(DEEP, "TIFF", exif=tags.tobytes())
    result = optimized(tmp_path, {"a.tiff": original}, "--metadata", "public")["a.tiff"]
    assert SECRET in original and SECRET not in result.data and len(result.data) < len(original)
    kept = Image.open(io.BytesIO(result.data))
    assert (kept.getexif()[315], kept.getexif().get_ifd(34665)[36867]) == ("Someone", "2020:01:02 03:04:05")
    assert_close(result.pixels, pixels_of(original))


def test_a_pnm_does_not_grow(tmp_path):
    files = {
        "bits.pnm": b"P4\n#" + SECRET + b"\n64 2\n" + bytes(range(16)),
        "shallow.pgm": b"P5 2 1 3 \1\2",
        "text.pgm": b"P2 1 1 1 1",
    }
    for name, result in optimized(tmp_path, files).items():
        assert len(result.data) <= len(files[name]) and SECRET not in result.data, name
        assert_close(pixels_of(result.data, "L"), pixels_of(files[name], "L"), name)


@pytest.mark.parametrize("policy", ["color", "all"])
def test_no_file_of_the_corpus_grows_or_changes(tmp_path, corpus, policy):
    patterns = ("pngsuite/[!x]*.png", "other/*.webp", "other/*.tiff", "other/*.p[gp]m")
    files = {path.name: path.read_bytes() for pattern in patterns for path in corpus.glob(pattern)}
    results = optimized(tmp_path, files, "--metadata", policy)
    before, after = (
        convert(tmp_path, these, to="png") for these in (files, {name: result.data for name, result in results.items()})
    )
    for name, data in files.items():
        assert len(results[name].data) <= len(data), name
        assert_close(pixels_of(after[name].data, "RGBA"), pixels_of(before[name].data, "RGBA"), name)
