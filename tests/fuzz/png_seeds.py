"""Seeds that both PNG targets use."""

from handmade import noise, saved


def colored():
    """Palettes of each depth, and transparent colours."""
    for bits in (1, 2, 4, 8):
        picture = noise("RGB", 13, 3).quantize(2**bits)
        yield saved(picture, "PNG", bits=bits)
        yield saved(picture, "PNG", bits=bits, transparency=b"\0\x80")
    for mode, color in (("1", 1), ("L", 7), ("RGB", (7, 7, 7))):
        yield saved(noise("L", 11, 2).point(lambda value: value % 8 * 36 + 7).convert(mode), "PNG", transparency=color)
