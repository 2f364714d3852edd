"""normalize and the training-set recipe, bit for bit against torchvision and against its formula."""

import numpy as np
import pytest
from command import imgpipe, parse_rows
from PIL import Image
from stage_cases import ANY, assert_stages_equal, decimal, pictures, seeded, to_pillow

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
RECIPE = "rgb resize:short=256,filter=bilinear crop:224 normalize:mean=0.485/0.456/0.406,std=0.229/0.224/0.225 planar"


def normalized(picture, mean, std):
    return (picture.astype(np.float32) / np.float32(255) - np.float32(mean)) / np.float32(std)


@pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("f16", np.float16)])
@pytest.mark.parametrize("listed", [1, 4])
def test_normalize_equals_its_formula(listed, name, dtype, device, tmp_path):
    random = seeded(name)
    mean, std = ([decimal(random, low, 1) for _ in range(listed)] for low in (-1, 0.01))
    pipeline = f"normalize:mean={'/'.join(map(str, mean))},std={'/'.join(map(str, std))},type={name}"
    sources = pictures(random, ANY if listed == 1 else [listed])
    assert_stages_equal(
        lambda picture: normalized(picture, mean, std).astype(dtype), sources, pipeline, device, tmp_path
    )


@pytest.mark.filterwarnings("ignore:overflow")
def test_halves_overflow_and_underflow_as_in_numpy(tmp_path):
    ramp = np.dstack([np.arange(256, dtype=np.uint8)[None]] * 2)
    mean, std = (0.5, 0.5), (0.000002, 1000)

    def reference(picture):
        return np.moveaxis(normalized(picture, mean, std).astype(np.float16), 2, 0)

    assert_stages_equal(reference, [ramp], "normalize:mean=0.5,std=0.000002/1000,type=f16 planar", "cpu", tmp_path)


def by_formula():
    def transform(image):
        width, height = (side * 256 // min(image.size) for side in image.size)
        left, top = round((width - 224) / 2), round((height - 224) / 2)
        image = image.resize((width, height), Image.Resampling.BILINEAR).crop((left, top, left + 224, top + 224))
        return np.moveaxis(normalized(np.asarray(image), MEAN, STD), 2, 0)

    return transform


def by_torchvision():
    transforms = pytest.importorskip("torchvision.transforms")
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
    return lambda image: transforms.Compose(steps)(image).numpy()


@pytest.mark.parametrize("make_transform", [by_formula, by_torchvision])
def test_training_set_recipe(make_transform, device, tmp_path):
    transform, random = make_transform(), seeded("recipe")
    (tmp_path / "train").mkdir()
    sizes = [(375, 500), (500, 333), (256, 256), (256, 301), (49, 49), *random.integers(20, 700, (7, 2))]
    for index, size in enumerate(sizes):
        picture = random.integers(0, 256, (*size, 1 if index % 4 == 3 else 3), dtype=np.uint8)
        to_pillow(picture).save(tmp_path / f"train/{index:02}.{'png' if index % 3 == 2 else 'jpg'}")

    result = imgpipe("train/", "-o", "train.npy", "-p", RECIPE, "-d", device, "--report", "-", cwd=tmp_path)

    rows, stack = parse_rows(result.stdout), np.load(tmp_path / "train.npy")
    assert [row["ran"]["stages"] for row in rows] == [device] * len(sizes)
    expected = np.stack([transform(Image.open(tmp_path / row["input"]).convert("RGB")) for row in rows])
    np.testing.assert_array_equal(stack.view(np.uint32), expected.view(np.uint32), strict=True)


def test_numbers_for_other_channels_fail_that_image(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "gray.png")
    result = imgpipe("gray.png", "-o", "out.npy", "-p", "normalize:mean=0.1/0.2/0.3", status=1, cwd=tmp_path)
    assert b"for 3 channels, but the image has 1; put `rgb` earlier" in result.stderr
    assert not (tmp_path / "out.npy").exists()
