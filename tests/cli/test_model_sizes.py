"""The sizes and places that models ask for, against Pillow and the arithmetic of their own libraries."""

import math
from fractions import Fraction

import numpy as np
import pytest
from command import imgpipe, run_folder
from PIL import Image
from stage_cases import ANY, OPAQUE, assert_stages_equal, pictures, seeded, through_pillow


def sources(name):
    random = seeded(name)
    sizes = [(*random.integers(3, 150, 2), 3) for _ in range(12)] + [(40, 40, 1), (42, 70, 1), (310, 3, 1)]
    return pictures(random, OPAQUE) + [random.integers(0, 256, size, np.uint8) for size in sizes]


def scaled(size, factor):
    return [max(1, math.floor(side * factor + Fraction(1, 2))) for side in size]


def with_limit(size, side, limit):
    """torchvision's Resize(side, max_size=limit)."""
    short, long = side, int(side * max(size) / min(size))
    if long > limit:
        short, long = max(1, int(limit * short / long)), limit
    return (short, long) if size[0] <= size[1] else (long, short)


def in_area(size, fewest, most, multiple):
    """Qwen2-VL's smart_resize."""
    rounded, pixels = [round(side / multiple) * multiple for side in size], math.prod(size)
    if math.prod(rounded) > most:
        return [max(1, math.floor(side / math.sqrt(pixels / most) / multiple)) * multiple for side in size]
    if math.prod(rounded) < fewest:
        return [math.ceil(side * math.sqrt(fewest / pixels) / multiple) * multiple for side in size]
    return rounded


RULES = {
    "width=35": lambda size: scaled(size, min(1, Fraction(35, size[0]))),
    "height=35": lambda size: scaled(size, min(1, Fraction(35, size[1]))),
    "long=60": lambda size: scaled(size, Fraction(60, max(size))),
    "scale=0.25": lambda size: scaled(size, Fraction(1, 4)),
    "scale=1.5": lambda size: scaled(size, Fraction(3, 2)),
    "short=30,max=50": lambda size: with_limit(size, 30, 50),
    "area=784/4000,multiple=28": lambda size: in_area(size, 784, 4000, 28),
    "area=500/900": lambda size: in_area(size, 500, 900, 1),
}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_equals_pillow_at_its_size(rule, device, tmp_path):
    reference = through_pillow(lambda image: image.resize(RULES[rule](image.size), Image.Resampling.LANCZOS))
    assert_stages_equal(reference, sources(rule), f"resize:{rule}", device, tmp_path)


def test_buckets_fill_the_nearest_and_the_first_of_a_tie(device, tmp_path):
    buckets = [(20, 45), (45, 20), (90, 40), (48, 12)]  # a square ties between three

    def filled(image):
        aspects = [Fraction(*bucket) / Fraction(*image.size) for bucket in buckets]
        box = buckets[np.argmin([max(aspect, 1 / aspect) for aspect in aspects])]
        scale = max(map(Fraction, box, image.size))
        image = image.resize([math.ceil(side * scale) for side in image.size], Image.Resampling.LANCZOS)
        left, top = (round((side - kept) / 2) for side, kept in zip(image.size, box, strict=True))
        return image.crop((left, top, left + box[0], top + box[1]))

    pipeline = "resize:buckets=" + "/".join(f"{width}x{height}" for width, height in buckets)
    assert_stages_equal(through_pillow(filled), sources("buckets"), pipeline, device, tmp_path)


@pytest.mark.parametrize("size", [(30, 20), (2, 309), (90, 40)])
def test_the_order_of_pillow_13(size, device, tmp_path):
    """Every Pillow filters one axis alike."""

    def in_two_passes(image):
        height_first = image.height - size[1] > max(0, 2 * (image.width - size[0]))
        between = (image.width, size[1]) if height_first else (size[0], image.height)
        return image.resize(between, Image.Resampling.BICUBIC).resize(size, Image.Resampling.BICUBIC)

    pipeline = f"resize:{size[0]}x{size[1]},filter=bicubic,order=pillow13"
    assert_stages_equal(through_pillow(in_two_passes), sources("order"), pipeline, device, tmp_path)


def test_a_resize_sees_nothing_outside_the_crop_before_it(device, tmp_path):
    reference = through_pillow(lambda image: image.crop((9, 4, 40, 27)).resize((17, 50), Image.Resampling.LANCZOS))
    assert_stages_equal(reference, sources("crop"), "crop:31x23,x=9,y=4 resize:17x50", device, tmp_path)


def test_crop_rounds_down_also_where_it_pads(device, tmp_path):
    def cropped(image):
        left, top = (image.width - 21) // 2, (image.height - 30) // 2
        return image.crop((left, top, left + 21, top + 30))

    made = pictures(seeded("down"), ANY)
    assert_stages_equal(through_pillow(cropped), made, "crop:21x30,round=down", device, tmp_path)


@pytest.mark.parametrize(
    ("values", "above", "below", "left", "right"),
    [
        ("20x10,at=top-left", 0, 6, 0, 13),
        ("20x10,at=bottom", 6, 0, 6, 7),
        ("20x10,at=right,border=2", 3, 3, 11, 2),
        ("20x10,at=3/9", 9, 0, 3, 10),
        ("aspect=1", 1, 2, 0, 0),
        ("aspect=1,at=top-left", 0, 3, 0, 0),
        ("aspect=1.75", 0, 0, 0, 0),
        ("aspect=2.5,border=1", 1, 1, 4, 4),
    ],
)
def test_pad_places_the_image(values, above, below, left, right, device, tmp_path):
    made = [seeded("pad").integers(1, 256, (4, 7, channels), np.uint8) for channels in ANY]
    margins = [(above, below), (left, right), (0, 0)]
    assert_stages_equal(lambda picture: np.pad(picture, margins), made, f"pad:{values}", device, tmp_path)


def test_rgb_may_drop_alpha(device, tmp_path):
    reference = through_pillow(lambda image: image.convert("RGB"))
    assert_stages_equal(reference, pictures(seeded("drop"), ANY), "rgb:alpha=drop", device, tmp_path)


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("resize:width=5,height=5", "exactly one of"),
        ("resize:fit=5,max=9", "max= goes with short="),
        ("resize:short=5,like=detr", "like= goes with max="),
        ("resize:long=5,multiple=2", "multiple= goes with area="),
        ("resize:area=9/5", "the fewest pixels first"),
        ("resize:buckets=5x5/", "each bucket"),
        ("resize:buckets=5x0", "each bucket"),
        ("pad:at=top", "pad needs"),
    ],
)
def test_a_mistake_is_named(stage, message, tmp_path):
    assert message in imgpipe(tmp_path, "-o", f"{tmp_path}/out/", "-p", stage, status=2).stderr.decode()


@pytest.mark.parametrize("stage", ["pad:60000000x1,aspect=0.001", "resize:scale=10000"])
def test_a_size_past_the_limit_is_refused(stage, tmp_path):
    run_folder([np.zeros((40, 40, 1), np.uint8)], "stats", "cpu", tmp_path)
    assert b"limit" in imgpipe(tmp_path / "in", "-o", f"{tmp_path}/big/", "-p", stage, status=1).stderr
