import zlib

import cv2
import numpy as np
import png_seeds
from handmade import exif, hex_chunk, noise, png_chunk, saved, with_chunks, xmp
from PIL import Image, PngImagePlugin


def seeds():
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        yield saved(noise(mode, 3, 2).resize((19, 35)), "PNG")
    for strategy in (zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED):
        yield saved(noise("RGB", 2, 2).resize((40, 9)), "PNG", compress_type=strategy)
    yield saved(noise("L", 9, 4), "PNG", compress_level=0)
    yield from png_seeds.colored()
    for channels in 1, 3, 4:
        yield cv2.imencode(".png", np.arange(171 * channels, dtype=np.uint16).reshape(9, 19, -1) * 77)[1].tobytes()
    # Longer than the inflater's output buffer, and than its input buffer.
    yield saved(noise("RGBA", 3, 3).resize((250, 250), Image.Resampling.NEAREST), "PNG")
    yield saved(noise("L", 150, 150).point(lambda value: value // 2), "PNG")
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp('tiff:Orientation="6"').decode(), zip=True)
    yield saved(noise("RGB", 2, 2), "PNG", pnginfo=text, exif=exif(6), icc_profile=bytes(200), dpi=(72, 72))
    chunks = {b"gAMA": b"\0\1\0\0", b"cHRM": bytes(32), b"cICP": b"\x09\x10\0\1", b"bKGD": b"\0\1"}
    chunks |= {b"tEXt": b"exif:XResolution\x0072", b"pHYs": b"\0\0\0\1\0\0\0\2\0"}
    yield with_chunks(
        saved(noise("L", 1, 1), "PNG"), hex_chunk("exif", exif(6)), *(png_chunk(*c) for c in chunks.items())
    )
