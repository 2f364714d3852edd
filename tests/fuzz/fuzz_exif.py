from handmade import exif, noise, saved, xmp


def seeds():
    for order in "<>":
        yield exif(6, order, thumbnail=b"\xff\xd8\xff\xd9")
        yield exif(3, order) + xmp('tiff:Orientation="3"')
    yield saved(noise("L", 1, 1), "TIFF", dpi=(72, 72), description="a dot")
    spaces = 'xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/" g:Version="1" tiff:XResolution="1" tiff:YResolution="2"'
    yield xmp(spaces) + b"<xmp:Thumbnails><a/></xmp:Thumbnails><tiff:Orientation>6</tiff:Orientation><exif:Gamma/>"
