from handmade import noise, saved


def seeds():
    for mode in ("1", "L", "RGB"):
        yield saved(noise(mode, 9, 3), "PPM")
    yield b"P1 # a comment\n3 2\n010 1 1 0"
    yield b"P2 2 1 1023 0 1023\nP2 1 1 1 1"
    yield b"P3\n1 1\n255\n1 2 3\n"
    yield b"P5 2 1 65535\n\x12\x34\xff\0"
