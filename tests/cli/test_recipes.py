"""Runs the examples of the README and the guides as they stand, and holds the main jobs against their references.

Blocks marked sh, python or c are run. Those that need a cluster or a benchmark's machine, or that build, say bash.
"""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from archives import members_of, names_in, pack
from command import PROGRAM, ROOT, imgpipe
from folders import make
from paper import scanned, typeset
from PIL import Image, ImageOps, ImageSequence
from tagged import EXIF, OWNER, XMP, exiftool

ASSETS = ROOT / "assets"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
BLOCK = re.compile(r"(?ms)^```(sh|python|c)\n(.*?)^```")
TITLED = [found for page in PAGES for found in re.findall(r"(?ms)^##? ([^\n]*)(.*?)(?=^## |\Z)", page.read_text())]
SECTIONS = {title: text for title, text in TITLED if BLOCK.search(text)}
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def sample(key, image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return {f"{key}.jpg": file.getvalue(), f"{key}.txt": key.encode()}


def make_sets(folder, lake, spheres):
    wide, tall = sample("wide", lake.resize((640, 480))), sample("tall", spheres.resize((450, 600)))
    blurred = lake.rotate(90).resize((8, 8)).resize((300, 300), Image.BICUBIC)
    pack(folder / "raw/00000.tar", wide | sample("small", spheres.resize((90, 90))))
    pack(folder / "raw/00001.tar", sample("copy", lake.resize((600, 450))) | tall)
    pack(folder / "raw/00002.tar", sample("blurred", blurred) | sample("strip", lake.resize((900, 210))))
    make(folder / "captioned", wide | tall)
    make(folder / "segments/images", {"a.jpg": wide["wide.jpg"]})
    (folder / "segments/masks").mkdir()
    lake.resize((640, 480)).quantize(5).save(folder / "segments/masks/a.png")


def make_pages_and_plates(folder, spheres):
    random = np.random.default_rng(1)
    page = typeset(random, (500, 700))
    first, second = (Image.fromarray(scanned(random, page, angle, shade=0.6)[..., 0]) for angle in (3, -8))
    first.save(folder / "scans/letter.tif", save_all=True, append_images=[second])
    for name in ("a.png", "b.tif"):
        Image.fromarray(random.integers(1000, 1100, (300, 600), np.uint16)).save(folder / "plates" / name)
    first, *others = (spheres.resize((256, 192)).rotate(angle) for angle in (0, 20, 40))
    first.save(folder / "stickers/spin.gif", save_all=True, append_images=others, duration=[50, 70, 90])


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    for name in ("photos/2024", "train/lakes", "train/spheres", "scans", "plates", "stickers", "originals"):
        (folder / name).mkdir(parents=True)
    lake, spheres = Image.open(ASSETS / "lake.jpg"), Image.open(ASSETS / "spheres.jpg")
    lake.resize((1700, 201)).save(folder / "photos/2024/panorama.jpg", quality=90)
    spheres.crop((0, 0, 301, 240)).save(folder / "photos/detail.png")
    lake.resize((500, 333)).save(folder / "train/lakes/wide.jpg")
    lake.resize((200, 301)).convert("L").save(folder / "train/lakes/tall.jpg")
    spheres.resize((333, 257)).save(folder / "train/spheres/one.png")
    shutil.copy(ASSETS / "scan.jpg", folder / "scans")
    shutil.copy(ASSETS / "logo.png", folder)
    lake.resize((300, 200)).save(folder / "cat.jpg")
    (folder / "preprocessor_config.json").write_text('{"image_processor_type": "CLIPImageProcessor"}')
    framed = ImageOps.expand(lake.resize((416, 96)), 16, "white")
    framed.save(folder / "originals/shoe.jpg", subsampling="4:4:4", exif=b"Exif\0\0" + EXIF, xmp=XMP)
    make_pages_and_plates(folder, spheres)
    make_sets(folder, lake, spheres)
    return folder


@pytest.fixture(autouse=True)
def beside_the_inputs(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "home"))


def blocks_of(title):
    return BLOCK.findall(SECTIONS[title])


def with_the_package(code):
    """The script and its variables. The model that the pages leave to the reader is a stand-in."""
    built = PROGRAM.parent / "python"
    if "import imgpipe" in code and not built.is_dir() and not find_spec("imgpipe"):
        pytest.skip("the Python package is not built")
    if 'to="torch"' in code:
        if not find_spec("torch"):
            pytest.skip("torch is not installed")
        code = "from torch.nn.functional import cross_entropy as criterion\nmodel = lambda x: x.mean((2, 3))\n" + code
    return code, {"PYTHONPATH": os.pathsep.join(filter(None, [str(built), os.environ.get("PYTHONPATH")]))}


def with_the_library(code):
    """Saves a C program under the name in its first line, and lets pkg-config find the library where it was built."""
    library = max(PROGRAM.parent.glob("lib/libimgpipe.so.*.*.*"), default=None)
    if not (library and shutil.which("cc") and shutil.which("pkg-config")):
        pytest.skip("it needs a C compiler, pkg-config and the built library")
    Path(code.split()[1]).write_text(code)
    for name in ("libimgpipe.so", library.name.rsplit(".", 2)[0]):
        Path(name).symlink_to(library)
    flags = f"Cflags: -I{ROOT}/src/include\nLibs: -L. -Wl,-rpath,{Path.cwd()} -limgpipe\n"
    Path("imgpipe.pc").write_text(f"Name: imgpipe\nDescription: as built\nVersion: 0\n{flags}")
    return {"PKG_CONFIG_PATH": os.getcwd()}


def run_section(title):
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    assert blocks_of(title)
    for language, code in blocks_of(title):
        if language == "c":
            environment |= with_the_library(code)
        elif language == "python":
            script, variables = with_the_package(code)
            subprocess.run([sys.executable, "-c", script], env=environment | variables, check=True, timeout=600)
        else:
            subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], env=environment, check=True, timeout=600)


def test_no_section_hides_another_of_its_title():
    assert len(SECTIONS) == sum(bool(BLOCK.search(text)) for _, text in TITLED)


@pytest.mark.parametrize("title", SECTIONS)
def test_every_command_succeeds(title):
    run_section(title)


def run_first_command(title, device):
    imgpipe(*shlex.split(blocks_of(title)[0][1].replace("\\\n", ""))[1:], "-d", device)


def test_web_pictures_equal_pillow_and_opencv(device):
    run_first_command("Shrink and watermark", device)
    logo = Image.open("logo.png")
    for name, size in (("2024/panorama.jpg", (1600, 189)), ("detail.png", (301, 240))):
        source = Image.open(f"photos/{name}")
        small = np.asarray(source.resize(size, Image.LANCZOS))
        twice_sharpened = 3 * small.astype(int) - cv2.GaussianBlur(small, (0, 0), 1)
        marked = Image.fromarray(((twice_sharpened + 1) // 2).clip(0, 255).astype(np.uint8)).convert("RGBA")
        marked.alpha_composite(logo, (size[0] - logo.width, size[1] - logo.height))
        expected = io.BytesIO()
        marked.convert("RGB").save(expected, source.format, quality=90)
        assert np.array_equal(Image.open(f"web/{name}"), Image.open(expected)), name


def training_images():
    return [Image.open(path).convert("RGB") for path in sorted(Path("train").glob("*/*"))]


def as_torchvision_does(image):
    width, height = (side * 256 // min(image.size) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    cropped = image.resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224))
    return np.moveaxis((np.asarray(cropped, np.float32) / 255 - np.float32(MEAN)) / np.float32(STD), 2, 0)


def test_the_training_set_equals_pillow_and_numpy(device):
    run_first_command("Write one tensor", device)
    tensor = np.load("train.npy")
    assert (tensor.shape, tensor.dtype) == ((3, 3, 224, 224), np.float32)
    assert tensor.tobytes() == np.stack([*map(as_torchvision_does, training_images())]).tobytes()


def test_the_training_set_equals_torchvision():
    steps = pytest.importorskip("torchvision.transforms")
    transform = steps.Compose([steps.Resize(256), steps.CenterCrop(224), steps.ToTensor(), steps.Normalize(MEAN, STD)])
    run_first_command("Write one tensor", "auto")
    assert np.load("train.npy").tobytes() == np.stack([transform(i).numpy() for i in training_images()]).tobytes()


def test_a_scraped_set_keeps_its_good_samples(device):
    run_first_command("Clean a scraped set", device)
    kept = [names_in(f"clean/0000{number}.tar") for number in range(3)]
    assert kept == [["wide.jpg", "wide.txt"], ["tall.jpg", "tall.txt"], []]
    summary = json.loads(Path("set.json").read_text())
    assert (summary["ok"], summary["dropped"], summary["duplicates"]) == (2, 4, 1)


def test_buckets_come_with_their_captions():
    run_first_command("Pack images with their captions", "auto")
    members = dict(members_of("buckets/000000.tar"))
    assert [Image.open(io.BytesIO(members[f"{key}.jpg"])).size for key in ("tall", "wide")] == [(448, 576), (576, 448)]
    assert (members["tall.txt"], members["wide.txt"]) == (b"tall", b"wide")


def test_masks_keep_their_classes():
    imgpipe(*shlex.split(blocks_of("Keep masks and boxes aligned")[0][1].splitlines()[1])[1:])
    expected = Image.open("segments/masks/a.png").resize((170, 128), Image.NEAREST).crop((21, 0, 149, 128))
    assert np.array_equal(np.load("masks.npy")[0, ..., 0], expected)


def test_shaded_and_crooked_pages_come_out_alike(device):
    run_first_command("Straighten and clean pages", device)
    letter = Image.open("clean/letter.tif")
    first, second = (np.array(page) for page in ImageSequence.Iterator(letter))
    assert (letter.mode, letter.info["compression"]) == ("1", "group4")
    assert first.shape == pytest.approx(second.shape, abs=3)
    assert first.shape[1] < 400
    for page in (first, second, np.asarray(Image.open("clean/scan-0001.jpg")) > 127):
        assert all(0.6 < half.mean() < 0.97 for half in np.array_split(page, 2, axis=1))


def test_plates_keep_their_precision(device):
    run_first_command("Keep 16 bits", device)
    for entry, path in zip(np.load("stack.npy"), sorted(Path("plates").iterdir()), strict=True):
        despeckled = Image.fromarray(np.float32(cv2.medianBlur(np.asarray(Image.open(path)), 3)))
        assert np.abs(entry[..., 0] * 65535 - despeckled.resize((512, 512), Image.BILINEAR)).max() <= 1


def test_animations_keep_their_frames_and_delays(device):
    run_first_command("Resize animations", device)
    frames = [frame.copy() for frame in ImageSequence.Iterator(Image.open("small/spin.webp"))]
    assert [(frame.size, frame.info["duration"]) for frame in frames] == [((128, 96), delay) for delay in (50, 70, 90)]


def test_shards_remove_the_duplicates_of_each_other():
    run_section("Remove duplicates across machines")
    assert [names_in(f"clean/0000{number}.tar") for number in range(2)] == [
        ["wide.jpg", "wide.txt"],
        ["tall.jpg", "tall.txt"],
    ]


def test_the_nightly_job_does_only_what_has_changed():
    run_section("Keep a folder up to date")
    untouched = Path("small/2024/panorama.jpg").stat()
    Image.new("RGB", (1600, 20), "red").save("photos/detail.png")
    shutil.copy("logo.png", "photos/new.png")
    run_section("Keep a folder up to date")
    assert np.array_equal(Image.open("small/detail.png"), Image.new("RGB", (800, 10), "red"))
    assert np.array_equal(Image.open("small/new.png"), Image.open("logo.png"))
    assert Path("small/2024/panorama.jpg").stat().st_mtime_ns == untouched.st_mtime_ns


def test_published_pictures_keep_their_copyright_and_lose_their_location():
    original = Path("originals/shoe.jpg").read_bytes()
    shutil.rmtree("photos")
    shutil.copytree("originals", "photos")
    run_section("Make several sizes and formats")
    run_section("Make files smaller")
    run_section("Rotate JPEGs without loss")
    run_section("Remove the location from originals")

    web = [f"web/shoe-{size}.{suffix}" for size in "sl" for suffix in ("jpg", "webp", "avif")]
    assert [Image.open(path).size for path in web] == [(400, 400)] * 3 + [(416, 416)] * 3
    for path, tags in zip([*web, "originals/shoe.jpg"], exiftool(*web, "originals/shoe.jpg"), strict=True):
        assert tags["IFD0:Copyright"] == OWNER
        assert b"SECRET" not in Path(path).read_bytes()
    for path in ("smaller/shoe.jpg", "originals/shoe.jpg"):
        assert np.array_equal(Image.open(path), Image.open(io.BytesIO(original)))
    assert Image.open("turned/shoe.jpg").size == (128, 448)
