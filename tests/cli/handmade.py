"""Small image files for the tests and the fuzzers' seeds, built byte by byte where Pillow cannot write them."""

import io
import itertools
import struct
import zlib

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


def psd(array, colors=3, run_length=False, resources=b"", layers=0):
    """An (H, W, C) array of 8 or 16 bits, of at most 128 bytes a row. Of the layers only their count is written."""
    height, width, channels = array.shape
    rows = [row.astype(f">u{array.itemsize}").tobytes() for plane in np.moveaxis(array, 2, 0) for row in plane]
    if run_length:
        rows = [bytes([257 - len(row), row[0]] if len(set(row)) == 1 else [len(row) - 1, *row]) for row in rows]
        rows = [struct.pack(">H", len(row)) for row in rows] + rows
    head = struct.pack(
        ">4sH6xHIIHH4xI", b"8BPS", 1, channels, height, width, 8 * array.itemsize, colors, len(resources)
    )
    layer_section = struct.pack(">IIh", 6, 2, layers) if layers else bytes(4)
    return head + resources + layer_section + struct.pack(">H", run_length) + b"".join(rows)


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def with_chunks(png, *chunks):
    """Inserts them after the header."""
    return png[:33] + b"".join(chunks) + png[33:]


def with_segments(jpeg, *segments):
    return jpeg[:2] + b"".join(segments) + jpeg[2:]


def _icc(kind, space, connection, tags):
    table, body = struct.pack(">I", len(tags)), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    head = struct.pack(">I4xI4s4s4s12x4s28x", 128 + len(table + body), 0x02100000, kind, space, connection, b"acsp")
    return (head + _xyz(0.9642, 1, 0.8249)[8:]).ljust(128, b"\0") + table + body


def _xyz(*values):
    return struct.pack(">4s4x3i", b"XYZ ", *(round(value * 65536) for value in values))


def _srgb_curve():
    levels = np.linspace(0, 1, 1024)
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return struct.pack(">4s4xI", b"curv", 1024) + np.rint(light * 65535).astype(">u2").tobytes()


def p3_profile():
    tags = {b"rXYZ": _xyz(0.5151, 0.2412, -0.0011), b"gXYZ": _xyz(0.292, 0.6922, 0.0419)}
    tags |= {b"bXYZ": _xyz(0.1571, 0.0666, 0.7841), b"wtpt": _xyz(0.9642, 1, 0.8249)}
    return _icc(b"mntr", b"RGB ", b"XYZ ", tags | dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), _srgb_curve()))


def linear_gray_profile():
    return _icc(b"mntr", b"GRAY", b"XYZ ", {b"wtpt": _xyz(0.9642, 1, 0.8249), b"kTRC": b"curv" + bytes(8)})


def cmyk_profile():
    """Pale inks, far from the plain formula's. Its black is neutral: Little CMS's versions disagree on any other."""
    corners = itertools.product((0, 1), repeat=4)
    lab = [
        (250 - 50 * c - 60 * m - 10 * y - 110 * k, 128 - 30 * c + 30 * m, 128 - 40 * c + 40 * y)
        for c, m, y, k in corners
    ]
    table = struct.pack(">4s4x4B9i", b"mft1", 4, 3, 2, 0, *(np.eye(3, dtype=int).ravel() << 16))
    table += bytes(range(256)) * 4 + bytes(itertools.chain(*lab)) + bytes(range(256)) * 3
    return _icc(b"prtr", b"CMYK", b"Lab ", {b"wtpt": _xyz(0.9642, 1, 0.8249), b"A2B0": table})


def _tiff_value(values, order):
    """The type, count and bytes: of text, of bytes, or of a list of integers, floats or (numerator, denominator)."""
    if isinstance(values, str):
        return 2, len(values) + 1, values.encode() + b"\0"
    if isinstance(values, bytes):
        return 7, len(values), values
    if isinstance(values[0], tuple):
        return 5, len(values), struct.pack(f"{order}{2 * len(values)}I", *itertools.chain(*values))
    kind, code = (12, "d") if isinstance(values[0], float) else (4, "I")
    return kind, len(values), struct.pack(f"{order}{len(values)}{code}", *values)


def tiff(array, order="<", tile=None, planes=False, tags=None):
    """An uncompressed (H, W, C) array, in one strip a plane or in square tiles."""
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
        kind, count, value = _tiff_value(values, order)
        entries += struct.pack(order + "HHI", tag, kind, count)
        entries += value.ljust(4, b"\0") if len(value) <= 4 else struct.pack(order + "I", 8 + len(body))
        body += b"" if len(value) <= 4 else value
    head = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8 + len(body))
    return head + body + struct.pack(order + "H", len(entries) // 12) + entries + bytes(4)


def with_riff_chunks(webp, *chunks):
    """Appends pairs of a name and a content."""
    body = webp[8:] + b"".join(
        name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks
    )
    return b"RIFF" + struct.pack("<I", len(body)) + body


def with_pictures(jpeg, *pictures):
    """Appends pairs of a class and a JPEG, and lists them in a multi-picture index."""
    count, index_at = len(pictures) + 1, 10
    offset = len(jpeg) + 8 + 26 + 16 * count - index_at
    records = struct.pack(">III4x", 0x030000, offset + index_at, 0)
    for kind, picture in pictures:
        records += struct.pack(">III4x", kind << 16, len(picture), offset)
        offset += len(picture)
    index = b"MPF\0MM\0*" + struct.pack(">IHHHII4x", 8, 1, 45058, 7, len(records), 26) + records
    return with_segments(jpeg, segment(0xE2, index)) + b"".join(picture for _, picture in pictures)


def hex_chunk(name, block, packed=False):
    """A block of metadata as ImageMagick writes it into a PNG."""
    text = f"\n{name}\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
    keyword = f"Raw profile type {name}\0".encode()
    return png_chunk(b"zTXt", keyword + b"\0" + zlib.compress(text)) if packed else png_chunk(b"tEXt", keyword + text)


def box(kind, content):
    return struct.pack(">I", 8 + len(content)) + kind + content


def boxes(data):
    """Pairs of a kind and a content."""
    while data:
        size = int.from_bytes(data[:4])
        yield data[4:8], data[8:size]
        data = data[size:]


def with_meta(heif, **edits):
    """Passes the contents of boxes within `meta` through functions. The result stands last, so offsets stay right."""

    def edited(kind, content):
        if kind in (b"meta", b"iprp"):
            version = 4 * (kind == b"meta")
            content = content[:version] + b"".join(edited(*child) for child in boxes(content[version:]))
        return box(kind, edits.get(kind.decode(), bytes)(content))

    return heif.replace(b"meta", b"free", 1) + edited(b"meta", dict(boxes(heif))[b"meta"])
