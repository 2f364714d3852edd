"""The planner moves a turn or a crop behind a resize. The bytes must be those of turning and cropping first."""

import numpy as np
import pytest
from command import imgpipe
from PIL import Image
from stage_cases import ANY, OPAQUE, assert_stages_equal, seeded, through_pillow, to_pillow
from test_resize import FILTERS, bicubic_pass, noise, resized

ORIENTATION = 274
UPRIGHT = {
    1: lambda picture: picture,
    2: np.fliplr,
    3: lambda picture: np.rot90(picture, 2),
    4: np.flipud,
    5: lambda picture: picture.swapaxes(0, 1),
    6: lambda picture: np.rot90(picture, -1),
    7: lambda picture: np.rot90(picture, 2).swapaxes(0, 1),
    8: np.rot90,
}


def save_turned(picture, orientation, path):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    to_pillow(picture).save(path, exif=exif, compress_level=0)


def assert_upright_first(reference, sources, pipeline, device, folder):
    (folder / "in").mkdir()
    cases = {f"{index}-{turn}": (source, turn) for index, source in enumerate(sources) for turn in UPRIGHT}
    for name, (source, turn) in cases.items():
        save_turned(source, turn, folder / "in" / f"{name}.png")
    report = imgpipe(folder / "in", "-o", f"{folder}/out/", "-f", "npy", "-p", pipeline, "-d", device, "--report", "-")
    assert report.stdout.count(b'"stages":"%s"' % device.encode()) == len(cases)
    for name, (source, turn) in cases.items():
        expected = reference(np.ascontiguousarray(UPRIGHT[turn](source)))
        np.testing.assert_array_equal(np.load(folder / "out" / f"{name}.npy"), expected, name)


@pytest.mark.parametrize("name", FILTERS)
def test_a_turned_picture_shrinks_as_an_upright_one(name, device, tmp_path):
    """A box from 60 to 40 pixels is lopsided, so its mirror image is not the box of the mirrored axis. The last two
    pictures have one pass, and Pillow's other order of two."""
    sources = noise(seeded(name), (45, 60, 3), (131, 77, 1), (40, 90, 3), (700, 5, 1))
    reference = resized(lambda *_: (40, 30), name)
    assert_upright_first(reference, sources, f"resize:40x30,filter={name}", device, tmp_path)


@pytest.mark.parametrize("name", ["lanczos", "box", "nearest"])
def test_with_crops_and_tones_around_the_resize(name, device, tmp_path):
    def reference(image):
        image = image.crop((3, 5, 73, 66)).point(lambda level: 255 - level).convert("L")
        return image.resize((33, 41), Image.Resampling[name.upper()]).crop((1, 4, 31, 39))

    pipeline = f"crop:70x61,x=3,y=5 invert gray resize:33x41,filter={name} crop:30x35,x=1,y=4"
    assert_upright_first(through_pillow(reference), noise(seeded(name), (75, 80, 3)), pipeline, device, tmp_path)


def shrunk(picture, width, height):
    if picture.shape[2] in OPAQUE:
        return resized(lambda *_: (width, height), "bicubic")(picture)
    return bicubic_pass(bicubic_pass(picture.swapaxes(0, 1), width).swapaxes(0, 1), height)


def test_a_resize_sees_no_pixel_outside_the_crop_before_it(device, tmp_path):
    sources = noise(seeded("crop"), *((70, 90, channels) for channels in ANY))
    pipeline = "crop:51x37,x=7,y=13 resize:24x50,filter=bicubic"
    assert_upright_first(lambda picture: shrunk(picture[13:50, 7:58], 24, 50), sources, pipeline, device, tmp_path)


@pytest.mark.parametrize("turn", ["", "rotate:90"])
def test_large_factors(turn, device, tmp_path):
    """The GPU takes these in chunks. Alpha is opaque, even and noisy in different parts."""
    sources = noise(seeded("large factors"), *((530, 610, channels) for channels in ANY))
    for source in sources[1::2]:
        source[:300, :400, -1] = 255
        source[300:, :330, -1] = 90

    def reference(picture):
        return shrunk((UPRIGHT[6](picture) if turn else picture)[1:521, 3:513], 37, 19)

    pipeline = f"{turn} crop:510x520,x=3,y=1 resize:37x19,filter=bicubic"
    assert_stages_equal(reference, sources, pipeline, device, tmp_path)


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        (
            "invert resize:fit=40",
            [
                "invert (table): 80x60 RGB -> 80x60 RGB",
                "resize (resize height): 80x60 RGB -> 80x30 RGB",
                "resize (resize width): 80x30 RGB -> 40x30 RGB",
                "orientation (index map): 40x30 RGB -> 30x40 RGB",
            ],
        ),
        ("gray", ["gray: 80x60 RGB -> 80x60 gray", "orientation (index map): 80x60 gray -> 60x80 gray"]),
        (
            "resize:60x160",
            ["orientation (index map): 80x60 RGB -> 60x80 RGB", "resize (resize height): 60x80 RGB -> 60x160 RGB"],
        ),
        ("rotate:270 crop:50x20 resize:10x20", ["resize (resize width): 80x60 RGB -> 10x20 RGB"]),
    ],
)
def test_the_turn_stands_where_the_picture_is_smallest(pipeline, expected, tmp_path):
    save_turned(np.zeros((60, 80, 3), np.uint8), 6, tmp_path / "in.jpg")
    shown = imgpipe(tmp_path / "in.jpg", "-o", tmp_path / "out.png", "-p", pipeline, "--dry-run").stdout.decode()
    assert [line.strip() for line in shown.partition("Plan for")[2].splitlines()[1:]] == expected


@pytest.mark.parametrize("pipeline", ["resize:fit=150", "gray resize:short=64,filter=bilinear crop:50"])
def test_a_turned_jpeg_that_streams_from_its_decoder(pipeline, tmp_path):
    """It is held against its own upright pixels. With one thread, the CPU resizes strips as they are decoded."""
    (source,) = noise(seeded("streams"), (420, 560, 3))
    for turn in UPRIGHT:
        save_turned(source, turn, tmp_path / "in.jpg")
        to_pillow(UPRIGHT[turn](np.asarray(Image.open(tmp_path / "in.jpg")))).save(tmp_path / "in.ppm")
        for kind in "jpg", "ppm":
            output = tmp_path / f"{kind}{turn}.npy"
            imgpipe(tmp_path / f"in.{kind}", "-o", output, "-p", pipeline, "-d", "cpu", "-j", 1)
        np.testing.assert_array_equal(np.load(tmp_path / f"jpg{turn}.npy"), np.load(tmp_path / f"ppm{turn}.npy"))
