"""The stage require: what it drops and why, against NumPy and OpenCV."""

import math

import cv2
import numpy as np
import pytest
from command import imgpipe, parse_rows
from PIL import Image
from stage_cases import ANY, seeded, to_pillow


def run(sources, pipeline, device, folder):
    (folder / "in").mkdir(exist_ok=True)
    for index, source in enumerate(sources):
        to_pillow(source).save(folder / f"in/{index:02}.png", compress_level=0)
    result = imgpipe(folder / "in", "-o", f"{folder}/out/", "-p", pipeline, "-d", device, "--report", "-")
    rows = parse_rows(result.stdout)
    assert len(list(folder.glob("out/*.*g"))) == sum("reason" not in row for row in rows)
    assert all((row["status"] == "dropped") == ("reason" in row) for row in rows)
    return rows


def flat(width, height):
    return np.zeros((height, width, 1), np.uint8)


def test_sizes_count_where_the_stage_stands(device, tmp_path):
    sources = [flat(18, 18), flat(17, 18), flat(58, 18), flat(18, 59), flat(200, 1)]
    rows = run(sources, "pad:border=1 require:short=20,aspect=3 resize:4x4", device, tmp_path)
    reasons = [None, "short side 19 is below 20", None, "aspect 3.05 is above 3", "short side 3 is below 20"]
    assert [row.get("reason") for row in rows] == reasons


def test_measured_conditions(device, tmp_path):
    random = seeded("require")
    sources = [
        random.integers(0, top, (30, 41, channels), dtype=np.uint8) for channels in ANY for top in (1, 6, 20, 256)
    ]
    rows = run(sources, "require:focus=10 flip require:std=4.5 stats invert", device, tmp_path)
    for source, row in zip(sources, rows, strict=True):
        gray = np.array(to_pillow(source).convert("L"))
        figures = [("focus", cv2.Laplacian(gray, cv2.CV_64F).var(), 10), ("std", gray.std(), 4.5)]
        missed = [
            f"{name} {math.floor(100 * value) / 100:g} is below {limit}"
            for name, value, limit in figures
            if value < limit
        ]
        assert row.get("reason") == next(iter(missed), None)
        if not missed:
            assert row["ran"]["stages"] == device
            assert row["stats"]["max"] == source.max(axis=(0, 1)).tolist()
            assert not {"require", "focus", "std"} & set(row)
    assert {row.get("reason", "kept").split()[0] for row in rows} == {"focus", "std", "kept"}


def test_a_limit_that_is_just_met_keeps_the_image(device, tmp_path):
    stripes = np.tile(np.uint8([[[0], [10]]]), (4, 4, 1))
    assert "reason" not in run([stripes], "require:focus=400,std=5", device, tmp_path)[0]


def test_what_the_header_decides_is_never_decoded(device, tmp_path):
    (tmp_path / "in").mkdir()
    noise = Image.fromarray(seeded("cut").integers(0, 256, (64, 64), dtype=np.uint8))
    for path in (tmp_path / "in/cut.jpg", tmp_path / "in/cut.png"):
        noise.save(path)
        path.write_bytes(
            path.read_bytes()[:1000] + bytes(500) + path.read_bytes()[-2 if path.suffix == ".jpg" else 1500 :]
        )
    rows = run([], "require:std=128 require:short=65", device, tmp_path)
    assert [row["reason"] for row in rows] == ["short side 64 is below 65"] * 2

    # A file that must be decoded and is damaged has failed, whatever its pixels would say.
    result = imgpipe(tmp_path / "in", "-p", "require:std=128 stats", "-d", device, "--report", "-", status=1)
    assert [row["status"] for row in parse_rows(result.stdout)] == ["failed"] * 2


def test_a_jpeg_is_judged_after_its_stages(device, tmp_path):
    (tmp_path / "in").mkdir()
    half_flat = seeded("half").integers(0, 256, (32, 64, 3), dtype=np.uint8)
    half_flat[:, :40] = 90
    Image.fromarray(half_flat).save(tmp_path / "in/a.jpg")
    Image.fromarray(half_flat[:, ::-1]).save(tmp_path / "in/b.jpg")
    rows = run([], "gray crop:16,x=0 require:std=1", device, tmp_path)
    assert [row.get("reason") for row in rows] == ["std 0 is below 1", None]


@pytest.mark.parametrize(
    ("pipeline", "cause"),
    [
        ("require", "needs a condition"),
        ("require:aspect=0.5", "aspect must be a number from 1"),
        ("require:short=99,focus=1,std=1 " * 8 + "stats", "16 measuring stages and measured conditions"),
    ],
    ids=range(3),
)
def test_refusals(pipeline, cause, tmp_path):
    assert cause in imgpipe(tmp_path, "-o", f"{tmp_path}/out/", "-p", pipeline, status=2).stderr.decode()
