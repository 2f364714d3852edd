"""Files that are cut short, slightly wrong, misnamed, or made to exhaust the machine."""

import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM, ROOT, imgpipe
from converting import assert_decodes, assert_refused, convert, pixels_of
from handmade import bmp, noise, png_chunk, psd, saved, segment, tiff, with_chunks, with_segments
from PIL import Image

JPEG = saved(noise("RGB", 48, 48), "JPEG")
PROGRESSIVE = saved(noise("RGB", 48, 48), "JPEG", progressive=True)
PNG = saved(noise(), "PNG")


def cut(data, name, spare_tail=0):
    """At every length near the start, and then at many. `spare_tail` bytes at the end hold no pixels."""
    end = len(data) - spare_tail
    lengths = {*range(1, 30), *range(30, end, end // 25 + 1), end - 1}
    return {f"{length}-{name}": (data[:length], "truncated") for length in lengths if length < end}


def test_a_jpeg_cut_anywhere_fails_as_truncated(device, tmp_path):
    cases = cut(JPEG, "baseline.jpg", 2) | cut(PROGRESSIVE, "progressive.jpg", 2)
    cases |= cut(saved(noise(), "JPEG", restart_marker_blocks=1), "restarts.jpg", 2)
    cases["between-scans.jpg"] = (PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xc4")], "truncated")
    cases["ended-early.jpg"] = (JPEG[: len(JPEG) * 2 // 3] + b"\xff\xd9", "truncated: the data ends at row 16 of 48")
    for name, data in ("baseline", JPEG), ("progressive", PROGRESSIVE):
        cases[f"zeros-{name}.jpg"] = (data[:-200] + bytes(4096), "truncated")
    assert_refused(tmp_path, cases, to="png", device=device)


def test_any_other_file_cut_anywhere_fails_as_truncated(tmp_path):
    picture, runs = noise("RGB", 12, 9), bytes([5, 1, 0, 3, 1, 2, 3, 0, 0, 0] * 4)
    cases = cut(PNG, "a.png", 12) | cut(saved(picture, "BMP"), "a.bmp") | cut(saved(picture, "GIF"), "a.gif", 1)
    cases |= cut(bmp(8, 4, 8, runs, bytes(16), compression=1), "runs.bmp", 3)
    cases |= cut(saved(picture, "TGA"), "a.tga", 26) | cut(saved(picture, "TGA", rle=True), "runs.tga", 26)
    cases |= cut(saved(picture, "PPM"), "a.ppm") | cut(b"P2 20 1 9 " + b"7 " * 20, "text.pgm", 1)
    cases |= cut(saved(picture, "WEBP"), "a.webp") | cut(psd(np.asarray(picture), run_length=True), "a.psd")
    cases |= cut(saved(picture, "TIFF"), "a.tif") | cut(tiff(np.asarray(picture)), "directory-last.tif", 4)
    cases |= cut((ROOT / "tests/cli/samples/deep.heic").read_bytes(), "a.heic")
    assert_refused(tmp_path, cases)


def test_a_harmless_oddity_in_a_jpeg_is_no_damage(device, tmp_path):
    tables, scan = JPEG.index(b"\xff\xdb"), JPEG.index(b"\xff\xda")
    first_huffman_table = JPEG.index(b"\xff\xc4")
    files = {
        "stray-between.jpg": JPEG[:tables] + b"\1\2\3" + JPEG[tables:scan] + b"\0\0" + JPEG[scan:],
        "fill-bytes.jpg": JPEG[:tables] + b"\xff\xff" + JPEG[tables:-2] + b"\xff\xff\xff\xd9",
        "stray-before-end.jpg": JPEG[:-2] + b"stray bytes, more than are read ahead" + JPEG[-2:],
        "zeros-before-end.jpg": JPEG[:-2] + bytes(500) + JPEG[-2:],
        "zeros-after-end.jpg": JPEG + bytes(500),
        "se-is-zero.jpg": JPEG[: scan + 12] + b"\0" + JPEG[scan + 13 :],
        "later-jfif.jpg": JPEG.replace(b"JFIF\0\1", b"JFIF\0\2"),
        "motion-jpeg-without-tables.jpg": JPEG[:first_huffman_table] + JPEG[scan:],
        "piece-of-a-profile.jpg": with_segments(JPEG, segment(0xE2, b"ICC_PROFILE\0\2\3piece")),
    }
    assert JPEG[scan + 12] == 63
    cases = {name: (data, pixels_of(JPEG)) for name, data in files.items()}
    assert not any(
        result.notes for result in assert_decodes(tmp_path, cases, device=device, may_fall_back=True).values()
    )


def test_a_whole_jpeg_without_its_end_marker_decodes_with_a_note(device, tmp_path):
    all_zero_bits = saved(Image.new("L", (256, 256), 128), "JPEG", optimize=True)
    cases = {}
    for index, data in enumerate((JPEG, PROGRESSIVE, all_zero_bits)):
        cases[f"{index}.jpg"] = (data[:-2], pixels_of(data))
        cases[f"{index}-half.jpg"] = (data[:-1], pixels_of(data))
    cases["padded.jpg"] = (JPEG[:-2] + bytes(500), pixels_of(JPEG))
    results = assert_decodes(tmp_path, cases, device=device, may_fall_back=True)
    assert all("end marker is missing" in result.notes for result in results.values())


def test_the_content_decides_the_decoder(device, tmp_path):
    webp = saved(noise(), "WEBP")
    files = {"png.jpg": PNG, "webp.jpg": webp, "jpeg.png": JPEG, "png.tga": PNG, "jpeg.heic": JPEG, "jpeg.dng": JPEG}
    files |= dict.fromkeys(["a.JPG", "b.JPEG", "c.jfif", "d.Jpe"], JPEG)
    assert_decodes(tmp_path, {name: (data, pixels_of(data)) for name, data in files.items()}, device=device)


def test_what_is_no_image_is_named(tmp_path):
    cases = {
        "empty.jpg": (b"", "is empty"),
        "zeros.jpg": (bytes(5000), "zeros"),
        "page.jpg": (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        "bare-page.png": (b"\xef\xbb\xbf<HTML><body>Forbidden", "web page"),
        "pointer.png": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        "drawing.png": (b'<?xml version="1.0"?><svg/>', "SVG"),
        "video.heic": (b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(40), "video"),
        "matroska.jpg": (b"\x1a\x45\xdf\xa3" + bytes(40), "video"),
        "avi.jpg": (b"RIFF\0\0\0\0AVI LIST" + bytes(40), "video"),
        "a.jxl": (b"\xff\x0a" + bytes(40), "JPEG XL"),
        "a.nef": (saved(noise(), "TIFF"), "camera raw"),
        "text.jpg": (b"some words and no picture", "not an image"),
        "floats.tif": (saved(noise("F"), "TIFF"), "floating-point"),
    }
    assert_refused(tmp_path, cases)


def huge_files(side):
    frame = JPEG.index(b"\xff\xc0") + 5
    header = png_chunk(b"IHDR", struct.pack(">IIB4B", side, side, 8, 2, 0, 0, 0))
    gif = saved(noise("P", 1, 1), "GIF")
    return {
        "a.jpg": JPEG[:frame] + struct.pack(">HH", side, side) + JPEG[frame + 4 : JPEG.index(b"\xff\xda") + 40],
        "a.png": PNG[:8] + header + png_chunk(b"IDAT", zlib.compress(bytes(99))) + png_chunk(b"IEND", b""),
        "a.bmp": bmp(side, side, 24, bytes(40)),
        "a.gif": gif[:6] + struct.pack("<HH", side, side) + gif[10:],
        "a.tga": struct.pack("<3B9xHHBB", 0, 0, 10, side, side, 24, 0) + bytes(80),
        "a.ppm": f"P6 {side} {side} 255\n".encode() + bytes(80),
        "a.psd": psd(np.zeros((1, 1, 3), np.uint8)).replace(b"\0\0\0\1" * 2, struct.pack(">II", side, side)),
        "a.tif": tiff(np.zeros((1, 1, 3), np.uint8), tags={256: [side], 257: [side]}),
    }


def inflating_to_gigabytes():
    """Each flush restarts the stream at a whole byte, so one megabyte's piece can be repeated."""
    packer = zlib.compressobj()
    first, piece = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + piece * 2100


def test_a_bomb_is_refused_by_the_name_of_its_limit(device, tmp_path):
    cases = {name: (data, "60000x60000 is over the limit of 500000000") for name, data in huge_files(60000).items()}
    stream = inflating_to_gigabytes()
    for kind, start in (b"iCCP", b"p\0\0"), (b"zTXt", b"k\0\0"), (b"iTXt", b"k\0\1\0\0\0"):
        cases[f"{kind.decode()}.png"] = (with_chunks(PNG, png_chunk(kind, start + stream)), "MiB of metadata")
    surplus = PNG[: PNG.index(b"IDAT") - 4] + png_chunk(b"IDAT", stream) + png_chunk(b"IEND", b"")
    cases["IDAT.png"] = (surplus, "limit of 64 KiB after the last row")
    cases["exif.png"] = (with_chunks(PNG, png_chunk(b"eXIf", bytes(17 << 20))), "limit of 16 MiB for metadata")
    last_scan = PROGRESSIVE[PROGRESSIVE.rindex(b"\xff\xda") : -2]
    cases["scans.jpg"] = (PROGRESSIVE[:-2] + last_scan * 3000 + b"\xff\xd9", "limit of 500 scans")
    assert_refused(tmp_path, cases, device=device)


def test_a_size_that_is_only_claimed_takes_no_memory(tmp_path):
    """60,000 is over the limit. 20,000 is not, and would take 1.2 GB."""
    for side in 60000, 20000:
        for name, data in huge_files(side).items():
            if (side, name) != (20000, "a.gif"):  # a small frame on a large screen is a valid picture
                (tmp_path / f"{side}{name}").write_bytes(data)
    process = subprocess.Popen([PROGRAM, "check", "-d", "cpu", "-j1", tmp_path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    # A child's peak starts at its parent's size.
    own_peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert os.waitstatus_to_exitcode(status) == 1
    assert usage.ru_maxrss <= max(own_peak, 200 << 10)


def test_max_pixels_holds_before_and_after_a_stage(tmp_path):
    files = {f"{side}.png": saved(noise("L", side, side), "PNG") for side in (8, 9, 10, 11)}
    for pipeline, largest in ("invert", 10), ("pad:border=1 crop:4", 8):
        results = convert(tmp_path, files, "--max-pixels", "100", "-p", pipeline)
        for side in range(8, 12):
            assert ("--max-pixels" in results[f"{side}.png"].error) == (side > largest)


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [("invert " * 257, b"limit of 256 stages"), ("invert" + " " * 70000, b"limit of 65536 bytes")],
    ids=["stages", "bytes"],
)
def test_a_pipeline_over_its_limit_is_wrong_usage(pipeline, words):
    assert words in imgpipe("-", "-o", "-", "-f", "png", "-p", pipeline, input=PNG, status=2).stderr


@pytest.mark.parametrize(("to", "width"), [("jpeg", 65501), ("webp", 16384)])
def test_a_side_too_long_for_the_format_is_named(to, width, device, tmp_path):
    cases = {"wide.png": (saved(Image.new("L", (width, 1)), "PNG"), f"limit of {width - 1} pixels a side")}
    assert_refused(tmp_path, cases, to=to, device=device)


def test_a_jpeg_is_not_replaced_when_no_loss_is_asked_for(device, tmp_path):
    jpeg = saved(noise(), "JPEG")
    files = {"photo.jpg": jpeg, "plain.png": PNG}
    results = convert(tmp_path, files, "-p", "invert", "--lossless", in_place=True, device=device)
    assert (results["plain.png"].pixels == 255 - pixels_of(PNG)).all()
    assert "cannot be replaced --lossless" in results["photo.jpg"].error
    assert Path(results["photo.jpg"].row["input"]).read_bytes() == jpeg


def test_an_original_that_would_lose_something_stays_as_it_is(device, tmp_path):
    frames = {"save_all": True, "append_images": [noise(seed=1)]}
    wide = np.asarray(noise("L")) * np.uint16(200)
    files = {f"frames.{kind.lower()}": saved(noise(), kind, **frames) for kind in ("TIFF", "WEBP", "PNG", "MPO")}
    files |= {f"depth.{kind.lower()}": saved(Image.fromarray(wide), kind) for kind in ("PNG", "TIFF", "PPM")}
    files |= {"frames.ppm": saved(noise(), "PPM") * 2, "frames-of-a-gif.png": saved(noise(), "GIF", **frames)}
    files |= {f"frames-in-tag-{tag}.tif": tiff(np.asarray(noise()), tags={tag: [8]}) for tag in (330, 37724)}
    results = convert(tmp_path, files | {"plain.png": PNG}, "-p", "invert", in_place=True, device=device)
    assert (results["plain.png"].pixels == 255 - pixels_of(PNG)).all()
    for name, data in files.items():
        assert ("pages or frames" if name.startswith("frames") else "bit depth") in results[name].error
        assert Path(results[name].row["input"]).read_bytes() == data
