from handmade import noise, saved, segment


def seeds():
    picture = noise("RGB", 17, 9)
    for subsampling in range(3):
        yield saved(picture, "JPEG", quality=10, subsampling=subsampling, optimize=True, restart_marker_blocks=1)
        yield saved(picture, "JPEG", quality=10, subsampling=subsampling, progressive=True, restart_marker_blocks=1)
    yield saved(picture, "JPEG", quality=10, keep_rgb=True, optimize=True)
    yield saved(picture, "JPEG", qtables=[[255] * 64], optimize=True)
    gray = saved(noise("L", 9, 9), "JPEG", quality=10)
    yield gray[:2] + segment(0xFE, b"comment") + gray[2:]
