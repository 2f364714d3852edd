"""The stages on 16-bit images, against NumPy, Pillow and OpenCV in float64 or in whole numbers."""

import json

import cv2
import numpy as np
import pytest
from command import imgpipe, parse_rows
from handmade import tiff
from PIL import Image

WHITE = 65535
UNASSOCIATED_ALPHA = {338: [2]}


def save(path, array):
    path.write_bytes(tiff(array, tags=UNASSOCIATED_ALPHA if array.shape[2] % 2 == 0 else None))


def pictures():
    random = np.random.default_rng(16)
    shapes = [(45, 67, 1), (38, 51, 2), (33, 70, 3), (41, 39, 4), (1, 1, 1), (2, 1100, 1)]
    noise = [random.integers(0, WHITE + 1, shape, dtype=np.uint16) for shape in shapes]
    noise[3][5:25, 5:25, 3] = 0
    extremes = random.integers(0, 2, (40, 40, 1), dtype=np.uint16) * np.uint16(WHITE)
    return [*noise, extremes, random.integers(900, 1200, (30, 31, 3), dtype=np.uint16)]


def run(arrays, pipeline, device, folder):
    (folder / "in").mkdir()
    for index, array in enumerate(arrays):
        save(folder / f"in/{index:02}.tif", array)
    options = ["--depth", "keep", "-f", "npy", "-d", device, "--report", "-"]
    rows = parse_rows(imgpipe(folder / "in", "-o", f"{folder}/out/", "-p", pipeline, *options).stdout)
    assert [row["ran"]["stages"] for row in rows] == [device] * len(arrays)
    return [np.load(row["output"]) for row in rows], rows


def has_alpha(array):
    return array.shape[2] % 2 == 0


def split(array):
    """The colours, and alpha or no channel at all."""
    return np.split(array, [array.shape[2] - has_alpha(array)], axis=2)


def on_colors(function):
    return lambda array: np.dstack([function(split(array)[0]), split(array)[1]])


def gray(array):
    colors, alpha = split(array)
    return np.dstack([(colors @ [19595, 38470, 7471] + 32768) >> 16, alpha]) if colors.shape[2] == 3 else array


def flattened(array, background):
    colors, alpha = split(array)
    mixed = (colors * alpha + 257 * np.array(background) * (WHITE - alpha)) / WHITE if alpha.size else colors
    return np.floor(mixed + 0.5)


def as_rgb(array):
    return np.broadcast_to(array, (*array.shape[:2], 3))


def padded(array):
    fill = [0x80 * 257] * (array.shape[2] - has_alpha(array)) + [0x40 * 257] * has_alpha(array)
    return np.dstack([np.pad(array[..., c], 3, constant_values=level) for c, level in enumerate(fill)])


def stretched(colors, percent):
    ranked = np.sort(colors.reshape(-1, colors.shape[2]), axis=0)
    cut = int(len(ranked) * percent) // 100
    low, span = ranked[cut], ranked[-1 - cut] - ranked[cut]
    return np.where(span > 0, np.clip((colors - low) * WHITE // np.maximum(span, 1), 0, WHITE), colors)


def box_mean(array, radius):
    def sums(values):
        for axis in (0, 1):
            size = values.shape[axis]
            reach = np.pad(np.arange(size), radius, mode="reflect")
            counts = np.array([np.bincount(reach[i : i + 2 * radius + 1], minlength=size) for i in range(size)])
            values = np.moveaxis(np.tensordot(counts, values, (1, axis)), 0, axis)
        return values

    area, plain = (2 * radius + 1) ** 2, sums(array)
    mean = (plain + area // 2) // area
    if has_alpha(array):
        alpha, products = plain[..., -1:], sums(array[..., :-1] * array[..., -1:])
        mean[..., :-1] = np.where(alpha > 0, (products + alpha // 2) // np.maximum(alpha, 1), mean[..., :-1])
    return mean


def windows(array, radius):
    extended = np.pad(array, [(radius, radius), (radius, radius), (0, 0)], mode="edge")
    return np.lib.stride_tricks.sliding_window_view(extended, (2 * radius + 1,) * 2, (0, 1))


def normalized(array, mean, deviation):
    return (array.astype(np.float32) / np.float32(WHITE) - np.float32(mean)) / np.float32(deviation)


def by_pillow(function):
    return lambda a: np.dstack([function(Image.fromarray(plane.astype(np.int32))) for plane in np.moveaxis(a, 2, 0)])


EXACT = {
    "flip:horizontal rotate:90": lambda a: np.rot90(a[:, ::-1], -1),
    "transpose flip:vertical": lambda a: a.transpose(1, 0, 2)[::-1],
    "crop:20x9,x=0,y=0": lambda a: np.pad(a, ((0, 9), (0, 20), (0, 0)))[:9, :20],
    "pad:border=3,color=#80808040": padded,
    "resize:50x23,filter=nearest": by_pillow(lambda image: image.resize((50, 23), Image.NEAREST)),
    "rotate:20,filter=nearest": by_pillow(lambda image: image.rotate(-20, expand=True)),
    "gray": gray,
    "rgb": lambda a: as_rgb(flattened(a, [255])),
    "rgb:alpha=drop": lambda a: as_rgb(split(a)[0]),
    "flatten:#404040": lambda a: flattened(a, [0x40]),
    "flatten:#3070c0": lambda a: flattened(a, [0x30, 0x70, 0xC0]),
    "invert": on_colors(lambda v: WHITE - v),
    "levels:1000/1100": on_colors(lambda v: np.floor(np.clip(v - 1000, 0, 100) * WHITE / 100 + 0.5)),
    "levels:1/65535": on_colors(lambda v: np.floor(np.clip(v - 1, 0, None) * WHITE / 65534 + 0.5)),
    "gamma:2.2": on_colors(lambda v: np.floor(WHITE * (v / WHITE) ** (1 / 2.2) + 0.5)),
    "autocontrast": on_colors(lambda v: stretched(v, 0)),
    "autocontrast:7": on_colors(lambda v: stretched(v, 7)),
    **{f"blur:{r}": lambda a, r=r: box_mean(a, r) for r in (1, 6, 1000)},
    **{f"median:{r}": lambda a, r=r: np.median(windows(a, r), axis=(3, 4)) for r in (1, 2, 3)},
    "erode:1": lambda a: windows(a, 1).min((3, 4)),
    "dilate:11": lambda a: windows(a, 11).max((3, 4)),
    "erode:4,shape=cross": lambda a: np.minimum(windows(a, 4)[..., 4, :].min(3), windows(a, 4)[..., 4].min(3)),
    "planar": lambda a: np.moveaxis(a, 2, 0),
    "depth:8": lambda a: np.floor(a / 257 + 0.5).astype(np.uint8),
    "normalize:mean=0.4,std=0.3 planar": lambda a: np.moveaxis(normalized(a, 0.4, 0.3), 2, 0),
    "normalize:mean=0.5,std=999,type=f16": lambda a: normalized(a, 0.5, 999).astype(np.float16),
}


@pytest.mark.parametrize("pipeline", EXACT)
def test_a_stage_gives_exactly_its_formula(pipeline, device, tmp_path):
    sources = pictures()
    for source, result in zip(sources, run(sources, pipeline, device, tmp_path)[0], strict=True):
        expected = EXACT[pipeline](source.astype(np.int64))
        assert result.dtype == (expected.dtype if expected.itemsize < 8 and expected.dtype != np.int32 else np.uint16)
        np.testing.assert_array_equal(result, expected)


def gaussian(sigma):
    side = round(6 * sigma + 1) | 1
    return lambda plane: cv2.GaussianBlur(plane, (side, side), sigma)


def bicubic(x):
    x = abs(x)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, np.where(x < 2, (((x - 5) * x + 8) * x - 4) * -0.5, 0))


FILTERS = {
    "lanczos": lambda x: np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3),
    "bicubic": bicubic,
    "bilinear": lambda x: np.maximum(1 - abs(x), 0),
    "box": lambda x: (x > -0.5) & (x <= 0.5),
}


def resized(width, height, name):
    def matrix(source, target):
        scale = source / target
        weights = FILTERS[name]((np.arange(source) + 0.5 - (np.arange(target)[:, None] + 0.5) * scale) / max(scale, 1))
        return weights / weights.sum(1, keepdims=True)

    return lambda plane: matrix(plane.shape[0], height) @ plane @ matrix(plane.shape[1], width).T


def rotated(degrees, resample):
    """Pillow computes in float64 and stores float32."""
    return lambda plane: np.asarray(Image.fromarray(plane).rotate(-degrees, resample, expand=True), np.float64)


SMOOTH = {
    **{f"gaussian:{sigma}": gaussian(sigma) for sigma in (0.4, 2, 17.5, 100)},
    **{f"resize:16x8,filter={name}": resized(16, 8, name) for name in FILTERS},
    "resize:150x91": resized(150, 91, "lanczos"),
    "resize:2x900,filter=bicubic": resized(2, 900, "bicubic"),
    "resize:67x20,filter=bilinear": resized(67, 20, "bilinear"),
    "rotate:12.5": rotated(12.5, Image.BICUBIC),
    "rotate:-100,filter=bilinear": rotated(-100, Image.BILINEAR),
}


@pytest.mark.parametrize("pipeline", SMOOTH)
def test_a_filter_is_within_a_level_of_float64(pipeline, device, tmp_path):
    sources = pictures()
    for source, result in zip(sources, run(sources, pipeline, device, tmp_path)[0], strict=True):
        colors, alpha = split(source.astype(np.float64))
        planes = np.dstack([colors * alpha, alpha]) if alpha.size else colors
        expected = np.dstack([SMOOTH[pipeline](plane.copy()) for plane in np.moveaxis(planes, 2, 0)])
        compared = np.ones(expected.shape, bool)
        if alpha.size:
            compared[..., :-1] = expected[..., -1:] > WHITE / 100
            expected[..., :-1] /= np.maximum(expected[..., -1:], 1)
        assert result.dtype == np.uint16 and result.shape == expected.shape
        assert abs(result - np.clip(expected, 0, WHITE))[compared].max() < 1


def test_a_million_taps_lose_no_level(device, tmp_path):
    sources = [np.full(shape, level, np.uint16) for shape, level in [((1, 10**6, 1), 65533), ((10**5, 1, 1), 43691)]]
    assert [result.item() for result in run(sources, "resize:1x1", device, tmp_path)[0]] == [65533, 43691]


@pytest.mark.parametrize("pipeline", ["gaussian:3", "blur:1000", "resize:scale=0.3", "resize:scale=2.1"])
def test_a_flat_picture_stays_flat_whatever_its_alpha(pipeline, device, tmp_path):
    pixels = [[WHITE, WHITE - 1, 1, alpha] for alpha in (0, 1, WHITE)]
    results, _ = run([np.full((30, 40, 4), pixel, np.uint16) for pixel in pixels], pipeline, device, tmp_path)
    assert [np.unique(result.reshape(-1, 4), axis=0).tolist() for result in results] == [[pixel] for pixel in pixels]


def stats_of(*arrays):
    samples = np.concatenate([array.reshape(-1, array.shape[2]) for array in arrays]).astype(np.float64)
    return {name: pytest.approx(list(getattr(samples, name)(0)), rel=1e-12) for name in ("min", "max", "mean", "std")}


def histogram_of(*arrays):
    samples = np.concatenate([array.reshape(-1, array.shape[2]) for array in arrays])
    return [np.bincount(column, minlength=256**samples.itemsize).tolist() for column in samples.T]


def test_rows_have_the_true_measurements(device, tmp_path):
    sources = [*pictures(), np.full((2, 70000, 1), WHITE, np.uint16)]
    for source, row in zip(sources, run(sources, "stats histogram", device, tmp_path)[1], strict=True):
        assert row["stats"] == stats_of(source)
        assert row["histogram"] == histogram_of(source)


def test_totals_keep_the_depths_apart_also_when_resumed(device, tmp_path):
    deep = [picture for picture in pictures() if picture.shape[2] == 1]
    plain = [(picture >> 8).astype(np.uint8) for picture in deep[:2]]
    (tmp_path / "in").mkdir()
    options = ["--depth", "keep", "-d", device, "--resume", "--summary", "sum.json"]
    for first, arrays in enumerate([[deep[0], plain[0]], [plain[1], *deep[1:]]]):
        for index, array in enumerate(arrays):
            save(tmp_path / f"in/{first}{index}.tif", array)
        said = imgpipe("in", "-o", "out/", "-p", "stats histogram:plot=plot.png", *options, cwd=tmp_path).stderr
    totals = json.loads((tmp_path / "sum.json").read_text())["measurements"]
    for name, reference in [("stats", stats_of), ("histogram", histogram_of)]:
        found = [(entry.get("depth"), entry["images"], entry["value"]) for entry in totals[name]]
        assert found == [(None, 2, reference(*plain)), (16, len(deep), reference(*deep))]
    sums = totals["stats"][1]["sums"]
    assert sums[2] + (sums[20] << 16) == sum(int((picture.astype(np.int64) ** 2).sum()) for picture in deep)
    assert b"stats of 2 gray images" in said and f"stats of {len(deep)} 16-bit gray images".encode() in said


@pytest.mark.parametrize(
    "stage", ["sharpen", "equalize", "trim", "phash", "srgb", "random_erase:0", "affine:1/0/0/0/1/0"]
)
def test_any_other_stage_names_depth_8(stage, tmp_path):
    save(tmp_path / "a.tif", pictures()[0])
    options = [tmp_path / "a.tif", "--depth", "keep", "-o", tmp_path / "a.png", "--report", "-"]
    (row,) = parse_rows(imgpipe(*options, "-p", stage, status=1).stdout)
    assert row["error"] == f"{stage.split(':')[0]}: it takes no 16-bit image; put depth:8 before it"
    imgpipe(*options, "-p", f"depth:8 {stage}")


def test_a_level_must_fit_the_image(tmp_path):
    save(tmp_path / "a.tif", pictures()[0])
    options = [tmp_path / "a.tif", "-o", tmp_path / "a.png"]
    assert b"--depth keep" in imgpipe(*options, "-p", "levels:0/4095", status=2).stderr
    assert b"0 to 65535" in imgpipe(*options, "--depth", "keep", "-p", "levels:0/65536", status=2).stderr
    assert b"end at 255" in imgpipe(*options, "--depth", "keep", "-p", "depth:8 levels:0/4095", status=1).stderr


@pytest.mark.parametrize("before", ["", "flip:vertical gray stats flip:vertical", "levels:0/WHITE"])
def test_depth_8_gives_what_reading_gives(before, device, tmp_path):
    (tmp_path / "in").mkdir()
    levels = {white: np.arange(WHITE + 1).reshape(256, 256) % (white + 1) for white in (1000, 4095, WHITE)}
    whites = [4095] if "WHITE" in before else levels
    for white in whites:
        (tmp_path / f"in/{white}.pgm").write_bytes(b"P5 256 256 %d\n" % white + levels[white].astype(">u2").tobytes())
    pipeline = f"{before.replace('WHITE', '4095')} depth:8"
    imgpipe("in", "-o", "kept/", "-f", "npy", "--depth", "keep", "-d", device, "-p", pipeline, cwd=tmp_path)
    imgpipe("in", "-o", "read/", "-f", "npy", cwd=tmp_path)
    for white in whites:
        np.testing.assert_array_equal(np.load(tmp_path / f"kept/{white}.npy"), np.load(tmp_path / f"read/{white}.npy"))
