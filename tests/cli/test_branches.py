"""Where the plans of an image's outputs part."""

from command import imgpipe
from PIL import Image
from profiles import gamma, matrix_profile
from stage_cases import seeded, to_pillow

WIDE = matrix_profile([(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)], gamma(2.2))


def photo(folder, **options):
    to_pillow(seeded("photo").integers(0, 256, (24, 40, 3), dtype="uint8")).save(folder / "a.jpg", **options)
    return folder / "a.jpg"


def test_outputs_that_treat_a_profile_differently_equal_their_single_runs(device, tmp_path):
    source, shared, variants = photo(tmp_path, icc_profile=WIDE), "pad:44,color=tomato", {"s": "flip", "c": "srgb"}
    options = [word for name, stages in variants.items() for word in ("--variant", f"{name}={stages}")]
    imgpipe(source, "-o", f"{tmp_path}/out/", "-p", shared, *options, "-f", "npy,png,pnm", "-d", device)
    outputs = sorted((tmp_path / "out").glob("a-*"))
    assert len(outputs) == 6
    for output in outputs:
        imgpipe(source, "-o", tmp_path / output.name, "-p", f"{shared} {variants[output.stem[-1]]}", "-d", "cpu")
        assert output.read_bytes() == (tmp_path / output.name).read_bytes(), output.name


def test_shared_stages_run_once_and_a_photo_is_turned_where_it_is_small(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    variants = ["--variant", "s=resize:width=6", "--variant", "l=resize:width=12"]
    plan = imgpipe(photo(tmp_path, exif=exif), "-o", f"{tmp_path}/out/", "-p", "invert", *variants, "--dry-run").stdout
    lines = [line.strip() for line in plan.decode().splitlines()]
    assert sum(line.startswith("invert") for line in lines) == 1
    turns = [line.split(": ")[1] for line in lines if line.startswith("orientation")]
    assert turns == ["10x6 RGB -> 6x10 RGB", "20x12 RGB -> 12x20 RGB"]
