"""PNG files as other programs see them, and PNG inputs that other tools get wrong."""

import io
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from command import imgpipe, parse_rows
from handmade import exif, noise, saved
from PIL import Image

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def chunk(kind, content=b""):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def png(width, height, stream, depth=8, color_type=0, before=b"", after=b""):
    header = chunk(b"IHDR", struct.pack(">IIBB3x", width, height, depth, color_type))
    return SIGNATURE + header + before + chunk(b"IDAT", stream) + after + chunk(b"IEND")


def convert(folder, data, *options, status=0):
    """The report's row, and the output unless the file failed."""
    source, target = folder / "in.png", folder / "out.png"
    source.write_bytes(data)
    (row,) = parse_rows(imgpipe(source, "-o", target, "--report", "-", *options, status=status).stdout)
    assert target.exists() == (status == 0)
    return row, Image.open(io.BytesIO(target.read_bytes())) if status == 0 else None


def pictures():
    random = np.random.default_rng(4)
    for index in range(40):
        shape = (*random.integers(1, (3, 40, 420)[index % 3], 2), 1 + index % 4)
        if index % 5 == 0:
            yield np.full(shape, index, np.uint8)
        elif index % 5 == 1:
            yield random.integers(0, 256, shape, np.uint8)
        elif index % 5 == 2:
            yield (np.indices(shape)[index % 2] // 3 % 2 * 255).astype(np.uint8)
        elif index % 5 == 3:
            yield (np.indices(shape).sum(0) / 2 + random.normal(9, 2, shape)).astype(int).astype(np.uint8)
        else:  # each step half as common as the one before, which needs length-limited codes
            yield (37 * (random.geometric(0.5, shape) - 1)).cumsum(0).cumsum(1).astype(np.uint8)


def write_pictures(folder, *options):
    """Returns each picture with its row."""
    arrays = [array[..., 0] if array.shape[2] == 1 else array for array in pictures()]
    (folder / "in").mkdir(parents=True)
    for index, array in enumerate(arrays):
        Image.fromarray(array).save(folder / f"in/{index:02}.png", compress_level=1)
    result = imgpipe(folder / "in", "-o", folder / "out", "--report", "-", *options)
    return list(zip(arrays, parse_rows(result.stdout), strict=True))


@pytest.mark.parametrize("level", ["fast", "1", "9"])
def test_pillow_finds_the_pixels(level, tmp_path):
    for array, row in write_pictures(tmp_path, "-d", "cpu", "--png-level", level):
        Image.open(row["output"]).verify()
        assert np.array_equal(Image.open(row["output"]), array)


@pytest.mark.skipif(not shutil.which("pngcheck"), reason="pngcheck is not installed")
@pytest.mark.parametrize("level", ["fast", "6"])
def test_pngcheck_accepts_every_file(level, tmp_path):
    outputs = [row["output"] for _, row in write_pictures(tmp_path, "-d", "cpu", "--png-level", level)]
    convert(tmp_path, saved(noise(), "PNG", exif=exif(), dpi=(72, 300)), "--metadata", "all", "--png-level", level)
    result = subprocess.run(["pngcheck", "-q", *outputs, tmp_path / "out.png"], capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (0, b"")


def test_the_gpu_writes_the_same_files(gpu, tmp_path):
    write_pictures(tmp_path / "cpu", "-d", "cpu")
    for _, row in write_pictures(tmp_path / "gpu", "-d", gpu):
        assert row["ran"] == {"decode": "gpu", "stages": "gpu", "encode": "gpu"}
    for path in (tmp_path / "cpu/out").glob("*.png"):
        assert path.read_bytes() == (tmp_path / "gpu/out" / path.name).read_bytes()


def test_a_card_stays_on_the_gpu(gpu, tmp_path):
    noise("RGB", 9, 7).resize((480, 290)).save(tmp_path / "in.jpg", quality=90)
    rows = {}
    for device in ("cpu", gpu):
        options = ("-o", tmp_path / f"{device}.png", "-p", "gray blur:3 transpose histogram", "-d", device)
        (rows[device],) = parse_rows(imgpipe(tmp_path / "in.jpg", *options).stdout)
        assert rows[device]["ran"] == {"decode": device, "stages": device, "encode": device}
    assert rows["cpu"]["histogram"] == rows["gpu"]["histogram"]
    assert (tmp_path / "cpu.png").read_bytes() == (tmp_path / "gpu.png").read_bytes()


def test_sixteen_bits_are_rounded_with_a_note(tmp_path):
    row, output = convert(tmp_path, png(3, 1, zlib.compress(struct.pack(">B3H", 0, 255, 4660, 65280)), depth=16))
    assert np.array(output).tolist() == [[1, 18, 254]]
    assert len(row["notes"]) == 1 and "16" in row["notes"][0]


@pytest.mark.parametrize(
    ("color_type", "samples", "before", "expected"),
    [
        (0, [7, 8], chunk(b"tRNS", b"\0\7"), [[7, 0], [8, 255]]),
        (2, [1, 2, 3, 1, 2, 4], chunk(b"tRNS", b"\0\1\0\2\0\3"), [[1, 2, 3, 0], [1, 2, 4, 255]]),
        (3, [0, 1], chunk(b"PLTE", b"\1\2\3\4\5\6") + chunk(b"tRNS", b"\x80"), [[1, 2, 3, 128], [4, 5, 6, 255]]),
    ],
)
def test_trns_becomes_alpha(color_type, samples, before, expected, device, tmp_path):
    data = png(2, 1, zlib.compress(bytes([0, *samples])), color_type=color_type, before=before)
    assert np.array(convert(tmp_path, data, "-d", device)[1]).tolist() == [expected]


@pytest.mark.parametrize("place", ["before", "after"])
def test_exif_on_either_side_of_the_pixels_turns_them(place, tmp_path):
    data = png(2, 1, zlib.compress(b"\0\1\2"), **{place: chunk(b"eXIf", exif(8, ">"))})
    _, output = convert(tmp_path, data, "--metadata", "all")
    assert np.array(output).tolist() == [[2], [1]]
    assert output.getexif()[274] == 1


def test_an_animation_gives_its_first_frame_with_a_note(tmp_path):
    row, output = convert(tmp_path, saved(noise(), "PNG", save_all=True, append_images=[noise(seed=1)]))
    assert output.tobytes() == noise().tobytes()
    assert len(row["notes"]) == 1 and "first" in row["notes"][0]


def test_gamma_changes_no_pixel_and_is_carried_over(tmp_path):
    _, output = convert(tmp_path, png(2, 1, zlib.compress(b"\0\x40\x80"), before=chunk(b"gAMA", b"\0\1\x86\xa0")))
    assert np.array(output).tolist() == [[64, 128]]
    assert output.info == {"gamma": 1.0}


def zeros(mebibytes):
    """A zlib stream of that many, cheaply: after a full flush, each further block is the same."""
    deflater = zlib.compressobj()
    first, other = (deflater.compress(bytes(1 << 20)) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + other * (mebibytes - 1) + b"\3\0" + struct.pack(">HH", (mebibytes << 20) % 65521, 1)


ROWS = zlib.compress((b"\0" + bytes(range(50))) * 50)
REFUSED = {
    "cut in the header": (png(50, 50, ROWS)[:20], "truncated"),
    "cut in the pixels": (png(50, 50, ROWS)[:70], "truncated"),
    "cut before the last chunk": (png(50, 50, ROWS)[:-12], "truncated"),
    "stream cut": (png(50, 50, ROWS[:40]), "truncated"),
    "rows missing": (png(50, 51, ROWS), "truncated"),
    "too little data for its size": (png(20000, 20000, ROWS), "truncated"),
    "wrong Adler-32": (png(50, 50, ROWS[:-4] + bytes(4)), "damaged"),
    "wrong CRC": (png(50, 50, ROWS)[:-16] + bytes(4) + chunk(b"IEND"), "damaged"),
    "unknown filter": (png(1, 1, zlib.compress(b"\5\0")), "damaged"),
    "absurd size": (png(60000, 60000, ROWS), "--max-pixels"),
    "gigabytes of pixels": (png(1, 1, zeros(2048)), "limit of 64 KiB"),
    "gigabytes of profile": (png(50, 50, ROWS, before=chunk(b"iCCP", b"a\0\0" + zeros(2048))), "limit of 64 MiB"),
    "gigabytes of text": (png(50, 50, ROWS, after=chunk(b"zTXt", b"a\0\0" + zeros(32)) * 64), "limit of 64 MiB"),
}


def test_bad_files_fail_alone_and_say_why(device, tmp_path):
    (tmp_path / "in").mkdir()
    for name, (data, _) in {**REFUSED, "good": (png(50, 50, ROWS), None)}.items():
        (tmp_path / f"in/{name}.png").write_bytes(data)
    result = imgpipe(tmp_path / "in", "-o", tmp_path / "out", "-d", device, "--report", "-", status=1)
    errors = {row["input"].split("/")[-1].removesuffix(".png"): row.get("error") for row in parse_rows(result.stdout)}
    for name, (_, cause) in REFUSED.items():
        assert cause in errors[name], name
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["good.png"]
