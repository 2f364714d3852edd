"""Animations built frame by frame, and what a browser shows of them."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
from handmade import png_chunk, saved
from PIL import Image

STAYS, CLEARED, UNDONE = range(3)


@dataclass
class Frame:
    pixels: np.ndarray  # (H, W, 4)
    x: int = 0
    y: int = 0
    disposal: int = STAYS
    blends: bool = True
    delay: int = 50


def shown(frames, width, height):
    """RGBA in float64, where the colours of clear pixels are 0."""
    top = np.iinfo(frames[0].pixels.dtype).max
    canvas, results = np.zeros((height, width, 4)), []
    for frame in frames:
        area = np.s_[frame.y : frame.y + frame.pixels.shape[0], frame.x : frame.x + frame.pixels.shape[1]]
        before = canvas.copy()
        upper = frame.pixels[: height - frame.y, : width - frame.x].astype(float)
        lower = canvas[area][..., 3:] * (1 - upper[..., 3:] / top) * frame.blends
        alpha = upper[..., 3:] + lower
        colors = (upper[..., :3] * upper[..., 3:] + canvas[area][..., :3] * lower) / np.maximum(alpha, 1e-9)
        canvas[area] = np.floor(np.dstack([colors, alpha]) + 0.5 + 1e-7)
        results.append(canvas.copy())
        if frame.disposal == CLEARED:
            canvas[area] = 0
        canvas = before if frame.disposal == UNDONE else canvas
    return np.stack(results)


def random_frames(seed, width, height, alphas=(0, 255), disposals=3, blends=(True,), dtype=np.uint8, count=9):
    """The first fills the canvas. Each has at most 120 colours, and stands at even coordinates."""
    random, frames = np.random.default_rng(seed), []
    for index in range(count):
        x, y = 2 * random.integers((width // 2, height // 2)) * (index > 0)
        size = random.integers(1, (height - y + 1, width - x + 1)) if index else (height, width)
        table = np.column_stack([random.integers(np.iinfo(dtype).max + 1, size=(120, 3)), random.choice(alphas, 120)])
        pixels = table[random.integers(120, size=size)].astype(dtype)
        disposal, blend = int(random.integers(disposals)), bool(random.choice(blends))
        frames.append(Frame(pixels, int(x), int(y), disposal, blend, 20 + 10 * index))
    return frames


def gif(frames, width, height, repeats=None):
    """Each frame has a table of its own. A clear code before every index keeps the codes at 8 bits."""
    data = b"GIF89a" + struct.pack("<HHBBB", width, height, 0, 0, 0)
    data += b"" if repeats is None else b"!\xff\x0bNETSCAPE2.0\3\1" + struct.pack("<HB", repeats, 0)
    for frame in frames:
        table, indices = np.unique(frame.pixels[..., :3].reshape(-1, 3), axis=0, return_inverse=True)
        is_clear = frame.pixels[..., 3].ravel() == 0
        codes = b"".join(bytes([128, index]) for index in np.where(is_clear, 127, indices.ravel())) + b"\x81"
        data += b"!\xf9" + struct.pack(
            "<BBHBB", 4, (frame.disposal + 1) << 2 | is_clear.any(), frame.delay // 10, 127, 0
        )
        data += b"," + struct.pack("<4HB", frame.x, frame.y, *frame.pixels.shape[1::-1], 0x86)
        data += table.tobytes().ljust(3 * 128, b"\0") + b"\7"
        data += b"".join(bytes([len(codes[at : at + 255])]) + codes[at : at + 255] for at in range(0, len(codes), 255))
        data += b"\0"
    return data + b";"


def png_rows(pixels):
    return zlib.compress(b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels))


def apng(frames, width, height, loops=0, still=None):
    """`still` is a picture for programs that know no animation."""
    header = struct.pack(">IIBB3x", width, height, 8 * frames[0].pixels.itemsize, 6)
    chunks = [(b"IHDR", header), (b"acTL", struct.pack(">II", len(frames), loops))]
    chunks += [] if still is None else [(b"IDAT", png_rows(still))]
    sequence = (struct.pack(">I", number) for number in range(3 * len(frames)))
    for frame in frames:
        fields = (*frame.pixels.shape[1::-1], frame.x, frame.y, frame.delay, 1000, frame.disposal, frame.blends)
        chunks.append((b"fcTL", next(sequence) + struct.pack(">4I2H2B", *fields)))
        rows = png_rows(frame.pixels)
        for part in rows[:5], rows[5:]:
            is_still = frame is frames[0] and still is None
            chunks.append((b"IDAT", part) if is_still else (b"fdAT", next(sequence) + part))
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])


def riff_chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def webp(frames, width, height, loops=0):
    def numbers(*values):
        return b"".join(value.to_bytes(3, "little") for value in values)

    data = riff_chunk(b"VP8X", b"\x12\0\0\0" + numbers(width - 1, height - 1))
    data += riff_chunk(b"ANIM", b"\xff\0\xff\xff" + struct.pack("<H", loops))
    for frame in frames:
        down, across = frame.pixels.shape[:2]
        fields = numbers(frame.x // 2, frame.y // 2, across - 1, down - 1, frame.delay)
        picture = saved(Image.fromarray(frame.pixels), "WEBP", lossless=True, exact=True, method=0)[12:]
        data += riff_chunk(b"ANMF", fields + bytes([frame.disposal | 2 * (not frame.blends)]) + picture)
    return riff_chunk(b"RIFF", b"WEBP" + data)
