"""--dpi: every place that states a resolution agrees, as exiftool and Pillow see it."""

import struct

import pytest
from converting import convert
from handmade import exif, noise, png_chunk, saved, segment, with_chunks, with_segments
from PIL import Image
from tagged import exiftool, packet, resource


def stated(tags):
    """All resolutions in a file, in dots an inch."""
    units = {key: value for key, value in tags.items() if key.lower().endswith("resolutionunit")}
    assert all(value == (1 if key.startswith("JFIF") else 2) for key, value in units.items()), units
    found = [value for key, value in tags.items() if key.endswith(("XResolution", "YResolution"))]
    return found + [round(value * 0.0254) for key, value in tags.items() if "PixelsPerUnit" in key]


def files():
    in_centimetres = Image.Exif()
    in_centimetres.update({282: 10.0, 283: 20.0, 296: 3, 271: "Maker", 274: 6})
    xmp = packet("tiff:XResolution='10/1' tiff:ResolutionUnit='3'", "<tiff:YResolution>20/1</tiff:YResolution>")
    photoshop = resource(1005, struct.pack(">IHH", 72 << 16, 1, 1) * 2)
    picture = noise(width=32, height=16)
    full = saved(picture, "JPEG", exif=in_centimetres, xmp=xmp, dpi=(72, 96))
    microscope = png_chunk(b"pHYs", struct.pack(">IIB", 10**9, 10**9, 1))
    return {
        "full.jpg": with_segments(full, segment(0xED, b"Photoshop 3.0\0" + photoshop)),
        "without_tags.jpg": saved(picture, "JPEG", exif=b"Exif\0\0" + exif()),
        "cmyk.jpg": saved(picture.convert("CMYK"), "JPEG"),
        "bare.png": saved(picture, "PNG"),
        "texts.png": with_chunks(saved(picture, "PNG"), microscope, png_chunk(b"tEXt", b"exif:XResolution\x0072/1")),
        "fine.tif": saved(picture, "TIFF", dpi=(10**6, 10**6), tiffinfo={34377: photoshop}),
        "a.webp": saved(picture, "WEBP", exif=in_centimetres, xmp=xmp),
    }


@pytest.mark.parametrize(
    "options",
    [
        *("--metadata all", "--metadata public --lossless", "--metadata none", "--optimize", "-f avif", "-f webp"),
        *("-f tiff --metadata all", "-f png --metadata all", "-f jpeg"),
    ],
)
def test_every_statement_agrees(options, tmp_path, device):
    results = convert(tmp_path, files(), "--dpi", 300, *options.split(), to=None, device=device, may_fall_back=True)
    for name, tags in zip(results, exiftool(*(result.row["output"] for result in results.values())), strict=True):
        assert set(stated(tags)) == {300}, (name, tags)
        assert "ExifTool:Warning" not in tags
        if tags["File:MIMEType"] not in ("image/avif", "image/webp"):
            assert [round(side) for side in results[name].image.info["dpi"]] == [300, 300], name


def test_the_other_tags_stay(tmp_path):
    result = convert(tmp_path, files(), "--dpi", 65535, "--metadata", "all", to=None)["without_tags.jpg"]
    tags = result.image.getexif()
    assert (tags[271], tags[282], tags.get_ifd(0x8769)[36867]) == ("Maker", 65535, "2020:01:02 03:04:05")
