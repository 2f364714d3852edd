"""Runs the last column of docs/guides/translations.md, and checks its results."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import ROOT, imgpipe
from converting import assert_close, opened, pixels_of
from handmade import p3_profile, saved
from PIL import Image, ImageCms, ImageOps
from tagged import EXIF, OWNER, exiftool

ROWS = re.findall(r"(?m)^\| (.*?) \|.*\| `(.*)` \|$", (ROOT / "docs/guides/translations.md").read_text())
LAKE = Image.open(ROOT / "assets/lake.jpg").convert("RGB")
LOGO = Image.open(ROOT / "assets/logo.png")
PHOTO = LAKE.resize((1024, 256))


def run(options, name, data):
    Path("in").mkdir()
    Path("in", name).write_bytes(data)
    shutil.copy(LOGO.filename, "logo.png")
    imgpipe("in/", "-o", "out/", *shlex.split(options))
    return {path.name: path.read_bytes() for path in Path("out").glob("a*")}


def gives(expected, source=PHOTO):
    def check(options):
        assert_close(pixels_of(run(options, "a.png", saved(source, "PNG", compress_level=0))["a.png"]), expected())

    return check


def as_pillow(make, source=PHOTO):
    return gives(lambda: pixels_of(make(source)), source)


def as_jpegtran(*arguments):
    def check(options):
        original = saved(PHOTO, "JPEG")
        expected = subprocess.run(["jpegtran", "-perfect", *arguments], input=original, capture_output=True, check=True)
        assert run(options, "a.jpg", original)["a.jpg"] == expected.stdout

    return check


def blurred(sigma):
    return cv2.GaussianBlur(np.asarray(PHOTO), (0, 0), sigma)


def on_canvas(image):
    canvas = Image.new("RGB", (500, 500), "white")
    canvas.paste(image.resize((500, 125), Image.LANCZOS), (0, 187))
    return canvas


def marked(image):
    image = image.convert("RGBA")
    image.alpha_composite(LOGO, (image.width - LOGO.width - 10, image.height - LOGO.height - 10))
    return image.convert("RGB")


def check_jpeg(options):
    on_white = Image.alpha_composite(Image.new("RGBA", LOGO.size, "white"), LOGO).convert("RGB")
    result = opened(run(options, "a.png", saved(LOGO, "PNG"))["a.jpg"])
    assert result.info["progressive"]
    assert_close(pixels_of(result), pixels_of(saved(on_white, "JPEG", quality=85)))


def check_webp_and_avif(options):
    source = PHOTO.crop((400, 100, 528, 196))
    results = {name: opened(data) for name, data in run(options, "a.png", saved(source, "PNG")).items()}
    assert {name: image.format for name, image in results.items()} == {"a.webp": "WEBP", "a.avif": "AVIF"}
    assert all(cv2.PSNR(pixels_of(image, "RGB"), pixels_of(source)) > 28 for image in results.values())


def check_set(options):
    results = run(options, "a.png", saved(PHOTO, "PNG"))
    assert results.keys() == {"a-s.png", "a-m.png"}
    for name, size in (("a-s.png", (320, 80)), ("a-m.png", (640, 160))):
        assert_close(pixels_of(results[name]), pixels_of(PHOTO.resize(size, Image.LANCZOS)))


def check_smaller(options):
    drawing = PHOTO.resize((256, 64)).quantize(12).convert("RGB")
    original = saved(drawing, "PNG", compress_level=9)
    result = run(options, "a.png", original)["a.png"]
    assert len(result) < len(original)
    assert_close(pixels_of(result, "RGB"), pixels_of(drawing))


def check_upright_srgb(options):
    tags = Image.Exif()
    tags.update({274: 6, 271: "Maker"})
    original = opened(data := saved(PHOTO, "PNG", exif=tags, icc_profile=p3_profile()))
    result = opened(run(options, "a.png", data)["a.png"])
    Path("p3.icc").write_bytes(p3_profile())
    expected = ImageCms.profileToProfile(ImageOps.exif_transpose(original), "p3.icc", ImageCms.createProfile("sRGB"))
    assert_close(pixels_of(result), pixels_of(expected), tolerance=1)
    assert result.info == {}


def check_resolution(options):
    original = saved(PHOTO, "JPEG", exif=b"Exif\0\0" + EXIF)
    assert_close(pixels_of(run(options, "a.jpg", original)["a.jpg"]), pixels_of(original))
    (tags,) = exiftool("out/a.jpg")
    assert (tags["JFIF:XResolution"], tags["IFD0:YResolution"], tags["IFD0:Copyright"]) == (300, 300, OWNER)


CHECKS = {
    "Shrink into a box": as_pillow(lambda image: image.resize((800, 200), Image.LANCZOS)),
    "Shrink to a width": as_pillow(lambda image: image.resize((400, 100), Image.LANCZOS)),
    "Halve": as_pillow(lambda image: image.resize((512, 128), Image.LANCZOS)),
    "Square thumbnails": as_pillow(
        lambda image: image.resize((512, 256), Image.LANCZOS).crop((128, 0, 384, 256)), LAKE.resize((600, 300))
    ),
    "Fit on a white canvas": as_pillow(on_canvas),
    "Crop": as_pillow(lambda image: image.crop((40, 20, 340, 220))),
    "Trim a border": gives(lambda: pixels_of(PHOTO), ImageOps.expand(PHOTO, (3, 5, 7, 9), "magenta")),
    "Add a border": as_pillow(lambda image: ImageOps.expand(image, 10, "navy")),
    "Turn": as_jpegtran("-rotate", "90"),
    "Mirror": as_jpegtran("-flip", "horizontal"),
    "Make gray": as_pillow(ImageOps.grayscale),
    "Blur": gives(lambda: blurred(3)),
    "Sharpen": gives(lambda: (2 * np.asarray(PHOTO, int) - blurred(1)).clip(0, 255)),
    "Add a watermark": as_pillow(marked),
    "Make progressive JPEGs, on white": check_jpeg,
    "Make WebP and AVIF": check_webp_and_avif,
    "Make a responsive set": check_set,
    "Make files smaller": check_smaller,
    "Turn upright, in sRGB, without metadata": check_upright_srgb,
    "State a resolution for print": check_resolution,
}


def test_the_page_has_these_twenty():
    assert [job for job, _ in ROWS] == list(CHECKS)
    assert len(ROWS) == 20


@pytest.mark.parametrize(("job", "options"), ROWS, ids=[job for job, _ in ROWS])
def test_translation(job, options, workplace):
    CHECKS[job](options)
