from handmade import exif, noise, saved, xmp


def seeds():
    for order in "<>":
        yield exif(6, order, thumbnail=b"\xff\xd8\xff\xd9")
        yield exif(3, order) + xmp('tiff:Orientation="3"')
    yield saved(noise("L", 1, 1), "TIFF", dpi=(72, 72), description="a dot")
