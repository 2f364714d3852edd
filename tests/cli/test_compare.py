import re

import cv2
import numpy as np
import pytest
from command import imgpipe
from PIL import Image


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noise(channels=3):
    return np.random.default_rng(channels).integers(0, 256, (40, 50, channels), np.uint8)


def save(pixels, path):
    Image.fromarray(pixels.squeeze()).save(path)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_figures_and_picture_agree_with_numpy_and_opencv(channels):
    first = noise(channels)
    second = np.where(np.random.default_rng(0).random(first.shape) < 0.1, first // 2, first)
    save(first, "a.png")
    save(second, "b.png")
    line = imgpipe("compare", "a.png", "b.png", "--diff", "diff.png", status=1).stdout.decode()

    count, largest, psnr = re.search(r"(\d+) of 2,000 pixels .* difference (\d+), PSNR (\S+) dB", line).groups()
    differs = (first != second).any(axis=2)
    assert int(count) == differs.sum()
    assert int(largest) == cv2.absdiff(first, second).max()
    assert float(psnr) == pytest.approx(cv2.PSNR(first, second), abs=0.006)
    assert np.array_equal(np.asarray(Image.open("diff.png"))[..., 2] == 0, differs)


def test_pixels_count_and_formats_do_not():
    save(noise(), "a.png")
    save(noise(), "b.bmp")
    assert imgpipe("compare", "a.png", "b.bmp").stdout == b"equal: 0 of 2,000 pixels differ\n"
    assert imgpipe("compare", "a.png", "b.bmp", "--quiet").stdout == b""


def test_other_shapes_differ():
    save(noise(1), "a.png")
    save(noise(1)[1:], "short.png")
    save(noise(1).repeat(3, axis=2), "rgb.png")
    assert b"50x40 and 50x39" in imgpipe("compare", "a.png", "short.png", status=1).stdout
    assert b"0 of 2,000 pixels differ; 1 and 3 channels" in imgpipe("compare", "a.png", "rgb.png", status=1).stdout


def test_folders_pair_by_path_and_then_without_the_suffix(tmp_path):
    for side in "ab":
        (tmp_path / side / "deep").mkdir(parents=True)
        (tmp_path / side / ".imgpipe").mkdir()
        save(noise() + (side == "b"), f"{side}/.imgpipe/hidden.png")
        save(noise(), f"{side}/same.png")
        save(noise(), f"{side}/converted.{'png' if side == 'a' else 'ppm'}")
        np.save(f"{side}/tensor.npy", noise())
    assert imgpipe("compare", "a", "b/").stdout == b"3 equal, 0 different, 0 in one folder only\n"

    save(noise(), "a/deep/changed\n.png")
    save(noise() ^ 1, "b/deep/changed\n.png")
    save(noise(), "b/same.bmp")
    np.save("b/tensor.npy", noise() ^ 1)
    (tmp_path / "b/converted.ppm").write_bytes(b"P6 50 40 255 short")
    lines = imgpipe("compare", "a/", "b", "--diff", "drawn", status=1).stdout.decode().splitlines()
    assert lines[0].startswith("converted.png: cannot read b/converted.ppm") and "truncated" in lines[0]
    assert lines[1:] == [
        "deep/changed\\n.png: 2,000 of 2,000 pixels differ (100%), largest difference 1, PSNR 48.13 dB",
        "same.bmp: only in b",
        "tensor.npy: the bytes differ",
        "1 equal, 3 different, 1 in one folder only",
    ]
    assert [path for path in tmp_path.glob("drawn/**/*") if path.is_file()] == [
        tmp_path / "drawn/deep/changed\n.png.diff.png"
    ]


def test_outputs_of_keep_suffix_pair_with_their_inputs(tmp_path):
    (tmp_path / "in").mkdir()
    for shift, name in enumerate(["a.bmp", "a.png", "a.ppm"]):
        save(noise() + shift, f"in/{name}")
    imgpipe("in", "-o", "out", "-f", "png", "--keep-suffix")
    assert imgpipe("compare", "in", "out").stdout == b"3 equal, 0 different, 0 in one folder only\n"


def test_what_was_not_compared_is_noted():
    first = Image.fromarray(noise())
    for shift, name in enumerate(["a.tif", "b.tif"]):
        first.save(name, save_all=True, append_images=[Image.fromarray(noise() + shift)])
    assert imgpipe("compare", "a.tif", "b.tif").stderr == b"Note on 1 pair: only the first frame or page was read.\n"
    assert imgpipe("compare", "a.tif", "a.tif").stderr == b""


def test_one_of_the_two_may_be_standard_input(tmp_path):
    save(noise(), "a.png")
    assert imgpipe("compare", "a.png", "-", input=(tmp_path / "a.png").read_bytes()).stdout.startswith(b"equal")
    imgpipe("compare", "-", "-", input=b"", status=2)


def test_a_tensor_is_no_picture_on_either_side():
    save(noise(), "a.png")
    np.save("a.npy", noise())
    for names in (["a.png", "a.npy"], ["a.npy", "a.png"]):
        assert b"cannot read a.npy" in imgpipe("compare", *names, status=1).stdout


@pytest.mark.parametrize(
    "line",
    [
        "a.png",
        "a.png a.png a.png",
        "a.png .",
        "a.png absent.png",
        "empty empty",
        "a.png a.png --diff ./a.png",
        "a.png a.png --diff drawn.gif",
    ],
)
def test_wrong_usage(tmp_path, line):
    (tmp_path / "empty").mkdir()
    save(noise(), "a.png")
    assert imgpipe("compare", *line.split(), status=2).stderr.startswith(b"imgpipe: ")
    assert np.array_equal(Image.open("a.png"), noise())


def test_a_picture_that_cannot_be_written_is_status_3():
    save(noise(), "a.png")
    assert b"cannot write" in imgpipe("compare", "a.png", "a.png", "--diff", "a.png/diff.png", status=3).stderr
