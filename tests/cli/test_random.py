"""Random stages: what they draw against the published distributions and torchvision, and the pixels against Pillow."""

import math
import os
import re
from collections import Counter
from random import Random

import numpy as np
import pytest
from command import imgpipe, parse_rows, run_folder
from PIL import Image, ImageEnhance, ImageOps
from stage_cases import SEED, seeded

WIDTH, HEIGHT, DRAWS = 120, 75, 4000
EVERYTHING = (
    "random_resized_crop:48x40 random_crop:40x36,pad=3 random_flip trivial_augment rand_augment "
    "color_jitter:brightness=0.4,contrast=0.4,saturation=0.4,hue=0.1 random_erase"
)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    Image.new("L", (WIDTH, HEIGHT)).save(folder / "0.pgm")
    for index in range(1, DRAWS):
        os.link(folder / "0.pgm", folder / f"{index}.pgm")
    return folder


def draws_of(folder, pipeline, *options):
    result = imgpipe(folder, "-p", f"{pipeline} stats", "-d", "cpu", "--seed", SEED, "--report", "-", *options)
    return [row["drawn"].removesuffix("stats").strip() for row in parse_rows(result.stdout)]


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


def assert_alike(ours, theirs):
    """Kolmogorov and Smirnov's test on each column. Equal distributions fail it once in a million times."""
    for one, other in zip(np.sort(ours, axis=0).T, np.sort(theirs, axis=0).T, strict=True):
        both = np.concatenate([one, other])
        gaps = np.searchsorted(one, both, "right") / len(one) - np.searchsorted(other, both, "right") / len(other)
        assert np.abs(gaps).max() < 2.7 * math.sqrt(1 / len(one) + 1 / len(other))


def assert_shares(drawn, weights):
    """Nothing else is drawn, and the counts pass a chi-square test."""
    counts, total = Counter(drawn), sum(weights.values())
    assert set(counts) <= set(weights)
    expected = {key: len(drawn) * weight / total for key, weight in weights.items()}
    freedom = len(weights) - 1
    assert sum((counts[key] - mean) ** 2 / mean for key, mean in expected.items()) < freedom + 6 * freedom**0.5 + 25


@pytest.fixture
def transforms():
    pytest.importorskip("torch").manual_seed(SEED)
    return pytest.importorskip("torchvision.transforms")


def described(rectangles):
    width, height, x, y = np.array(rectangles, dtype=float).T
    across, down = (x + 0.5) / (WIDTH - width + 1), (y + 0.5) / (HEIGHT - height + 1)
    return np.column_stack([width, height, x, y, width * height, width / height, across, down, across - down])


def published_rectangle(random, scale, ratio, spare, otherwise):
    for _ in range(10):
        area = WIDTH * HEIGHT * random.uniform(*scale)
        shape = math.exp(random.uniform(*map(math.log, ratio)))
        width, height = round(math.sqrt(area * shape)), round(math.sqrt(area / shape))
        if width + spare <= WIDTH and height + spare <= HEIGHT:
            return width, height, random.randint(0, WIDTH - width), random.randint(0, HEIGHT - height)
    return otherwise


CROPS = [
    ("", (0.08, 1), (3 / 4, 4 / 3), (100, 75, 10, 0)),
    (",scale=0.6/1,ratio=2/5", (0.6, 1), (2, 5), (120, 60, 0, 7)),
    (",scale=0.5/1,ratio=0.5/1", (0.5, 1), (0.5, 1), (75, 75, 22, 0)),
]


@pytest.mark.parametrize(("values", "scale", "ratio", "centre"), CROPS)
@pytest.mark.parametrize("reference", ["published", "torchvision"])
def test_resized_crops(values, scale, ratio, centre, reference, many, request):
    if reference == "published":
        random = Random(SEED)
        theirs = [published_rectangle(random, scale, ratio, 0, centre) for _ in range(5 * DRAWS)]
    else:
        draw, image = request.getfixturevalue("transforms").RandomResizedCrop.get_params, Image.open(many / "0.pgm")
        theirs = [draw(image, scale, ratio)[::-1] for _ in range(2 * DRAWS)]
    drawn = draws_of(many, f"random_resized_crop:8{values}")
    assert all(text.endswith(" resize:8x8,filter=bilinear") for text in drawn)
    ours = [tuple(numbers_in(text)[:4]) for text in drawn]
    assert ours.count(centre) / len(ours) == pytest.approx(theirs.count(centre) / len(theirs), abs=0.05)
    assert_alike(described(ours), described(theirs))


@pytest.mark.parametrize("reference", ["published", "torchvision"])
def test_erased_rectangles(reference, many, request):
    if reference == "published":
        random = Random(SEED)
        theirs = [published_rectangle(random, (0.02, 0.33), (1 / 3.3, 1 / 0.3), 1, None) for _ in range(5 * DRAWS)]
    else:
        transforms = request.getfixturevalue("transforms")
        eraser, image = transforms.RandomErasing(), transforms.ToTensor()(Image.open(many / "0.pgm"))
        theirs = [eraser.get_params(image, eraser.scale, eraser.ratio, [0])[3::-1] for _ in range(2 * DRAWS)]
    drawn = draws_of(many, "random_erase")
    assert_shares(list(map(bool, drawn)), {True: 1, False: 1})
    assert_alike(described([numbers_in(text) for text in drawn if text]), described(list(filter(None, theirs))))


def test_crops_and_flips_are_even_and_independent(many):
    drawn = draws_of(many, "random_crop:121x77,pad=2 random_flip random_flip:0.25,direction=vertical")
    weights = {
        f"pad:border=2 crop:121x77,x={x},y={y}{first}{second}": weight
        for x in range(4)
        for y in range(3)
        for first in ("", " flip:horizontal")
        for second, weight in (("", 3), (" flip:vertical", 1))
    }
    assert_shares(drawn, weights)


@pytest.mark.parametrize("reference", ["published", "torchvision"])
def test_jitter(reference, many, request):
    if reference == "published":
        theirs = seeded("jitter").uniform([0.6, 0, 0.5, -0.1], [1.4, 2.5, 0.7, 0.1], (5 * DRAWS, 4))
    else:
        jitter = request.getfixturevalue("transforms").ColorJitter(0.4, 1.5, (0.5, 0.7), 0.1)
        ranges = jitter.brightness, jitter.contrast, jitter.saturation, jitter.hue
        theirs = [jitter.get_params(*ranges)[1:] for _ in range(2 * DRAWS)]
    texts = draws_of(many, "color_jitter:brightness=0.4,contrast=1.5,saturation=0.5/0.7,hue=0.1")
    drawn = [dict(stage.split(":") for stage in text.split()) for text in texts]
    orders = list(map(tuple, drawn))
    assert len(set(orders)) == 24
    assert_shares(orders, dict.fromkeys(orders, 1))
    assert_alike(
        [[float(one[name]) for name in ("brightness", "contrast", "saturation", "hue")] for one in drawn], theirs
    )


def published_operations(magnitude, shear, shifts, degrees, factor, bits):
    """The 14 operations in both directions."""
    share = magnitude / 30
    for sign in (1, -1):
        lean, x, y, angle = (
            f"{sign * value:g}" if value else "0" for value in (share * shear, *shifts, share * degrees)
        )
        matrices = [f"1/{lean}/0/0/1/0", f"1/0/0/{lean}/1/0", f"1/0/{x}/0/1/0", f"1/0/0/0/1/{y}"]
        yield from (f"affine:{matrix},filter=nearest" for matrix in matrices)
        yield f"rotate:{angle},filter=nearest,expand=no"
        yield from (
            f"{name}:{1 + sign * share * factor:g}" for name in ("brightness", "saturation", "contrast", "sharpness")
        )
        yield from (f"posterize:{8 - round(magnitude / (30 / bits))}", f"solarize:{255 - 8.5 * magnitude:g}")
        yield from ("", "autocontrast", "equalize:like=pillow")


def to_four_decimals(texts):
    return [re.sub(r"\d\.\d{5,}", lambda number: f"{round(float(number[0]), 4):g}", text) for text in texts]


def test_trivial_augment(many):
    weights = Counter()
    for magnitude in range(31):
        shift = 15 if magnitude == 15 else 32 * magnitude // 30  # torchvision's floats fall just short of 16
        weights.update(published_operations(magnitude, 0.99, (shift, shift), 135, 0.99, 6))
    assert_shares(to_four_decimals(draws_of(many, "trivial_augment")), weights)


def test_rand_augment(many):
    shifts = [int(0.3 * 150 / 331 * side) for side in (WIDTH, HEIGHT)]
    operations = list(published_operations(9, 0.3, shifts, 30, 0.9, 4))
    weights = Counter(f"{first} {second}".strip() for first in operations for second in operations)
    assert_shares(to_four_decimals(draws_of(many, "rand_augment")), weights)


@pytest.mark.parametrize("magnitude", [None, 9, 22])
def test_augmented_pixels_are_among_torchvisions(magnitude, transforms, tmp_path):
    stage = "trivial_augment" if magnitude is None else f"rand_augment:ops=1,magnitude={magnitude}"
    source = seeded(stage).integers(20, 230, (37, 50, 3), dtype=np.uint8)
    if magnitude is None:
        space, magnitudes = transforms.TrivialAugmentWide()._augmentation_space(31), range(31)
    else:
        space, magnitudes = transforms.RandAugment()._augmentation_space(31, source.shape[:2]), [magnitude]
    apply, nearest = transforms.autoaugment._apply_op, transforms.InterpolationMode.NEAREST
    weights = Counter(
        apply(Image.fromarray(source), name, sign * float(values[at] if values.ndim else 0), nearest, None).tobytes()
        for name, (values, signed) in space.items()
        for at in magnitudes
        for sign in (1, -1 if signed else 1)
    )
    results, rows = run_folder([source] * DRAWS, stage, "cpu", tmp_path, "--seed", SEED)
    assert {row["drawn"] for row, result in zip(rows, results, strict=True) if result.tobytes() not in weights} == set()
    assert_shares([result.tobytes() for result in results], weights)


def shifted_hue(image, turn):
    hue, *others = image.convert("HSV").split()
    return Image.merge("HSV", [hue.point(lambda level: (level + int(255 * turn)) % 256), *others]).convert("RGB")


def erased(image, width, height, x, y):
    image = image.copy()
    image.paste(0, (x, y, x + width, y + height))
    return image


IN_PILLOW = {
    "affine": lambda image, *matrix: image.transform(image.size, Image.Transform.AFFINE, matrix),
    "autocontrast": ImageOps.autocontrast,
    "brightness": lambda image, factor: ImageEnhance.Brightness(image).enhance(factor),
    "contrast": lambda image, factor: ImageEnhance.Contrast(image).enhance(factor),
    "crop": lambda image, width, height, x, y: image.crop((x, y, x + width, y + height)),
    "equalize": ImageOps.equalize,
    "erase": erased,
    "flip": ImageOps.mirror,
    "hue": shifted_hue,
    "pad": ImageOps.expand,
    "posterize": ImageOps.posterize,
    "resize": lambda image, *size: image.resize(size, Image.Resampling.BILINEAR),
    "rotate": lambda image, angle: image.rotate(-angle),
    "saturation": lambda image, factor: ImageEnhance.Color(image).enhance(factor),
    "sharpness": lambda image, factor: ImageEnhance.Sharpness(image).enhance(factor),
    "solarize": ImageOps.solarize,
}


def photographs(count):
    random = seeded("photographs")
    return [random.integers(10, 240, (*random.integers(30, 90, 2), 3), dtype=np.uint8) for _ in range(count)]


def test_the_drawn_text_gives_the_pixels(device, tmp_path):
    sources = photographs(80)
    results, rows = run_folder(sources, EVERYTHING, device, tmp_path, "--seed", 5)
    assert {stage.split(":")[0] for row in rows for stage in row["drawn"].split()} == set(IN_PILLOW)
    for source, result, row in zip(sources, results, rows, strict=True):
        image = Image.fromarray(source)
        for stage in row["drawn"].split():
            numbers = (int(number) if number.is_integer() else number for number in numbers_in(stage))
            image = IN_PILLOW[stage.split(":")[0]](image, *numbers)
        np.testing.assert_array_equal(result, image, row["drawn"])
    for result, row in zip(results[:10], rows, strict=False):
        imgpipe(row["input"], "-o", tmp_path / "again.npy", "-p", row["drawn"], "-d", "cpu", "--overwrite")
        np.testing.assert_array_equal(np.load(tmp_path / "again.npy"), result, row["drawn"])


def test_a_jpeg_is_drawn_for_once_it_is_upright(device, tmp_path):
    (tmp_path / "in").mkdir()
    for index, source in enumerate(photographs(8)):
        exif = Image.Exif()
        exif[0x0112] = index + 1
        Image.fromarray(source).save(tmp_path / f"in/{index}.jpg", exif=exif)
    arguments = ["-o", f"{tmp_path}/out/", "-f", "npy", "-d", device, "--report", "-"]
    for row in parse_rows(imgpipe(tmp_path / "in", "-p", "random_resized_crop:16", *arguments).stdout):
        upright = ImageOps.exif_transpose(Image.open(row["input"]))
        width, height, x, y, *_ = map(int, numbers_in(row["drawn"]))
        expected = IN_PILLOW["resize"](upright.crop((x, y, x + width, y + height)), 16, 16)
        np.testing.assert_array_equal(np.load(row["output"]), expected)
        assert row["ran"]["stages"] == device
        assert (row["source"]["width"], row["source"]["height"]) == upright.size
        assert row["geometry"] == pytest.approx([16 / width, 0, -16 * x / width, 0, 16 / height, -16 * y / height])


def test_geometry_tells_where_each_pixel_came_from(tmp_path):
    y, x = np.indices((60, 90))
    places = np.dstack([x, y, np.full_like(x, 255)]).astype(np.uint8)
    pipeline = "random_crop:70x50 random_flip affine:0.9/0.2/-3/-0.1/1.1/2 rotate:33,filter=nearest"
    for result, row in zip(*run_folder([places] * 6, pipeline, "cpu", tmp_path), strict=True):
        shown = result[..., 2] == 255
        moved = (result[shown, :2] + 0.5) @ np.reshape(row["geometry"], (2, 3))[:, :2].T + row["geometry"][2::3]
        errors = moved - (np.argwhere(shown)[:, ::-1] + 0.5)
        assert np.abs(errors).max() < 1.5
        assert np.abs(errors.mean(axis=0)).max() < 0.1


def test_draws_depend_on_the_seed_and_the_relative_path_alone(tmp_path):
    for name in [*(f"pictures/{index}.png" for index in range(9)), "masks/7.png", "masks/8.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (WIDTH, HEIGHT)).save(tmp_path / name)
    drawn = draws_of(tmp_path / "pictures", "random_crop:9", "-j", 3)
    assert len(set(drawn)) > 7
    assert draws_of(tmp_path / "masks", "rgb random_crop:9", "-j", 1) == [f"rgb {text}" for text in drawn[7:]]
    other = imgpipe(tmp_path / "masks", "-p", "random_crop:9 stats", "--seed", SEED + 1, "--report", "-")
    assert [row["drawn"] for row in parse_rows(other.stdout)] != [f"{text} stats" for text in drawn[7:]]


@pytest.mark.parametrize(
    ("pipeline", "status", "cause"),
    [
        ("random_crop:9,pad=1", 1, "random_crop: 9x9 does not fit into 10x8"),
        ("random_resized_crop:4,scale=1/0.5", 2, "scale must be MIN/MAX"),
        ("random_erase:ratio=2/1", 2, "ratio must be MIN/MAX"),
        ("color_jitter", 2, "needs something to vary"),
        ("color_jitter:hue=-0.1", 2, "cannot be negative"),
        ("trivial_augment srgb", 2, "changes colours"),
        ("random_flip " * 17, 2, "a random stage takes 16"),
    ],
    ids=range(7),
)
def test_refusals(pipeline, status, cause, tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "a.png")
    result = imgpipe(tmp_path / "a.png", "-o", tmp_path / "b.png", "-p", pipeline, status=status)
    assert cause in result.stderr.decode()


def test_a_dry_run_shows_a_draw(tmp_path):
    Image.new("L", (8, 6)).save(tmp_path / "a.png")
    result = imgpipe(tmp_path / "a.png", "-o", tmp_path / "b.png", "-p", "random_flip:1 srgb", "--dry-run")
    assert "one of many draws: flip:horizontal srgb\n" in result.stdout.decode()
