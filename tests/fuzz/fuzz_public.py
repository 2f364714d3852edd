from handmade import exif, hex_chunk, png_chunk, segment
from tagged import EXIF, IPTC, RESOURCES, XMP, extended


def seeds():
    yield from (EXIF, exif(6, ">"), XMP, IPTC, RESOURCES)
    yield b"".join(extended(XMP, 700)) + segment(0xED, b"Photoshop 3.0\0" + RESOURCES) + segment(0xFE, b"Lat: 1")
    yield segment(0xEC, b"Ducky\0\1\0\4\0\0\0\x3c\0\0")
    yield hex_chunk("iptc", IPTC, packed=True) + hex_chunk("8bim", RESOURCES) + png_chunk(b"tEXt", b"exif:GPS\x001")
