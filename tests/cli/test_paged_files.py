"""What each format's pages and frames are under --pages, and the files that they are joined into."""

import struct

import numpy as np
import pytest
from animations import CLEARED, UNDONE, Frame, apng, gif, random_frames, shown, webp
from command import imgpipe, parse_rows
from converting import assert_close, opened
from handmade import exif, noise, p3_profile, saved, xmp
from PIL import Image, ImageSequence
from tiffs import book, pages_of, parsed, written

SIZE = (22, 14)
STACK = np.random.default_rng(1).integers(65536, size=(2, 3, 9, 11), dtype=np.uint16)
PLANES = STACK.reshape(6, 9, 11)


def run(folder, name, data, *options, to=None, status=0):
    """Returns the output's path and the rows. Without `to`, the file is replaced."""
    source = folder / name
    source.write_bytes(data)
    target = folder / f"{name}-out.{to}" if to else source
    options = options if "--pages" in options else ("--pages", "all", *options)
    run = imgpipe(source, "-o", target, "--overwrite", "--depth", "keep", "--report", "-", *options, status=status)
    return target, parse_rows(run.stdout)


def array_of(folder, name, data, *options):
    return np.load(run(folder, name, data, *options, to="npy")[0])


def error_of(folder, name, data, *options, to="tif"):
    target, rows = run(folder, name, data, *options, to=to, status=1)
    assert not target.exists() if to else target.read_bytes() == data
    return " ".join(row.get("error", "") for row in rows)


def visible(frames):
    """RGBA in which clear pixels have no colour."""
    if frames.shape[-1] == 3:
        return np.concatenate([frames, np.full_like(frames[..., :1], 255)], axis=-1)
    return np.where(frames[..., 3:] == 0, 0, frames)


def by_pillow(data):
    return visible(np.stack([frame.convert("RGBA") for frame in ImageSequence.Iterator(opened(data))]))


def timing(data):
    image = opened(data)
    return [frame.convert("RGBA").info["duration"] for frame in ImageSequence.Iterator(image)], image.info["loop"]


@pytest.mark.parametrize("seed", range(3))
def test_frames_are_composed_as_in_a_browser(seed, device, tmp_path):
    both = (True, False)
    cases = {
        "a.gif": (gif, random_frames(seed, *SIZE)),
        "a.webp": (webp, random_frames(seed, *SIZE, (0, 60, 200, 255), 2, both)),
        "a.png": (apng, random_frames(seed, *SIZE, (0, 60, 200, 255), 3, both)),
        "deep.png": (apng, random_frames(seed, *SIZE, (0, 999, 50000, 65535), 3, both, np.uint16)),
    }
    for name, (build, frames) in cases.items():
        actual = array_of(tmp_path, name, build(frames, *SIZE), "-d", device)
        assert_close(visible(actual), shown(frames, *SIZE), name)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("GIF", "P"), ("GIF", "L"), ("PNG", "RGB"), ("PNG", "LA"), ("PNG", "P"), ("PNG", "1"), ("WEBP", "RGBA")],
)
def test_pillows_animations_are_read_as_it_reads_them(kind, mode, tmp_path):
    frames = [noise(mode, *SIZE)]
    for index in range(1, 5):
        frames.append(frames[-1].copy())
        frames[-1].paste(noise(mode, 6, 5, seed=index), (3 * index, index))
    data = saved(frames[0], kind, save_all=True, append_images=frames[1:], duration=40)
    assert_close(by_pillow(run(tmp_path, "a", data, "--lossless", to="webp")[0].read_bytes()), by_pillow(data))


def test_a_gif_has_alpha_only_where_it_can_show(tmp_path):
    opaque, holed = random_frames(0, *SIZE, (255,), 1)[0], random_frames(1, *SIZE, disposals=1)[0]
    outside = Frame(opaque.pixels, x=18, y=10, disposal=UNDONE)
    corner = Frame(opaque.pixels[:3, :3], disposal=CLEARED)
    for channels, frames in (3, [opaque, holed, outside, corner]), (4, [opaque, corner, holed]):
        actual = array_of(tmp_path, "a.gif", gif(frames, *SIZE))
        assert actual.shape[-1] == channels
        assert_close(visible(actual), shown(frames, *SIZE))


def test_a_pngs_still_picture_is_no_frame(tmp_path):
    frames = random_frames(0, *SIZE, count=2)
    data = apng(frames, *SIZE, still=~frames[0].pixels)
    assert_close(visible(array_of(tmp_path, "a.png", data)), shown(frames, *SIZE))


def test_a_webp_gets_the_delays_and_the_number_of_plays(tmp_path):
    frames = random_frames(0, *SIZE, disposals=2, count=4)
    files = [(gif(frames, *SIZE, repeats), plays) for repeats, plays in ((None, 1), (0, 0), (2, 3))]
    for data, plays in [*files, (apng(frames, *SIZE, loops=5), 5), (webp(frames, *SIZE, loops=7), 7)]:
        result = run(tmp_path, "a", data, "--lossless", to="webp")[0].read_bytes()
        assert timing(result) == ([20, 30, 40, 50], plays)
        assert_close(by_pillow(result), shown(frames, *SIZE))


@pytest.mark.parametrize("lossless", [False, True])
def test_a_webp_is_replaced_with_its_metadata(lossless, tmp_path):
    frames = [noise("RGBA", 2, 2, seed).resize(SIZE) for seed in range(3)]
    blocks = {"icc_profile": p3_profile(), "exif": exif(), "xmp": xmp("")}
    data = saved(frames[0], "WEBP", save_all=True, append_images=frames[1:], lossless=lossless, duration=70, **blocks)
    result = run(tmp_path, "a.webp", data, "-p", "flip")[0].read_bytes()
    assert timing(result) == timing(data)
    assert opened(result).info["icc_profile"] == p3_profile()
    assert opened(result).getexif()[271] == opened(data).getexif()[271]
    assert b"rdf:RDF" in opened(result).info["xmp"]
    difference = np.abs(by_pillow(result).astype(int) - by_pillow(data)[:, :, ::-1])
    assert difference.mean() <= (0 if lossless else 6)


def test_pages_of_several_sizes_share_a_webps_canvas(tmp_path):
    pages = [np.asarray(noise("RGB", *size)) for size in ((9, 4), (5, 7))]
    result = run(tmp_path, "a.tif", book([(page, {}) for page in pages]), "--lossless", to="webp")[0]
    expected = [np.pad(visible(page), ((0, 7 - page.shape[0]), (0, 9 - page.shape[1]), (0, 0))) for page in pages]
    assert_close(by_pillow(result.read_bytes()), np.stack(expected))


@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"bigtiff": True}, {"bigtiff": True, "byteorder": ">"}])
def test_each_page_of_a_tiff_is_its_own(options, device, tmp_path):
    color, bilevel = np.asarray(noise("RGB", 40, 20)), np.asarray(noise("L", 19, 5)) > 99
    pages = [
        (PLANES[0], {"resolution": (300, 300)}),
        (color, {"tile": (16, 16), "compression": "zlib", "iccprofile": p3_profile()}),
        (PLANES[1], {"resolution": (200, 100), "extratags": [(274, "H", 1, 6)]}),
        (bilevel, {"photometric": "minisblack", "description": "the last"}),
    ]
    for policy in "color", "all":
        target, _ = run(tmp_path, "a.tif", book(pages, **options), "--metadata", policy, "-d", device, to="tif")
        result = target.read_bytes()
        expected = [PLANES[0], color, np.rot90(PLANES[1], -1), bilevel * 255]
        for actual, wanted in zip(pages_of(result), expected, strict=True):
            assert_close(actual, wanted)
        found = parsed(result).pages
        assert (found[0].resolution, found[2].resolution) == ((300, 300), (100, 200))
        assert [page.iccprofile for page in found] == [None, p3_profile(), None, None]
        assert found[3].description == ("the last" if policy == "all" else "")
        assert opened(result).n_frames == 4


def test_a_pages_exif_directory_comes_along(tmp_path):
    frames = [noise("RGB", *SIZE, seed) for seed in range(2)]
    data = saved(frames[0], "WEBP", save_all=True, append_images=frames[1:], exif=exif(order=">"))
    result = opened(run(tmp_path, "a.webp", data, "--metadata", "all", to="tif")[0].read_bytes())
    date = opened(data).getexif().get_ifd(0x8769)[0x9003]
    assert [page.getexif().get_ifd(0x8769)[0x9003] for page in ImageSequence.Iterator(result)] == [date] * 2


@pytest.mark.parametrize("options", [("-p", "flip"), ()])
def test_faxes_stay_faxes(options, tmp_path):
    pages = [noise("1", 43, 9, seed) for seed in range(3)]
    data = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="group4")
    result = opened(run(tmp_path, "a.tif", data, "--optimize", *options)[0].read_bytes())
    for actual, page in zip(ImageSequence.Iterator(result), pages, strict=True):
        assert actual.info["compression"] == "group4"
        assert np.array_equal(actual, page.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if options else page)


def test_previews_and_masks_are_no_pages(tmp_path):
    preview = (PLANES[5, ::2, ::2], {"subfiletype": 1})
    first, second = (PLANES[0], {}), (PLANES[1], {})
    for pages in [preview, first, preview, second], [(PLANES[0], {"subifds": 1}), preview, second]:
        assert_close(array_of(tmp_path, "a.tif", book(pages))[..., 0], PLANES[:2])
        assert "previews" in error_of(tmp_path, "a.tif", book(pages), to=None)
        assert len(pages_of(run(tmp_path, "a.tif", book(pages), "--metadata", "color")[0].read_bytes())) == 2
    assert_close(array_of(tmp_path, "a.tif", book([preview, first]))[..., 0], PLANES[:1])
    masked = book([first, (PLANES[0] > 999, {"subfiletype": 4, "photometric": "mask"}), second])
    assert_close(array_of(tmp_path, "a.tif", masked)[..., 0], PLANES[:2])
    assert "beyond colour and alpha" in error_of(tmp_path, "a.tif", masked, to=None)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_an_imagej_stack_keeps_its_axes_and_calibration(truncate, order, tmp_path):
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 0.5, "Labels": list("abcdef")}
    data = written(STACK, imagej=True, truncate=truncate, byteorder=order, resolution=(4, 4), metadata=metadata)
    assert_close(array_of(tmp_path, "a.tif", data)[..., 0], PLANES)
    for options in (), ("--optimize",):
        result = parsed(run(tmp_path, "a.tif", data, "-p", "invert", *options)[0].read_bytes())
        assert_close(result.asarray(), ~STACK)
        assert result.imagej_metadata == parsed(data).imagej_metadata
        assert result.pages[0].resolution == (4, 4)
    assert "calibration" in error_of(tmp_path, "a.tif", data, "-p", "flip", to=None)
    part = run(tmp_path, "a.tif", data, "--pages", "1-2", "--metadata", "all", to="tif")[0].read_bytes()
    assert_close(parsed(part).asarray(), PLANES[:2])


def test_optimising_stores_a_stacks_slices_alike(tmp_path):
    stack = PLANES.astype(np.uint8)
    stack[1], stack[2] = 255, stack[2] % 16 * 17
    result = run(tmp_path, "a.tif", written(stack, imagej=True), "--optimize", "-p", "flip")[0].read_bytes()
    assert_close(np.stack(pages_of(result)), stack[..., ::-1])


def test_an_arrays_shape_is_kept(tmp_path):
    data = written(STACK, photometric="minisblack")
    assert_close(parsed(run(tmp_path, "a.tif", data, "-p", "invert")[0].read_bytes()).asarray(), ~STACK)
    for options in {}, {"truncate": True}, {"rowsperstrip": 2, "extratags": [(315, "s", 0, "an artist!", False)]}:
        data = written(PLANES, **options)
        assert_close(parsed(run(tmp_path, "a.tif", data, "-p", "flip")[0].read_bytes()).asarray(), PLANES[..., ::-1])


def test_data_after_the_last_page_is_not_lost(tmp_path):
    assert "data after the end" in error_of(tmp_path, "a.tif", written(PLANES) + b"a signature", to=None)


def spoilt(data, at):
    return data[:at] + bytes(byte ^ 0x55 for byte in data[at : at + 8]) + data[at + 8 :]


def third(data, marker):
    return len(marker.join(data.split(marker)[:3]))


def test_a_damaged_page_is_named(tmp_path):
    packed = book([(plane, {"compression": "zlib"}) for plane in PLANES])
    pixels_at = parsed(packed).pages[2].dataoffsets[0]
    slices = written(PLANES, imagej=True, truncate=True)
    frames = random_frames(0, *SIZE, disposals=2)
    as_gif, as_png, as_webp = gif(frames, *SIZE), apng(frames, *SIZE), webp(frames, *SIZE)
    codes_at = third(as_gif, b"!\xf9\4") + 18 + 3 * 128
    files = {
        "a.tif": spoilt(packed, pixels_at),
        "cut.tif": packed[: pixels_at + 9],
        "slices.tif": slices[: -4 * PLANES[0].nbytes + 9],
        "a.gif": as_gif[:codes_at] + b"\x20" + as_gif[codes_at + 1 :],
        "cut.gif": as_gif[:codes_at],
        "a.png": spoilt(as_png, third(as_png, b"fcTL") + 67),
        "cut.png": as_png[: third(as_png, b"fcTL") + 50],
        "a.webp": spoilt(as_webp, third(as_webp, b"VP8L") + 8),
        "cut.webp": as_webp[: third(as_webp, b"VP8L")],
    }
    errors = {name: error_of(tmp_path, name, data) for name, data in files.items()}
    assert not {name: error for name, error in errors.items() if "page 3: " not in error}


def test_loops_and_too_many_pages_are_refused(tmp_path):
    data = bytearray(book([(plane, {}) for plane in PLANES]))
    pages = parsed(bytes(data)).pages
    struct.pack_into("<I", data, pages[5].offset + 2 + 12 * len(pages[5].tags), pages[2].offset)
    assert "loop" in error_of(tmp_path, "a.tif", bytes(data))
    dot = b",\0\0\0\0\1\0\1\0\0\2\2\x4c\1\0"
    assert "limit of 100000" in error_of(tmp_path, "a.gif", b"GIF89a\1\0\1\0\0\0\0" + dot * 100001 + b";")
