import numpy as np
from handmade import noise, saved, tiff, xmp


def seeds():
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "LAB"):
        yield saved(noise(mode, 5, 3), "TIFF")
    for compression in ("tiff_lzw", "packbits", "jpeg"):
        yield saved(noise("RGB", 5, 3), "TIFF", compression=compression, dpi=(72, 72))
    array = np.asarray(noise("RGBA", 17, 3))
    yield tiff(array, ">", tile=16, tags={338: [1]})
    yield tiff(array * np.uint16(257), planes=True)
    yield tiff(array * np.uint16(257), tags={338: [1]})
    yield saved(noise("L", 2, 2), "TIFF", big_tiff=True, save_all=True, append_images=[noise("L", 2, 2)])
    tags = {270: "ImageJ=1\nunit=m\nimages=1", 282: [(3, 1)], 283: [(2, 1)], 318: [(1, 3)] * 2, 700: xmp("")}
    yield tiff(array[:1, :1], tags=tags | {33550: [1.0], 34377: b"8BIM\4\x0c\0\0\0\0\0\2..", 65000: "private"})
