"""Files of 9 to 16 bits a sample under --depth keep, in and out."""

import io
import shutil
import struct
import subprocess

import cv2
import numpy as np
import pytest
from animations import png_rows
from command import ROOT
from converting import assert_close, assert_decodes, assert_refused, convert
from handmade import exif, png_chunk, tiff, with_chunks
from tiffs import pages_of, parsed, written

KEEP = ("--depth", "keep")
LEFT_OUT = "maximum is below 65535"


def samples(channels, bits=16, width=37, height=41):
    return np.random.default_rng(channels + bits).integers(1 << bits, size=(height, width, channels), dtype=np.uint16)


def by_opencv(data):
    array = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    return array if array.shape[2] == 1 else array[..., [2, 1, 0, 3][: array.shape[2]]]


def png(array, *chunks):
    height, width, channels = array.shape
    header = struct.pack(">IIBB3x", width, height, 16, (0, 4, 2, 6)[channels - 1])
    chunks = [(b"IHDR", header), *chunks, (b"IDAT", png_rows(array)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)


def tiff_of(array, **options):
    channels = array.shape[2]
    options = {"photometric": "minisblack" if channels < 3 else "rgb", "metadata": None} | options
    options = {"extrasamples": ["unassalpha"] if channels % 2 == 0 else None} | options
    stored = np.moveaxis(array, 2, 0) if options.get("planarconfig") == "separate" else array
    return written(stored[..., 0] if channels == 1 else stored, **options)


def packed_tiff(array, bits, order, tags=()):
    height, width, channels = array.shape
    rows = np.packbits((array[..., None] >> np.arange(bits - 1, -1, -1) & 1).reshape(height, -1), axis=1)
    layout = {256: [width], 258: [bits] * channels, 262: [1 if channels < 3 else 2], 277: [channels]}
    return tiff(rows[..., None], order, tags=layout | dict(tags))


def test_png_keeps_its_values(device, tmp_path):
    cases = {f"plain{channels}.png": (png(samples(channels)), samples(channels)) for channels in (1, 2, 3, 4)}
    for channels in 1, 3, 4:
        for name in "SUB", "UP", "AVG", "PAETH":
            options = [cv2.IMWRITE_PNG_FILTER, getattr(cv2, f"IMWRITE_PNG_FILTER_{name}")]
            data = cv2.imencode(".png", samples(channels), options)[1].tobytes()
            cases[f"{name}{channels}.png"] = (data, by_opencv(data))
    gray = samples(1)
    alpha = np.where(gray == gray[0, 0], 0, 65535)
    cases["key.png"] = (png(gray, (b"tRNS", struct.pack(">H", gray[0, 0, 0]))), np.dstack([gray, alpha]))
    results = assert_decodes(tmp_path, cases, *KEEP, device=device)
    assert all(result.pixels.dtype == np.uint16 and not result.notes for result in results.values())


def test_tiff_keeps_its_values_however_they_are_laid_out(tmp_path):
    layouts = {
        "one-strip": {},
        "strips": {"rowsperstrip": 7},
        "tiles": {"tile": (16, 32)},
        "deflate": {"compression": "zlib", "predictor": True, "rowsperstrip": 9},
        "big": {"bigtiff": True},
        "planes": {"planarconfig": "separate", "rowsperstrip": 5},
        "tiled-planes": {"planarconfig": "separate", "tile": (16, 16)},
    }
    cases = {}
    for order, letter in ("<", "l"), (">", "b"):
        for name, layout in layouts.items():
            for channels in range(1 + ("planes" in name), 5):
                for width in 37, 40:
                    array = samples(channels, width=width)
                    cases[f"{name}-{letter}{channels}-{width}.tif"] = (tiff_of(array, byteorder=order, **layout), array)
        cases[f"white-{letter}.tif"] = (tiff_of(samples(1), byteorder=order, photometric="miniswhite"), ~samples(1))
    cases["lzw.tif"] = (cv2.imencode(".tif", samples(1))[1].tobytes(), samples(1))
    results = assert_decodes(tmp_path, cases, *KEEP)
    assert not any(result.notes for result in results.values())


def test_fewer_bits_keep_their_values_and_alpha_fills_the_range(tmp_path):
    cases = {}
    for bits in 9, 10, 12, 14:
        top = (1 << bits) - 1
        for channels in 1, 3:
            array = samples(channels, bits)
            cases[f"{bits}-{channels}.tif"] = (packed_tiff(array, bits, "<>"[channels > 1]), array)
            head = f"P{5 + (channels > 1)} 37 41 {top}\n".encode()
            cases[f"{bits}-{channels}.pnm"] = (head + array.astype(">u2").tobytes(), array)
        cases[f"white{bits}.tif"] = (packed_tiff(samples(1, bits), bits, "<", {262: [0]}), top - samples(1, bits))
        array = samples(2, bits)
        expected = np.dstack([array[..., 0], np.round(array[..., 1] * (65535 / top)).astype(int)])
        cases[f"alpha{bits}.tif"] = (packed_tiff(array, bits, "<", {338: [2]}), expected)
    cases["text.pgm"] = (b"P2 3 1 1100 0 1000 1100\n", np.array([[0, 1000, 1100]]))
    results = assert_decodes(tmp_path, cases, *KEEP)
    assert all(LEFT_OUT in result.notes for result in results.values())


def test_colours_are_divided_by_their_alpha(tmp_path):
    stored = np.array([[[100, 400], [0, 0], [65535, 65535]]], np.uint16)
    expected = np.array([[[16384, 400], [0, 0], [65535, 65535]]])
    assert_decodes(tmp_path, {"a.tif": (tiff_of(stored, extrasamples=["assocalpha"]), expected)}, *KEEP)


def test_heic_keeps_its_ten_bits(tmp_path):
    result = convert(tmp_path, {"a.heic": (ROOT / "tests/cli/samples/deep.heic").read_bytes()}, *KEEP)["a.heic"]
    assert_close(result.pixels[16, 24::48], np.array([[200, 40, 40], [40, 200, 40]]) * 1023 // 255, tolerance=12)
    assert LEFT_OUT in result.notes


@pytest.mark.skipif(not shutil.which("avifenc"), reason="needs avifenc")
@pytest.mark.parametrize("bits", [10, 12])
def test_avif_keeps_its_bits(bits, tmp_path):
    top = (1 << bits) - 1
    array = samples(4, bits, 32, 32)
    widened = np.round(array * (65535 / top)).astype(np.uint16)
    (tmp_path / "a.png").write_bytes(png(widened))
    options = ["-d", str(bits), "-s", "10", "--min", "0", "--max", "0", "--minalpha", "0", "--maxalpha", "0"]
    subprocess.run(["avifenc", *options, "--cicp", "1/13/0", "a.png", "a.avif"], cwd=tmp_path, check=True)
    expected = np.dstack([array[..., :3], widened[..., 3]])
    assert_decodes(tmp_path, {"a.avif": ((tmp_path / "a.avif").read_bytes(), expected)}, *KEEP)


@pytest.mark.parametrize(
    ("to", "options"),
    [("png", ()), ("png", ("--png-level", 6)), ("png", ("--optimize",)), ("tiff", ()), ("tiff", ("--optimize",))],
)
def test_outputs_hold_16_bits(to, options, device, tmp_path):
    arrays = {f"{channels}.tif": samples(channels) for channels in (1, 2, 3, 4)}
    arrays["ramp.tif"] = (np.arange(400 * 400).reshape(400, 400, 1) // 3).astype(np.uint16)
    files = {name: tiff_of(array) for name, array in arrays.items()}
    for name, result in convert(tmp_path, files, *KEEP, "-p", "flip", *options, to=to, device=device).items():
        expected = arrays[name][:, ::-1]
        if to == "png":
            assert_close(by_opencv(result.data), expected[..., [0, 0, 0, 1]] if name == "2.tif" else expected, name)
        else:
            assert_close(np.atleast_3d(pages_of(result.data)[0]), expected, name)
            assert (parsed(result.data).pages[0].compression == 1) == (not options)


def test_pnm_holds_16_bits(tmp_path):
    for name, result in convert(tmp_path, {f"{c}.png": png(samples(c)) for c in (1, 3)}, *KEEP, to="pnm").items():
        assert_close(by_opencv(result.data), samples(int(name[0])))


@pytest.mark.parametrize("options", [(), ("--optimize",)])
def test_a_tiff_takes_the_byte_order_of_its_exif(options, tmp_path):
    array = np.cumsum(samples(3, 4), axis=1, dtype=np.uint16) + np.uint16(250)
    files = {"a.png": with_chunks(png(array), png_chunk(b"eXIf", exif(order=">")))}
    data = convert(tmp_path, files, *KEEP, "--metadata", "all", *options, to="tiff")["a.png"].data
    assert data.startswith(b"MM")
    assert_close(pages_of(data)[0], array)


@pytest.mark.parametrize("to", ["jpeg", "webp", "avif"])
def test_other_formats_name_the_way_out(to, device, tmp_path):
    assert_refused(tmp_path, {"a.png": (png(samples(3)), "depth:8")}, *KEEP, to=to, device=device)


def test_in_place_only_what_loses_nothing_is_replaced(tmp_path):
    gray = samples(1)
    kept = {
        "a.png": png(gray, (b"bKGD", b"\x12\x34")),
        "a.tif": tiff_of(gray, byteorder=">"),
        "a.pgm": b"P5 37 41 65535\n" + gray.astype(">u2").tobytes(),
    }
    lost = {
        "12.tif": (packed_tiff(samples(1, 12), 12, "<"), "maximum"),
        "10.pgm": (b"P2 1 1 1023 7\n", "maximum"),
        "range.tif": (tiff(gray, tags={281: [4095]}), "range"),
        "signed.tif": (written(gray[..., 0].astype(np.int16)), "signed"),
        "float.tif": (written(gray[..., 0].astype(np.float16)), "floating"),
        "inks.tif": (tiff_of(samples(4), photometric="separated", extrasamples=None), "bit depth"),
    }
    results = convert(tmp_path, kept, *KEEP, "-p", "flip", in_place=True)
    for name, result in results.items():
        assert_close(by_opencv(result.data), gray[:, ::-1], name)
    assert b"bKGD\x12\x34" in results["a.png"].data
    assert_refused(tmp_path, lost, *KEEP, "-p", "flip", in_place=True)


def test_eight_bits_stay_eight(tmp_path):
    array = samples(3).astype(np.uint8)
    result = convert(tmp_path, {"a.tif": tiff_of(array)}, *KEEP)["a.tif"]
    assert np.load(io.BytesIO(result.data)).dtype == np.uint8
    assert_close(result.pixels, array)
