"""Each format's variants, read as Pillow or their definition has them, and written as Pillow writes them."""

import struct

import numpy as np
import pytest
from command import ROOT
from converting import assert_close, assert_decodes, convert, opened, pixels_of
from handmade import bmp, noise, psd, saved, tiff
from PIL import Image, ImageCms, JpegImagePlugin, features

MODES = ("L", "LA", "RGB", "RGBA")
EXPANDED = {"1": "L", "P": "RGB", "YCbCr": "RGB"}
QUARTERS = np.array([[(200, 40, 40, 255), (40, 200, 40, 255)], [(40, 40, 200, 128), (220, 220, 220, 0)]], np.uint8)


def heic(name):
    return (ROOT / f"tests/cli/samples/{name}.heic").read_bytes()


def test_what_pillow_writes_is_read_as_pillow_reads_it(tmp_path):
    variants = [("PPM", mode, {}) for mode in ("1", "L", "RGB")]
    variants += [(kind, mode, {}) for kind in ("BMP", "DIB") for mode in ("1", "L", "P", "RGB", "RGBA")]
    variants += [("GIF", mode, {"interlace": interlace}) for mode in ("L", "P") for interlace in (False, True)]
    variants += [
        ("TGA", mode, {"rle": runs, "orientation": up}) for mode in (*MODES, "P") for runs, up in [(0, 1), (1, -1)]
    ]
    variants += [("WEBP", mode, {"lossless": lossless}) for mode in ("RGB", "RGBA") for lossless in (False, True)]
    for compression in "raw", "tiff_lzw", "packbits", "tiff_adobe_deflate":
        variants += [("TIFF", mode, {"compression": compression}) for mode in (*MODES, "1", "P")]
    variants += [("TIFF", "1", {"compression": "group4"}), ("TIFF", "RGB", {"big_tiff": True})]
    variants += [("TIFF", mode, {"compression": "jpeg"}) for mode in ("L", "RGB", "YCbCr")]
    variants += [("TIFF", "RGBA", {"compression": "tiff_lzw", "strip_size": 200})]
    cases = {}
    for index, (kind, mode, options) in enumerate(variants):
        data = saved(noise(mode), kind, **options)
        expected = pixels_of(data, "L" if mode == "L" else EXPANDED.get(mode))
        cases[f"{index}-{mode}.{kind}"] = (data, expected)
    results = convert(tmp_path, {name: data for name, (data, _) in cases.items()}, "-p", "invert invert")
    for name, (_, expected) in cases.items():
        pixels = results[name].pixels
        # A GIF's table holds only the levels in use, so its gray may come as RGB.
        assert_close(pixels[..., :1] if name.endswith("L.GIF") else pixels, expected, name)
        assert not results[name].notes, name


def test_pnm_as_text_with_comments_and_with_its_own_maximum(tmp_path):
    cases = {
        "a.pbm": (b"P1 # a comment\n3 2\n010 1 1 0", [[255, 0, 255], [0, 0, 255]]),
        "b.pgm": (b"P2\r\n3#width\r\n1\r\n15\r\n0 7 # between samples\r\n15", [[0, 119, 255]]),
        "c.ppm": (b"P3 1 1 255 1 2 3\n", [[(1, 2, 3)]]),
        "d.pgm": (b"P5 3 1 255\n\n #", [[10, 32, 35]]),
        "e.ppm": (b"P6 1 1 100\n\0\x32\x64", [[(0, 128, 255)]]),
    }
    assert not any(result.notes for result in assert_decodes(tmp_path, cases).values())


def test_bmp_with_runs_and_bit_fields(tmp_path):
    colors = np.array([(9, 8, 7), (255, 0, 0), (0, 255, 0), (0, 0, 255)], np.uint8)
    table = np.pad(colors[:, ::-1], ((0, 0), (0, 1))).tobytes()
    runs_of_8 = bytes([2, 1, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 1, 1, 3, 2, 0, 1])
    runs_of_4 = bytes([5, 0x12, 0, 0, 0, 5, 0x32, 0x10, 0x30, 0, 0, 1])
    masks_565, masks_rgba = (0xF800, 0x7E0, 0x1F), (0xFF, 0xFF00, 0xFF0000, 0xFF000000)
    cases = {
        "a.bmp": (bmp(5, 3, 8, runs_of_8, table, 1), colors[np.array([[0, 2, 2, 2, 0], [0] * 5, [1, 1, 1, 2, 3]])]),
        "b.bmp": (bmp(5, 2, 4, runs_of_4, table, 2), colors[np.array([[3, 2, 1, 0, 3], [1, 2, 1, 2, 1]])]),
        "c.bmp": (
            bmp(1, -2, 16, struct.pack("<2I", 0xFFE0, 0x0410), b"", 3, masks_565),
            [[(255, 255, 0)], [(0, 130, 132)]],
        ),
        "d.bmp": (bmp(1, 1, 32, b"\1\2\3\4", b"", 3, masks_rgba, header_size=124), [[(1, 2, 3, 4)]]),
    }
    assert_decodes(tmp_path, cases)


def test_tiff_in_tiles_and_planes_and_with_other_meanings(tmp_path):
    rgba, gray = np.asarray(noise("RGBA", 37, 21)), pixels_of(noise("L"))
    premultiplied = tiff(np.asarray(noise("RGBA").convert("RGBa")), tags={338: [1]})
    cases = {
        "tiles.tif": (tiff(rgba, ">", tile=16, tags={338: [2]}), rgba),
        "planes.tif": (tiff(rgba, planes=True, tags={338: [2]}), rgba),
        "wide-tiled-planes.tif": (tiff(rgba * np.uint16(257), ">", tile=16, planes=True, tags={338: [2]}), rgba),
        "white-is-zero.tif": (tiff(gray, tags={262: [0]}), 255 - gray),
        "fourth-is-no-alpha.tif": (tiff(rgba, tags={338: [0]}), rgba[..., :3]),
        "premultiplied.tif": (premultiplied, pixels_of(premultiplied)),
    }
    assert_decodes(tmp_path, cases)


def test_a_tiff_in_lab_is_converted_by_little_cms(tmp_path):
    lab = ImageCms.profileToProfile(noise(), *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
    expected = ImageCms.profileToProfile(lab, *map(ImageCms.createProfile, ("LAB", "sRGB")), outputMode="RGB")
    assert_decodes(tmp_path, {"a.tif": (saved(lab, "TIFF"), expected)}, tolerance=1)


def test_psd_gives_its_flattened_picture(tmp_path):
    cases = {}
    for mode in "L", "RGB", "RGBA", "CMYK":
        array = pixels_of(noise(mode)).copy()
        array[3] = 77
        for run_length in False, True:
            data = psd(array, len(mode.rstrip("A")), run_length)
            cases[f"{mode}-{run_length}.psd"] = (data, pixels_of(data, "RGB" if mode == "CMYK" else None))
    rgba = np.asarray(noise("RGBA"))
    cases["wide.psd"] = (psd(rgba[..., :3] * np.uint16(257), run_length=True), rgba[..., :3])
    cases["saved-selection.psd"] = (psd(rgba, layers=2), rgba[..., :3])
    cases["not-on-white.psd"] = (psd(rgba, layers=-2), rgba)
    cases["on-white.psd"] = (psd(np.array([[(204, 224, 255, 51)]], np.uint8), layers=-2), [[(0, 100, 255, 51)]])
    assert_decodes(tmp_path, cases)


def test_an_animation_or_a_document_gives_its_first_frame_with_a_note(tmp_path):
    frames = {"save_all": True, "append_images": [noise(seed=1)], "lossless": True}
    files = {f"a.{kind}": saved(noise(), kind, **frames) for kind in ("GIF", "WEBP", "TIFF", "PNG")}
    for name, result in convert(tmp_path, files, "-p", "rgb").items():
        assert_close(result.pixels, pixels_of(files[name], "RGB"), name)
        assert "first frame" in result.notes


def test_a_gif_keeps_its_transparency(tmp_path):
    data = saved(noise("P"), "GIF", transparency=noise("P").getpixel((0, 0)))
    assert assert_decodes(tmp_path, {"a.gif": (data, pixels_of(data, "RGBA"))})["a.gif"].pixels[0, 0, 3] == 0


def centres_of_quarters(pixels):
    height, width, _ = pixels.shape
    return pixels[height // 4 :: height // 2, width // 4 :: width // 2]


def test_heic_is_turned_once_and_keeps_alpha(tmp_path):
    files = {f"{name}.heic": heic(name) for name in ("turned", "alpha", "deep")}
    results = convert(tmp_path, files, "--metadata", "all", to="png")
    turned = results["turned.heic"]
    assert (turned.image.size, turned.image.getexif()[274]) == ((64, 96), 1)
    assert_close(centres_of_quarters(turned.pixels), np.rot90(QUARTERS[..., :3], -1), tolerance=3)
    assert_close(centres_of_quarters(results["alpha.heic"].pixels), QUARTERS, tolerance=3)
    assert_close(centres_of_quarters(results["deep.heic"].pixels), QUARTERS[..., :3], tolerance=3)
    assert "reduced to 8" in results["deep.heic"].notes


@pytest.mark.skipif("avif" not in features.get_supported(), reason="this Pillow writes no AVIF")
def test_avif_is_read_as_pillow_reads_it(tmp_path):
    cases = {}
    for mode in "RGB", "RGBA":
        data = saved(noise(mode, 64, 48), "AVIF", subsampling="4:4:4", speed=10, max_threads=1)
        cases[f"{mode}.avif"] = (data, pixels_of(data))
    assert_decodes(tmp_path, cases, tolerance=2)


def test_a_folder_keeps_each_format_that_can_be_written(tmp_path):
    kinds = {"a.JPEG": "JPEG", "b.png": "PNG", "c.webp": "WEBP", "d.tif": "TIFF", "e.ppm": "PPM"}
    files = {name: saved(noise(), kind) for name, kind in (kinds | {"f.bmp": "BMP", "g.gif": "GIF"}).items()}
    files |= {"h.heic": heic("turned"), "i.heic": heic("alpha")}
    results = convert(tmp_path, files, to=None).values()
    written = {result.row["output"].rpartition("/")[2]: result.image.format for result in results}
    assert written == kinds | {"f.png": "PNG", "g.png": "PNG", "h.jpg": "JPEG", "i.png": "PNG"}


@pytest.mark.parametrize("options", [("tiff",), ("webp", "--lossless"), ("pnm",), ("png", "--png-level", "6")], ids=str)
def test_lossless_formats_hold_the_pixels(options, tmp_path):
    to, *others = options
    pictures = {f"{mode}.png": noise(mode) for mode in MODES}
    if to == "tiff":
        pictures["several-strips.png"] = noise("RGB", 301, 700)
    results = convert(tmp_path, {name: saved(picture, "PNG") for name, picture in pictures.items()}, *others, to=to)
    for name, picture in pictures.items():
        if to == "pnm" and picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA")).convert(picture.mode[:-1])
        mode = picture.mode.replace("L", "RGB") if to == "webp" else None
        assert_close(results[name].pixels, pixels_of(picture, mode), name)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ((), {}),
        (("-q", "35", "--subsampling", "422"), {"quality": 35, "subsampling": 1}),
        (("-q", "100", "--subsampling", "444"), {"quality": 100, "subsampling": 0}),
        (("-q", "1", "--progressive"), {"quality": 1, "progressive": True}),
    ],
)
def test_a_jpeg_is_the_file_that_pillow_writes(options, settings, device, tmp_path):
    files = {f"{mode}.png": saved(noise(mode, 45, 37), "PNG") for mode in ("L", "RGB")}
    results = convert(tmp_path, files, *options, to="jpeg", device=device)
    assert results["RGB.png"].data == saved(noise("RGB", 45, 37), "JPEG", **{"quality": 90} | settings)
    assert JpegImagePlugin.get_sampling(results["RGB.png"].image) == settings.get("subsampling", 2)
    gray = saved(noise("L", 45, 37), "JPEG", **{"quality": 90} | settings)
    assert_close(results["L.png"].pixels, pixels_of(gray))


def test_a_lossless_webp_stays_lossless_unless_a_quality_is_given(tmp_path):
    smooth = noise("RGB", 5, 4).resize((80, 64), Image.BICUBIC)
    files = {"lossless.webp": saved(smooth, "WEBP", lossless=True), "lossy.webp": saved(smooth, "WEBP")}
    usual, at_90, at_20 = (convert(tmp_path, files, *options, to=None) for options in ((), ("-q90",), ("-q20",)))
    assert_close(usual["lossless.webp"].pixels, pixels_of(smooth))
    assert usual["lossy.webp"].data == at_90["lossy.webp"].data
    assert at_90["lossless.webp"].data[12:16] == usual["lossy.webp"].data[12:16] == b"VP8 "
    errors = [np.abs(run["lossless.webp"].pixels.astype(int) - smooth).mean() for run in (at_90, at_20)]
    assert 0 < errors[0] < 3 < errors[1]
    assert opened(at_20["lossy.webp"].data).size == smooth.size
