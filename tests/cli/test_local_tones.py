"""The stages threshold:adaptive and clahe, which judge a pixel by its surroundings."""

import cv2
import numpy as np
import pytest
from command import imgpipe, parse_rows
from stage_cases import ANY, assert_stages_equal, keeping_alpha, per_channel, pictures, seeded


def uneven_pictures(random):
    """Crowded histograms, in sizes of which 8 divides both sides, one and none."""
    shapes = [(64, 96, 1), (64, 99, 1), (131, 1100, 1), (45, 40, 3)]
    return [(random.normal(40, 6, shape) + np.linspace(0, 170, shape[1])[:, None]).astype(np.uint8) for shape in shapes]


@pytest.mark.parametrize(
    ("options", "radius", "offset"), [("", 15, 10), (",radius=1,offset=-4", 1, -4), (",radius=60,offset=0", 60, 0)]
)
def test_adaptive_threshold_equals_opencv(options, radius, offset, device, tmp_path):
    def reference(plane):
        return cv2.adaptiveThreshold(plane, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 2 * radius + 1, offset)

    random = seeded(options)
    sources = pictures(random, ANY) + uneven_pictures(random)
    assert_stages_equal(
        keeping_alpha(per_channel(reference)), sources, f"threshold:adaptive{options}", device, tmp_path
    )


@pytest.mark.parametrize(
    ("stage", "clip", "tiles"), [("clahe", 2, 8), ("clahe:3.7,tiles=5", 3.7, 5), ("clahe:0,tiles=1", 0, 1)]
)
def test_clahe_equals_opencv(stage, clip, tiles, device, tmp_path):
    random = seeded(stage)
    reference = keeping_alpha(per_channel(cv2.createCLAHE(clip, (tiles, tiles)).apply))
    assert_stages_equal(reference, pictures(random, (1, 4)) + uneven_pictures(random), stage, device, tmp_path)


def adaptive_in_integers(plane, radius, offset):
    side = 2 * radius + 1
    sums = cv2.boxFilter(np.float64(plane), -1, (side, side), normalize=False, borderType=cv2.BORDER_REPLICATE)
    return np.uint16(plane > np.round(sums / side**2) - offset) * 65535


WIDE_REFERENCES = {
    "threshold:1050": lambda plane: cv2.threshold(plane, 1050, 65535, cv2.THRESH_BINARY)[1],
    "threshold:otsu": lambda plane: cv2.threshold(plane, 0, 65535, cv2.THRESH_OTSU)[1],
    "threshold:adaptive,radius=4,offset=300": lambda plane: adaptive_in_integers(plane, 4, 300),
    "threshold:adaptive,radius=200": lambda plane: adaptive_in_integers(plane, 200, 10),
    "clahe:tiles=3": cv2.createCLAHE(2, (3, 3)).apply,
    "clahe:900,tiles=2": cv2.createCLAHE(900, (2, 2)).apply,
}


@pytest.mark.parametrize("stage", WIDE_REFERENCES)
def test_16_bit_samples_equal_opencv(stage, device, tmp_path):
    random = seeded(stage)
    sources = [random.normal(1000, 200, (90, 301, 1)), random.integers(0, 65536, (30, 42, 4)), np.full((1, 1, 1), 7)]
    for index, source in enumerate(sources):
        cv2.imwrite(tmp_path / f"{index}.tif", np.uint16(source[..., [2, 1, 0, 3]] if index == 1 else source))
    options = ["-f", "npy", "--depth", "keep", "-p", stage, "-d", device, "--report", "-"]
    rows = parse_rows(imgpipe(tmp_path, "-o", tmp_path / "out", *options).stdout)
    for source, row in zip(sources, rows, strict=True):
        expected = keeping_alpha(per_channel(WIDE_REFERENCES[stage]))(np.uint16(source))
        np.testing.assert_array_equal(np.load(row["output"]), expected, strict=True)
        assert row["ran"]["stages"] == device


def test_a_radius_without_adaptive_is_refused(tmp_path):
    message = imgpipe(tmp_path, "-p", "threshold:otsu,radius=3 stats", status=2).stderr.decode()
    assert "radius belongs to threshold:adaptive" in message
