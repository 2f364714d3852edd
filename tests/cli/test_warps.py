"""affine, rotate by any angle and erase, against Pillow."""

import numpy as np
import pytest
from command import imgpipe
from PIL import Image
from stage_cases import ANY, assert_stages_equal, chain, pictures, seeded, through_pillow

FILTERS = ["nearest", "bilinear", "bicubic"]


def fill_for(image, color):
    return Image.new("RGBA", (1, 1), tuple(color)).convert(image.mode).getpixel((0, 0))


def sheared(matrix, name, color=bytes(4)):
    def apply(image):
        resample = Image.Resampling[name.upper()]
        return image.transform(image.size, Image.Transform.AFFINE, matrix, resample, fillcolor=fill_for(image, color))

    return f"affine:{'/'.join(map(str, matrix))},filter={name},color=#{color.hex()}", through_pillow(apply)


def turned(angle, name, expand, color=bytes(4)):
    def apply(image):
        return image.rotate(-angle, Image.Resampling[name.upper()], expand, fillcolor=fill_for(image, color))

    return f"rotate:{angle},filter={name},color=#{color.hex()},expand={'yes' if expand else 'no'}", through_pillow(
        apply
    )


def erased(width, height, x, y, color):
    def apply(image):
        image = image.copy()
        image.paste(fill_for(image, color), (x, y, x + width, y + height))
        return image

    return f"erase:{width}x{height},x={x},y={y},color=#{color.hex()}", through_pillow(apply)


def check(stages, sources, device, folder):
    for index, (text, reference) in enumerate(stages):
        assert_stages_equal(reference, sources, text, device, folder / str(index))


@pytest.mark.parametrize("name", FILTERS)
def test_affine(name, device, tmp_path):
    random = seeded(f"affine {name}")
    anyhow = (np.array([1, 0, 0, 0, 1, 0]) + random.uniform(-1, 1, 6) * [0.4, 0.1, 3, 0.1, 0.4, 3]).tolist()
    # With tenths many points fall on the edges of pixels, where the ways of rounding disagree.
    matrices = [anyhow, [0.2, 0, 0.1, 0, 0.6, -0.3], [0.6, 0.2, -0.4, -0.2, 0.6, 0.8]]
    check([sheared(matrix, name, random.bytes(4)) for matrix in matrices], pictures(random, ANY), device, tmp_path)


@pytest.mark.parametrize("name", FILTERS)
def test_rotate(name, device, tmp_path):
    random = seeded(f"rotate {name}")
    stages = [turned(random.uniform(-400, 400), name, True, random.bytes(4)), turned(-45, name, False)]
    stages.append(chain(turned(90, name, False), turned(-450, name, True), turned(720, name, False)))
    check(stages, pictures(random, ANY), device, tmp_path)


def test_defaults(device, tmp_path):
    stages = [("rotate:7", turned(7, "bicubic", True)[1])]
    stages.append(("affine:1/0.3/-2/0/1/0", sheared([1, 0.3, -2, 0, 1, 0], "nearest")[1]))
    check(stages, pictures(seeded("defaults"), (3, 4)), device, tmp_path)


def test_sides_beyond_fixed_point(device, tmp_path):
    random = seeded("long")
    sources = [random.integers(0, 256, shape, dtype=np.uint8) for shape in [(3, 33001, 3), (33001, 2, 2)]]
    check([sheared([1.2, 0.00002, -0.6, 0.00002, 1.2, -0.6], "nearest")], sources, device, tmp_path)


def test_erase(device, tmp_path):
    random = seeded("erase")
    places = [(9, 20, 1, 2), (270, 3, -5, -1), (4, 4, 400, 0), (30, 99, 250, 3)]
    check([chain(*(erased(*place, random.bytes(4)) for place in places))], pictures(random, ANY), device, tmp_path)


@pytest.mark.parametrize(
    ("pipeline", "status", "cause"),
    [
        ("affine:1/2/0/2/4/0", 2, "must not be 0"),
        ("affine:1/0/0", 2, "6 numbers"),
        ("rotate:5,filter=lanczos", 2, "nearest, bilinear or bicubic"),
        ("affine:1e-8/0/0/0/1e-8/0 " * 50, 1, "beyond any number"),
        ("pad:60000x1 rotate:45", 1, "--max-pixels"),
    ],
    ids=range(5),
)
def test_refusals(pipeline, status, cause, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a.png")
    result = imgpipe(tmp_path / "a.png", "-o", tmp_path / "b.png", "-p", pipeline, status=status)
    assert cause in result.stderr.decode()
