import numpy as np
from handmade import noise, saved, tiff


def seeds():
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "LAB"):
        yield saved(noise(mode, 5, 3), "TIFF")
    for compression in ("tiff_lzw", "packbits", "jpeg"):
        yield saved(noise("RGB", 5, 3), "TIFF", compression=compression, dpi=(72, 72))
    array = np.asarray(noise("RGBA", 17, 3))
    yield tiff(array, ">", tile=16, tags={338: [1]})
    yield tiff(array * np.uint16(257), planes=True)
