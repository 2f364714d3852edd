"""resize against Pillow, and against the alpha rule, which no library shares."""

import math
from fractions import Fraction

import numpy as np
import pytest
from command import run_folder
from PIL import Image
from stage_cases import ANY, OPAQUE, TRANSLUCENT, assert_stages_equal, pictures, quotient, seeded, through_pillow

FILTERS = ["lanczos", "bicubic", "bilinear", "box", "nearest"]


def resized(size_of, name="lanczos"):
    return through_pillow(lambda image: image.resize(size_of(*image.size), Image.Resampling[name.upper()]))


def noise(random, *shapes):
    return [random.integers(0, 256, shape, dtype=np.uint8) for shape in shapes]


def assorted(random):
    """Beside the usual sizes: both sides of the height at which Pillow changes the order of its passes, a width that
    gives a pixel thousands of taps, and one picture of several tiles each way."""
    tall = [(300, 3, 3), (301, 3, 3), (random.integers(900, 1500), 7, 1)]
    return pictures(random, OPAQUE) + noise(random, *tall, (2, 60000, 3), (*random.integers(300, 700, 2), 3))


@pytest.mark.parametrize("name", FILTERS)
def test_exact_size_equals_pillow(name, device, tmp_path):
    random = seeded(name)
    size = int(random.integers(5, 40)), int(random.integers(5, 200))
    pipeline = f"resize:{size[0]}x{size[1]},filter={name}"
    assert_stages_equal(resized(lambda *_: size, name), assorted(random), pipeline, device, tmp_path)


def test_fit_rounds_to_nearest_and_never_enlarges(device, tmp_path):
    random = seeded("fit")
    box = [int(side) for side in random.integers(20, 200, 2)]

    def fitted(*size):
        scale = min(1, *map(Fraction, box, size))
        return tuple(max(1, math.floor(side * scale + Fraction(1, 2))) for side in size)

    assert_stages_equal(resized(fitted), assorted(random), f"resize:fit={box[0]}x{box[1]}", device, tmp_path)


def test_short_floors_the_long_side(device, tmp_path):
    random = seeded("short")
    short = int(random.integers(10, 50))
    reference = resized(lambda *size: tuple(side * short // min(size) for side in size), "bilinear")
    assert_stages_equal(reference, pictures(random, OPAQUE), f"resize:short={short},filter=bilinear", device, tmp_path)


def test_fill_covers_and_crops_the_centre(device, tmp_path):
    random = seeded("fill")
    box = [int(side) for side in random.integers(10, 50, 2)]

    def filled(image):
        scale = max(map(Fraction, box, image.size))
        image = image.resize([math.ceil(side * scale) for side in image.size], Image.Resampling.BICUBIC)
        left, top = (round((side - kept) / 2) for side, kept in zip(image.size, box, strict=True))
        return image.crop((left, top, left + box[0], top + box[1]))

    pipeline = f"resize:fill={box[0]}x{box[1]},filter=bicubic"
    assert_stages_equal(through_pillow(filled), pictures(random, OPAQUE), pipeline, device, tmp_path)


@pytest.mark.parametrize(
    ("pipeline", "shape", "expected"),
    [("resize:fit=100", (4, 2000, 3), (1, 100, 3)), ("resize:short=256", (49, 49, 1), (256, 256, 1))],
)
def test_sizes_that_floating_point_gets_wrong(pipeline, shape, expected, tmp_path):
    (result,), _ = run_folder([np.zeros(shape, np.uint8)], pipeline, "cpu", tmp_path)
    assert result.shape == expected


def test_shrinking_is_antialiased(device, tmp_path):
    stripes = np.zeros((9, 9, 1), np.uint8)
    stripes[:, ::3] = 255
    (result,), _ = run_folder([stripes], "resize:3x3", device, tmp_path)
    assert abs(int(result[1, 1, 0]) - 85) <= 5


def bicubic_pass(picture, size):
    """The alpha rule along the first axis, with a weight matrix that has a row for each target pixel."""
    if size == len(picture):
        return picture
    scale = len(picture) / size
    stretch, places = max(scale, 1), np.arange(len(picture))
    centres = (np.arange(size)[:, None] + 0.5) * scale
    taps = (places >= np.trunc(centres - 2 * stretch + 0.5)) & (places < np.trunc(centres + 2 * stretch + 0.5))
    x = abs((places - centres + 0.5) * (1 / stretch))
    weights = taps * np.select([x < 1, x < 2], [(1.5 * x - 2.5) * x * x + 1, (((x - 5) * x + 8) * x - 4) * -0.5])
    weights = weights / weights.cumsum(1)[:, -1:] * 2**22
    weights = np.trunc(weights + np.copysign(0.5, weights)).astype(np.int64)

    values = picture.astype(np.int64)
    sums, alpha = np.tensordot(weights, values, 1), values[..., -1:]
    varies = np.array([np.ptp(alpha[row], axis=0) > 0 for row in taps])
    weighted = quotient(np.tensordot(weights, values * alpha, 1), np.maximum(sums[..., -1:], 1))
    result = quotient(sums, 2**22)
    result[..., :-1] = np.where(varies & (sums[..., -1:] > 0), weighted, result)[..., :-1]
    return result


def test_colours_are_weighted_by_alpha(device, tmp_path):
    random = seeded("alpha")
    width, height = (int(side) for side in random.integers(10, 50, 2))

    def reference(picture):
        return bicubic_pass(bicubic_pass(picture.swapaxes(0, 1), width).swapaxes(0, 1), height)

    sources = pictures(random, TRANSLUCENT)
    assert_stages_equal(reference, sources, f"resize:{width}x{height},filter=bicubic", device, tmp_path)


@pytest.mark.parametrize("left", [1, 2, 15])
def test_a_pass_along_the_columns_starts_at_any_byte(left, device, tmp_path):
    """The crop becomes part of the only pass. The taller pictures have too many taps for the GPU's shared memory."""
    width, kept, height = 170, 150, 20
    sources = noise(seeded("columns"), *((rows, width, channels) for rows in (33, 400) for channels in ANY))

    def reference(picture):
        if picture.shape[2] in TRANSLUCENT:
            return bicubic_pass(picture, height)[:, left : left + kept]
        return resized(lambda *_: (width, height), "bicubic")(picture)[:, left : left + kept]

    pipeline = f"resize:{width}x{height},filter=bicubic crop:{kept}x{height},x={left},y=0"
    assert_stages_equal(reference, sources, pipeline, device, tmp_path)


def test_hidden_colours_never_bleed_and_one_alpha_changes_nothing(device, tmp_path):
    blue_beside_hidden_red = np.full((40, 90, 4), (255, 0, 0, 0), np.uint8)
    blue_beside_hidden_red[:, :45] = (0, 0, 255, 255)
    flat = np.full((40, 90, 4), (200, 100, 50, 3), np.uint8)
    (colours,) = noise(seeded("one alpha"), (70, 110, 3))
    one_alpha = [np.dstack([colours, np.full(colours.shape[:2], alpha, np.uint8)]) for alpha in (255, 77, 0)]

    sources = [blue_beside_hidden_red, flat, colours, *one_alpha]
    (edge, still_flat, plain, *with_alpha), _ = run_folder(sources, "resize:45x20", device, tmp_path)

    assert edge[:, :23, 3].all()
    assert (edge[edge[..., 3] > 0][:, :3] == (0, 0, 255)).all()
    np.testing.assert_array_equal(still_flat, flat[:20, :45])
    for source, result in zip(one_alpha, with_alpha, strict=True):
        np.testing.assert_array_equal(result, np.dstack([plain, source[:20, :45, 3]]))


@pytest.mark.parametrize("along_rows", [True, False])
def test_taps_of_one_alpha_are_not_weighted_in_a_translucent_image(along_rows, device, tmp_path):
    """Weighting them would change only about one sample in 30,000, since the weights nearly sum to one."""
    picture = seeded("stripes of alpha").integers(0, 256, (700, 600, 4), dtype=np.uint8)
    picture[..., 3] = np.arange(700)[:, None] // 50 * 18 + 9
    expected, size = bicubic_pass(picture, 433), "600x433"
    if along_rows:
        picture, expected, size = picture.swapaxes(0, 1), expected.swapaxes(0, 1), "433x600"
    (result,), _ = run_folder([picture], f"resize:{size},filter=bicubic", device, tmp_path)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("along_rows", [True, False])
def test_one_alpha_is_not_weighted_where_the_weights_are_far_from_summing_to_one(along_rows, device, tmp_path):
    """Each of these taps' weights is rounded from just over 42.5 to 43, so weighting would darken by a hundredth."""
    taps, weight = 98_689, 43
    boxes = seeded("long boxes").integers(0, 256, (2, taps, 1, 4), dtype=np.uint8)
    boxes[0, ..., 3] = 200
    values = boxes.astype(np.int64)
    expected = quotient(weight * values.sum(1), 2**22)
    expected[1, :, :3] = quotient((values[1, ..., :3] * values[1, ..., 3:]).sum(0), values[1, ..., 3:].sum(0))
    picture, size = boxes.reshape(2 * taps, 1, 4), "1x2"
    if along_rows:
        picture, expected, size = picture.swapaxes(0, 1), expected.swapaxes(0, 1), "2x1"
    (result,), _ = run_folder([picture], f"resize:{size},filter=box", device, tmp_path)
    np.testing.assert_array_equal(result, expected)
