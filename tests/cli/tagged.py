"""Blocks of metadata in which all that is private holds the word SECRET, and exiftool to read files back."""

import json
import struct
import subprocess

from handmade import segment
from PIL import Image

OWNER = "(c) Ada & Co"
EXTENSION_NAME = b"0123456789ABCDEF" * 2


def exiftool(*paths):
    """Each file's tags by `Group:Name`, unknown and embedded ones included."""
    command = ["exiftool", "-json", "-G1", "-a", "-u", "-ee", "-n", *map(str, paths)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _exif():
    tags = Image.Exif()
    tags.update({271: "Maker", 315: "Ada", 33432: OWNER, 50735: "SECRET-dng", 305: "Editor\0SECRET-leftover"})
    tags[0x8769] = {36867: "2020:01:02 03:04:05", 42033: "SECRET-body", 42037: "SECRET-lens", 42036: "50mm"}
    tags[0x8769] |= {37500: b"SECRET-note", 37510: b"ASCII\0\0\0A fine day"}
    tags[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0), 28: b"ASCII\0\0\0SECRET-area"}
    return tags.tobytes()[6:] + b"SECRET-unreferenced"


def packet(attributes="", elements=""):
    spaces = {
        "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
        "dc": "http://purl.org/dc/elements/1.1/",
        "e": "http://ns.adobe.com/exif/1.0/",
        "tiff": "http://ns.adobe.com/tiff/1.0/",
        "aux": "http://ns.adobe.com/exif/1.0/aux/",
        "photoshop": "http://ns.adobe.com/photoshop/1.0/",
        "core": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
        "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
        "xmpNote": "http://ns.adobe.com/xmp/note/",
        "drone": "http://www.dji.com/drone-dji/1.0/",
    }
    declared = " ".join(f"xmlns:{prefix}='{address}'" for prefix, address in spaces.items())
    body = f"<rdf:RDF {declared}><rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF>"
    start = '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    return f'{start}<x:xmpmeta xmlns:x="adobe:ns:meta/">{body}</x:xmpmeta><?xpacket end="w"?>'.encode()


def extended(block, piece_size):
    head = b"http://ns.adobe.com/xmp/extension/\0" + EXTENSION_NAME
    starts = range(0, len(block), piece_size)
    return [segment(0xE1, head + struct.pack(">II", len(block), at) + block[at : at + piece_size]) for at in starts]


def resource(number, content):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(content)) + content + bytes(len(content) % 2)


def _data_sets(sets):
    return b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in sets.items())


EXIF = _exif()
XMP = packet(
    "e:GPSLatitude='SECRET,1N' aux:SerialNumber='SECRET' photoshop:City='SECRET' photoshop:Headline='a \"b\" &lt; c' "
    f"drone:GpsLongtitude='SECRET' drone:LRFTargetLon='SECRET' xmpNote:HasExtendedXMP='{EXTENSION_NAME.decode()}'",
    "<!-- SECRET --><e:GPSLongitude>SECRET</e:GPSLongitude><drone:Opacity>3</drone:Opacity>"
    "<ext:LocationShown><rdf:Bag><rdf:li ext:Name='SECRET'/><rdf:li>SECRET</rdf:li></rdf:Bag></ext:LocationShown>"
    "<core:CreatorContactInfo core:CiAdrCity='Studiotown'/>"
    "<dc:rights><rdf:Alt><rdf:li xml:lang='x-default'>(c) Ada &amp; <![CDATA[Co]]></rdf:li></rdf:Alt></dc:rights>",
)
IPTC = _data_sets(
    {0: b"\0\4", 25: b"lake", 116: OWNER.encode()} | dict.fromkeys((26, 27, 90, 92, 95, 100, 101, 202), b"SECRET")
)
RESOURCES = resource(1028, IPTC) + resource(1034, b"\1") + resource(1036, b"SECRET") + resource(1058, EXIF)
