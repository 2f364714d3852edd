"""What the tests of the stages share: seeded pictures, and the parts that references are made of."""

import os

import numpy as np
from command import run_folder
from PIL import Image

SEED = int(os.environ.get("IMGPIPE_SEED", "1"), 0)
OPAQUE, TRANSLUCENT, ANY = (1, 3), (2, 4), (1, 2, 3, 4)


def pictures(random, channel_counts):
    """Single pixels, single rows and columns, and sizes that cross the edges of the GPU's tiles."""
    made = []
    for channels in channel_counts:
        sizes = [(1, 1), (1, random.integers(2, 90)), (random.integers(2, 90), 1), (2, 3)]
        sizes += [
            (random.integers(65, 80), random.integers(4, 30)),
            (random.integers(4, 12), random.integers(257, 300)),
        ]
        made += [random.integers(0, 256, (*size, channels), dtype=np.uint8) for size in sizes]
        made.append(random.choice(np.uint8([0, 255]), (*random.integers(5, 40, 2), channels), p=[0.2, 0.8]))
    return made


def to_pillow(picture):
    return Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)


def through_pillow(function):
    return lambda picture: np.atleast_3d(function(to_pillow(picture)))


def per_channel(function):
    return lambda picture: np.dstack([function(np.ascontiguousarray(plane)) for plane in np.moveaxis(picture, 2, 0)])


def keeping_alpha(function):
    def apply(picture):
        result = function(picture)
        if picture.shape[2] in TRANSLUCENT:
            result[..., -1] = picture[..., -1]
        return result

    return apply


def quotient(numerator, denominator):
    return np.clip((2 * numerator + denominator) // (2 * denominator), 0, 255).astype(np.uint8)


def chain(*stages):
    """Each stage, like the result, is a pipeline's text and its reference."""

    def apply(picture):
        for _, reference in stages:
            picture = reference(picture)
        return picture

    return " ".join(text for text, _ in stages), apply


def decimal(random, low, high):
    return round(random.uniform(low, high), 3)


def seeded(name):
    return np.random.default_rng([SEED, *name.encode()])


def assert_stages_equal(reference, sources, pipeline, device, folder, *options):
    """Floats must agree in every bit."""
    results, _ = run_folder(sources, pipeline, device, folder, *options)
    for source, result in zip(sources, results, strict=True):
        expected, where = reference(source), f"{pipeline} on {source.shape}, seed {SEED}"
        np.testing.assert_array_equal(result, expected, where, strict=True)
        assert result.tobytes() == expected.tobytes(), where
