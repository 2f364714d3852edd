"""Group 4 from imgpipe's own encoder, against libtiff's through Pillow."""

import numpy as np
from converting import convert, opened
from handmade import saved
from PIL import Image


def strip_of(data):
    tags = opened(data).tag_v2
    (offset,), (size,) = tags[273], tags[279]
    return data[offset : offset + size]


def pages():
    """True is black."""
    random = np.random.default_rng(4)
    for width in 1, 2, 7, 63, 64, 65, 128, 301:
        for share in 0, 0.02, 0.5, 0.98, 1:
            yield random.random((23, width)) < share
    yield np.asarray(Image.fromarray(random.random((20, 40))).resize((700, 300), Image.Resampling.BICUBIC)) < 0.5
    yield np.indices((9, 200)).sum(axis=0) % 2 == 0
    # Every code for a run of each colour, below a white row.
    lengths = [*range(64), *range(64, 2700, 63), 5200, 5250]
    columns = np.arange(10600)
    yield np.array([row for n in lengths for row in ((columns >= n) & (columns < 2 * n + 1), columns < 0)])
    yield np.array([row for n in lengths for row in (columns >= 10600 - n, columns < 0)])


def test_the_bytes_are_libtiffs(tmp_path):
    cases = {f"{index}.png": page for index, page in enumerate(pages())}
    files = {name: saved(Image.fromarray(~page), "PNG") for name, page in cases.items()}
    for name, result in convert(tmp_path, files, "--optimize", to="tiff").items():
        expected = saved(Image.fromarray(cases[name]), "TIFF", compression="group4", strip_size=1 << 24)
        assert strip_of(result.data) == strip_of(expected), name
        assert np.array_equal(result.image, ~cases[name]), name
