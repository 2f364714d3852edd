from handmade import noise, saved
from PIL import Image


def seeds():
    """Optimised tables are short, so most changes fall into the entropy-coded data."""
    picture = noise("RGB", 35, 27)
    for subsampling in range(3):
        yield saved(picture, "JPEG", quality=60, subsampling=subsampling, optimize=True)
        yield saved(picture, "JPEG", quality=30, subsampling=subsampling, restart_marker_blocks=2)
        yield saved(picture, "JPEG", quality=90, subsampling=subsampling, progressive=True)
    yield saved(picture, "JPEG", quality=50, progressive=True, restart_marker_blocks=3)
    yield saved(noise("L", 9, 7).resize((72, 56)), "JPEG", quality=90, progressive=True)
    yield saved(picture, "JPEG", quality=30, keep_rgb=True, optimize=True)
    yield saved(noise("L", 40, 24), "JPEG", quality=100, optimize=True)
    yield saved(noise("RGB", 96, 96), "JPEG", quality=95)
    yield saved(Image.new("RGB", (180, 180), "teal"), "JPEG", subsampling=0)
