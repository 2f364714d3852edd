"""The stencil stages against OpenCV, and against their formulas where OpenCV defines nothing."""

import cv2
import numpy as np
import pytest
from command import imgpipe, run_folder
from stage_cases import (
    ANY,
    OPAQUE,
    SEED,
    TRANSLUCENT,
    assert_stages_equal,
    decimal,
    keeping_alpha,
    per_channel,
    pictures,
    quotient,
    seeded,
)


def window_sums(values, weights):
    """Exact sums along both axes, with reflected borders: a running total for each step in the weights."""
    steps = -np.diff(np.int64(weights), prepend=0, append=0)
    for _ in range(2):
        size = len(values)
        places = np.pad(np.arange(size), len(weights) // 2, mode="reflect")
        totals = np.cumsum(values[[0, *places]], axis=0, dtype=np.int64)
        values = sum(steps[tap] * totals[tap : tap + size] for tap in np.flatnonzero(steps)).swapaxes(0, 1)
    return values


def smoothed(picture, weights):
    sums = window_sums(picture, weights)
    result = quotient(sums, int(sum(weights)) ** 2)
    if picture.shape[2] in TRANSLUCENT:
        alpha = sums[..., -1:]
        products = window_sums(picture[..., :-1].astype(np.int64) * picture[..., -1:], weights)
        result[..., :-1] = np.where(alpha > 0, quotient(products, np.maximum(alpha, 1)), result[..., :-1])
    return result


def gaussian_weights(sigma):
    """Carrying each rounding error inward is the same as rounding the running total."""
    size = round(6 * sigma + 1) | 1
    tail = np.diff(np.rint(np.cumsum(256 * cv2.getGaussianKernel(size, sigma).ravel()[: size // 2])), prepend=0)
    return np.concatenate([tail, [256 - 2 * tail.sum()], tail[::-1]])


def blur(radius):
    side = 2 * radius + 1
    return f"blur:{radius}", per_channel(lambda plane: cv2.blur(plane, (side, side)))


def blur_by_formula(radius):
    return f"blur:{radius}", lambda picture: smoothed(picture, np.ones(2 * radius + 1))


def gaussian(sigma):
    return f"gaussian:{sigma}", per_channel(lambda plane: cv2.GaussianBlur(plane, (0, 0), sigma))


def gaussian_by_formula(sigma):
    return f"gaussian:{sigma}", lambda picture: smoothed(picture, gaussian_weights(sigma))


def sharpen(amount, sigma):
    def apply(picture):
        values = picture.astype(np.int64)
        detail = values - smoothed(picture, gaussian_weights(sigma))
        return quotient(256 * values + int(amount * 256 + 0.5) * detail, 256)

    return f"sharpen:{amount},sigma={sigma}", keeping_alpha(apply)


def sobel():
    def apply(plane):
        return quotient(abs(cv2.Sobel(plane, cv2.CV_16S, 1, 0)) + abs(cv2.Sobel(plane, cv2.CV_16S, 0, 1)), 1)

    return "sobel", keeping_alpha(per_channel(apply))


def convolve(weights, divide=None, repeat=1):
    weights = np.array(weights)

    def apply(plane):
        for _ in range(repeat):
            padded = np.pad(plane.astype(np.int64), len(weights) // 2, mode="reflect")
            sums = np.tensordot(np.lib.stride_tricks.sliding_window_view(padded, weights.shape), weights)
            plane = quotient(sums, divide or int(weights.sum()) or 1)
        return plane

    text = f"convolve:{'/'.join(map(str, weights.ravel()))},repeat={repeat}" + (f",divide={divide}" if divide else "")
    return text, keeping_alpha(per_channel(apply))


def morphology(name, radius, shape):
    element = cv2.getStructuringElement(cv2.MORPH_CROSS if shape == "cross" else cv2.MORPH_RECT, (2 * radius + 1,) * 2)
    return f"{name}:{radius},shape={shape}", per_channel(lambda plane: getattr(cv2, name)(plane, element))


def median(radius):
    return f"median:{radius}", per_channel(lambda plane: cv2.medianBlur(plane, 2 * radius + 1))


# Each case draws a stage's text and its reference.
CASES = {
    "blur-0": (OPAQUE, lambda r: blur(0)),
    "blur-small": (OPAQUE, lambda r: blur(r.integers(1, 4))),
    "blur-large": (OPAQUE, lambda r: blur(r.integers(4, 82))),
    "blur-alpha": (TRANSLUCENT, lambda r: blur_by_formula(r.integers(1, 4))),
    "blur-1000": (ANY, lambda r: blur_by_formula(1000)),
    "gaussian-0.1": (OPAQUE, lambda r: gaussian(0.1)),
    "gaussian-narrow": (OPAQUE, lambda r: gaussian(decimal(r, 0.3, 1.05))),
    "gaussian-wide": (OPAQUE, lambda r: gaussian(decimal(r, 1.2, 12))),
    "gaussian-100": (OPAQUE, lambda r: gaussian(100)),
    "gaussian-alpha": (TRANSLUCENT, lambda r: gaussian_by_formula(1)),
    "sharpen": (ANY, lambda r: sharpen(decimal(r, 0.1, 3), decimal(r, 0.5, 1))),
    "sharpen-100": (ANY, lambda r: sharpen(100, decimal(r, 1.5, 4))),
    "sobel": (ANY, lambda r: sobel()),
    "convolve-3x3": (ANY, lambda r: convolve(r.integers(-3, 9, (3, 3)), repeat=3)),
    "convolve-sum-0": (OPAQUE, lambda r: convolve([[0, 1, 0], [1, -4, 1], [0, 1, 0]])),
    "convolve-negative": (OPAQUE, lambda r: convolve(r.integers(-9, 3, (5, 5)), divide=-r.integers(60, 200))),
    "convolve-largest": (ANY, lambda r: convolve(r.integers(32700, 32768, (15, 15)))),
    "erode-small": (ANY, lambda r: morphology("erode", r.integers(1, 4), "square")),
    "erode-1000": (ANY, lambda r: morphology("erode", 1000, "square")),
    "erode-cross": (ANY, lambda r: morphology("erode", r.integers(2, 20), "cross")),
    "dilate-large": (ANY, lambda r: morphology("dilate", r.integers(4, 16), "square")),
    "dilate-cross": (ANY, lambda r: morphology("dilate", 1, "cross")),
    **{f"median-{radius}": (ANY, lambda r, radius=radius: median(radius)) for radius in (1, 2, 3)},
}


@pytest.mark.parametrize("case", CASES)
def test_stage_equals_its_reference(case, device, tmp_path):
    random = seeded(case)
    channel_counts, draw = CASES[case]
    pipeline, reference = draw(random)
    assert_stages_equal(reference, pictures(random, channel_counts), pipeline, device, tmp_path)


@pytest.mark.parametrize("radii", [(4, 30), (100, 300)])
def test_wide_blur_of_long_pictures(radii, device, tmp_path):
    """Several GPU blocks share these rows, and start far down these columns."""
    random = seeded(f"long {radii}")
    pipeline, reference = blur_by_formula(random.integers(*radii))
    sizes = [(2, random.integers(4100, 4400)), (random.integers(330, 400), 3)]
    sources = [random.integers(0, 256, (*size, channels), dtype=np.uint8) for channels in ANY for size in sizes]
    assert_stages_equal(reference, sources, pipeline, device, tmp_path)


def test_largest_box_of_bright_translucent_pixels(device, tmp_path):
    """Their sums of alpha times colour need 38 bits."""
    sources = [seeded("bright").integers(250, 256, (9, 11, channels), dtype=np.uint8) for channels in TRANSLUCENT]
    pipeline, reference = blur_by_formula(1000)
    assert_stages_equal(reference, sources, pipeline, device, tmp_path)


@pytest.mark.parametrize("pipeline", ["blur:2 gaussian sharpen", "blur:7 gaussian:3 sharpen:1,sigma=2"])
def test_smoothing_obeys_the_alpha_rule(pipeline, device, tmp_path):
    blue_beside_hidden_red = np.full((40, 90, 4), (255, 0, 0, 0), np.uint8)
    blue_beside_hidden_red[:, :45] = (0, 0, 255, 255)
    flat = np.full((20, 30, 4), (200, 100, 50, 3), np.uint8)
    colours = np.random.default_rng(SEED).integers(0, 256, (30, 40, 3), dtype=np.uint8)
    one_alpha = [np.dstack([colours, np.full(colours.shape[:2], alpha, np.uint8)]) for alpha in (255, 77, 0)]

    sources = [blue_beside_hidden_red, flat, colours, *one_alpha]
    (edge, still_flat, plain, *with_alpha), _ = run_folder(sources, pipeline, device, tmp_path)

    visible = edge[..., 3] > 0
    assert visible[:, 45].all()
    assert (edge[visible][:, :3] == (0, 0, 255)).all()
    np.testing.assert_array_equal(still_flat, flat)
    for source, result in zip(one_alpha, with_alpha, strict=True):
        np.testing.assert_array_equal(result, np.dstack([plain, source[..., 3]]))


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [("convolve:1/1/1/1", b"odd square"), ("convolve:1,divide=0", b"divide cannot be 0")],
)
def test_wrong_parameters_are_explained(pipeline, message, tmp_path):
    picture = tmp_path / "dot.pgm"
    picture.write_bytes(b"P5 1 1 255 x")
    assert message in imgpipe(picture, "-o", tmp_path / "out.png", "-p", pipeline, status=2).stderr
