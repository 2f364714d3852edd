"""The kinds of file in each job's folder: how one is drawn by its number and a seeded chance, and how it is written."""

import io
import math
import random
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

QUALITY = 90
GRAY = "gray"
MIXED_DISTINCT = 40
MIXED_SAMPLINGS = ("420", "422", "420", "444", "420", GRAY, "420", "440", "422", "411", "444")
MIXED_MEGAPIXELS = (0.1, 12)
LONG_SIDES, LONG_SIDE_SIGMA = (32, 4000), 0.6
WEB_QUALITIES = (70, 95)
ORIENTATION_TAG = 0x0112


@dataclass(frozen=True)
class Kind:
    size: tuple[int, int]
    suffix: str = "jpg"
    layout: str = "420"  # a JPEG's sampling or GRAY; a PNG's RGB, RGBA or P
    quality: int = QUALITY
    optimized: bool = False
    progressive: bool = False
    orientation: int | None = None  # of a phone's photograph, which has a profile too


def mixed(index: int, chance: random.Random) -> Kind:
    """Areas are spread evenly on a logarithmic scale, in an order that ties them to no sampling."""
    low, high = MIXED_MEGAPIXELS
    pixels = 1e6 * low * (high / low) ** (index * 17 % MIXED_DISTINCT / (MIXED_DISTINCT - 1))
    aspect = chance.choice((4 / 3, 3 / 2, 16 / 9, 1, 3 / 4, 2 / 3))
    size = round(math.sqrt(pixels * aspect)), round(math.sqrt(pixels / aspect))
    return Kind(size, layout=MIXED_SAMPLINGS[index % len(MIXED_SAMPLINGS)], progressive=index % 10 == 9)


def _long_side_around(median: int, chance: random.Random) -> int:
    return min(max(round(chance.lognormvariate(math.log(median), LONG_SIDE_SIGMA)), LONG_SIDES[0]), LONG_SIDES[1])


def _size(long: int, chance: random.Random) -> tuple[int, int]:
    short = round(long * chance.uniform(0.55, 1))
    return (short, long) if chance.random() < 0.3 else (long, short)


def imagenet(index: int, chance: random.Random) -> Kind:
    size = _size(500 if chance.random() < 0.7 else _long_side_around(400, chance), chance)
    (layout,) = chance.choices(("444", GRAY, "420"), (75, 1.5, 23.5))
    quality = 96 if chance.random() < 0.6 else chance.randint(*WEB_QUALITIES)
    return Kind(size, "jpg", layout, quality, optimized=chance.random() < 0.7, progressive=chance.random() < 0.01)


def scrape(index: int, chance: random.Random) -> Kind:
    """Of every twenty files, two are PNG and one is WebP."""
    size, quality = _size(_long_side_around(545, chance), chance), chance.randint(*WEB_QUALITIES)
    if index % 10 == 3:
        return Kind(size, "png", ("RGB", "RGBA", "P")[index // 10 % 3])
    if index % 20 == 7:
        return Kind(size, "webp", quality=quality)
    return Kind(size, quality=quality, progressive=chance.random() < 0.3)


def progressive(index: int, chance: random.Random) -> Kind:
    return Kind(_size(_long_side_around(545, chance), chance), quality=chance.randint(*WEB_QUALITIES), progressive=True)


def phone(index: int, chance: random.Random) -> Kind:
    return Kind((4032, 3024), orientation=6 if index % 2 else 1)


def _jpeg(picture: np.ndarray, kind: Kind) -> bytes:
    settings = [cv2.IMWRITE_JPEG_QUALITY, kind.quality, cv2.IMWRITE_JPEG_PROGRESSIVE, int(kind.progressive)]
    settings += [cv2.IMWRITE_JPEG_OPTIMIZE, int(kind.optimized)]
    if kind.layout == GRAY:
        picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    else:
        settings += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{kind.layout}")]
    return cv2.imencode(".jpg", picture, settings)[1].tobytes()


def _cut_out(image: Image.Image) -> Image.Image:
    """Opaque in the middle, clear in the corners, and soft between."""
    alpha = Image.radial_gradient("L").resize(image.size, Image.Resampling.BILINEAR)
    image.putalpha(alpha.point(lambda distance: min(max(8 * (190 - distance), 0), 255)))
    return image


def encode(picture: np.ndarray, kind: Kind, profile: bytes | None) -> bytes:
    """From OpenCV's channel order. A PNG has Pillow's defaults, level 6 with a filter for each row, as most have."""
    if kind.suffix == "jpg" and kind.orientation is None:
        return _jpeg(picture, kind)
    image, file = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)), io.BytesIO()
    if kind.suffix == "jpg":
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = kind.orientation
        image.save(file, "JPEG", quality=kind.quality, exif=exif, icc_profile=profile)
    elif kind.suffix == "webp":
        image.save(file, "WEBP", quality=kind.quality)
    elif kind.layout == "P":
        image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "PNG")
    else:
        (_cut_out(image) if kind.layout == "RGBA" else image).save(file, "PNG")
    return file.getvalue()
