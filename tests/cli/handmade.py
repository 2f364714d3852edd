"""Small image files for the tests and the fuzzers' seeds, built byte by byte where Pillow cannot write them."""

import io
import struct

import numpy as np
from PIL import Image

MODES = {"L": 1, "LA": 2, "RGB": 3, "RGBA": 4, "CMYK": 4}


def noise(mode="RGB", width=23, height=17, seed=0):
    """A Pillow image of seeded noise."""
    if mode not in MODES:
        return noise("RGB", width, height, seed).convert(mode)
    samples = np.random.default_rng(seed).integers(0, 256, width * height * MODES[mode], np.uint8)
    return Image.frombytes(mode, (width, height), samples.tobytes())


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def exif(orientation=1, order="<", thumbnail=b""):
    """A block with an orientation, a camera make, a date and pixel size in its EXIF directory, and a thumbnail."""
    make_at, details_at, date_at, second_at, thumbnail_at = 50, 56, 98, 118, 148

    def directory(*entries, link=0):
        packed = (struct.pack(order + ("HHIH2x" if entry[1] == 3 else "HHII"), *entry) for entry in entries)
        return struct.pack(order + "H", len(entries)) + b"".join(packed) + struct.pack(order + "I", link)

    first = [(271, 2, 6, make_at), (274, 3, 1, orientation), (34665, 4, 1, details_at)]
    block = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8)
    block += directory(*first, link=second_at if thumbnail else 0) + b"Maker\0"
    block += directory((36867, 2, 20, date_at), (40962, 4, 1, 999), (40963, 3, 1, 999)) + b"2020:01:02 03:04:05\0"
    if thumbnail:
        block += directory((513, 4, 1, thumbnail_at), (514, 4, 1, len(thumbnail))) + thumbnail
    return block


def xmp(attributes):
    namespaces = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:tiff="http://ns.adobe.com/tiff/1.0/"'
    body = f"<rdf:RDF {namespaces}><rdf:Description {attributes}/></rdf:RDF>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/">{body}</x:xmpmeta>'.encode()


def segment(marker, payload):
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def bmp(width, height, bits, pixels, table=b"", compression=0, masks=(), header_size=40):
    """`table` holds blue, green, red and a spare byte for each colour."""
    info = struct.pack("<IiiHHI12xI4x", header_size, width, height, 1, bits, compression, len(table) // 4)
    info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header_size, b"\0")
    pixels_at = 14 + len(info) + len(table)
    return struct.pack("<2sI4xI", b"BM", pixels_at + len(pixels), pixels_at) + info + table + pixels


def psd(array, run_length=False, resources=b""):
    """An (H, W, C) array of 8 or 16 bits, at most 128 wide."""
    height, width, channels = array.shape
    rows = [row.astype(f">u{array.itemsize}").tobytes() for plane in np.moveaxis(array, 2, 0) for row in plane]
    if run_length:
        rows = [struct.pack(">H", width + 1) * len(rows), *(bytes([width - 1]) + row for row in rows)]
    head = struct.pack(">4sH6xHIIHHII", b"8BPS", 1, channels, height, width, 8 * array.itemsize, 3, 0, len(resources))
    return head + resources + struct.pack(">IH", 0, run_length) + b"".join(rows)


def tiff(array, order="<", tile=None, planes=False, tags=None):
    """An uncompressed (H, W, C) array, in one strip a plane or in square tiles. `tags` maps to lists of integers."""
    height, width, channels = array.shape
    across, down = (tile, tile) if tile else (width, height)
    padded = np.pad(array, ((0, -height % down), (0, -width % across), (0, 0))).astype(array.dtype.newbyteorder(order))
    blocks = [
        layer[y : y + down, x : x + across].tobytes()
        for layer in (np.moveaxis(padded, 2, 0) if planes else [padded])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    offsets, sizes = [8 + index * len(block) for index, block in enumerate(blocks)], [len(block) for block in blocks]
    fields = {256: [width], 257: [height], 258: [8 * array.itemsize] * channels, 277: [channels], 284: [1 + planes]}
    fields |= {262: [1 if channels < 3 else 2]}
    fields |= {322: [tile], 323: [tile], 324: offsets, 325: sizes} if tile else {273: offsets, 279: sizes}
    body, entries = b"".join(blocks), b""
    for tag, values in sorted((fields | (tags or {})).items()):
        value = struct.pack(f"{order}{len(values)}I", *values)
        entries += struct.pack(order + "HHI", tag, 4, len(values))
        entries += value if len(values) == 1 else struct.pack(order + "I", 8 + len(body))
        body += b"" if len(values) == 1 else value
    head = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8 + len(body))
    return head + body + struct.pack(order + "H", len(entries) // 12) + entries + bytes(4)
