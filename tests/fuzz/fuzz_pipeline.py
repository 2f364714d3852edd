import re
from pathlib import Path


def seeds():
    """Each stage's own examples and parameter names, and some chains."""
    for descriptor in sorted(Path(__file__).parents[2].glob("filters/*/stage.c")):
        strings = re.findall(rb'"([^"\s]+)"', descriptor.read_bytes())
        name = descriptor.parent.name.encode()
        yield from (text if text.startswith(name) else name + b":" + text + b"=1" for text in strings)
    yield b'gray blur:3 transpose histogram:as="a \\"b\\"" stats'
    yield b"srgb rgb resize:short=25,filter=bilinear crop:22 normalize:mean=0.4/0.5/0.6 planar"
    yield b"flip:vertical pad:border=3,color=#10203040 rotate:90 crop:9x4,x=-2 invert gamma:2.2"
