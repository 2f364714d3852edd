"""Pictures with a profile: the srgb stage against Little CMS, and what other stages and formats do with them."""

import io

import numpy as np
import pytest
from command import imgpipe
from converting import assert_close, convert, opened, pixels_of
from handmade import saved
from PIL import Image, ImageCms
from profiles import ADOBE, GRAY_PROFILES, PLAIN, RGB_PROFILES, gamma, matrix_profile
from stage_cases import seeded, to_pillow

P3, PROPHOTO = RGB_PROFILES["display-p3"], RGB_PROFILES["prophoto"]
LINEAR_GRAY = GRAY_PROFILES["linear-gray"]
GRAYS = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)


def noise(channels=3, height=41, width=67):
    return seeded(f"noise {channels}").integers(0, 256, (height, width, channels), dtype=np.uint8)


def png(pixels, profile=None):
    return saved(to_pillow(pixels), "PNG", icc_profile=profile, compress_level=0)


def in_srgb(pixels, profile, flags=ImageCms.Flags.NONE):
    if not profile:
        return pixels
    colors = 1 if pixels.shape[2] < 3 else 3
    image, source = to_pillow(pixels[..., :colors]), io.BytesIO(profile)
    result = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB", flags=flags)
    return np.dstack([pixels_of(result)[..., :colors], pixels[..., colors:]])


def look_of(file):
    return in_srgb(pixels_of(file), opened(file).info.get("icc_profile"), ImageCms.Flags.NOOPTIMIZE)


def test_every_kind_of_profile_gives_little_cms_values(device, tmp_path):
    cases = {f"{name}-{n}.png": (noise(n), profile) for name, profile in RGB_PROFILES.items() for n in (3, 4)}
    cases |= {f"{w}.png": (noise(3, h, w), P3) for w, h in [(1, 1), (15, 700), (16, 3), (2100, 9)]}
    results = convert(tmp_path, {name: png(*case) for name, case in cases.items()}, "-p", "srgb", device=device)
    for name, case in cases.items():
        # Pillow brings its own Little CMS, and versions sample a grid a little apart. test_conversions.c is exact.
        assert_close(results[name].pixels, in_srgb(*case), name, tolerance=name.startswith(("raised", "folded")))


def test_gray_stays_gray(device, tmp_path):
    cases = {f"{name}-{n}.png": (noise(n), profile) for name, profile in GRAY_PROFILES.items() for n in (1, 2)}
    results = convert(tmp_path, {name: png(*case) for name, case in cases.items()}, "-p", "srgb", device=device)
    for name, case in cases.items():
        assert_close(results[name].pixels, in_srgb(*case, ImageCms.Flags.NOOPTIMIZE), name)


@pytest.mark.parametrize("isa", ["baseline", "v3"])
def test_every_instruction_set_agrees(isa, tmp_path, monkeypatch):
    monkeypatch.setenv("IMGPIPE_ISA", isa)
    test_every_kind_of_profile_gives_little_cms_values("cpu", tmp_path)


@pytest.mark.parametrize(
    ("pipeline", "reference"),
    [
        ("srgb resize:30x20", lambda image, fit: fit(image).resize((30, 20), Image.LANCZOS)),
        ("resize:30x20 srgb", lambda image, fit: fit(image.resize((30, 20), Image.LANCZOS))),
        ("crop:9x7,x=3,y=2 stats srgb srgb gray", lambda image, fit: fit(image.crop((3, 2, 12, 9))).convert("L")),
    ],
)
def test_a_photo_is_converted_where_the_stage_stands(pipeline, reference, device, tmp_path):
    photo = saved(to_pillow(noise(3, 150, 200)), "JPEG", icc_profile=P3)
    result = convert(tmp_path, {"a.jpg": photo}, "-p", pipeline, "-j", 1, to="png", device=device)["a.jpg"]
    assert result.row["ran"]["decode"] == device
    assert_close(result.pixels, pixels_of(reference(opened(photo), lambda i: to_pillow(in_srgb(pixels_of(i), P3)))))
    assert "icc_profile" not in result.image.info


def test_files_of_one_shape_each_get_their_own_profile(device, tmp_path):
    """More of them than a GPU keeps, and each twice."""
    profiles = [matrix_profile(ADOBE, gamma(1 + index / 50)) for index in range(70)] * 2
    pixels = noise(3, 4, 8)
    files = {f"{index:03}.png": png(pixels, profile) for index, profile in enumerate(profiles)}
    results = convert(tmp_path, files, "-p", "srgb", "-j", 2, device=device)
    for name, profile in zip(files, profiles, strict=True):
        assert_close(results[name].pixels, in_srgb(pixels, profile), name)


def test_a_format_without_profiles_gets_srgb_and_an_array_the_stored_values(device, tmp_path):
    files = {"wide.png": png(noise(), P3), "gray.png": png(GRAYS, LINEAR_GRAY)}
    files |= {"plain.png": png(noise(), RGB_PROFILES["nearly-srgb"]), "damaged.png": png(noise(), P3[:200])}
    results = convert(tmp_path, files, to="pnm", device=device)
    assert_close(results["wide.png"].pixels, in_srgb(noise(), P3))
    assert_close(results["gray.png"].pixels, look_of(files["gray.png"]))
    for name in ("plain.png", "damaged.png"):
        assert_close(results[name].pixels, noise())
    for name, result in convert(tmp_path, files, device=device).items():
        assert_close(result.pixels, pixels_of(files[name]), name)
    webp = convert(tmp_path, files, "--lossless", to="webp", device=device)["gray.png"]
    assert_close(webp.pixels[..., :1], look_of(files["gray.png"]))


@pytest.mark.parametrize("to", ["png", "pnm"])
def test_grays_keep_their_look_when_the_channels_change(to, device, tmp_path):
    for pipeline, source in [("gray", png(GRAYS.repeat(3, 2), PROPHOTO)), ("rgb", png(GRAYS, LINEAR_GRAY))]:
        result = convert(tmp_path, {"a.png": source}, "-p", pipeline, to=to, device=device)["a.png"]
        assert_close(look_of(result.data)[..., :1], look_of(source)[..., :1], pipeline, tolerance=1)
        assert to != "png" or (result.pixels == GRAYS).all()


def test_gray_of_a_picture_with_srgbs_curve_needs_no_profile(tmp_path):
    result = convert(tmp_path, {"a.png": png(noise(), P3)}, "-p", "gray", to="png")["a.png"]
    assert_close(result.pixels, pixels_of(to_pillow(noise()), "L"))
    assert "icc_profile" not in result.image.info


@pytest.mark.parametrize("pipeline", ["{}", "srgb {}", "{} srgb"])
@pytest.mark.parametrize("mark_profile", [None, PROPHOTO], ids=["plain", "tagged"])
def test_a_mark_looks_the_same_on_every_picture(pipeline, mark_profile, device, tmp_path):
    mark = png(np.full((4, 4, 3), (140, 90, 60), np.uint8), mark_profile)
    (tmp_path / "mark.png").write_bytes(mark)
    files = {
        f"{name}.png": png(noise(), RGB_PROFILES.get(name)) for name in ("none", "display-p3", "prophoto", "table")
    }
    files["gray.png"] = png(noise(1), GRAY_PROFILES["gray-1.8"])
    pipeline = pipeline.format(f'overlay:"{tmp_path}/mark.png",at=0/0')
    for name, result in convert(tmp_path, files, "-p", pipeline, to="png", device=device).items():
        look = look_of(result.data)
        assert_close(look[:4, :4], look_of(mark), name, tolerance=2)
        assert name == "table.png" or np.abs(look[4:].astype(int) - look_of(files[name])[4:]).max() <= 4, name


def test_a_mark_in_the_pictures_own_colours_is_not_converted(tmp_path):
    for profiles in [(P3, P3), (None, RGB_PROFILES["nearly-srgb"]), (PLAIN, None)]:
        (tmp_path / "mark.png").write_bytes(png(noise(), profiles[0]))
        files = {"a.png": png(~noise(), profiles[1])}
        assert_close(
            convert(tmp_path, files, "-p", f'overlay:"{tmp_path}/mark.png"', to="png")["a.png"].pixels, noise()
        )


@pytest.mark.parametrize(
    "options",
    ["-p pad:border=1,color={}", "-p flatten:{}", "-p rgb --background {}", "--background {} -q 100 --subsampling 444"],
)
def test_typed_colours_are_srgb_and_grays_stay(options, device, tmp_path):
    files = {"a.png": png(np.zeros((8, 8, 4), np.uint8), PROPHOTO)}

    def result_with(color, to="png" if "-p" in options else "jpeg"):
        return convert(tmp_path, files, *options.format(color).split(), to=to, device=device)["a.png"]

    assert_close(look_of(result_with("#c83c28").data)[0, 0, :3], np.array([200, 60, 40]), tolerance=3)
    assert (result_with("#727272").pixels[0, 0, :3] == 0x72).all()
    assert "-p" not in options or list(result_with("#c83c28", "npy").pixels[0, 0, :3]) == [200, 60, 40]


@pytest.mark.parametrize(
    ("profile", "line"),
    [(P3, "srgb (colour matrix): 67x41 RGB -> 67x41 RGB"), (PLAIN, "the pixels stay as they are")],
    ids=["wide", "plain"],
)
def test_a_dry_run_shows_the_conversion(profile, line, tmp_path):
    (tmp_path / "a.png").write_bytes(png(noise(), profile))
    assert line in imgpipe(tmp_path / "a.png", "-o", tmp_path / "b.png", "-p", "srgb", "--dry-run").stdout.decode()
