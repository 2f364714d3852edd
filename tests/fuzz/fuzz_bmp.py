from handmade import bmp, noise, saved


def seeds():
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield saved(noise(mode, 5, 3), "BMP")
        yield saved(noise(mode, 5, 3), "DIB")
    runs = bytes([2, 1, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 1, 1, 3, 2, 0, 1])
    yield bmp(5, 3, 8, runs, bytes(range(16)), compression=1)
    yield bmp(5, 3, 4, runs, bytes(range(16)), compression=2)
    yield bmp(2, -2, 16, bytes(range(8)), compression=3, masks=(0xF800, 0x7E0, 0x1F))
    yield bmp(2, 1, 32, bytes(range(8)), compression=3, masks=(0xFF, 0xFF00, 0xFF0000, 0xFF000000), header_size=124)
