"""--metadata public, as exiftool sees it."""

import base64
import struct
import zlib

import pytest
from converting import convert
from handmade import hex_chunk, noise, png_chunk, saved, segment, with_chunks, with_riff_chunks, with_segments
from tagged import EXIF, EXTENSION_NAME, IPTC, OWNER, RESOURCES, XMP, exiftool, extended, packet, resource

PUBLIC = ("--metadata", "public")
UNCHECKED = "could not be checked"
JPEG, PNG = saved(noise(width=32, height=16), "JPEG"), saved(noise(), "PNG")


def app1(exif=b"", xmp=b""):
    return segment(0xE1, b"Exif\0\0" + exif if exif else b"http://ns.adobe.com/xap/1.0/\0" + xmp)


def app13(resources):
    return segment(0xED, b"Photoshop 3.0\0" + resources)


def text(keyword, value):
    return png_chunk(b"zTXt", keyword + b"\0\0" + zlib.compress(value))


def tags_of(results):
    return dict(zip(results, exiftool(*(result.row["output"] for result in results.values())), strict=True))


def tagged_files():
    picture = noise()
    split = [app13(RESOURCES[:30]), app13(RESOURCES[30:])]
    texts = [text(b"exif:GPSLatitude", b"SECRET"), text(b"exif:BodySerialNumber", b"SECRET"), text(b"Title", b"Lake")]
    blocks = [hex_chunk("exif", EXIF, packed=True), hex_chunk("xmp", XMP), hex_chunk("iptc", IPTC, packed=True)]
    return {
        "a.jpg": with_segments(JPEG, app1(EXIF), app1(xmp=XMP), *split, segment(0xFE, b"A comment")),
        "b.png": with_chunks(PNG, *texts, *blocks),
        "c.webp": saved(picture, "WEBP", exif=EXIF, xmp=XMP),
    }


@pytest.mark.parametrize(
    "options", [(), ("--lossless",), ("--optimize",), ("-p", "resize:fit=9"), ("-f", "avif"), ("-f", "tiff")]
)
def test_what_is_private_goes_and_the_rest_stays(options, tmp_path, device):
    results = convert(tmp_path, tagged_files(), *PUBLIC, *options, to=None, device=device, may_fall_back=True)
    for name, tags in tags_of(results).items():
        assert b"SECRET" not in results[name].data
        assert not [key for key in tags if "SECRET" in str(tags[key]) or "GPS" in key or "Warning" in key]
        assert tags["IFD0:Copyright"] == tags["XMP-dc:Rights"] == OWNER
        kept = ("IFD0:Software", "ExifIFD:LensModel", "ExifIFD:UserComment", "XMP-photoshop:Headline")
        assert [tags[key] for key in kept] == ["Editor", "50mm", "A fine day", 'a "b" < c']
        assert (tags["XMP-iptcCore:CreatorCity"], tags["XMP-drone-dji:Opacity"]) == ("Studiotown", 3)
        assert UNCHECKED not in results[name].notes
        if "-f" not in options and name != "c.webp":
            assert (tags["IPTC:CopyrightNotice"], tags["IPTC:Keywords"]) == (OWNER, "lake")
            assert tags.get("File:Comment") == "A comment" or tags["PNG:Title"] == "Lake"


def test_all_would_have_shown_it(tmp_path):
    for tags in tags_of(convert(tmp_path, tagged_files(), "--metadata", "all", to=None)).values():
        assert tags["XMP-photoshop:City"] == "SECRET"


def test_a_tiff_loses_its_place_on_the_map(tmp_path):
    fields = {700: XMP, 33723: IPTC, 34377: RESOURCES, 33432: OWNER, 34737: "SECRET|", 33550: (1.0, 1.0, 0.0)}
    results = convert(tmp_path, {"a.tif": saved(noise(), "TIFF", tiffinfo=fields)}, *PUBLIC, in_place=True)
    tags = tags_of(results)["a.tif"]
    assert b"SECRET" not in results["a.tif"].data
    assert "IFD0:PixelScale" not in tags
    assert tags["IFD0:Copyright"] == tags["IPTC:CopyrightNotice"] == tags["XMP-dc:Rights"] == OWNER
    assert (tags["Photoshop:CopyrightFlag"], results["a.tif"].notes) == (1, "")


def test_extended_xmp_is_screened_across_its_pieces(tmp_path):
    caption = "many words " * 7000
    elements = f"<photoshop:Instructions>{caption}.</photoshop:Instructions><e:GPSAltitude>SECRET</e:GPSAltitude>"
    main = app1(xmp=packet(f"xmpNote:HasExtendedXMP='{EXTENSION_NAME.decode()}'"))
    block = packet("photoshop:Credit='Ada'", elements)
    pieces = extended(block, block.index(b"SECRET") // 2 + 2)
    files = {"a.jpg": with_segments(JPEG, main, *pieces[::-1]), "gap.jpg": with_segments(JPEG, main, *pieces[1:])}
    results = convert(tmp_path, files, *PUBLIC, to=None)
    tags = tags_of(results)["a.jpg"]
    assert (tags["XMP-photoshop:Instructions"], tags["XMP-photoshop:Credit"]) == (caption + ".", "Ada")
    assert "XMP-exif:GPSAltitude" not in tags
    assert results["a.jpg"].notes == ""
    assert UNCHECKED in results["gap.jpg"].notes
    assert b"many words" not in results["gap.jpg"].data


def exif_with(*entries):
    """Of entries whose values fit into them, in the order given."""
    packed = (struct.pack(">HHI4s", tag, kind, len(value), value) for tag, kind, value in entries)
    return b"MM\0*\0\0\0\x08" + struct.pack(">H", len(entries)) + b"".join(packed) + bytes(4)


def test_tags_in_any_order_stay(tmp_path):
    block = exif_with((33432, 2, b"Ada\0"), (271, 2, b"Cam\0"), (42033, 2, b"SECR"))
    results = convert(tmp_path, {"a.jpg": with_segments(JPEG, app1(block))}, *PUBLIC, to=None)
    tags = tags_of(results)["a.jpg"]
    assert (tags["IFD0:Copyright"], tags["IFD0:Make"], b"SECR" in results["a.jpg"].data) == ("Ada", "Cam", False)


PICTURE_IN_BASE64 = base64.b64encode(with_segments(JPEG, app1(EXIF))).decode()
UNKNOWN = {
    "segment.jpg": with_segments(JPEG, segment(0xE5, b"Maker\0SECRET")),
    "trailer.jpg": JPEG + b"SECRET",
    "behind.jpg": JPEG[:-2] + segment(0xE6, b"SECRET") + JPEG[-2:],
    "field.jpg": with_segments(JPEG, segment(0xFE, b"Trail camera, Serial Number: SECRET")),
    "binary.jpg": with_segments(JPEG, segment(0xFE, b"\1\2SECRET")),
    "tag.jpg": with_segments(JPEG, app1(exif_with((39321, 7, b"SECR")))),
    "resource.jpg": with_segments(JPEG, app13(resource(4000, b"SECRET"))),
    "picture.jpg": with_segments(JPEG, app1(xmp=packet(f"drone:Data='{PICTURE_IN_BASE64}'"))),
    "chunk.png": with_chunks(PNG, png_chunk(b"prVt", b"SECRET")),
    "json.png": with_chunks(PNG, text(b"Comment", b'{"lat": "SECRET"}')),
    "profile.png": with_chunks(PNG, hex_chunk("APP12", b"SECRET")),
    "chunk.webp": with_riff_chunks(saved(noise(), "WEBP", xmp=packet()), (b"abcd", b"SECRET")),
    "tag.tif": saved(noise(), "TIFF", tiffinfo={65100: "SECRET"}),
    "comment.pgm": b"P5\n# GPS=SECRET\n1 1 255 x",
}
DAMAGED = {
    "open.jpg": with_segments(JPEG, app1(xmp=XMP[:-40])),
    "entity.jpg": with_segments(JPEG, app1(xmp=b"<!DOCTYPE a [<!ENTITY b 'SECRET'>]><a>&b;</a>")),
    "iptc.jpg": with_segments(JPEG, app13(resource(1028, b"\x1c\2\x78\x7f\xffSECRET"))),
    "resources.jpg": with_segments(JPEG, app13(RESOURCES[:-9])),
}


@pytest.mark.parametrize("options", [(), ("--lossless",), ("--optimize",)])
def test_what_cannot_be_checked_is_left_out_with_a_note(options, tmp_path):
    for name, result in convert(tmp_path, UNKNOWN | DAMAGED, *PUBLIC, *options, to=None).items():
        assert UNCHECKED in result.notes, name
        for trace in (b"SECR", b"SECRET".hex().encode(), PICTURE_IN_BASE64[:40].encode(), b"zTXt"):
            assert trace not in result.data, name


def test_in_place_only_a_damaged_block_keeps_the_original(tmp_path):
    results = convert(tmp_path, UNKNOWN | DAMAGED, *PUBLIC, in_place=True)
    assert {name for name, result in results.items() if "cannot be read" in result.error} == DAMAGED.keys()
    assert not [name for name in UNKNOWN if b"SECR" in results[name].data]


def test_real_photographs(corpus, tmp_path):
    paths = sorted(corpus.glob("photos/camera_*.jpg"))
    options = (*PUBLIC, "-p", "resize:fit=64")
    after = tags_of(convert(tmp_path, {path.name: path.read_bytes() for path in paths}, *options, to=None))
    before = exiftool(*paths)
    assert any("Maker" in key or "GPS" in key for tags in before for key in tags)
    for old, new in zip(before, after.values(), strict=True):
        assert not [key for key in new if any(word in key for word in ("GPS", "Serial", "Maker", "Thumbnail"))]
        assert all(new[key] == old[key] for key in ("IFD0:Model", "ExifIFD:DateTimeOriginal", "ExifIFD:FNumber"))
