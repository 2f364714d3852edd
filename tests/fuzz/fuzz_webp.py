from handmade import exif, noise, saved, with_riff_chunks


def seeds():
    for lossless in False, True:
        picture = saved(noise("RGBA", 3, 2), "WEBP", lossless=lossless, exif=exif(6))
        yield with_riff_chunks(picture, (b"OWN ", b"one"), (b"OWN ", b"two"))
