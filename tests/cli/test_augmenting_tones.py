"""The tone stages that augmentation draws, against Pillow's ImageEnhance and ImageOps."""

import numpy as np
import pytest
from PIL import ImageEnhance, ImageOps
from stage_cases import ANY, assert_stages_equal, chain, keeping_alpha, per_channel, pictures, seeded, through_pillow


def enhanced(name, factor):
    enhancer = getattr(ImageEnhance, name.title())
    return f"{name}:{factor}", through_pillow(lambda image: enhancer(image).enhance(factor))


def operated(text, function, *arguments):
    """ImageOps refuses alpha, and treats each channel alone."""
    one = through_pillow(lambda image: function(image, *arguments))
    return text, keeping_alpha(per_channel(lambda plane: one(plane[..., None])))


STAGES = [
    *(enhanced(name, factor) for name in ("brightness", "contrast", "sharpness") for factor in (0, 0.37, 1.9, 1000)),
    *(operated(f"posterize:{bits}", ImageOps.posterize, bits) for bits in (0, 3, 8)),
    *(operated(f"solarize:{level}", ImageOps.solarize, level) for level in (0, 93.5, 255, 256)),
    operated("solarize", ImageOps.solarize),
    *(operated(f"autocontrast:{cut}", ImageOps.autocontrast, cut) for cut in (0.7, 10, 50)),
    operated("autocontrast", ImageOps.autocontrast),
    operated("equalize:like=pillow", ImageOps.equalize),
]


def sources(random):
    """With narrow and lopsided histograms, and flat channels."""
    made = pictures(random, ANY)
    for channels in ANY:
        middles, spreads = random.integers(30, 220, channels), random.integers(0, 40, channels)
        made.append(np.uint8(np.clip(random.normal(middles, spreads, (37, 90, channels)), 0, 255)))
        made.append(np.uint8(np.minimum(random.exponential(300, (20, 26, channels)), 200)))
    return made


@pytest.mark.parametrize(("text", "reference"), STAGES, ids=[text for text, _ in STAGES])
def test_equals_pillow(text, reference, device, tmp_path):
    assert_stages_equal(reference, sources(seeded(text)), text, device, tmp_path)


def test_a_chain_with_joined_tables_and_two_measurements(device, tmp_path):
    text, reference = chain(
        enhanced("brightness", 1.2),
        operated("posterize:6", ImageOps.posterize, 6),
        operated("solarize:200", ImageOps.solarize, 200),
        enhanced("contrast", 0.8),
        enhanced("sharpness", 1.5),
        operated("autocontrast:2", ImageOps.autocontrast, 2),
    )
    assert_stages_equal(reference, sources(seeded("chain")), text, device, tmp_path)
