import zlib

import png_seeds
from handmade import noise, saved
from PIL import Image


def seeds():
    """Few rows, because each costs the emulator a step of all threads."""
    for mode in ("L", "LA", "RGB", "RGBA"):
        yield saved(noise(mode, 3, 2).resize((70, 3)), "PNG")
    yield from png_seeds.colored()
    for strategy in (zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED):
        yield saved(noise("RGB", 2, 2).resize((40, 4)), "PNG", compress_type=strategy)
    yield saved(noise("L", 9, 4), "PNG", compress_level=0)
    yield saved(noise("RGBA", 3, 3).resize((200, 45), Image.Resampling.NEAREST), "PNG")  # several tiles
