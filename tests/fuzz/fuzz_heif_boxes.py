from handmade import box


def seeds():
    properties = box(b"ispe", bytes(12)) + box(b"irot", b"\1") + box(b"auxC", bytes(4) + b"auxiliary:alpha\0")
    links = box(b"ipma", bytes(7) + b"\2" + b"\0\1\2\1\x82" + b"\0\2\2\1\3")
    references = box(b"iref", bytes(4) + box(b"auxl", b"\0\2\0\2\0\3\0\1"))
    children = box(b"pitm", bytes(5) + b"\1") + references + box(b"iprp", box(b"ipco", properties) + links)
    children += box(b"iinf", bytes(5) + b"\1" + box(b"infe", b"\2\0\0\0" + b"\0\3\0\0Exif\0"))
    children += box(b"iloc", b"\1\0\0\0\x11\0\0\1" + b"\0\3\0\1\0\0\0\1\0\x08") + box(b"idat", bytes(8))
    yield box(b"meta", bytes(4) + children) + box(b"mdat", b"..")
