"""The GPU executor through the command: batches, several executors, and a GPU that is missing, full or lost."""

import io
import os

import numpy as np
import pytest
from command import imgpipe, parse_rows
from PIL import Image

CARD = "gray blur:3 transpose histogram"
ON_GPU = {"decode": "gpu", "stages": "gpu", "encode": "gpu"}


def picture(width, height, mode, seed):
    """Slopes with a little noise."""
    chance = np.random.default_rng(seed)
    y, x, channel = np.ogrid[:height, :width, : len(mode)]
    samples = (x * (channel + 1) + 2 * y + chance.integers(0, 24, (height, width, len(mode)))).astype(np.uint8)
    return Image.frombytes(mode, (width, height), samples.tobytes())


def fill_with_jpegs(folder, count, largest=48):
    chance = np.random.default_rng(count)
    folder.mkdir()
    for index in range(count):
        width, height = (int(side) for side in chance.integers(1, largest, 2))
        picture(width, height, "L" if index % 5 == 4 else "RGB", index).save(folder / f"{index:03}.jpg", quality=90)
    return folder


def run(source, target, *options, **settings):
    """Returns the files written, the rows without what may differ between devices, and where each input ran."""
    rows = parse_rows(imgpipe(source, "-o", f"{target}/", "--report", "-", *options, **settings).stdout)
    ran = {os.path.basename(row["input"]): row.pop("ran", None) for row in rows}
    for row in rows:
        row.pop("output", None)
    return {path.name: path.read_bytes() for path in target.iterdir() if path.is_file()}, rows, ran


def run_like_cpu(source, device, *options, **settings):
    files, rows, ran = run(source, source.parent / "gpu", "-d", device, *options, **settings)
    settings.pop("env", None)
    cpu_files, cpu_rows, _ = run(source, source.parent / "cpu", "-d", "cpu", *options, **settings)
    assert files
    assert rows == cpu_rows
    assert files == cpu_files
    return ran


@pytest.fixture(scope="module")
def emulator(gpu):
    """Only the emulated GPU can be told to fail."""
    if b"emulated" not in imgpipe("devices").stdout.lower():
        pytest.skip("needs a build with cuda=emulated")


def test_the_main_job_runs_all_three_phases_on_the_gpu(gpu, tmp_path):
    ran = run_like_cpu(fill_with_jpegs(tmp_path / "in", 30), gpu, "-f", "png", "-p", CARD)
    assert list(ran.values()) == [ON_GPU] * 30


def test_a_batch_mixes_files_that_either_device_decodes_and_encodes(gpu, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 12)
    turned = Image.Exif()
    turned[0x0112] = 6
    picture(33, 21, "RGB", 1).save(source / "003-progressive.jpg", progressive=True)
    picture(33, 21, "CMYK", 1).save(source / "003-cmyk.jpg")
    picture(40, 17, "RGBA", 2).save(source / "004-alpha.png")
    picture(19, 23, "RGB", 3).save(source / "005-plain.ppm")
    picture(19, 23, "RGB", 6).save(source / "005-lossy.webp", exif=turned)
    picture(19, 23, "RGB", 7).save(source / "005-lossless.webp", lossless=True)
    picture(19, 23, "RGBA", 8).save(source / "005-alpha.webp")
    picture(37, 18, "RGB", 4).save(source / "006-turned.jpg", exif=turned)
    whole = io.BytesIO()
    picture(64, 64, "RGB", 5).save(whole, "JPEG", quality=95)
    (source / "007-cut.jpg").write_bytes(whole.getvalue()[:-700])

    ran = run_like_cpu(source, gpu, "-p", "blur:2 stats", "-j", "1", status=1)
    assert ran["003-progressive.jpg"] == ON_GPU
    assert ran["003-cmyk.jpg"] == {**ON_GPU, "decode": "cpu"}
    assert ran["004-alpha.png"] == ON_GPU
    assert ran["005-plain.ppm"] == ran["005-lossy.webp"] == {**ON_GPU, "encode": "cpu"}
    assert ran["005-lossless.webp"] == ran["005-alpha.webp"] == {"decode": "cpu", "stages": "gpu", "encode": "cpu"}
    assert ran["006-turned.jpg"] == ran["007.jpg"] == ON_GPU
    assert not (tmp_path / "gpu/007-cut.jpg").exists()


def test_more_images_than_one_batch_holds(gpu, tmp_path):
    source = tmp_path / "in"
    source.mkdir()
    for index in range(1100):
        (source / f"{index:04}.pgm").write_bytes(b"P5 2 1 255 " + index.to_bytes(2, "big"))
    ran = run_like_cpu(source, gpu, "-p", "invert", "-j", "1")
    assert {places["stages"] for places in ran.values()} == {"gpu"}


def test_naming_a_gpu_twice_gives_two_executors(gpu, tmp_path):
    ran = run_like_cpu(fill_with_jpegs(tmp_path / "in", 20), "gpu:0,0", "-p", "flip:vertical histogram")
    assert list(ran.values()) == [ON_GPU] * 20


def test_a_gpu_that_is_not_there_is_named(gpu, tmp_path):
    result = imgpipe(fill_with_jpegs(tmp_path / "in", 2), "-o", f"{tmp_path}/out/", "-d", "gpu:0,63", status=3)
    assert b"there is no GPU 63" in result.stderr
    assert not list(tmp_path.glob("out/*.jpg"))


def test_images_larger_than_the_pinned_memory_and_the_budget(gpu, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 6)
    for name in ("002-large.ppm", "004-large.ppm"):
        picture(1100, 700, "RGB", 1).save(source / name)
    ran = run_like_cpu(source, gpu, "-p", "flip:vertical", "--memory", "2M")
    assert {places["stages"] for places in ran.values()} == {"gpu"}


def test_lanes_that_widen_for_large_images_give_the_same_files(gpu, tmp_path):
    """A file and its pixels together overflow a lane's first pinned memory."""
    source = fill_with_jpegs(tmp_path / "in", 2)
    for kind in range(2):
        picture(1500, 1500, "RGB", kind).save(tmp_path / f"{kind}.ppm")
    for index in range(36):
        (source / f"large-{index}.ppm").hardlink_to(tmp_path / f"{index % 2}.ppm")
    ran = run_like_cpu(source, gpu, "-p", "crop:8", "-j", "3", "--memory", "1G")
    assert {places["stages"] for places in ran.values()} == {"gpu"}


def test_timings_name_the_phases_on_the_gpu(gpu, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 3)
    table = imgpipe(source, "-o", f"{tmp_path}/out/", "-p", "blur", "-d", gpu, "--timings").stderr.decode()
    on_gpu = {line.split()[0] for line in table.splitlines() if " gpu " in line}
    assert on_gpu == {"upload", "decode", "blur", "encode", "download"}


def test_auto_leaves_a_short_job_to_the_cpu(gpu, tmp_path):
    result = imgpipe(fill_with_jpegs(tmp_path / "in", 5), "-p", "histogram", "--report", "-", "--timings", "-j", "2")
    assert {row["ran"]["stages"] for row in parse_rows(result.stdout)} == {"cpu"}
    assert b"CUDA" not in result.stderr


def test_auto_knows_a_long_job_by_its_headers(gpu, tmp_path):
    """The large files are cut short, so the clock would never tell."""
    source = fill_with_jpegs(tmp_path / "in", 3)
    whole = io.BytesIO()
    Image.new("L", (4000, 3000)).save(whole, "JPEG")
    for index in range(70):
        (source / f"large{index}.jpg").write_bytes(whole.getvalue()[:1000])
    assert b"start CUDA" in imgpipe(source, "-p", "histogram", "-j", "1", "--timings", status=1).stderr


def test_gpu_says_why_there_is_none(tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 2)
    hidden = {"CUDA_VISIBLE_DEVICES": "", "EMULATED_GPU_DRIVER": "0"}
    result = imgpipe(source, "-o", f"{tmp_path}/out/", "-d", "gpu", env=hidden, status=3)
    assert any(cause in result.stderr for cause in (b"without CUDA", b"no NVIDIA driver", b"shows no GPU"))
    assert not list(tmp_path.glob("out/*.jpg"))


def test_gpu_says_that_the_driver_is_too_old(emulator, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 2)
    result = imgpipe(source, "-o", f"{tmp_path}/out/", "-d", "gpu", env={"EMULATED_GPU_DRIVER": "11040"}, status=3)
    assert b"supports CUDA 11.4" in result.stderr
    assert b"update the driver" in result.stderr


def test_a_nearly_full_gpu_takes_smaller_batches(emulator, tmp_path):
    nearly_full = {"EMULATED_GPU_MEMORY": "3"}
    ran = run_like_cpu(fill_with_jpegs(tmp_path / "in", 20), "gpu", "-f", "png", "-p", CARD, "-j", "1", env=nearly_full)
    assert list(ran.values()) == [ON_GPU] * 20


def test_gpu_says_that_it_has_no_room(emulator, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 2)
    result = imgpipe(source, "-o", f"{tmp_path}/out/", "-d", "gpu", env={"EMULATED_GPU_MEMORY": "0"}, status=3)
    assert b"has no room" in result.stderr


EAGER = {"IMGPIPE_GPU_AFTER": "3"}


@pytest.mark.parametrize(
    "accident", [{"EMULATED_GPU_DRIVER": "0"}, {"EMULATED_GPU_DRIVER": "11040"}, {"EMULATED_GPU_MEMORY": "0"}]
)
def test_auto_falls_back_to_the_cpu(emulator, tmp_path, accident):
    ran = run_like_cpu(fill_with_jpegs(tmp_path / "in", 20), "auto", "-p", CARD, "-j", "2", env=EAGER | accident)
    assert {places["stages"] for places in ran.values()} == {"cpu"}


def test_auto_moves_to_the_gpu_with_the_same_bytes(gpu, tmp_path):
    ran = run_like_cpu(fill_with_jpegs(tmp_path / "in", 20), "auto", "-p", CARD, "-j", "2", env=EAGER)
    assert {places["stages"] for places in ran.values()} == {"cpu", "gpu"}


def test_a_lost_gpu_stops_the_job_and_resume_finishes_it(emulator, tmp_path):
    source = fill_with_jpegs(tmp_path / "in", 30)
    options = ("-p", "blur histogram", "-j", "1")
    lost = imgpipe(
        source, "-o", f"{tmp_path}/gpu/", *options, "-d", "gpu", env={"EMULATED_GPU_LOST_AFTER": "3"}, status=3
    )
    assert b"GPU 0 failed" in lost.stderr
    assert len(list(tmp_path.glob("gpu/*.jpg"))) < 30
    run_like_cpu(source, "gpu", *options, "--resume")


@pytest.mark.parametrize(
    "accident",
    [{"EMULATED_GPU_NO_ROOM_FOR_CODE": str(kernel)} for kernel in (1, 2, 5, 9, 14)]
    + [{"EMULATED_GPU_LOST_AFTER": "1"}],
)
def test_auto_goes_on_with_the_cpu_when_its_gpu_fails(emulator, tmp_path, accident):
    source = fill_with_jpegs(tmp_path / "in", 20)
    run_like_cpu(source, "auto", "-p", CARD, "-j", "2", env=EAGER | accident)
    assert (
        b"the CPU took over"
        in imgpipe(source, "-o", tmp_path / "x", "-p", CARD, "-j", "2", env=EAGER | accident).stderr
    )


def test_slow_files_are_put_off_and_keep_their_rows(gpu, tmp_path):
    """A large PNG takes one multiprocessor a long time."""
    source = fill_with_jpegs(tmp_path / "in", 30, largest=9)
    for index in (3, 4, 20):
        Image.new("RGB", (400, 240 + index), (index, 9, 9)).save(source / f"{index:03}-slow.png", compress_level=0)
    ran = run_like_cpu(source, gpu, "-p", "crop:8", "-j", "1")
    assert list(ran.values()) == [ON_GPU] * 33
