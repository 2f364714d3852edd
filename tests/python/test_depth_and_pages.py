"""uint16 in and out, and jobs with pages."""

import imgpipe
import numpy as np
import pytest
from paged import assert_pages, book
from PIL import Image


def deep(channels):
    return np.random.default_rng(channels).integers(0, 65536, (9, 13, channels), dtype=np.uint16)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_array_keeps_its_16_bits(channels, device):
    array = deep(channels)
    with imgpipe.Pipeline("flip", device=device) as pipeline:
        np.testing.assert_array_equal(pipeline(array), array[:, ::-1], strict=True)
        np.testing.assert_array_equal(pipeline.batch([array[::-1], array]).images[0], array[::-1, ::-1], strict=True)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_a_file_keeps_them_when_asked(suffix, tmp_path):
    array, path = deep(1), tmp_path / f"a.{suffix}"
    imgpipe.save(array, path)
    np.testing.assert_array_equal(np.asarray(Image.open(path)), array[..., 0])
    np.testing.assert_array_equal(imgpipe.load(path, depth="keep"), array, strict=True)
    np.testing.assert_array_equal(imgpipe.load(path), np.round(array / 257).astype(np.uint8), strict=True)
    np.testing.assert_array_equal(imgpipe.load(path, "levels:1000/30000", depth="keep") == 65535, array >= 30000)


def test_pillow_images_of_either_byte_order():
    array = deep(1)
    for image in (Image.fromarray(array[..., 0]), Image.frombytes("I;16B", (13, 9), array.astype(">u2").tobytes())):
        np.testing.assert_array_equal(imgpipe.load(image), array, strict=True)


def test_a_result_on_the_gpu_can_come_back_as_a_source(gpu):
    with imgpipe.Pipeline("flip", device="gpu", to="dlpack") as pipeline:
        flipped = pipeline(deep(3))
        assert flipped.dtype == np.uint16
        np.testing.assert_array_equal(imgpipe.load(flipped, "flip"), deep(3), strict=True)


def test_a_format_of_8_bits_names_the_remedy():
    with pytest.raises((ValueError, imgpipe.ImageError), match="depth:8"):
        imgpipe.encode(deep(3), "jpeg")


def test_run_takes_pages(tmp_path):
    (tmp_path / "a.tif").write_bytes(book(1, 2, 3))
    summary = imgpipe.run(tmp_path / "a.tif", tmp_path / "b.tif", pages="2-")
    assert (summary.done, summary.pages) == (1, 2)
    assert_pages(tmp_path / "b.tif", 2, 3)
    imgpipe.run(tmp_path / "a.tif", tmp_path / "c.png", pages=2)
    assert_pages(tmp_path / "c.png", 2)


def test_a_row_tells_of_16_bits_as_the_commands_does(device):
    deep = np.full((4, 4, 1), 1000, np.uint16)
    rows = imgpipe.Pipeline("flip", device=device).batch([deep, deep.astype(np.uint8)]).rows
    assert [row.get("depth") for row in rows] == [16, None]
