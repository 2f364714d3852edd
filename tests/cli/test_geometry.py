"""The stages that only move pixels, against NumPy and torchvision's center_crop."""

import numpy as np
import pytest
from stage_cases import ANY, TRANSLUCENT, assert_stages_equal, chain, pictures, seeded, through_pillow, to_pillow


def cropped(width, height, x=None, y=None):
    """Pillow's crop gives zeros outside the image."""

    def start(side, kept):
        return round((side - kept) / 2) if kept <= side else -((kept - side) // 2)

    def apply(image):
        left, top = start(image.width, width) if x is None else x, start(image.height, height) if y is None else y
        return image.crop((left, top, left + width, top + height))

    places = "".join(f",{name}={value}" for name, value in (("x", x), ("y", y)) if value is not None)
    return f"crop:{width}x{height}{places}", through_pillow(apply)


def padded(text, size=(0, 0), border=0, color=(0, 0, 0, 0)):
    def apply(picture):
        colors = color[:3] if picture.shape[2] >= 3 else to_pillow(np.uint8([[color[:3]]])).convert("L").tobytes()
        fills = [*colors, color[3]] if picture.shape[2] in TRANSLUCENT else colors
        spare = [max(wanted - side, 2 * border) for wanted, side in zip(size[::-1], picture.shape, strict=False)]
        margins = [(extra // 2, extra - extra // 2) for extra in spare]
        return np.dstack([np.pad(picture[..., c], margins, constant_values=fill) for c, fill in enumerate(fills)])

    return text, apply


def pad_to_size(random):
    size = random.integers(10, 100, 2)
    return padded(f"pad:{size[0]}x{size[1]}", size=size)


def pad_by_border(random):
    border, color = random.integers(1, 20), random.bytes(4)
    return padded(f"pad:border={border},color=#{color.hex()}", border=border, color=tuple(color))


TURNS = {
    "transpose": lambda picture: picture.swapaxes(0, 1),
    "flip:horizontal": lambda picture: np.flip(picture, 1),
    "flip:vertical": lambda picture: np.flip(picture, 0),
    "rotate:90": lambda picture: np.rot90(picture, -1),
    "rotate:180": lambda picture: np.rot90(picture, 2),
    "rotate:270": lambda picture: np.rot90(picture, 1),
}


def joined(random):
    """Stages that the planner makes one index map of."""
    turns = [(name, TURNS[name]) for name in random.choice(list(TURNS), 3)]
    return chain(turns[0], cropped(*random.integers(10, 60, 2)), turns[1], pad_by_border(random), turns[2])


# Each case draws a stage's text and its reference.
CASES = {
    **{text: lambda r, text=text: (text, TURNS[text]) for text in TURNS},
    "planar": lambda r: ("planar", lambda picture: np.moveaxis(picture, 2, 0)),
    "crop-centred": lambda r: cropped(*r.integers(2, 40, 2)),
    "crop-placed": lambda r: cropped(*r.integers(2, 90, 2), *r.integers(-10, 10, 2)),
    "pad-size": pad_to_size,
    "pad-border": pad_by_border,
    "joined": joined,
}


@pytest.mark.parametrize("case", CASES)
def test_stage_equals_its_reference(case, device, tmp_path):
    random = seeded(case)
    pipeline, reference = CASES[case](random)
    assert_stages_equal(reference, pictures(random, ANY), pipeline, device, tmp_path)


def test_crop_equals_torchvision(device, tmp_path):
    functional = pytest.importorskip("torchvision.transforms.functional")
    random = seeded("center_crop")
    width, height = (int(side) for side in random.integers(2, 40, 2))
    reference = through_pillow(lambda image: functional.center_crop(image, [height, width]))
    assert_stages_equal(reference, pictures(random, ANY), f"crop:{width}x{height}", device, tmp_path)
