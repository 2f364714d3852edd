"""histogram and stats against NumPy: in the report, on a terminal, in the summary and in the plot."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest
from command import PROGRAM, imgpipe, parse_rows, run_folder
from PIL import Image
from stage_cases import ANY, pictures, seeded, to_pillow


def histogram_of(picture):
    return [np.bincount(plane.ravel(), minlength=256).tolist() for plane in np.moveaxis(picture, 2, 0)]


def stats_of(picture):
    samples = picture.reshape(-1, picture.shape[2]).astype(np.float64)
    return {name: getattr(samples, name)(0) for name in ("min", "max", "mean", "std")}


def shown_on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, *arguments], stdout=theirs, stderr=subprocess.DEVNULL, check=True, timeout=600)
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode().splitlines()


def test_measurements_equal_numpy_and_the_image_passes_through(device, tmp_path):
    sources = pictures(seeded("measuring"), ANY)
    results, rows = run_folder(sources, "histogram stats transpose histogram:as=again transpose", device, tmp_path)
    for source, result, row in zip(sources, results, rows, strict=True):
        np.testing.assert_array_equal(result, source)
        assert row["histogram"] == row["again"] == histogram_of(source)
        assert row["stats"] == {name: pytest.approx(list(each), rel=1e-12) for name, each in stats_of(source).items()}


LATER_FIELDS = {"source", "geometry", "page", "depth"}


@pytest.mark.parametrize("name", sorted(LATER_FIELDS))
def test_a_measurement_keeps_a_name_that_rows_gained_later(name, tmp_path):
    Image.fromarray(np.full((2, 3), 7, np.uint16)).save(tmp_path / "a.png")
    options = ["--pages", "all", "--depth", "keep", "--report", "-"]
    line = imgpipe(tmp_path / "a.png", "-p", f"stats:as={name}", *options).stdout
    (row,) = parse_rows(line)
    assert str(line).count(f'"{name}"') == 1
    assert row[name]["mean"] == [7]
    assert row.keys() >= LATER_FIELDS


def test_long_rows_of_few_levels_overflow_no_small_counter(device, tmp_path):
    """AVX-512 counts in bytes and bits, which a quarter of the levels fills after 130,560 pixels."""
    sources = [
        seeded("long rows").integers(low, low + count, (8, 70_001, 1), np.uint8) for low, count in [(77, 1), (190, 4)]
    ]
    _, rows = run_folder(sources, "histogram", device, tmp_path)
    assert [row["histogram"] for row in rows] == [histogram_of(source) for source in sources]


def test_a_flat_image_of_over_2_to_the_24_pixels_is_counted_exactly(device, tmp_path):
    side = 4099
    (tmp_path / "flat.pgm").write_bytes(b"P5 %d %d 255 " % (side, side) + bytes([251]) * side**2)
    (row,) = parse_rows(imgpipe(tmp_path / "flat.pgm", "-p", "histogram stats", "-d", device).stdout)
    assert row["ran"]["stages"] == device
    assert row["histogram"] == [[0] * 251 + [side**2] + [0] * 4]
    assert row["stats"] == {"min": [251], "max": [251], "mean": [251], "std": [0]}


def test_stats_shows_the_whole_set(tmp_path):
    random = seeded("set")
    sources = [random.integers(low, low + 99, (low, 30, 3), dtype=np.uint8) for low in (5, 60, 150)]
    for index, source in enumerate(sources):
        to_pillow(source).save(tmp_path / f"{index}.png")
    whole = stats_of(np.concatenate(sources))

    summary = imgpipe(tmp_path, "-p", "stats").stderr.decode()

    for lines in (summary.splitlines(), shown_on_a_terminal(tmp_path, "-p", "stats")):
        table = [line.split()[1:] for line in lines if line.split()[:1] in (["red"], ["green"], ["blue"])]
        np.testing.assert_allclose(np.float64(table).T, list(whole.values()), atol=0.005)
    lists = re.search(r"mean=([\d./]+),std=([\d./]+)", summary).groups()
    for text, name in zip(lists, ("mean", "std"), strict=True):
        np.testing.assert_allclose(np.float64(text.split("/")), whole[name] / 255, atol=0.00005)


def test_the_chart_has_bars_in_proportion(tmp_path):
    Image.fromarray(np.uint8([[0, 0, 128, 255, 255, 255]])).save(tmp_path / "three.png")

    lines = shown_on_a_terminal(tmp_path / "three.png", "-p", "histogram")

    (title,) = (index for index, line in enumerate(lines) if "gray: most often 255, in 3 pixels" in line)
    *bars, axis = (line[2:] for line in lines[title + 1 :])
    eighths = np.sum([[" ▁▂▃▄▅▆▇█".index(block) for block in line] for line in bars], 0)
    assert {x: height for x, height in enumerate(eighths) if height} == {
        0: 32,
        axis.index("128"): 16,
        len(axis) - 1: 48,
    }


def test_the_plot_draws_the_whole_run(device, tmp_path):
    (tmp_path / "in").mkdir()
    Image.new("L", (10, 20), 50).save(tmp_path / "in/dark.png")
    Image.new("L", (10, 10), 200).save(tmp_path / "in/light.png")

    imgpipe("in", "-p", "histogram:plot=plot.png", "-d", device, cwd=tmp_path)

    ink = np.asarray(Image.open(tmp_path / "plot.png").convert("L")) < 215
    axis = ink.sum(1).argmax()
    left, right = np.flatnonzero(ink[axis])[[0, -1]]
    heights = ink[:axis, np.int64(left + (np.arange(256) + 0.5) * (right + 1 - left) / 256)].sum(0)
    assert list(np.flatnonzero(heights)) == [50, 200]
    assert heights[50] == 2 * heights[200]
