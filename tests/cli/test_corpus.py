"""Every file of the public corpus: PNG against OpenCV's libpng, and the rest against Pillow."""

import io

import cv2
import numpy as np
import pytest
from command import imgpipe
from converting import assert_close, convert, pixels_of
from PIL import Image, ImageCms, ImageOps

# Pillow refuses the first and misreads the second. BMP Suite draws the same picture in each twin.
TWINS = {"rgb32bf.bmp": "rgb24.bmp", "pal4rle.bmp": "pal4.bmp"}
UNSUPPORTED = {"x12_": "12-bit", "monkey12": "12-bit", "lossless_": "lossless", "_dnl": "DNL"}


def png_reference(data):
    samples = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    samples = np.rint(samples / 257) if samples.dtype == np.uint16 else samples
    depth, color_type = data[24:26]
    if color_type == 0 and b"tRNS" in data:  # OpenCV ignores it on gray
        level = int.from_bytes(data[data.index(b"tRNS") + 4 :][:2], "big")
        stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        return np.dstack([samples, 255 * (stored != level * (1 if depth == 16 else 255 // (2**depth - 1)))])
    if samples.shape[2] == 1:
        return samples
    return samples[..., [0, 3] if color_type == 4 else [2, 1, 0, 3][: samples.shape[2]]]


def reference(path):
    """The pixels, and how far imgpipe's may lie from them."""
    data = path.with_name(TWINS.get(path.name, path.name)).read_bytes()
    if path.suffix == ".png":
        return png_reference(data), 0
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    if image.mode == "I":
        return np.atleast_3d(np.rint(np.asarray(image) / 257)), 0
    if image.mode == "CMYK" and "icc_profile" in image.info:
        profile = io.BytesIO(image.info["icc_profile"])
        return pixels_of(ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), 0, "RGB")), 1
    mode = "L" if image.mode in ("1", "L") else "RGBA" if image.has_transparency_data else "RGB"
    return pixels_of(image, mode), int(image.mode == "CMYK" or path.name.startswith("rgb16"))


@pytest.mark.parametrize("folder", ["pngsuite", "bmp", "jpeg", "orientation", "other", "photos"])
def test_every_file_decodes_to_the_references_pixels(folder, corpus, device, tmp_path):
    if folder == "photos" and device == "gpu" and b"emulated" in imgpipe("devices").stdout.lower():
        pytest.skip("too large for the emulator")
    paths = sorted((corpus / folder).glob("*.*"))
    results = convert(tmp_path, {path.name: path.read_bytes() for path in paths}, device=device)
    assert len(results) >= 8
    for path in paths:
        result = results[path.name]
        cause = next((cause for part, cause in UNSUPPORTED.items() if part in path.name), None)
        if folder == "pngsuite" and path.name.startswith("x"):
            assert "PNG is damaged" in result.error, path.name
        elif cause:
            assert cause in result.error, path.name
        else:
            expected, tolerance = reference(path)
            assert_close(result.pixels, expected, path.name, tolerance)


def test_a_phones_photo_keeps_its_profile_and_exif_in_place(corpus, tmp_path):
    path = corpus / "photos/camera_pixel6pro_12mp_p3.jpg"
    result = convert(tmp_path, {"a.jpg": path.read_bytes()}, "-p", "crop:64", in_place=True)["a.jpg"]
    before, after = Image.open(path), result.image
    assert (after.info["icc_profile"], after.info["dpi"]) == (before.info["icc_profile"], before.info["dpi"])
    details = 34665
    assert after.getexif().get_ifd(details) == before.getexif().get_ifd(details) | {40962: 64, 40963: 64}
