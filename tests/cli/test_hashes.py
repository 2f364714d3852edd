"""phash and dhash against imagehash, and focus against OpenCV."""

import cv2
import imagehash
import numpy as np
import pytest
from command import imgpipe, parse_rows, run_folder
from PIL import Image, ImageFilter
from stage_cases import ANY, pictures, seeded, to_pillow


def focus_of(image):
    return pytest.approx(cv2.Laplacian(np.asarray(image.convert("L")), cv2.CV_64F).var(), rel=1e-12, abs=1e-9)


def scenes(random, sizes):
    """Smooth pictures, whose small copies keep some contrast, as those of noise do not."""
    return [
        np.dstack(
            [Image.fromarray(random.integers(0, 256, (7, 9), np.uint8)).resize(size) for _ in range(1 + index % 4)]
        )
        for index, size in enumerate(sizes)
    ]


def assert_measured(row, image):
    assert (row["phash"], row["dhash"]) == (str(imagehash.phash(image)), str(imagehash.dhash(image))), image
    assert row["focus"] == focus_of(image)


def test_hashes_equal_imagehash_and_the_image_passes_through(device, tmp_path):
    random = seeded("hashes")
    sizes = [(32, 32), (9, 8), (32, 70), (70, 32), (9, 50), (50, 8), (5, 7), (500, 375), (6, 700), (2100, 9)]
    sources = scenes(random, sizes + [tuple(random.integers(5, 200, 2)) for _ in range(22)])
    results, rows = run_folder(sources, "phash dhash focus", device, tmp_path)
    for source, result, row in zip(sources, results, rows, strict=True):
        np.testing.assert_array_equal(result, source)
        assert_measured(row, to_pillow(source))


def test_dhash_and_focus_of_single_rows_and_noise(device, tmp_path):
    checkers = np.uint8(np.indices((20, 2100, 1)).sum(0) % 2 * 255)  # the largest sums
    sources = [*pictures(seeded("focus"), ANY), checkers]
    _, rows = run_folder(sources, "dhash focus", device, tmp_path)
    for source, row in zip(sources, rows, strict=True):
        image = to_pillow(source)
        assert (row["dhash"], row["focus"]) == (str(imagehash.dhash(image)), focus_of(image))


def test_a_flat_picture_has_one_bit(device, tmp_path):
    sources = [np.full((40, 50, 3), level, np.uint8) for level in (0, 1, 77, 255)]
    _, rows = run_folder(sources, "phash", device, tmp_path)
    assert [row["phash"] for row in rows] == ["0" * 16] + ["8" + "0" * 15] * 3


@pytest.mark.parametrize("threads", [1, 3])
def test_they_see_the_whole_of_what_earlier_stages_make(threads, device, tmp_path):
    """On one thread a JPEG is decoded in strips as the stages ask for them."""
    to_pillow(scenes(seeded("strips"), [(700, 500)] * 3)[2]).save(tmp_path / "scene.jpg")
    pipeline = "flip median:1 phash dhash focus flip"
    (row,) = parse_rows(imgpipe(tmp_path / "scene.jpg", "-p", pipeline, "-d", device, "-j", threads).stdout)
    image = Image.open(tmp_path / "scene.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert_measured(row, image.filter(ImageFilter.MedianFilter(3)))
