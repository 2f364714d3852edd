from handmade import exif, noise, saved


def seeds():
    for quality in 5, 60, 100:
        for method in 0, 4:
            yield saved(noise("RGB", 5, 4).resize((35, 19)), "WEBP", quality=quality, method=method)
    yield saved(noise("RGB", 7, 3), "WEBP", exif=exif(6))
