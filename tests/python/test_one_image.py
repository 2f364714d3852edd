"""load, save, encode and run."""

import io
import json
import os

import imgpipe
import numpy as np
import pytest
from command import imgpipe as command
from pictures import SMALL, file_of, noise, opened, pillow_image, small
from PIL import Image, ImageOps


def test_load_takes_every_kind_of_source(tmp_path):
    data = file_of(noise(41, 33))
    path = tmp_path / os.fsdecode(b"caf\xe9.jpg")
    path.write_bytes(data)
    pixels = np.asarray(opened(data))
    files = path, str(path), data, bytearray(data), memoryview(data), np.frombuffer(data, np.uint8)
    for source in (*files, pixels, opened(data), memoryview(pixels), np.asfortranarray(pixels)):
        assert np.array_equal(imgpipe.load(source, SMALL), small(data))
    assert np.array_equal(imgpipe.load(path), pixels)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_arrays_may_have_any_strides(channels, device):
    whole = noise(37, 29, channels)
    views = [whole, whole[3:20, 5:30], whole[::-1], whole[:, ::2], whole[..., ::-1], whole.transpose(1, 0, 2)]
    views += [whole[:1], whole[:, :1], np.broadcast_to(whole[:1], whole.shape)]
    with imgpipe.Pipeline("transpose", device=device, gpu_memory="32M") as pipeline:
        for view, result in zip(views, pipeline.batch(views).images, strict=True):
            assert np.array_equal(result, view.transpose(1, 0, 2))


@pytest.mark.parametrize(("mode", "expected"), [("P", "RGB"), ("1", "L"), ("CMYK", "RGB"), ("LA", "LA")])
def test_pillow_images_keep_their_colours(mode, expected):
    image = pillow_image(noise(9, 7)).convert(mode)
    assert np.array_equal(imgpipe.load(image), np.atleast_3d(image.convert(expected)))


def test_load_turns_upright_unless_told_not_to():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = file_of(noise(24, 16), exif=exif)
    assert np.array_equal(imgpipe.load(data), ImageOps.exif_transpose(opened(data)))
    assert np.array_equal(imgpipe.load(data, no_orient=True), opened(data))


@pytest.mark.parametrize(
    ("source", "options", "error", "words"),
    [
        ("missing.jpg", {}, imgpipe.ImageError, "missing.jpg: .*[Nn]o such file"),
        ("a\0b.jpg", {}, ValueError, "NUL"),
        (b"", {}, imgpipe.ImageError, "empty"),
        (b"<html>", {}, imgpipe.ImageError, "web page"),
        (7, {}, TypeError, "not int"),
        (np.zeros((4, 4, 3), np.float32), {}, TypeError, "must be uint8 or uint16, not float32"),
        (np.zeros((3, 8, 8), np.uint8), {}, ValueError, r"\(3, 8, 8\)"),
        (np.zeros((0, 8), np.uint8), {}, ValueError, r"\(0, 8, 1\)"),
        (Image.new("I", (2, 2)), {}, TypeError, "mode I "),
        (noise(8, 8), {"max_pixels": 63}, imgpipe.ImageError, "limit"),
        (noise(8, 8), {"stages": "blurr:3"}, ValueError, "did you mean 'blur'"),
        (noise(8, 8), {"thread": 2}, TypeError, "did you mean 'threads'"),
        (noise(8, 8), {"threads": 2**32 + 1}, ValueError, "from 1 to 1024"),
        (noise(8, 8), {"memory": "lots"}, ValueError, "512M"),
        (noise(8, 8), {"device": "cuda"}, ValueError, "did you mean 'gpu'"),
        (noise(8, 8), {"device": "gpu:99"}, imgpipe.DeviceError, "GPU|driver|CUDA"),
        (noise(8, 8), {"to": "jax"}, ValueError, "'dlpack'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_name_their_cause(source, options, error, words):
    with pytest.raises(error, match=words):
        imgpipe.load(source, **options)


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tiff", "ppm", "npy"])
def test_save_writes_what_the_command_does(suffix, workplace):
    pixels = noise(31, 22)
    pillow_image(pixels).save("in.png")
    imgpipe.save(pixels, f"ours.{suffix}", quality=71)
    command("in.png", "-o", f"its.{suffix}", *(["-q", 71] if suffix in ("jpg", "webp") else []))
    assert (workplace / f"ours.{suffix}").read_bytes() == (workplace / f"its.{suffix}").read_bytes()


def test_encode_takes_options_and_floats():
    pixels = noise(31, 22)
    ours = imgpipe.encode(pixels, "jpeg", quality=60, subsampling=444)
    assert np.array_equal(opened(ours), opened(file_of(pixels, quality=60, subsampling=0)))
    floats = pixels.astype(np.float32) / 3
    assert np.array_equal(np.load(io.BytesIO(imgpipe.encode(floats, "npy"))), floats)
    with pytest.raises(ValueError, match="only the format npy"):
        imgpipe.encode(floats, "png")


def test_a_save_that_fails_loses_nothing(workplace):
    imgpipe.save(noise(5, 5), "a.png")
    before = (workplace / "a.png").read_bytes()
    with pytest.raises(FileExistsError):
        imgpipe.save(noise(6, 6), "a.png", overwrite=False)
    with pytest.raises(ValueError, match="npy"):
        imgpipe.save(np.zeros((2, 2), np.float32), "a.png")
    with pytest.raises(ValueError, match="names no format"):
        imgpipe.save(noise(6, 6), "a.txt")
    with pytest.raises(FileNotFoundError, match="nowhere/a.png"):
        imgpipe.save(noise(6, 6), "nowhere/a.png")
    assert os.listdir() == ["a.png"] and (workplace / "a.png").read_bytes() == before


def test_run_does_a_job_and_resumes_it(tree, workplace):
    root, paths = tree
    (workplace / "bad.jpg").write_bytes(b"no picture")
    job = {"inputs": [root, "bad.jpg"], "output": "out/", "stages": SMALL, "format": "png", "device": "cpu"}
    summary = imgpipe.run(**job, report="report.jsonl", timings=True)
    assert (summary.total, summary.done, summary.failed) == (24, 23, 1)
    assert [failure.name for failure in summary.failures] == ["bad.jpg"]
    assert "decode" in [name for name, _, _ in summary.timings]
    rows = [row for row in map(json.loads, (workplace / "report.jsonl").read_text().splitlines()) if "output" in row]
    assert [row["input"] for row in rows] == list(map(str, paths))
    assert all(np.array_equal(opened(row["output"]), small(row["input"])) for row in rows)
    with pytest.raises(ValueError, match="overwrite|resume"):
        imgpipe.run(**job)
    assert imgpipe.run(**job, resume=True).resumed == 23
    with pytest.raises(imgpipe.ImageError, match="bad.jpg"):
        imgpipe.run(**job, resume=True, fail_fast=True)


def test_run_writes_variants_in_several_formats(workplace):
    imgpipe.save(noise(12, 16), "a.png")
    os.utime("a.png", (1000, 1000))
    sizes, qualities = {"s": "resize:width=4", "full": ""}, {"jpeg": 30, "webp": 60}
    summary = imgpipe.run("a.png", "out/", variant=sizes, format=list(qualities), quality=qualities, keep_time=True)
    assert (summary.done, summary.outputs) == (1, 4)
    imgpipe.run("a.png", "one/", variant="s=resize:width=4", format="webp", quality=60)
    imgpipe.run("a.png", "full.jpg", quality=30)
    assert (workplace / "out/a-s.webp").read_bytes() == (workplace / "one/a-s.webp").read_bytes()
    assert (workplace / "out/a-full.jpg").read_bytes() == (workplace / "full.jpg").read_bytes()
    assert os.stat("out/a-s.jpg").st_mtime == 1000
    with pytest.raises(ValueError, match="NAME=STAGES"):
        imgpipe.run("a.png", "out/", variant=["gray"])


def test_a_mask_keeps_its_indices():
    mask, file = pillow_image(noise(9, 7)).quantize(5), io.BytesIO()
    mask.save(file, "PNG")
    assert np.array_equal(imgpipe.load(file.getvalue(), palette="indices")[..., 0], mask)


def test_trim_gives_each_image_its_own_size(device):
    insides = [noise(9, 7) // 2, noise(5, 12) // 2, noise(9, 7) // 3]
    framed = [np.pad(inside, ((3, 2), (4, 1), (0, 0)), constant_values=255) for inside in insides]
    assert np.array_equal(imgpipe.load(framed[0], "trim"), insides[0])
    with imgpipe.Pipeline("trim", device=device, gpu_memory="32M") as pipeline:
        for inside, result in zip(insides, pipeline.batch(framed).images, strict=True):
            assert np.array_equal(result, inside)
