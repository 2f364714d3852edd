"""The colour and tone stages against Pillow, OpenCV and their formulas."""

import cv2
import numpy as np
import pytest
from command import ROOT, imgpipe
from PIL import Image, ImageColor, ImageOps
from stage_cases import (
    ANY,
    TRANSLUCENT,
    assert_stages_equal,
    chain,
    decimal,
    keeping_alpha,
    per_channel,
    pictures,
    quotient,
    seeded,
    through_pillow,
    to_pillow,
)


def in_color(picture):
    return picture if picture.shape[2] >= 3 else np.dstack([picture[..., :1]] * 2 + [picture])


def on_background(picture, color):
    if picture.shape[2] not in TRANSLUCENT:
        return picture
    background = np.array(list(color[:1] if len(set(color)) == 1 else color))
    alpha = picture[..., -1:].astype(np.int64)
    return quotient(picture[..., :-1] * alpha + background * (255 - alpha), 255)


def flatten(color):
    return f"flatten:#{color.hex()}", lambda picture: on_background(picture, color)


def curve(text, function):
    table = np.clip(np.floor(function(np.arange(256.0)) + 0.5), 0, 255).astype(np.uint8)
    return text, keeping_alpha(lambda picture: table[picture])


def invert():
    return curve("invert", lambda v: 255 - v)


def gamma(value):
    return curve(f"gamma:{value}", lambda v: 255 * (v / 255) ** (1 / value))


def levels(low, high):
    return curve(f"levels:{low}/{high}", lambda v: 255 * (v - low) / (high - low))


def threshold(level):
    otsu = (0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    settings = otsu if level == "otsu" else (int(level), 255, cv2.THRESH_BINARY)
    return f"threshold:{level}", keeping_alpha(per_channel(lambda plane: cv2.threshold(plane, *settings)[1]))


def recolor(matrix):
    fixed = np.floor(matrix * 65536 + 0.5).astype(np.int64)

    def apply(picture):
        result = in_color(picture).copy()
        result[..., :3] = quotient(result[..., :3] @ fixed[:, :3].T + fixed[:, 3:].sum(1), 65536)
        return result

    return f"recolor:{'/'.join(map(str, matrix.ravel()))}", apply


# Each case draws a stage's text and its reference.
CASES = {
    "gray": lambda r: ("gray", through_pillow(lambda image: image.convert("LA" if "A" in image.mode else "L"))),
    "flatten-color": lambda r: flatten(r.bytes(3)),
    "flatten-gray": lambda r: flatten(r.bytes(1) * 3),
    "invert": lambda r: invert(),
    "gamma": lambda r: gamma(decimal(r, 0.2, 5)),
    "levels": lambda r: levels(*sorted(r.choice(256, 2, replace=False))),
    "threshold": lambda r: threshold(r.integers(0, 256)),
    "joined-tables": lambda r: chain(gamma(decimal(r, 0.2, 5)), invert(), levels(r.integers(0, 99), 200)),
    "otsu": lambda r: threshold("otsu"),
    "equalize": lambda r: ("equalize", keeping_alpha(per_channel(cv2.equalizeHist))),
    "recolor": lambda r: recolor(r.uniform(-0.5, 1, (3, 3)).round(6)),
    "recolor-offsets": lambda r: recolor((r.uniform(-1, 1, (3, 4)) * [2, 2, 2, 255]).round(6)),
    "recolor-largest": lambda r: recolor(r.choice([-510.0, 510.0], (3, 4))),
}


def assorted(random):
    """Few levels give Otsu's method ties, and a constant picture has nothing to spread."""
    few = [random.choice(random.integers(0, 256, count, np.uint8), (6, 4, 3)) for count in (1, 2, 3, 3, 4, 9)]
    bell = np.clip(random.normal(100, 20, (150, 200, 3)), 0, 255).astype(np.uint8)
    return [*pictures(random, ANY), *few, bell]


@pytest.mark.parametrize("case", CASES)
def test_stage_equals_its_reference(case, device, tmp_path):
    random = seeded(case)
    pipeline, reference = CASES[case](random)
    assert_stages_equal(reference, assorted(random), pipeline, device, tmp_path)


def test_rgb_flattens_on_the_background(device, tmp_path):
    random = seeded("rgb")
    color = random.bytes(3)
    every_level_and_alpha = np.dstack(np.indices((256, 256), np.uint8))
    sources = [*pictures(random, ANY), every_level_and_alpha]

    def reference(picture):
        return on_background(in_color(picture), color)

    assert_stages_equal(reference, sources, "rgb", device, tmp_path, "--background", f"#{color.hex()}")


@pytest.mark.parametrize(
    ("channels", "at", "opacity", "corner"),
    [
        (4, "bottom-right", 1, lambda spare_x, spare_y: (spare_x, spare_y)),
        (4, "center", 0.37, lambda spare_x, spare_y: (spare_x // 2, spare_y // 2)),
        (3, "top", 0.5, lambda spare_x, _: (spare_x // 2, 0)),
        (2, "-7/3", 1, lambda *_: (-7, 3)),
    ],
)
def test_overlay_equals_pillow(channels, at, opacity, corner, device, tmp_path):
    random = seeded(at)
    mark = to_pillow(random.integers(0, 256, (*random.integers(9, 70, 2), channels), dtype=np.uint8))
    mark.save(tmp_path / "mark.png")
    mark = mark.convert("RGBA")
    mark.putalpha(mark.getchannel("A").point(lambda alpha: int(alpha * opacity + 0.5)))

    def apply(image):
        layer = Image.new("RGBA", image.size)
        layer.paste(mark, corner(image.width - mark.width, image.height - mark.height))
        mode = image.mode.replace("L", "RGB") if channels >= 3 else image.mode
        return Image.alpha_composite(image.convert("RGBA"), layer).convert(mode)

    pipeline = f'overlay:"{tmp_path}/mark.png",at={at},opacity={opacity}'
    assert_stages_equal(through_pillow(apply), pictures(random, ANY), pipeline, device, tmp_path)


@pytest.mark.parametrize(
    ("at", "scale", "corner"),
    [
        ("bottom-right", 0.25, lambda x, y: (x - 6, y - 6)),
        ("top", 1, lambda x, y: (x // 2, 6)),
        ("left", 0.6, lambda x, y: (6, y // 2)),
    ],
)
def test_a_scaled_mark_equals_pillow(at, scale, corner, device, tmp_path):
    """The mark is opaque, since resize rounds translucent colours less often than Pillow does."""
    random = seeded(at)
    original = to_pillow(random.integers(0, 256, (23, 40, 3), dtype=np.uint8)).convert("RGBA")
    original.save(tmp_path / "mark.png")

    def apply(image):
        width = max(int(scale * image.width + 0.5), 1)
        mark = original.resize((width, max(int(23 * width / 40 + 0.5), 1)), Image.LANCZOS)
        mark.putalpha(mark.getchannel("A").point(lambda alpha: int(alpha * 0.7 + 0.5)))
        layer = Image.new("RGBA", image.size)
        layer.paste(mark, corner(image.width - mark.width, image.height - mark.height))
        return Image.alpha_composite(image.convert("RGBA"), layer).convert(image.mode.replace("L", "RGB"))

    pipeline = f'overlay:"{tmp_path}/mark.png",at={at},opacity=0.7,scale={scale},margin=6'
    sources = [*pictures(random, (1, 3, 4)), random.integers(0, 256, (30, 40, 3), dtype=np.uint8)]
    assert_stages_equal(through_pillow(apply), sources, pipeline, device, tmp_path)


def test_a_margin_needs_a_named_place():
    refusal = imgpipe("a.png", "-o", "b.png", "-p", f"overlay:{ROOT}/assets/logo.png,at=3/4,margin=2", status=2)
    assert b"margin needs a place by name" in refusal.stderr


def test_css_colour_names_equal_pillows(tmp_path):
    names = sorted(ImageColor.colormap)
    pipeline = " ".join(f"erase:1x1,x={x},y=0,color={name.title() if x % 2 else name}" for x, name in enumerate(names))
    expected = np.uint8([[ImageColor.getcolor(name, "RGBA") for name in names]])
    assert_stages_equal(lambda _: expected, [np.zeros_like(expected)], pipeline, "cpu", tmp_path / "stages")
    purple, clear = np.uint8([[ImageColor.getrgb("rebeccapurple")]]), np.zeros((1, 1, 4), np.uint8)
    assert_stages_equal(lambda _: purple, [clear], "flatten", "cpu", tmp_path, "--background", "rebeccapurple")
    assert b"did you mean 'lavender'" in imgpipe("a.png", "-o", "b.png", "-p", "flatten:lavendar", status=2).stderr


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_mark_is_turned_upright(orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    to_pillow(seeded("mark").integers(0, 256, (5, 8, 3), dtype=np.uint8)).save(tmp_path / "mark.png", exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "mark.png")))
    pipeline = f'overlay:"{tmp_path}/mark.png"'
    assert_stages_equal(lambda _: upright, [np.zeros_like(upright)], pipeline, "cpu", tmp_path)
