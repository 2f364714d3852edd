"""One image of more than 2 GiB, where 32-bit offsets overflow. It needs about 12 GiB of memory and of temporary space,
so it runs only under IMGPIPE_HUGE=1."""

import filecmp
import os

import cv2
import numpy as np
import pytest
from command import imgpipe, parse_rows
from PIL import Image

pytestmark = pytest.mark.skipif(os.environ.get("IMGPIPE_HUGE") != "1", reason="IMGPIPE_HUGE is not 1")

WIDTH, HEIGHT = 27_008, 27_360
ALLOWED = ("--max-pixels", "800M")
PERIOD = 241
# The rows that are compared, which all lie beyond 2 GiB, and those that a reference needs for them.
LAST_ROWS, MARGIN = 256, 64


@pytest.fixture(scope="module")
def band():
    """The image is this band again and again, with the round's number added."""
    chance = np.random.default_rng(1)
    coarse = chance.integers(0, 140, (PERIOD // 8, WIDTH // 8, 3), dtype=np.uint8)
    return cv2.resize(coarse, (WIDTH, PERIOD))


def rows_of(band, first, end):
    y = np.arange(first, end)
    return band[y % PERIOD] + (y // PERIOD).astype(np.uint8)[:, None, None]


@pytest.fixture(scope="module")
def huge(band, tmp_path_factory):
    assert (HEIGHT - LAST_ROWS) * WIDTH * 3 > 1 << 31
    path = tmp_path_factory.mktemp("huge") / "huge.ppm"
    with path.open("wb") as file:
        file.write(f"P6 {WIDTH} {HEIGHT} 255\n".encode())
        for first in range(0, HEIGHT, PERIOD):
            file.write(band[: HEIGHT - first] + np.uint8(first // PERIOD))
    yield path
    path.unlink()


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    for path in tmp_path.glob("*.*"):
        path.unlink()


def run(source, target, pipeline, device):
    result = imgpipe(source, "-o", target, "-p", pipeline, "-d", device, "--report", "-", *ALLOWED)
    (row,) = parse_rows(result.stdout)
    assert row["ran"]["stages"] == device
    return row


def test_it_is_refused_until_the_limit_is_raised(huge, folder):
    assert b"--max-pixels" in imgpipe(huge, "-o", folder / "out.npy", status=1).stderr


def test_stencils_maps_and_turns(huge, band, folder, device):
    pipeline = "histogram blur:2 gaussian:1 median:1 erode:1 invert transpose rotate:90 planar"
    row = run(huge, folder / "out.npy", pipeline, device)

    expected = rows_of(band, HEIGHT - LAST_ROWS - MARGIN, HEIGHT)
    expected = cv2.medianBlur(cv2.GaussianBlur(cv2.blur(expected, (5, 5)), (0, 0), 1), 3)
    expected = 255 - cv2.erode(expected, np.ones((3, 3), np.uint8))[MARGIN:, ::-1]
    planes = np.load(folder / "out.npy", mmap_mode="r")
    assert planes.shape == (3, HEIGHT, WIDTH)
    assert np.array_equal(planes[:, -LAST_ROWS:], np.moveaxis(expected, 2, 0))

    by_row = np.array([[np.bincount(line[:, channel], minlength=256) for channel in range(3)] for line in band])
    counts = sum(np.roll(by_row[y % PERIOD], y // PERIOD, axis=1) for y in range(HEIGHT))
    assert row["histogram"] == counts.tolist()


def test_transpose_and_resize(huge, band, folder, device):
    run(huge, folder / "out.npy", f"transpose resize:{HEIGHT // 4}x{WIDTH // 4} gray", device)
    corner = Image.fromarray(rows_of(band, HEIGHT - LAST_ROWS - MARGIN, HEIGHT).swapaxes(0, 1))
    expected = corner.resize((corner.width // 4, WIDTH // 4), Image.Resampling.LANCZOS).convert("L")
    assert np.array_equal(np.load(folder / "out.npy")[:, -LAST_ROWS // 4 :, 0], np.asarray(expected)[:, MARGIN // 4 :])


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_codecs(huge, band, folder, suffix, gpu):
    for device in ("cpu", gpu):
        run(huge, folder / f"{device}.{suffix}", "", device)
        run(
            folder / f"cpu.{suffix}",
            folder / f"{device}.npy",
            f"crop:{WIDTH}x{LAST_ROWS},x=0,y={HEIGHT - LAST_ROWS}",
            device,
        )
    assert filecmp.cmp(folder / f"cpu.{suffix}", folder / f"gpu.{suffix}", shallow=False)

    expected = rows_of(band, HEIGHT - LAST_ROWS - MARGIN, HEIGHT)
    if suffix == "jpg":
        Image.fromarray(expected).save(folder / "corner.jpg", quality=90)
        expected = np.asarray(Image.open(folder / "corner.jpg"))
    for device in ("cpu", gpu):
        assert np.array_equal(np.load(folder / f"{device}.npy"), expected[MARGIN:])
