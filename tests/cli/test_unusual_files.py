"""Valid GIFs and HEIFs that simple readers refuse, and damage to a TIFF that libtiff passes over."""

import io
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import ROOT, imgpipe
from converting import assert_close, assert_decodes, assert_refused, convert, pixels_of
from handmade import box, boxes, noise, saved, tiff, with_meta
from PIL import Image

HEIC = (ROOT / "tests/cli/samples/alpha.heic").read_bytes()


def gif(indices, bits=8, table=True, clear=True, end=True, surplus=0, before=b"", after=b";"):
    """One literal code a pixel, and no clearing when the table of codes is full."""
    height, width = indices.shape
    clear_code = 1 << bits
    codes = [*indices.ravel().tolist(), *[0] * surplus, *[clear_code + 1] * end]
    stream, length = (clear_code, bits + 1) if clear else (0, 0)
    for count, code in enumerate(codes):
        stream |= code << length
        length += min((clear_code + 1 + count).bit_length(), 12)
    data = stream.to_bytes(-(-length // 8), "little")
    blocks = b"".join(bytes([len(data[at : at + 255])]) + data[at : at + 255] for at in range(0, len(data), 255))
    colors = np.random.default_rng(0).bytes(768) if table else b""
    screen = b"GIF89a" + struct.pack("<HHB2x", width, height, 0x87 * table) + colors
    return screen + before + struct.pack("<c4xHHxB", b",", width, height, bits) + blocks + b"\0" + after


def test_a_gif_that_browsers_show_has_pillows_pixels(tmp_path):
    many, few = np.asarray(noise("L", 120, 100)), np.asarray(noise("L")) % 4
    files = {
        "full-table.gif": gif(many),
        "full-table-of-few.gif": gif(many % 4, 2),
        "no-clear.gif": gif(few, clear=False),
        "no-end-code.gif": gif(few, end=False),
        "surplus.gif": gif(few, surplus=50),
        "stray.gif": gif(few, before=b"\0\0\7"),
        "no-trailer.gif": gif(few, after=b""),
        "junk-for-a-trailer.gif": gif(few, after=b"\r\nHello, world"),
        "no-table.gif": gif(few, table=False),
    }
    for height in 1, 2, 5, 19:
        files[f"interlaced-{height}.gif"] = saved(noise("P", 19, height), "GIF", interlace=True)
    assert_decodes(tmp_path, {name: (data, pixels_of(data, "RGB")) for name, data in files.items()}, "-p", "rgb")
    short = gif(few).replace(struct.pack("<HH", 23, 17), struct.pack("<HH", 23, 30))
    assert_refused(tmp_path, {"short.gif": (short, "truncated: the data ends at row 17 of 30")})


def test_a_heic_whose_references_have_two_targets(tmp_path):
    """As iOS 18 writes them, for the picture and for its tone-mapped twin."""

    def with_twin(items):
        count = struct.pack(">H", int.from_bytes(items[4:6]) + 1)
        return items[:4] + count + items[6:] + box(b"infe", b"\2\0\0\0\0\x63\0\0tmap\0")

    def with_its_place(places):
        count = int.from_bytes(places[6:8])
        like_the_first = places[10 : 8 + (len(places) - 8) // count]
        return places[:6] + struct.pack(">H", count + 1) + places[8:] + b"\0\x63" + like_the_first

    def doubled(references):
        edited = [
            (k, r[:2] + b"\0\2\0\x63" + r[4:] if k in (b"auxl", b"cdsc") else r) for k, r in boxes(references[4:])
        ]
        return references[:4] + b"".join(box(*reference) for reference in edited)

    plain = {"alpha.heic": HEIC, "turned.heic": (ROOT / "tests/cli/samples/turned.heic").read_bytes()}
    expected = convert(tmp_path, plain, "--metadata", "all", to="png")
    files = {name: with_meta(data, iref=doubled, iinf=with_twin, iloc=with_its_place) for name, data in plain.items()}
    for name, result in convert(tmp_path, files, "--metadata", "all", to="png").items():
        assert result.data == expected[name].data
        assert "gain map" in result.notes


def test_a_heics_other_pictures_are_noted(tmp_path):
    files = {"depth.heic": HEIC.replace(b"auxid:1", b"auxid:2"), "motion.heic": HEIC + box(b"mpvd", bytes(20))}
    results = convert(tmp_path, files)
    assert "bands or channels" in results["depth.heic"].notes
    assert "first frame" in results["motion.heic"].notes


def test_what_libheif_cannot_read_is_not_called_truncated(tmp_path):
    compact = box(b"ftyp", b"mif3avif") + box(b"mini", bytes(40))
    cases = {
        "compact.avif": (compact, "'mini' box, which libheif 1."),
        "a.heic": (HEIC.replace(b"pitm", b"free"), "libheif 1."),
    }
    assert_refused(tmp_path, cases)


WITHOUT_DECODERS = """
struct status { int code, subcode; const char *message; };
struct status heif_decode_image(void) { return (struct status){11, 6003, "No decoding plugin installed"}; }
int heif_have_decoder_for_format(void) { return 0; }
"""


def test_a_missing_plug_in_is_named(workplace):
    """A library that has no decoders stands in front of a copy of the real one under another name."""
    real = Path(subprocess.check_output(["cc", "-print-file-name=libheif.so.1"], text=True).strip())
    if not real.is_file():
        pytest.skip("the compiler finds no libheif")
    Path("librest.so.1").write_bytes(real.read_bytes().replace(b"libheif.so.1\0", b"librest.so.1\0"))
    command = "cc -shared -fPIC -o libheif.so.1 -xc - -Wl,--no-as-needed -L. -l:librest.so.1"
    subprocess.run(command.split(), input=WITHOUT_DECODERS, text=True, check=True)
    Path("a.heic").write_bytes(HEIC)
    run = imgpipe("a.heic", "-o", "a.png", "-d", "cpu", status=None, env={"LD_LIBRARY_PATH": str(workplace)})
    if run.returncode == 0:
        pytest.skip("this program brings its own libheif")
    assert b"has no decoder for HEIC; install its plug-in" in run.stderr


def test_alpha_that_libheif_passes_over_is_not_lost_silently(tmp_path):
    assert_refused(tmp_path, {"a.heic": (HEIC.replace(b"auxl", b"thmb"), "leave out this HEIC's alpha")})


def test_a_stack_cut_between_its_slices_is_broken(tmp_path):
    tags = {257: [17], 279: [23 * 17], 270: "ImageJ=1.54f\nimages=5\n"}
    assert_refused(tmp_path, {"a.tif": (tiff(np.zeros((3 * 17, 23, 1), np.uint8), tags=tags), "last slice")})


def with_short_strip(data):
    tags = Image.open(io.BytesIO(data)).tag_v2
    size = tags[279][0]
    short = data.replace(struct.pack("<HHII", 279, 4, 1, size), struct.pack("<HHII", 279, 4, 1, size * 2 // 3))
    assert short != data
    return short


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"big_tiff": True}], ids=str)
def test_a_tiff_cut_after_its_first_page_is_broken(options, tmp_path):
    pages = saved(noise(), "TIFF", save_all=True, append_images=[noise(seed=1), noise(seed=2)], **options)
    cases = {f"{lost}.tif": (pages[:-lost], "truncated") for lost in range(100, len(pages) // 2, 150)}
    assert_refused(tmp_path, cases)
    assert_close(convert(tmp_path, {"a.tif": pages})["a.tif"].pixels, pixels_of(noise()))


def test_a_strip_that_ends_early_is_found_by_check(tmp_path):
    for mode, compression in ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("1", "group4"), ("1", "group3"), ("L", "packbits"):
        whole = saved(noise(mode, 64, 64), "TIFF", compression=compression)
        for data, status in (whole, 0), (with_short_strip(whole), 1):
            (tmp_path / "a.tif").write_bytes(data)
            imgpipe("check", "-d", "cpu", tmp_path / "a.tif", status=status)


def test_pages_that_form_a_ring_end(tmp_path):
    page = tiff(np.asarray(noise()))
    assert "first frame" in convert(tmp_path, {"a.tif": page[:-4] + page[4:8]})["a.tif"].notes
