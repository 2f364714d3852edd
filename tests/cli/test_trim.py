"""The stage trim, whose result the pixels decide."""

import numpy as np
import pytest
from command import imgpipe, parse_rows, run_folder
from PIL import Image, ImageChops, ImageOps
from stage_cases import ANY, assert_stages_equal, seeded, through_pillow, to_pillow


def content_box(image, tolerance=10):
    difference = ImageChops.difference(image, Image.new(image.mode, image.size, image.getpixel((0, 0))))
    return difference.point(lambda level: level > tolerance).getbbox(alpha_only=False) or (0, 0, *image.size)


def trimmed(image, tolerance=10):
    return image.crop(content_box(image, tolerance))


def specks(random, tolerance):
    """Borders that use up the tolerance, with no, one or a few samples just beyond it."""
    made = []
    for channels in ANY:
        for count, (height, width) in enumerate([(9, 70), (31, 17), (5, 460), (300, 130)]):
            corner = random.integers(0, 256, channels)
            picture = corner + random.integers(-tolerance, tolerance + 1, (height, width, channels))
            for _ in range(count):
                channel = random.integers(channels)
                step = tolerance + 1 if corner[channel] < 128 else -tolerance - 1
                picture[random.integers(height), random.integers(width), channel] = corner[channel] + step
            picture[0, 0] = corner
            made.append(picture.clip(0, 255).astype(np.uint8))
    return made


def product(random, width=64, height=48):
    picture = np.full((height, width, 3), 255, np.uint8)
    left, top = random.integers(1, 20, 2)
    picture[top : top + 17, left : left + 25] = random.integers(0, 200, (17, 25, 3))
    return picture


@pytest.mark.parametrize(("stage", "tolerance"), [("trim", 10), ("trim:0", 0), ("trim:100", 100)])
def test_trim_equals_pillows_bounding_box(stage, tolerance, device, tmp_path):
    sources = [*specks(seeded(stage), tolerance), np.zeros((1, 1, 3), np.uint8)]
    assert_stages_equal(through_pillow(lambda image: trimmed(image, tolerance)), sources, stage, device, tmp_path)


def test_later_stages_and_the_row_see_the_trimmed_image(device, tmp_path):
    random = seeded("products")
    sources = [product(random) for _ in range(5)]
    results, rows = run_folder(sources, "flip:horizontal trim stats resize:50x34", device, tmp_path)
    for source, result, row in zip(sources, results, rows, strict=True):
        mirrored = ImageOps.mirror(to_pillow(source))
        left, top, _, _ = content_box(mirrored)
        np.testing.assert_array_equal(result, trimmed(mirrored).resize((50, 34), Image.LANCZOS))
        assert row["geometry"] == [-2, 0, 2 * (64 - left), 0, 2, -2 * top]
        assert row["stats"]["mean"] == pytest.approx(np.mean(trimmed(mirrored), (0, 1)), abs=0.01)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_the_corner_is_the_upright_pictures(orientation, device, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = product(seeded("turned"))
    picture[40:] = 0
    to_pillow(picture).save(tmp_path / "a.jpg", exif=exif, quality=95)
    imgpipe(tmp_path / "a.jpg", "-o", tmp_path / "a.png", "-p", "trim:40", "-d", device, "-j", 1)
    expected = trimmed(ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")), 40)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), expected)


def test_conditions_judge_what_is_left_and_not_the_guess(device, tmp_path):
    random = seeded("conditions")
    to_pillow(product(random, 400, 40)).save(tmp_path / "long frame.png")
    to_pillow(np.pad(np.full((2, 30, 1), 99, np.uint8), ((20, 20), (5, 5), (0, 0)))).save(tmp_path / "long thing.png")
    report = imgpipe(tmp_path, "-p", "trim require:aspect=2 stats", "-d", device, "--report", "-").stdout
    frame, thing = parse_rows(report)
    assert (frame["status"], frame["width"], frame["height"]) == ("ok", 25, 17)
    assert (thing["status"], thing["reason"]) == ("dropped", "aspect 15 is above 2")


def test_a_dry_run_says_that_the_pixels_decide(tmp_path):
    to_pillow(product(seeded("dry"))).save(tmp_path / "a.png")
    plan = imgpipe(tmp_path / "a.png", "-o", tmp_path / "b.png", "-p", "trim pad:aspect=1", "--dry-run").stdout.decode()
    assert "as the pixels decide" in plan
    assert "64x64" in plan.splitlines()[-1]
