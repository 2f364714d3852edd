"""The stage deskew, on pages whose angle is known."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import ROOT, imgpipe, parse_rows, run_folder
from paper import scanned, typeset
from PIL import Image
from stage_cases import seeded

SMALL = (500, 700)


@pytest.mark.parametrize("kind", ["plain", "shaded and noisy", "two columns", "three lines"])
def test_the_angle_is_within_a_fifth_of_a_degree(kind, tmp_path):
    random = seeded(kind)
    page = typeset(random, columns=2 if kind == "two columns" else 1, lines=3 if kind == "three lines" else None)
    faults = {"plain": (0, 0), "shaded and noisy": (0.7, 15)}.get(kind, (0.4, 4))
    angles = [-10, -0.3, 0, 0.25, 10, *random.uniform(-10, 10, 5)]
    _, rows = run_folder([scanned(random, page, angle, *faults) for angle in angles], "deskew", "cpu", tmp_path)
    assert [-row["deskew"] for row in rows] == pytest.approx(angles, abs=0.2)


@pytest.mark.parametrize("expand", ["no", "yes"])
def test_the_pixels_follow_the_angle_and_the_geometry(expand, device, tmp_path):
    random = seeded("geometry")
    gray = cv2.GaussianBlur(scanned(random, typeset(random, SMALL), -6.4, 0.3), (0, 0), 1)
    sources = [gray[..., None], np.dstack([gray, gray // 2, 255 - gray // 4])[::-1].copy()]
    results, rows = run_folder(sources, f"deskew:expand={expand}", device, tmp_path)
    for source, result, row in zip(sources, results, rows, strict=True):
        matrix = np.reshape(row["geometry"], (2, 3))
        assert np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0])) == pytest.approx(row["deskew"])
        assert abs(row["deskew"]) == pytest.approx(6.4, abs=0.2)
        size = result.shape[1::-1]
        corners = matrix @ [[0, SMALL[0]] * 2, [0, 0, SMALL[1], SMALL[1]], [1] * 4]
        assert size == (SMALL if expand == "no" else tuple(np.ceil(np.ptp(corners, axis=1))))
        matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5  # OpenCV counts from a pixel's centre
        expected = cv2.warpAffine(source, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        difference = np.abs(result.astype(int) - np.atleast_3d(expected))
        assert difference.max() <= 8
        assert difference.mean() < 1


def test_the_corners_leave_a_shaded_page_to_be_trimmed(device, tmp_path):
    random = seeded("corners")
    page = typeset(random, SMALL)
    sources = [scanned(random, page, angle, shade=0.7, noise=1.5) for angle in (9, -4)]
    results, _ = run_folder(sources, "gray deskew threshold:adaptive trim", device, tmp_path)
    _, _, width, height = cv2.boundingRect(np.uint8(np.asarray(page) < 200))
    for result in results:
        assert result.shape == pytest.approx((height, width, 1), abs=4)


def test_ink_at_the_edge_is_not_drawn_out_into_the_corners(tmp_path):
    random = seeded("edge")
    source = scanned(random, typeset(random), 7)[300:800, 200:600]
    [result], [row] = run_folder([source], "deskew:expand=yes", "cpu", tmp_path)
    covered = cv2.warpAffine(np.ones_like(source), np.reshape(row["geometry"], (2, 3)), result.shape[1::-1])
    corners = result[cv2.dilate(covered, np.ones((7, 7))) == 0]
    assert corners.size > 10000
    assert np.mean(corners < 128) < 0.002


def test_what_has_no_slanting_lines_stays_as_it_is(device, tmp_path):
    random = seeded("alone")
    blank, sheet = typeset(random, SMALL, lines=0), Image.new("L", SMALL, 150)
    sources = [scanned(random, blank, 0, shade, noise) for shade, noise in [(0, 0), (0.6, 0), (0.6, 10)]]
    sources += [scanned(random, sheet, 4), scanned(random, typeset(random, SMALL), 0, 0.5, 3)]
    sources += [np.asarray(Image.open(ROOT / "assets" / name).reduce(2)) for name in ("lake.jpg", "spheres.jpg")]
    sources += [random.integers(0, 256, shape, np.uint8) for shape in [(1, 1, 1), (1, 300, 2), (300, 1, 4)]]
    results, rows = run_folder(sources, "deskew", device, tmp_path)
    assert [row["deskew"] for row in rows] == [0] * len(sources)
    assert all(map(np.array_equal, results, sources))


@pytest.mark.skipif("IMGPIPE_CORPUS" not in os.environ, reason="IMGPIPE_CORPUS is not set")
def test_the_corpus_photographs_are_not_turned():
    photos = Path(os.environ["IMGPIPE_CORPUS"]) / "photos"
    rows = parse_rows(imgpipe(photos, "-p", "deskew", "-d", "cpu", "--report", "-").stdout)
    assert {row["deskew"] for row in rows} == {0}


def test_no_page_is_turned_by_more_than_the_limit(tmp_path):
    random = seeded("limit")
    page = typeset(random, SMALL)
    sources = [scanned(random, page, angle) for angle in (2, -3.1, 6, 30)]
    _, rows = run_folder(sources, "deskew:3", "cpu", tmp_path / "narrow", "--summary", tmp_path / "set.json")
    assert [row["deskew"] for row in rows] == [pytest.approx(-2, abs=0.2), 3, 0, 0]
    assert '"sums":[4,2,300,' in json.dumps(json.loads((tmp_path / "set.json").read_text()), separators=",:")
    _, rows = run_folder(sources, "deskew:45", "cpu", tmp_path / "wide")
    assert [row["deskew"] for row in rows] == pytest.approx([-2, 3.1, -6, -30], abs=0.2)
