from handmade import exif, noise, saved, segment, with_pictures, xmp


def seeds():
    for mode in ("L", "RGB", "CMYK"):
        for progressive in (False, True):
            yield saved(noise(mode, 9, 9), "JPEG", quality=20, progressive=progressive, optimize=True)
    dot = noise("L", 1, 1)
    yield saved(noise("RGB", 33, 9), "JPEG", quality=5, restart_marker_blocks=1)
    yield saved(dot, "MPO", save_all=True, append_images=[dot])
    tagged = saved(dot, "JPEG", dpi=(300, 200), exif=b"Exif\0\0" + exif(6), xmp=xmp('tiff:Orientation="6"'))
    pieces = b"".join(segment(0xE2, b"ICC_PROFILE\0" + bytes([number, 2]) + b"piece") for number in (2, 1))
    pieces += segment(0xED, b"Photoshop 3.0\08BIM\x04\x0c\0\0\0\0\0\2..") + segment(0xFE, b"a comment")
    yield tagged[:2] + pieces + tagged[2:]
    gain_map = saved(dot, "JPEG", optimize=True, xmp=xmp('hdrgm:Gamma="1"'))
    yield with_pictures(saved(dot, "JPEG", optimize=True), (0, gain_map)) + b"a list SEFT"
