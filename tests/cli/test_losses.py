"""Whatever a file holds beside its picture is carried over, or noted; and an original that would lose it stays."""

import io
import struct
from pathlib import Path

import handmade
import numpy as np
import pytest
from command import imgpipe, parse_rows
from converting import assert_close, convert, opened, pixels_of
from handmade import exif, noise, png_chunk, psd, saved, segment, tiff, with_chunks, with_pictures, with_segments, xmp
from PIL import Image

JPEG, PNG, WEBP = saved(noise(), "JPEG"), saved(noise(), "PNG"), saved(noise(), "WEBP", lossless=True)
RGB, GRAY = pixels_of(noise()), pixels_of(noise("L"))
SMALL_JPEG = saved(noise("L", 8, 8), "JPEG")
MAP = {33550: [10.0, 10.0, 0.0], 33922: [0.0, 0.0, 0.0, 5e5, 4e6, 0.0], 34735: [1, 1, 0, 1, 3072, 0, 1, 32633]}
MICRONS = {270: "ImageJ=1.54f\nunit=micron\n", 282: [(31, 10)], 283: [(31, 10)], 296: [1]}


def assert_stay(folder, cases, *options, **settings):
    """`cases` maps a name to a file and words that say what it would lose."""
    results = convert(folder, {name: data for name, (data, _) in cases.items()}, *options, in_place=True, **settings)
    for name, (data, words) in cases.items():
        assert words in results[name].error, name
        assert Path(results[name].row["input"]).read_bytes() == data, name


def tags_of(result):
    return Image.open(io.BytesIO(result.data)).tag_v2


def test_bands_beyond_colour_and_alpha(tmp_path):
    five = np.dstack([RGB, GRAY, 255 - GRAY])
    files = {
        "infrared.tif": tiff(five[..., :4], tags={338: [0]}),
        "planes.tif": tiff(five, planes=True, tags={338: [2, 0]}),
        "late-alpha.tif": tiff(five, planes=True, tags={338: [0, 2]}),
        "gray.tif": tiff(five, tags={262: [1], 338: [0] * 4}),
        "selection-in-a-psd.png": psd(five[..., :4], layers=1),
    }
    results = convert(tmp_path, files)
    assert all("bands or channels" in result.notes for result in results.values())
    assert_close(results["late-alpha.tif"].pixels, five[..., [0, 1, 2, 4]])
    assert_stay(tmp_path, {name: (data, "bands or channels") for name, data in files.items()}, "--metadata", "none")


def test_further_pictures_wherever_they_hide(device, tmp_path):
    stack = np.vstack([GRAY] * 5)
    one_slice = {257: [17], 279: [GRAY.size]}
    files = {
        "imagej.tif": tiff(stack, tags=one_slice | {270: "ImageJ=1.54f\nimages=5\nslices=5\n"}),
        "shaped.tif": tiff(stack, tags=one_slice | {270: '{"shape": [5, 17, 23], "truncated": true}'}),
        "layers-in-a-psd.png": psd(RGB, layers=3),
        "joined.jpg": JPEG + SMALL_JPEG,
        "depth.jpg": with_pictures(JPEG, (1, SMALL_JPEG), (0, SMALL_JPEG)),
        "motion.jpg": JPEG + b"\0\0\0\x18ftypmp42" + bytes(99),
    }
    results = convert(tmp_path, files, "--metadata", "all", to="tiff")
    assert all("first frame" in result.notes for result in results.values())
    assert b"images=5" not in results["imagej.tif"].data
    assert_stay(tmp_path, {name: (data, "pages or frames") for name, data in files.items()}, device=device)


def placed_files():
    return {
        "map.tif": tiff(RGB, tags=MAP | {42113: "0"}),
        "big-endian.tif": tiff(RGB, ">", tags=MAP | {315: "Someone"}),
        "big.tif": saved(noise(), "TIFF", big_tiff=True, tiffinfo={33550: (10.0, 10.0, 0.0), 315: "Someone"}),
        "microns.tif": tiff(GRAY, tags=MICRONS),
        "fine.tif": tiff(GRAY, tags={282: [(310_000, 1)], 283: [(310_000, 1)], 296: [3]}),
        "scale.png": with_chunks(PNG, png_chunk(b"sCAL", b"\x011e-6\x001e-6")),
        "fine.png": with_chunks(PNG, png_chunk(b"pHYs", struct.pack(">IIB", 3_100_000, 3_100_000, 1))),
    }


def test_coordinates_and_calibration_stay_while_the_geometry_does(device, tmp_path):
    files = placed_files()
    for name, result in convert(tmp_path, files, "-p", "gamma:1.1", in_place=True, device=device).items():
        assert not result.notes, name
        if name.endswith(".png"):
            assert files[name][33 : files[name].index(b"IDAT") - 4] in result.data
            continue
        before = Image.open(io.BytesIO(files[name])).tag_v2
        for tag in *MAP, *MICRONS, 315, 42113:
            assert tags_of(result).get(tag) == before.get(tag), (name, tag)


@pytest.mark.parametrize("stage", ["crop:10", "resize:fit=9", "flip:horizontal", "rotate:180"])
def test_coordinates_do_not_outlast_a_move(stage, tmp_path):
    files = placed_files()
    assert_stay(tmp_path, {name: (data, "map coordinates") for name, data in files.items()}, "-p", stage)
    for options in (), ("--metadata", "all"):
        results = convert(tmp_path, files, "-p", stage, *options, to=None)
        assert all("map coordinates" in result.notes for result in results.values())
        assert 33922 not in tags_of(results["map.tif"])
        assert b"micron" not in results["microns.tif"].data
    assert not any(r.error for r in convert(tmp_path, files, "-p", stage, "--metadata", "none", in_place=True).values())


def test_a_replacement_carries_what_only_its_format_holds(device, tmp_path):
    samsung = b"Image_UTC_Data1700000000000SEFH" + bytes(20) + b"\x18\0\0\0SEFT"
    last_scan = saved(noise(), "JPEG", progressive=True)[:-2]
    cases = {
        "maker.jpg": (with_segments(JPEG, segment(0xE5, b"a maker's own")), segment(0xE5, b"a maker's own")),
        "late.jpg": (JPEG[:-2] + segment(0xFE, b"late") + JPEG[-2:], segment(0xFE, b"late")),
        "late-progressive.jpg": (last_scan + segment(0xFE, b"late") + JPEG[-2:], segment(0xFE, b"late")),
        "samsung.jpg": (JPEG + samsung, b"\xff\xd9" + samsung),
        "private.png": (with_chunks(PNG, png_chunk(b"prVt", b"own")), png_chunk(b"prVt", b"own")),
        "private.webp": (
            handmade.with_riff_chunks(WEBP, (b"OWN ", b"one"), (b"OWN ", b"two")),
            b"one\0OWN \3\0\0\0two",
        ),
        "unannounced.webp": (handmade.with_riff_chunks(WEBP, (b"EXIF", exif())), b"Maker"),
        "private.tif": (tiff(RGB, tags={65000: "own" * 30_000, 34377: b"8BIM\4\4 IPTC"}), b"own" * 30_000),
        "comment.ppm": (b"P6 # by someone\n23 17 255\n" + RGB.tobytes(), b"# by someone\n"),
    }
    results = convert(
        tmp_path,
        {n: data for n, (data, _) in cases.items()},
        "-p",
        "crop:9",
        in_place=True,
        device=device,
        may_fall_back=True,
    )
    for name, (_, kept) in cases.items():
        assert (results[name].image.size, results[name].notes) == ((9, 9), ""), name
        assert kept in results[name].data, name
    assert results["samsung.jpg"].data.endswith(samsung)
    assert not convert(tmp_path, {"samsung.jpg": JPEG + samsung}, to=None)["samsung.jpg"].notes


def test_a_maker_note_that_moves_takes_its_offsets_along(tmp_path):
    def with_note(note_at):
        note = struct.pack("<HHHII4x", 1, 6, 2, 8, note_at + 18) + b"A model\0"
        details = struct.pack("<HHHII4x", 1, 37500, 7, len(note), note_at)
        return page + details + note

    details_at = len(tiff(RGB, tags={34665: [0]}))
    page = tiff(RGB, tags={34665: [details_at]})
    written = convert(tmp_path, {"a.tif": with_note(details_at + 18)}, in_place=True)["a.tif"]
    offset = struct.unpack_from("<I", Image.open(io.BytesIO(written.data)).getexif().get_ifd(34665)[37500], 10)[0]
    assert written.data[offset : offset + 8] == b"A model\0"


def test_what_cannot_be_carried_keeps_an_original_unless_it_is_given_up(device, tmp_path):
    def exif_segment(block):
        return segment(0xE1, b"Exif\0\0" + block)

    cut_tag = tiff(RGB, tags={315: "Someone"}).replace(b"\x3b\1\2\0\x08\0\0", b"\x3b\1\2\0\x08\0\7")
    cases = {
        "long-exif.jpg": (with_segments(JPEG, exif_segment(exif()), exif_segment(b"the rest")), "second block"),
        "odd-exif.jpg": (with_segments(JPEG, exif_segment(b"no directory")), "EXIF data that cannot be read"),
        "late-exif.jpg": (JPEG[:-2] + exif_segment(exif()) + JPEG[-2:], "behind the pixels"),
        "half-a-profile.jpg": (with_segments(JPEG, segment(0xE2, b"ICC_PROFILE\0\1\2piece")), "ICC profile"),
        "credentials.jpg": (with_segments(JPEG, segment(0xEB, b"JP\2\x11jumb")), "content credentials"),
        "layers.png": (with_chunks(PNG, png_chunk(b"mkBT", b"layers")), "unsafe to copy"),
        "checksum.png": (with_chunks(PNG, png_chunk(b"tEXt", b"a\0b")[:-1] + b"?"), "damaged chunk"),
        "two-exifs.webp": (handmade.with_riff_chunks(WEBP, (b"EXIF", exif()), (b"EXIF", exif(3))), "second block"),
        "cut-tag.tif": (cut_tag, "tags that cannot be read"),
        "offset.tif": (tiff(RGB, tags={65000: [100]}), "private tag"),
        "png.jpg": (with_chunks(PNG, png_chunk(b"tEXt", b"a\0b")), "only its own format"),
        "jpeg.ppm": (with_segments(JPEG, exif_segment(exif())), "this format cannot hold"),
    }
    appended = {"png": PNG, "webp": WEBP, "tif": tiff(RGB), "ppm": saved(noise(), "PPM")}
    cases |= {f"zip.{suffix}": (data + b"PK\3\4 an archive", "after the end") for suffix, data in appended.items()}
    assert_stay(tmp_path, cases, device=device, may_fall_back=True)
    files = {name: data for name, (data, _) in cases.items()}
    for name, result in convert(tmp_path, files, "--metadata", "all", to=None).items():
        assert "cannot carry" in result.notes, name
    for name, result in convert(tmp_path, files, to=None).items():
        assert ("cannot carry" in result.notes) == name.startswith("zip"), name
    for name, result in convert(tmp_path, files, "--metadata", "color", in_place=True).items():
        assert not result.error and "cannot carry" not in result.notes, name
    assert not convert(tmp_path, {"png.jpg": files["png.jpg"]}, "-f", "jpeg", in_place=True)["png.jpg"].error


def test_ordinary_files_of_cameras_and_editors_are_replaced_without_a_note(device, tmp_path):
    screenshot = png_chunk(b"sBIT", b"\x08" * 3), png_chunk(b"iDOT", bytes(28)), png_chunk(b"tIME", bytes(7))
    trimmed = png_chunk(b"bKGD", b"\0\xff\0\0\0\0"), png_chunk(b"caNv", bytes(16))
    preview = segment(0xE2, b"FPXR\0\0\2" + SMALL_JPEG)
    files = {
        "camera.jpg": with_pictures(with_segments(JPEG, preview) + b"filler", (1, SMALL_JPEG)) + bytes(999),
        "twice.jpg": with_segments(JPEG, *[segment(0xE1, b"Exif\0\0" + exif())] * 2),
        "screenshot.png": with_chunks(PNG, *screenshot),
        "trimmed.png": with_chunks(PNG, *trimmed) + b"\n",
        "lossy.webp": saved(noise(), "WEBP", quality=90),
        "scan.tif": saved(noise("1"), "TIFF", compression="group4", dpi=(300, 300), tiffinfo={297: (0, 1)}),
        "one-slice.tif": tiff(GRAY, tags={270: "ImageJ=1.54f\nimages=1\n"}),
    }
    for _ in range(2):
        results = convert(tmp_path, files, "-p", "gray crop:9", in_place=True, device=device)
        assert {name: r.error + r.notes for name, r in results.items() if r.error or r.notes} == {}
        files = {name: result.data for name, result in results.items()}
    assert SMALL_JPEG not in files["camera.jpg"]
    assert png_chunk(b"bKGD", b"\0\x4c") in files["trimmed.png"]


def test_a_gain_map_leaves_with_a_note_and_without_a_trace(device, tmp_path):
    spaces = (
        'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" xmlns:C="http://ns.google.com/photos/1.0/container/" '
        'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"'
    )
    listing = b'<C:Directory><rdf:Seq><rdf:li><C:Item Item:Semantic="GainMap"/></rdf:li></rdf:Seq></C:Directory>'
    packet = xmp(f'{spaces} hdrgm:Version="1.0" tiff:Make="Maker"').replace(
        b"/>", b">" + listing + b"</rdf:Description>"
    )
    gain_map = saved(noise("L", 8, 8), "JPEG", xmp=xmp('hdrgm:Gamma="1"'))
    primary = saved(noise(), "JPEG", xmp=packet)
    files = {"listed.jpg": with_pictures(primary, (0, gain_map)), "unlisted.jpg": primary + SMALL_JPEG}
    assert all("gain map" in result.notes for result in convert(tmp_path, files, to=None, device=device).values())
    for result in convert(tmp_path, files, in_place=True, device=device).values():
        assert "gain map" in result.notes
        assert result.image.info["xmp"] == xmp('tiff:Make="Maker"').replace(b"/>", b"></rdf:Description>")


def test_what_a_replacement_holds_less_exactly_is_a_note(device, tmp_path):
    cases = {
        "mask.png": (saved(noise("P"), "PNG"), "palette"),
        "mask.tif": (saved(noise("P"), "TIFF"), "palette"),
        "inks.jpg": (saved(noise("CMYK"), "JPEG"), "CMYK"),
        "inks.tif": (saved(noise("CMYK"), "TIFF"), "CMYK"),
        "fine.jpg": (saved(noise(), "JPEG", quality=98), "lower quality"),
        "chroma.jpg": (saved(noise(), "JPEG", subsampling=0), "lower quality"),
        "fine.webp": (saved(noise(), "WEBP", quality=98), "lower quality"),
        "png.jpg": (PNG, "lower quality"),
    }
    files = {name: data for name, (data, _) in cases.items()}
    for name, result in convert(tmp_path, files, in_place=True, device=device).items():
        assert cases[name][1] in result.notes, name
    asked_for = convert(tmp_path, files, "-q", "50", "--subsampling", "444", in_place=True)
    assert not any("lower quality" in result.notes for result in asked_for.values())
    assert not any(result.notes for result in convert(tmp_path, files, to=None).values())


@pytest.mark.parametrize(
    ("mode", "stages", "name", "kind", "fits"),
    [
        ("1", "", "a.pbm", b"P4", True),
        ("1", "rgb", "a.PBM", b"P4", True),
        ("L", "", "a.pbm", b"P5", False),
        ("RGB", "", "a.pbm", b"P6", False),
        ("RGB", "", "a.pgm", b"P6", False),
        ("1", "", "a.pgm", b"P5", True),
    ],
)
def test_pnm_follows_its_suffix_or_says_why_not(mode, stages, name, kind, fits, workplace):
    noise(mode).save("in.png")
    (row,) = parse_rows(imgpipe("in.png", "-o", name, "-p", stages, "--report", "-").stdout)
    written = Path(name).read_bytes()
    assert (written[:2], not row["notes"]) == (kind, fits)
    assert_close(pixels_of(opened(written), "RGB"), pixels_of(noise(mode), "RGB"))
