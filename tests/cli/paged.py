"""Files with several pages, made and read by Pillow."""

import io

import numpy as np
from folders import pixels
from PIL import Image, ImageSequence


def book(*pages, kind="TIFF", **options):
    """A page is an array, or the seed of one."""
    first, *others = (Image.fromarray(pixels(page) if isinstance(page, int) else page) for page in pages)
    file = io.BytesIO()
    first.save(file, kind, save_all=True, append_images=others, **options)
    return file.getvalue()


def damaged_book(*seeds, page):
    """One page's compressed strip is overwritten."""
    data = bytearray(book(*seeds, compression="tiff_adobe_deflate"))
    with Image.open(io.BytesIO(data)) as opened:
        opened.seek(page - 1)
        start = opened.tag_v2[273][0]
    data[start : start + 40] = b"\xff" * 40
    return bytes(data)


def pages_of(file):
    with Image.open(io.BytesIO(file) if isinstance(file, bytes) else file) as opened:
        return [np.asarray(page).copy() for page in ImageSequence.Iterator(opened)]


def assert_pages(file, *seeds, inverted=False):
    expected = np.stack([pixels(seed) for seed in seeds])
    np.testing.assert_array_equal(np.stack(pages_of(file))[..., :3], 255 - expected if inverted else expected)
