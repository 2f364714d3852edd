"""Pages of text as a scanner would give them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

TEXT = "the of a scanned page is turned by hand and light falls unevenly on paper Monday 1907 quickly judge"


def typeset(random, size=(827, 1169), columns=1, lines=None):
    """Black on white, with wide margins. The columns' lines do not meet."""
    page = Image.new("L", size, 255)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(size[0] / 60)
    margin, pitch = size[0] * 0.14, size[0] / 44
    width = (size[0] - 2 * margin) / columns
    for column in range(columns):
        for top in np.arange(margin + column * random.uniform(0.1, 0.5) * pitch, size[1] - margin, pitch)[:lines]:
            text = " ".join(random.choice(TEXT.split(), 30))[: int(88 / columns) - 4]
            draw.text((round(margin + column * width), round(top)), text, 0, font)
    return page


def scanned(random, page, degrees, shade=0.0, noise=0.0):
    """Turned clockwise, and darker by the share `shade` in the top left corner. The shape is (H, W, 1)."""
    levels = 30 + np.asarray(page.rotate(-degrees, Image.BICUBIC, fillcolor=255), np.float32) * (210 / 255)
    across, down = (np.linspace(1, 0, side, dtype=np.float32) for side in page.size)
    levels *= 1 - shade * (0.7 * across + 0.3 * down[:, None])
    levels += noise * random.standard_normal(levels.shape, np.float32)
    return levels.round().clip(0, 255).astype(np.uint8)[..., None]
