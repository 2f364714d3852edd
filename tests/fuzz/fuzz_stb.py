from handmade import noise, saved


def seeds():
    frame = noise("RGB", 7, 17).quantize(8)
    yield saved(frame, "GIF", transparency=1, comment="a comment")
    yield saved(frame, "GIF", save_all=True, append_images=[noise("RGB", 7, 17, seed=1).quantize(4)])
    for mode in ("L", "LA", "P", "RGB", "RGBA"):
        for run_length in (False, True):
            yield saved(noise(mode, 5, 3), "TGA", rle=run_length)
