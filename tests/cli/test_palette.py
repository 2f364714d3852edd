"""--palette indices: a mask's classes come through as they are, and its palette with them."""

import struct
import zlib

import numpy as np
import pytest
from converting import assert_decodes, assert_refused, convert, opened
from handmade import bmp, p3_profile, png_chunk, saved, tiff
from PIL import Image
from stage_cases import seeded

OPTION = ("--palette", "indices")


def mask(classes=21, size=(37, 29)):
    random = seeded(f"mask of {classes}")
    image = Image.fromarray(random.integers(0, classes, size[::-1], np.uint8), "L")
    image.putpalette(random.bytes(3 * classes))
    return image


def chunks_of(png):
    at, found = 8, []
    while at < len(png):
        size, kind = struct.unpack_from(">I4s", png, at)
        found.append((kind, png[at + 8 : at + 8 + size]))
        at += 12 + size
    return found


def palette_png(width, height, rows, *chunks, interlaced=False):
    head = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, interlaced))
    rest = [*chunks, (b"IDAT", zlib.compress(rows, 0)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + head + b"".join(png_chunk(*chunk) for chunk in rest)


def test_a_png_of_every_depth_is_decoded_on_its_device(device, tmp_path):
    masks = {classes: mask(classes, (301, 67)) for classes in (2, 3, 16, 21, 256)}
    cases = {f"{n}.png": (saved(image, "PNG", compress_level=0), image) for n, image in masks.items()}
    cases["clear.png"] = saved(masks[21], "PNG", compress_level=0, transparency=3), masks[21]
    results = assert_decodes(tmp_path, cases, *OPTION, device=device)
    assert {(result.row["ran"]["decode"], result.notes) for result in results.values()} == {(device, "")}


def test_the_other_readers_give_indices(device, tmp_path):
    image, two = mask(), mask(2)
    two.putpalette([0, 0, 0, 255, 255, 255])
    cases = {f"a.{kind}": (saved(image, kind, optimize=False), image) for kind in ("gif", "tiff", "bmp")}
    cases |= {f"two.{kind}": (saved(two, kind, optimize=False), two) for kind in ("gif", "bmp")}
    cases["clear.gif"] = saved(image, "GIF", optimize=False, transparency=4), image
    cases["runs.bmp"] = bmp(4, 1, 8, b"\3\2\1\1\0\1", bytes(range(12)), compression=1), np.uint8([[2, 2, 2, 1]])
    interlaced = palette_png(2, 2, b"\0\2\0\1\0\0\2", (b"PLTE", bytes(range(9))), interlaced=True)
    cases["interlaced.png"] = interlaced, np.uint8([[2, 1], [0, 2]])
    assert_decodes(tmp_path, cases, *OPTION, device=device)


def test_other_images_are_read_as_ever(tmp_path):
    images = {mode: mask().convert(mode) for mode in ("L", "RGB")}
    files = {f"{mode}.{kind}": saved(images[mode], kind) for mode in images for kind in ("png", "bmp", "tiff")}
    with_option, without = (convert(tmp_path, files, "-p", "blur:1", *extra, to="png") for extra in (OPTION, ()))
    assert all((with_option[name].data, with_option[name].notes) == (without[name].data, "") for name in files)


def test_a_tiff_s_alpha_is_noted_and_a_tga_refused(tmp_path):
    samples = seeded("alpha").integers(0, 256, (5, 7, 2), np.uint8)
    file = tiff(samples, tags={262: [3], 320: list(range(768)), 338: [2]})
    assert "left out" in assert_decodes(tmp_path, {"a.tif": (file, samples[..., 0])}, *OPTION)["a.tif"].notes
    assert_refused(tmp_path, {"a.tga": (saved(mask(), "TGA"), "PNG, GIF, TIFF and BMP")}, *OPTION)


@pytest.mark.parametrize("to", ["png", "tiff"])
def test_the_palette_comes_back(to, device, tmp_path):
    image, profile = mask(), p3_profile()
    files = {
        f"a.{kind}": saved(image, kind, optimize=False, icc_profile=profile) for kind in ("png", "gif", "tiff", "bmp")
    }
    pipeline = "resize:50x20,filter=nearest flip rotate:20,filter=nearest,expand=no phash"
    expected = image.resize((50, 20), Image.Resampling.NEAREST).transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(-20)
    results = convert(tmp_path, files, *OPTION, "-p", pipeline, to=to, device=device)
    for name, result in results.items():
        assert (result.image.mode, result.notes) == ("P", ""), name
        assert result.image.tobytes() == expected.tobytes(), name
        assert result.image.getpalette()[:63] == image.getpalette(), name
        assert result.image.info.get("icc_profile") == (profile if name in ("a.png", "a.tiff") else None), name


def test_transparency_goes_to_png_and_is_missed_in_tiff(device, tmp_path):
    files = {
        "a.png": saved(mask(), "PNG", transparency=bytes([255, 0, 77]), compress_level=0),
        "a.gif": saved(mask(), "GIF", optimize=False, transparency=4),
    }
    for name, result in convert(tmp_path, files, *OPTION, to="png", device=device).items():
        assert result.image.convert("RGBA").tobytes() == opened(files[name]).convert("RGBA").tobytes()
    assert all("left out" in result.notes for result in convert(tmp_path, files, *OPTION, to="tiff").values())


def test_padding_with_a_new_index_leaves_a_valid_png(tmp_path):
    files = {"a.png": saved(mask(), "PNG")}
    result = convert(tmp_path, files, *OPTION, "-p", "pad:border=1,color=white", to="png")["a.png"]
    assert result.image.getpixel((0, 0)) == 255
    assert len(dict(chunks_of(result.data))[b"PLTE"]) == 3 * 256


def test_in_place_a_mask_keeps_its_chunks_in_their_order(tmp_path):
    chunks = [(b"gAMA", struct.pack(">I", 100_000)), (b"PLTE", bytes(range(9))), (b"tRNS", b"\7"), (b"bKGD", b"\2")]
    files = {"a.png": palette_png(3, 1, b"\0\2\0\1", *chunks), "b.tif": saved(mask(), "TIFF")}
    results = convert(tmp_path, files, *OPTION, in_place=True)
    assert [chunk for chunk in chunks_of(results["a.png"].data) if chunk[0][0] != ord("I")] == chunks
    for name, result in results.items():
        assert (result.image.mode, result.notes, result.image.tobytes()) == ("P", "", opened(files[name]).tobytes())


def test_the_notes_say_what_to_type(tmp_path):
    files = {"a.png": saved(mask(), "PNG")}
    assert "--palette indices" in convert(tmp_path, files, in_place=True)["a.png"].notes
    assert "PNG and TIFF" in convert(tmp_path, files, *OPTION, to="jpeg")["a.png"].notes


@pytest.mark.parametrize("stage", ["resize:20x20", "rotate:10", "rgb"])
def test_changing_indices_is_noted_and_refused_in_place(stage, tmp_path):
    file = saved(mask(), "PNG")
    assert "filter=nearest" in convert(tmp_path, {"a.png": file}, *OPTION, "-p", stage)["a.png"].notes
    assert_refused(tmp_path, {"a.png": (file, "filter=nearest")}, *OPTION, "-p", stage, in_place=True)
