"""--optimize, -q keep and --tune perceptual for JPEG, against Pillow and on both devices."""

import subprocess

import numpy as np
import pytest
from command import ROOT, imgpipe
from converting import convert, opened
from handmade import exif, noise, saved
from PIL import Image, JpegImagePlugin

SUBSAMPLINGS = ["4:2:0", "4:2:2", "4:4:4"]
BASELINE_ISA = {"IMGPIPE_ISA": "baseline"}


def photo(width=208, height=144):
    with Image.open(ROOT / "assets/lake.jpg") as lake:
        return Image.fromarray(np.asarray(lake.resize((width, height), Image.LANCZOS)))


def tables(count, seed=0, largest=40):
    return np.random.default_rng(seed).integers(1, largest, (count, 64)).tolist()


def sampling(image):
    return [(across, down) for _, across, down, _ in image.layer]


def from_tables_on(data):
    return data[data.index(b"\xff\xdb") :]


def jpegtran(data, *options):
    return subprocess.run(["jpegtran", *options], input=data, capture_output=True, check=True).stdout


def encoded(folder, files, device, *options, by=None):
    results = convert(folder, files, *options, to="jpeg", device=device)
    assert {result.row["ran"]["encode"] for result in results.values()} == {by or device}
    return results


@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_optimize_gives_pillows_bytes(device, tmp_path, subsampling):
    pictures = {
        "photo.ppm": photo(),
        "gray.pgm": photo(99, 77).convert("L"),
        "flat.ppm": Image.new("RGB", (300, 40), "teal"),
        "dot.ppm": noise("RGB", 1, 1),
        "noise.ppm": noise("RGB", 70, 50),
    }
    files = {name: saved(picture, "PPM") for name, picture in pictures.items()}
    results = encoded(tmp_path, files, device, "--optimize", "--subsampling", subsampling.replace(":", ""))
    for name, picture in pictures.items():
        wanted = {"subsampling": subsampling} if picture.mode == "RGB" else {}
        assert results[name].data == saved(picture, "JPEG", quality=90, optimize=True, **wanted), name


def test_optimize_shortens_codes_of_over_16_bits_as_pillow_does(device, tmp_path):
    """Each kind of block has one symbol of its own, and is twice as common as the next."""
    waves = np.cos(np.outer(np.arange(8), 2 * np.arange(8) + 1) * np.pi / 16)
    places = [(0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1)]
    kinds = [np.outer(waves[v], waves[u]) * height + 128 for height in (9, 30) for v, u in places]
    blocks = np.repeat(np.rint(kinds).astype(np.uint8), [2**n for n in range(len(kinds))], axis=0)
    blocks = np.concatenate([blocks, blocks[-1:]]).reshape(256, 256, 8, 8)
    picture = Image.fromarray(blocks.transpose(0, 2, 1, 3).reshape(2048, 2048))
    data = encoded(tmp_path, {"a.pgm": saved(picture, "PPM")}, device, "--optimize", "-q", 50)["a.pgm"].data
    assert data == saved(picture, "JPEG", quality=50, optimize=True)
    ac_table = data.index(b"\xff\xc4", data.index(b"\xff\xc4") + 1) + 5
    assert data[ac_table + 14 : ac_table + 16] == b"\0\3"  # no longer one code of each length


@pytest.mark.parametrize("options", [(), ("--optimize",), ("--progressive",)])
def test_keep_gives_each_file_of_a_batch_pillows_bytes(device, tmp_path, options):
    picture = photo(100, 70)
    files = {
        "usual.jpg": saved(picture, "JPEG", quality=60),
        "fine.jpg": saved(picture, "JPEG", quality=97, subsampling="4:4:4"),
        "halved.jpg": saved(picture, "JPEG", quality=97, subsampling="4:2:2"),
        "scans.jpg": saved(picture, "JPEG", quality=75, progressive=True),
        "gray.jpg": saved(picture.convert("L"), "JPEG", qtables=tables(1)),
        **{f"{count} tables.jpg": saved(picture, "JPEG", qtables=tables(count)) for count in (1, 2, 3)},
    }
    by = "cpu" if "--progressive" in options else device
    results = encoded(tmp_path, files, device, "-q", "keep", "-p", "flip", *options, by=by)
    for name, data in files.items():
        source = opened(data)
        kept = {"qtables": source.quantization, "subsampling": JpegImagePlugin.get_sampling(source)}
        flags = {option[2:]: True for option in options}
        expected = saved(source.transpose(Image.FLIP_LEFT_RIGHT), "JPEG", **kept, **flags)
        assert from_tables_on(results[name].data) == from_tables_on(expected), name


@pytest.mark.parametrize("orientation, stages", [(6, ()), (1, ("-p", "rotate:90")), (3, ("-p", "rotate:270"))])
def test_keep_turns_tables_and_sampling_as_jpegtran_does(device, tmp_path, orientation, stages):
    data = saved(photo(), "JPEG", qtables=tables(2), subsampling="4:2:2", exif=b"Exif\0\0" + exif(orientation))
    expected = opened(jpegtran(data, "-rotate", "90"))
    result = encoded(tmp_path, {"a.jpg": data}, device, "-q", "keep", *stages)["a.jpg"].image
    assert result.quantization == expected.quantization
    assert sampling(result) == sampling(expected) == [(1, 2), (1, 1), (1, 1)]
    assert np.abs(np.asarray(result, int) - expected).mean() < 1


def test_keep_with_a_change_of_channels_or_without_a_jpeg(device, tmp_path):
    color, gray = saved(photo(), "JPEG", qtables=tables(2)), saved(photo().convert("L"), "JPEG", qtables=tables(1))
    result = encoded(tmp_path, {"a.jpg": color}, device, "-q", "keep", "-p", "gray")["a.jpg"].image
    assert (result.mode, result.quantization) == ("L", {0: opened(color).quantization[0]})

    files = {"gray.jpg": gray, "other.ppm": saved(photo(), "PPM")}
    results = encoded(tmp_path, files, device, "-q", "keep", "-p", "rgb", "--subsampling", "422")
    assert results["gray.jpg"].image.quantization == opened(gray).quantization
    assert sampling(results["gray.jpg"].image)[0] == (2, 1)
    assert results["other.ppm"].data == saved(photo(), "JPEG", quality=90, subsampling="4:2:2")


@pytest.mark.parametrize("options", [("-sample", "4x1"), ("-sample", "4x2"), ("-quality", "5")])
def test_keep_of_rare_samplings_and_16_bit_steps(device, tmp_path, options):
    data = subprocess.run(["cjpeg", *options], input=saved(photo(), "PPM"), capture_output=True, check=True).stdout
    result = encoded(tmp_path, {"a.jpg": data}, device, "-q", "keep", "-p", "flip", by="cpu")["a.jpg"].image
    assert (result.quantization, sampling(result)) == (opened(data).quantization, sampling(opened(data)))


def test_keep_in_place_is_no_loss_of_quality(tmp_path):
    files = {"a.jpg": saved(photo(), "JPEG", quality=98, subsampling="4:4:4")}
    assert convert(tmp_path, files, "-p", "flip", in_place=True)["a.jpg"].notes
    assert not convert(tmp_path, files, "-p", "flip", "-q", "keep", in_place=True)["a.jpg"].notes


def error_of(data, picture):
    return np.sqrt(np.mean((np.asarray(opened(data), float) - np.asarray(picture)) ** 2))


@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_perceptual_is_one_file_whatever_makes_it(device, tmp_path, subsampling):
    """The baseline instruction set and --progressive go through libjpeg-turbo."""
    files = {"color.ppm": saved(photo(203, 141), "PPM"), "gray.pgm": saved(photo(99, 77).convert("L"), "PPM")}
    options = ("--tune", "perceptual", "--subsampling", subsampling.replace(":", ""))
    progressive = encoded(tmp_path, files, device, *options, "--progressive", by="cpu")
    for name, result in encoded(tmp_path, files, device, *options).items():
        plain = imgpipe("-", "-o", "-", "-f", "jpeg", "-d", "cpu", *options, input=files[name], env=BASELINE_ISA)
        assert result.data == plain.stdout
        assert result.data == jpegtran(result.data, "-optimize")
        assert progressive[name].data == jpegtran(result.data, "-progressive")


@pytest.mark.parametrize("quality", [60, 80, 90])
@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_perceptual_is_nearer_to_a_photograph_than_a_larger_usual_file(tmp_path, subsampling, quality):
    picture = photo(480, 320)
    options = ("--tune", "perceptual", "-q", quality, "--subsampling", subsampling.replace(":", ""))
    data = encoded(tmp_path, {"a.ppm": saved(picture, "PPM")}, "cpu", *options)["a.ppm"].data
    usual = [saved(picture, "JPEG", quality=q, subsampling=subsampling) for q in range(30, quality + 1)]
    assert error_of(data, picture) < error_of(next(u for u in usual if len(u) > 1.1 * len(data)), picture)
    assert len(data) < 0.95 * len(usual[-1])
    assert error_of(data, picture) < 1.15 * error_of(usual[-1], picture)


def test_perceptual_holds_the_sharpest_colours_at_any_quality(device, tmp_path):
    """Sharpened chroma would exceed what a coefficient can be."""
    bands = np.arange(2, 66) // 4 % 2
    yellow = np.where(bands[:, None] == bands, 255, 0).astype(np.uint8)
    picture = Image.fromarray(np.dstack([yellow, yellow, 255 - yellow]))
    for quality in (1, 100):
        options = ("--tune", "perceptual", "-q", quality)
        data = encoded(tmp_path, {"a.ppm": saved(picture, "PPM")}, device, *options)["a.ppm"].data
        assert data == jpegtran(data, "-optimize")
        assert error_of(data, picture) < 1.1 * error_of(saved(picture, "JPEG", quality=quality), picture)
