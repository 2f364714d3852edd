import numpy as np
from handmade import noise, psd


def seeds():
    for mode in ("L", "LA", "RGB", "RGBA", "CMYK"):
        array = np.atleast_3d(noise(mode, 5, 3))
        colors = len(mode.rstrip("A"))
        yield psd(array, colors, resources=b"8BIM\x04\x0f\0\0\0\0\0\4data")
        yield psd(array, colors, run_length=True, layers=-1)
        yield psd(array * np.uint16(257), colors)
