"""The stages that change tones, against Pillow."""

import numpy as np
import pytest
from command import imgpipe
from PIL import Image, ImageEnhance
from stage_cases import ANY, assert_stages_equal, pictures, seeded, through_pillow


def saturated(factor):
    return through_pillow(lambda image: ImageEnhance.Color(image).enhance(factor))


def turned(turn):
    """As torchvision's adjust_hue has it for Pillow's images, but alpha stays."""

    def apply(picture):
        if picture.shape[2] < 3:
            return picture
        hue, *others = Image.fromarray(picture[..., :3]).convert("HSV").split()
        hue = hue.point(lambda level: (level + int(turn * 255)) % 256)
        return np.dstack([Image.merge("HSV", (hue, *others)).convert("RGB"), picture[..., 3:]])

    return apply


@pytest.mark.parametrize("factor", [0, 0.1, 1, 1.7, 1000])
def test_saturation_equals_pillow(factor, device, tmp_path):
    sources = pictures(seeded("saturation"), ANY)
    assert_stages_equal(saturated(factor), sources, f"saturation:{factor}", device, tmp_path)


@pytest.mark.parametrize("turn", [-0.5, -0.013, 0, 0.2, 0.5])
def test_hue_equals_pillow(turn, device, tmp_path):
    assert_stages_equal(turned(turn), pictures(seeded("hue"), ANY), f"hue:{turn}", device, tmp_path)


def test_hue_equals_pillow_for_every_colour(device, tmp_path):
    if device == "gpu" and b"Emulated" in imgpipe("devices").stdout:
        pytest.skip("the emulator has the CPU's arithmetic")
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3]
    assert_stages_equal(turned(0.1), [colours], "hue:0.1", device, tmp_path)
