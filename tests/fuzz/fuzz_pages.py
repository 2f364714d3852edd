import numpy as np
from animations import apng, gif, random_frames, webp
from handmade import exif, noise, saved
from tiffs import book, written


def seeds():
    yield gif(random_frames(0, 6, 4, count=4), 6, 4, repeats=2)
    frames = random_frames(1, 6, 4, (0, 90, 255), 2, (True, False), count=3)
    yield webp(frames, 6, 4)
    yield apng(frames, 6, 4, still=frames[0].pixels)
    yield apng(random_frames(2, 4, 4, (0, 900), dtype=np.uint16, count=3), 4, 4)
    for kind, mode in ("PNG", "P"), ("WEBP", "RGBA"), ("GIF", "L"), ("TIFF", "1"):
        yield saved(noise(mode, 5, 3), kind, save_all=True, append_images=[noise(mode, 5, 3, seed=1)], exif=exif(6))
    stack = np.arange(48, dtype=np.uint16).reshape(2, 2, 3, 4)
    yield written(stack, imagej=True, metadata={"unit": "um"}, byteorder=">")
    yield written(stack, imagej=True, truncate=True)
    yield written(stack, photometric="minisblack", truncate=True)
    pages = [{"subifds": 1}, {"subfiletype": 1}, {"compression": "zlib"}, {"subfiletype": 1}, {"tile": (16, 16)}]
    yield book([(stack[0, 0], options) for options in pages], bigtiff=True)
