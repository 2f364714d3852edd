"""The GPU's JPEG decoder through the command, where the files that it rejects go to the CPU."""

import io
import random
from collections import Counter

import numpy as np
from command import imgpipe, parse_rows
from folders import EFFORT
from handmade import exif, noise, saved
from PIL import Image, ImageOps


def convert(source, device, **settings):
    """Returns the rows, with each output's bytes in place of its name."""
    target = source.parent / device
    result = imgpipe(source, "-o", f"{target}/", "-f", "npy", "-d", device, "--report", "-", **settings)
    rows = parse_rows(result.stdout)
    for row in rows:
        if row["status"] == "ok":
            with open(row["output"], "rb") as output:
                row["output"] = output.read()
    return rows


def test_every_orientation_is_applied_on_the_device(gpu, tmp_path):
    source = tmp_path / "in"
    source.mkdir()
    for orientation in range(1, 9):
        noise("RGB", 45, 19).save(source / f"{orientation}.jpg", exif=b"Exif\0\0" + exif(orientation))
    rows = convert(source, gpu)
    assert [(row["ran"]["decode"], row["ran"]["stages"]) for row in rows] == [("gpu", "gpu")] * 8
    for row in rows:
        with Image.open(row["input"]) as stored:
            assert np.array_equal(np.load(io.BytesIO(row["output"])), ImageOps.exif_transpose(stored))


def valid_file(chance):
    picture = noise(
        chance.choice(["L", "RGB", "RGB"]), chance.randint(1, 24), chance.randint(1, 24), chance.getrandbits(32)
    )
    return saved(
        picture.resize([side * chance.randint(1, 3) for side in picture.size]),
        "JPEG",
        quality=chance.randint(5, 100),
        subsampling=chance.randrange(3),
        optimize=chance.random() < 0.5,
        progressive=chance.random() < 0.4,
        restart_marker_blocks=chance.choice([0, 0, 1, 7]),
    )


def mutated(file, in_scan, chance):
    scan_header = file.index(b"\xff\xda")
    scan = scan_header + 2 + file[scan_header + 3]
    at = chance.randrange(scan, len(file) - 2) if in_scan else chance.randrange(scan)
    flipped = bytes([file[at] ^ 1 << chance.randrange(8)])
    marker = bytes([0xFF, chance.choice([0x00, 0xD0, 0xD9, 0xFF])])
    return file[:at] + chance.choice([flipped, flipped, flipped, chance.randbytes(1), marker, b""]) + file[at + 1 :]


def test_mutated_files_get_the_same_verdict_and_bytes_on_both_devices(gpu, tmp_path):
    """Two thirds of them differ from a valid file only after the first scan has begun."""
    count = max(30, round(EFFORT * (300 if b"emulated" in imgpipe("devices").stdout.lower() else 12_000)))
    chance = random.Random(1)
    originals = [valid_file(chance) for _ in range(count // 10)]
    source = tmp_path / "in"
    source.mkdir()
    for index in range(count):
        (source / f"{index:06}.jpg").write_bytes(mutated(chance.choice(originals), index % 3 > 0, chance))
    on_gpu, on_cpu = (convert(source, device, status=1) for device in (gpu, "cpu"))
    paths = Counter(row["ran"]["decode"] if row["status"] == "ok" else "failed" for row in on_gpu)
    print(f"of {count} files the GPU decoded {paths['gpu']}, the CPU {paths['cpu']}, and {paths['failed']} failed")
    assert min(paths["gpu"], paths["cpu"], paths["failed"]) > 0
    assert len(on_gpu) == count
    for found, expected in zip(on_gpu, on_cpu, strict=True):
        assert {**found, "ran": None} == {**expected, "ran": None}
