"""Pictures whose pixels other tools get wrong."""

import json
import struct

import cv2
import numpy as np
import pytest
from command import imgpipe
from converting import assert_close, assert_decodes, convert, opened, pixels_of
from handmade import cmyk_profile, exif, noise, png_chunk, saved, segment, tiff, with_chunks, with_segments, xmp
from PIL import Image, ImageCms, ImageOps
from PIL.Image import Transpose

TURNS = [None, Transpose.FLIP_LEFT_RIGHT, Transpose.ROTATE_180, Transpose.FLIP_TOP_BOTTOM, Transpose.TRANSPOSE]
TURNS += [Transpose.ROTATE_270, Transpose.TRANSVERSE, Transpose.ROTATE_90]
SMOOTHERS = ["resize:8x4", "blur:2", "gaussian:1.5"]


def png(array):
    return saved(Image.fromarray(np.asarray(array, np.uint8)), "PNG")


def test_sixteen_bits_are_rounded_with_a_note(tmp_path):
    samples = np.array([[255, 4660, 65280]], np.uint16)
    every_value = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1)
    cases = {
        "a.png": (saved(Image.fromarray(samples), "PNG"), [[1, 18, 254]]),
        "b.pgm": (b"P5 3 1 65535\n" + samples.astype(">u2").tobytes(), [[1, 18, 254]]),
        "c.pgm": (b"P2 3 1 65535 255 4660 65280\n", [[1, 18, 254]]),
        "d.pgm": (b"P5 3 1 1023\n" + struct.pack(">3H", 0, 512, 1023), [[0, 128, 255]]),
        "e.tif": (tiff(every_value, ">"), np.rint(every_value / 257)),
    }
    assert all("reduced to 8" in result.notes for result in assert_decodes(tmp_path, cases).values())


def turned_files():
    picture, cases = noise(), {}
    for orientation, turn in enumerate(TURNS, 1):
        for order, label in ("<", "little"), (">", "big"):
            block = exif(orientation, order)
            jpeg, name = saved(picture, "JPEG"), f"{orientation}-{label}"
            files = {
                f"{name}.jpg": (with_segments(jpeg, segment(0xE1, b"Exif\0\0" + block)), opened(jpeg)),
                f"{name}.png": (with_chunks(saved(picture, "PNG"), png_chunk(b"eXIf", block)), picture),
                f"{name}.webp": (saved(picture, "WEBP", lossless=True, method=0, exif=block), picture),
                f"{name}.tif": (tiff(np.asarray(picture), order, tags={274: [orientation]}), picture),
            }
            for name, (data, stored) in files.items():
                cases[name] = (data, stored if turn is None else stored.transpose(turn))
    return cases


@pytest.mark.parametrize(("to", "metadata"), [("png", "color"), ("png", "all"), ("tiff", "all")])
def test_every_orientation_is_turned_upright_once(to, metadata, device, tmp_path):
    cases = turned_files()
    for name, result in assert_decodes(tmp_path, cases, "--metadata", metadata, to=to, device=device).items():
        assert_close(pixels_of(ImageOps.exif_transpose(result.image)), pixels_of(cases[name][1]), name)
        assert not result.notes


def test_damaged_exif_gives_the_pixels_and_a_note(device, tmp_path):
    sound = exif(1)
    blocks = [b"not a TIFF header", sound[:20], exif(9), exif(0), b"II*\0\xff\xff\xff\xff", b"II*\0\x08\0\0\0\xff\xff"]
    blocks += [sound.replace(struct.pack("<HHII", 271, 2, 6, 50), struct.pack("<HHII", 271, 2, 1 << 31, 50))]
    blocks += [sound.replace(struct.pack("<HHII", 34665, 4, 1, 56), struct.pack("<HHII", 34665, 4, 1, 1 << 30))]
    jpeg, cases = saved(noise(), "JPEG"), {}
    for index, block in enumerate(blocks):
        cases[f"{index}.jpg"] = (with_segments(jpeg, segment(0xE1, b"Exif\0\0" + block)), pixels_of(jpeg))
        cases[f"{index}.png"] = (with_chunks(saved(noise(), "PNG"), png_chunk(b"eXIf", block)), noise())
    made = tiff(np.asarray(noise()), tags={271: [0x01020304]})
    beyond_the_end = made.replace(struct.pack("<HHI", 271, 4, 1), struct.pack("<HHI", 271, 2, 6))
    cases |= {"a.tif": (beyond_the_end, noise()), "b.tif": (tiff(np.asarray(noise()), tags={274: [9]}), noise())}
    cases["a.webp"] = (saved(noise(), "WEBP", lossless=True, exif=blocks[0]), noise())
    results = assert_decodes(tmp_path, cases, "--metadata", "all", device=device)
    assert all("EXIF data is damaged" in result.notes for result in results.values())


def test_trns_gives_an_alpha_channel(tmp_path):
    cases = {}
    for mode, with_alpha in ("L", "LA"), ("RGB", "RGBA"), ("P", "RGBA"):
        picture = noise(mode)
        data = saved(picture, "PNG", transparency=picture.getpixel((3, 2)))
        cases[f"{mode}.png"] = (data, pixels_of(data, with_alpha))
    for result in assert_decodes(tmp_path, cases).values():
        assert (result.pixels[2, 3, -1], result.pixels[..., -1].max()) == (0, 255)


@pytest.mark.parametrize("pipeline", SMOOTHERS)
def test_hidden_red_never_shows_and_flat_translucent_stays(pipeline, device, tmp_path):
    halves = [[(0, 0, 255, 255)] * 7 + [(255, 0, 0, 0)] * 9] * 8
    files = {"halves.png": png(halves), "flat.png": png(np.full((8, 16, 4), (200, 100, 50, 3)))}
    results = convert(tmp_path, files, "-p", pipeline, device=device)
    mixed = results["halves.png"].pixels
    assert len(np.unique(mixed[..., 3])) > 2
    assert (mixed[mixed[..., 3] > 0][:, :3] == (0, 0, 255)).all()
    assert (results["flat.png"].pixels == (200, 100, 50, 3)).all()


@pytest.mark.parametrize(("options", "color"), [((), (255, 255, 255)), (("--background", "#204080"), (32, 64, 128))])
def test_transparency_becomes_the_background_in_jpeg(options, color, device, tmp_path):
    case = {"clear.png": (png(np.zeros((16, 16, 4))), np.full((16, 16, 3), color))}
    assert_decodes(tmp_path, case, *options, to="jpeg", device=device, tolerance=1)


def without_adobe_marker(jpeg):
    at = jpeg.index(b"\xff\xee\0\x0eAdobe")
    return jpeg[:at] + jpeg[at + 16 :]


def test_cmyk_and_ycck_are_not_inverted(device, tmp_path):
    inks = noise("CMYK", 4, 2).resize((32, 16), Image.NEAREST)
    # Pillow inverts what it stores, as Adobe's marker asks. A file without the marker holds the inks themselves.
    inverted = Image.fromarray(255 - np.asarray(inks)).tobytes()
    marked = saved(inks, "JPEG", quality=100)
    unmarked = without_adobe_marker(saved(Image.frombytes("CMYK", inks.size, inverted), "JPEG", quality=100))
    luma_and_chroma = np.asarray(Image.merge("RGB", inks.split()[:3]).convert("YCbCr"))
    planes = np.dstack([255 - luma_and_chroma, np.asarray(inks)[..., 3]])
    ycck = bytearray(saved(Image.frombytes("CMYK", inks.size, planes.tobytes()), "JPEG", quality=100))
    ycck[ycck.index(b"Adobe") + 11] = 2
    cases = {name: (data, inks.convert("RGB")) for name, data in {"a.jpg": marked, "b.jpg": unmarked}.items()}
    cases["c.tif"] = (saved(inks, "TIFF"), inks.convert("RGB"))
    assert_decodes(tmp_path, cases, device=device, tolerance=1)
    assert_decodes(tmp_path, {"ycck.jpg": (ycck, inks.convert("RGB"))}, tolerance=3)


def test_cmyk_goes_through_its_profile_which_the_output_drops(tmp_path):
    profile, cases = cmyk_profile(), {}
    for name, kind in ("a.jpg", "JPEG"), ("b.tif", "TIFF"):
        data = saved(noise("CMYK"), kind, icc_profile=profile)
        source = ImageCms.ImageCmsProfile(ImageCms.core.profile_frombytes(profile))
        cases[name] = (data, ImageCms.profileToProfile(opened(data), source, ImageCms.createProfile("sRGB"), 0, "RGB"))
        assert np.abs(pixels_of(data, "RGB").astype(int) - cases[name][1]).mean() > 20
    for result in assert_decodes(tmp_path, cases, to="png", tolerance=1).values():
        assert "icc_profile" not in result.image.info


def test_an_untagged_image_keeps_its_pixels_and_gains_no_tag(device, tmp_path):
    files = {f"{mode}.png": saved(noise(mode), "PNG") for mode in ("L", "LA", "RGB", "RGBA")}
    files |= {"a.jpg": saved(noise(), "JPEG"), "b.ppm": saved(noise(), "PPM")}
    cases = {name: (data, pixels_of(data)) for name, data in files.items()}
    assert all(not result.image.info for result in assert_decodes(tmp_path, cases, to="png", device=device).values())


def test_a_phone_jpeg_gives_its_main_picture(device, tmp_path):
    main, other = noise(), noise("L", 8, 8)
    plain = saved(main, "JPEG")
    stereo = saved(main, "MPO", save_all=True, append_images=[other])
    second_picture = stereo.rindex(b"JFIF\0")
    video = b"\0\0\0\x18ftypmp42" + saved(other, "JPEG")
    motion = xmp('xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MotionPhoto="1"')
    files = {
        "appended.jpg": plain + saved(other, "JPEG"),
        "gain-map.jpg": stereo[:second_picture] + b"hdrgm" + stereo[second_picture + 5 :],
        "stereo.jpg": stereo,
        "google.jpg": saved(main, "JPEG", xmp=motion) + video,
        "samsung.jpg": plain + b"MotionPhoto_Data" + video + b"SEFT",
    }
    cases = {name: (data, pixels_of(plain)) for name, data in files.items()}
    results = assert_decodes(tmp_path, cases, device=device)
    noted = {name for name, result in results.items() if "first frame" in result.notes}
    assert noted == {"stereo.jpg", "google.jpg", "samsung.jpg"}


@pytest.mark.parametrize(
    ("size", "pipeline", "expected"),
    [((2000, 4), "resize:fit=100", (100, 1)), ((49, 49), "resize:short=256", (256, 256))],
)
def test_sizes_are_rounded_exactly(size, pipeline, expected, tmp_path):
    picture = noise("RGB", *size)
    assert_decodes(
        tmp_path, {"a.png": (saved(picture, "PNG"), picture.resize(expected, Image.LANCZOS))}, "-p", pipeline
    )


def test_shrinking_is_antialiased(tmp_path):
    for phase in range(3):
        stripes = np.tile(np.roll([255, 0, 0], phase), (9, 3))
        assert (
            abs(int(convert(tmp_path, {"a.png": png(stripes)}, "-p", "resize:3x3")["a.png"].pixels[1, 1, 0]) - 85) < 5
        )


def test_counts_above_two_to_the_24_are_exact(tmp_path):
    side = 4099
    flat = f"P5 {side} {side} 255\n".encode() + bytes([251]) * side**2
    row = json.loads(imgpipe("-", "-p", "histogram stats", "-d", "cpu", input=flat).stdout)
    assert row["histogram"][0][251] == sum(row["histogram"][0]) == side**2
    assert (row["stats"]["mean"], row["stats"]["std"]) == ([251], [0])


def by_channel(function):
    return lambda a: np.dstack([function(np.ascontiguousarray(a[..., c])) for c in range(3)])


def rounded(values):
    return np.clip(np.floor(values + 0.5), 0, 255)


def gaussian(a):
    return cv2.GaussianBlur(a, (0, 0), 1)


def overlaid(a):
    picture = Image.fromarray(a).convert("RGBA")
    picture.alpha_composite(noise("RGBA", 4, 4))
    return picture.convert("RGB")


REFERENCES = {
    "blur:3": lambda a: cv2.blur(a, (7, 7)),
    "convolve:0/1/0/2/1/0/0/0/1": lambda a: rounded(
        cv2.filter2D(a.astype(float), -1, np.array([[0, 1, 0], [2, 1, 0], [0, 0, 1.0]])) / 5
    ),
    "crop:3,x=0,y=0": lambda a: Image.fromarray(a).crop((0, 0, 3, 3)),
    "dilate:2": lambda a: cv2.dilate(a, np.ones((5, 5), np.uint8)),
    "equalize": by_channel(cv2.equalizeHist),
    "erode:2": lambda a: cv2.erode(a, np.ones((5, 5), np.uint8)),
    "flatten:white": lambda a: a,
    "flip:horizontal": lambda a: a[:, ::-1],
    "gamma:2.2": lambda a: rounded(255 * (a / 255) ** (1 / 2.2)),
    "gaussian:1": gaussian,
    "gray": lambda a: Image.fromarray(a).convert("L"),
    "histogram": lambda a: a,
    "invert": lambda a: 255 - a,
    "levels:20/201": lambda a: rounded(255 * (a - 20.0) / 181),
    "median:2": lambda a: cv2.medianBlur(a, 5),
    "normalize": lambda a: a / np.float32(255),
    "overlay:mark.png,at=top-left": overlaid,
    "pad:border=2": lambda a: np.pad(a, ((2, 2), (2, 2), (0, 0))),
    "planar": lambda a: np.moveaxis(a, 2, 0),
    "recolor:0/0/1/0.5/0.5/0/1/0/0": lambda a: rounded(a @ np.array([[0, 0, 1], [0.5, 0.5, 0], [1, 0, 0]]).T),
    "resize:5x4": lambda a: Image.fromarray(a).resize((5, 4), Image.LANCZOS),
    "rgb": lambda a: a,
    "rotate:90": lambda a: np.rot90(a, -1),
    "sharpen": lambda a: rounded(a + 0.5 * (a.astype(int) - gaussian(a))),
    "sobel": lambda a: np.minimum(abs(cv2.Sobel(a, cv2.CV_16S, 1, 0)) + abs(cv2.Sobel(a, cv2.CV_16S, 0, 1)), 255),
    "srgb": lambda a: a,
    "stats": lambda a: a,
    "threshold:otsu": by_channel(lambda plane: cv2.threshold(plane, 0, 255, cv2.THRESH_OTSU)[1]),
    "transpose": lambda a: a.swapaxes(0, 1),
}


@pytest.mark.parametrize("pipeline", REFERENCES)
def test_a_dot_a_row_and_a_column_through_every_stage(pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise("RGBA", 4, 4).save("mark.png")
    pictures = [noise("RGB", *size) for size in ((1, 1), (1, 37), (37, 1))]
    files = {f"{index}.png": saved(picture, "PNG") for index, picture in enumerate(pictures)}
    for picture, result in zip(pictures, convert(tmp_path, files, "-p", pipeline).values(), strict=True):
        assert np.array_equal(result.pixels, np.atleast_3d(REFERENCES[pipeline](np.asarray(picture))))
