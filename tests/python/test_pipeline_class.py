"""Pipeline: batches, the kinds of result, threads and processes."""

import gc
import multiprocessing
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import imgpipe
import numpy as np
import pytest
from command import imgpipe as command
from command import parse_rows
from imgpipe._dlpack import _tensor_in
from pictures import RANDOM, SMALL, file_of, noise, on_host, opened, small, thread_count, threads_return_to
from PIL import Image


@pytest.fixture(params=["numpy", "dlpack", "torch"])
def make(request, device):
    if request.param == "torch":
        pytest.importorskip("torch")
    return lambda stages, **options: imgpipe.Pipeline(
        stages, device=device, to=request.param, gpu_memory="32M", threads=3, **options
    )


def test_a_batch_is_one_array_when_shapes_agree(make, device, tree):
    paths = tree[1][:6]
    sources = [*paths[:4], paths[4].read_bytes(), np.asarray(opened(paths[5]))]
    pipeline = make(SMALL)
    batch = pipeline.batch(sources)
    assert np.array_equal(on_host(batch.images), [small(path) for path in paths])
    assert batch.indices.tolist() == [0, 1, 2, 3, 4, 5] and batch.drawn == [None] * 6
    assert {row["ran"]["stages"] for row in batch.rows} == {device}
    assert np.array_equal(on_host(pipeline(paths[2])), small(paths[2]))
    assert pipeline.batch([]).images == []


def test_shapes_may_change_from_call_to_call(make):
    pipeline = make("flip planar")
    for sizes in ([(9, 5)] * 2, [(7, 8)] * 3, [(9, 5), (4, 4), (9, 5)], [(4, 4), (4, 4)], [(3, 2)]):
        arrays = [noise(*size, seed=seed) for seed, size in enumerate(sizes)]
        images = pipeline.batch(arrays).images
        assert isinstance(images, list) == (len(set(sizes)) > 1)
        images = list(map(on_host, images)) if isinstance(images, list) else on_host(images)
        for image, array in zip(images, arrays, strict=True):
            assert np.array_equal(image, array[:, ::-1].transpose(2, 0, 1))


@pytest.mark.parametrize("bad", [[0], [2, 3], [5], [0, 1, 2, 3, 4, 5]])
def test_bad_images_raise_or_are_skipped(make, tree, bad):
    paths = tree[1][:6]
    sources = [path.read_bytes()[:-300] if index in bad else path for index, path in enumerate(paths)]
    pipeline = make(SMALL)
    with pytest.raises(imgpipe.ImageError, match=f"image {bad[0]}: .*truncated") as raised:
        pipeline.batch(sources)
    assert pickle.loads(pickle.dumps(raised.value)).index == bad[0]
    batch = pipeline.batch(sources, on_error="skip")
    good = [index for index in range(6) if index not in bad]
    assert batch.indices.tolist() == good and [row["input"] for row in batch.rows] == [str(paths[i]) for i in good]
    assert np.array_equal(on_host(batch.images) if good else batch.images, [small(paths[index]) for index in good])


def test_rows_are_the_reports(device, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path, stages = tmp_path / "turned.jpg", "resize:10x20 crop:6x8,x=1,y=2 histogram"
    path.write_bytes(file_of(noise(40, 30), exif=exif))
    (reported,) = parse_rows(command(path, "-p", stages, "-d", device).stdout)
    batch = imgpipe.Pipeline(stages, device=device, gpu_memory="32M").batch([path])
    assert {name: batch.rows[0].get(name) for name in reported} == reported
    assert batch.rows[0]["source"] == {"format": "jpeg", "width": 30, "height": 40, "orientation": 6}
    assert np.allclose(batch.geometry, [[1 / 3, 0, -1, 0, 1 / 2, -2]])


def test_draws_are_fresh_unless_seeded(tree):
    def drawn(pipeline, **options):
        return pipeline.batch(tree[1][:1] * 8, **options).drawn

    fresh, seeded = imgpipe.Pipeline(RANDOM, device="cpu"), imgpipe.Pipeline(RANDOM, device="cpu", seed=5)
    copy = pickle.loads(pickle.dumps(seeded))
    assert drawn(fresh) != drawn(fresh) and len(set(drawn(fresh))) > 4
    first, second = drawn(seeded), drawn(seeded)
    assert first != second and [drawn(copy), drawn(copy)] == [first, second]
    assert drawn(seeded, keys=range(8)) == first


def test_gpu_arrays_are_reused_only_when_nothing_refers_to_them(gpu):
    def address(array):
        capsule = array.__dlpack__()
        return _tensor_in(capsule).data

    pipeline = imgpipe.Pipeline("invert", device=gpu, to="dlpack", gpu_memory="32M")
    first = pipeline(noise(16, 8))
    assert isinstance(first, imgpipe.GpuArray) and first.__dlpack_device__() == (2, 0) and first.shape == (8, 16, 3)
    capsule, taken = first.__dlpack__(), address(first)
    assert (_tensor_in(capsule).device_type, _tensor_in(capsule).shape[:3]) == (2, [8, 16, 3])
    assert np.array_equal(on_host(pipeline(first)), noise(16, 8))
    del first
    others = [pipeline(noise(16, 8, seed=seed)) for seed in range(3)]
    assert taken not in map(address, others)
    del capsule
    assert address(pipeline(noise(16, 8))) == taken
    pipeline.close()
    assert np.array_equal(on_host(others[2]), 255 - noise(16, 8, seed=2))


def test_an_image_too_large_for_the_budget_goes_through_the_cpu(gpu):
    large, pipeline = file_of(noise(1500, 1200)), imgpipe.Pipeline(SMALL, device=gpu, to="dlpack", gpu_memory="4M")
    batch = pipeline.batch([large, file_of(noise(30, 30))])
    assert [row["ran"]["stages"] for row in batch.rows] == ["cpu", "gpu"]
    assert np.array_equal(on_host(batch.images)[0], small(large))


def test_threads_share_a_pipeline_that_others_close(make, tree):
    pipeline, paths = make(SMALL), tree[1][:12]

    def work(index):
        if index % 5 == 4:
            pipeline.close()
        return on_host(pipeline(paths[index]))

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(work, range(12))), [small(path) for path in paths])


def test_closing_or_forgetting_releases_the_threads(tree):
    gc.collect()
    before = thread_count()
    with imgpipe.Pipeline(SMALL, device="cpu", threads=4) as pipeline:
        batch = pipeline.batch(tree[1])
        assert thread_count() > before
    assert threads_return_to(before) and len(batch.rows) == 23
    pipeline(tree[1][0])
    del pipeline
    assert threads_return_to(before)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works_on_the_cpu(device):
    large = file_of(noise(900, 700))  # worth several threads
    pipeline = imgpipe.Pipeline(SMALL, device=device, to="dlpack", gpu_memory="64M", threads=3)
    held, png = pipeline(large), imgpipe.encode(noise(900, 700), "png")

    def in_child():
        assert np.array_equal(pipeline(large), small(large)) and pipeline.device == "cpu"
        assert imgpipe.encode(noise(900, 700), "png") == png
        pipeline.close()

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert np.array_equal(on_host(held), on_host(pipeline(large)))


# Either would take many minutes.
@pytest.mark.parametrize("work", ["pipeline.batch(['a.png'] * 20000)", "imgpipe.run('in', None, stages, device='cpu')"])
def test_ctrl_c_ends_the_work(work, workplace, child_environment):
    imgpipe.save(noise(1500, 1500), "a.png")
    (workplace / "in").mkdir()
    for index in range(3000):
        (workplace / f"in/{index}.png").symlink_to("../a.png")
    program = f"""
import imgpipe, os, signal, threading
stages = 'median:2 ' * 40 + 'stats crop:1'
pipeline = imgpipe.Pipeline(stages, device='cpu')
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
{work}"""
    ended = subprocess.run([sys.executable, "-c", program], env=child_environment, capture_output=True, timeout=60)
    assert ended.returncode == -signal.SIGINT and ended.stderr.endswith(b"KeyboardInterrupt\n")


def test_images_that_require_drops_are_left_out_or_replaced(device):
    files = [file_of(noise(side, side)) for side in (30, 9, 31, 8)]
    stages, options = f"require:short=10 {SMALL}", {"device": device, "gpu_memory": "32M"}
    pipeline = imgpipe.Pipeline(stages, **options)
    assert pipeline.batch(files).indices.tolist() == [0, 2]
    with pytest.raises(imgpipe.ImageError, match="short"):
        pipeline(files[1])
    (batch,) = loader = imgpipe.Loader(files, stages, batch_size=4, **options)
    assert set(batch.indices) == {0, 2} and len(batch) == 4 and loader.failures == []


def test_large_results_on_the_host_are_reused_only_when_no_view_is_left():
    pipeline, pictures = imgpipe.Pipeline("invert", device="cpu"), [noise(1300, 1100, seed=seed) for seed in range(2)]
    corner = pipeline(pictures[0])[:5, :5]
    others = [pipeline(pictures[1]) for _ in range(2)]
    assert np.array_equal(corner, 255 - pictures[0][:5, :5]) and not np.shares_memory(*others)
    address = corner.ctypes.data
    del corner
    again = pipeline(pictures[1])
    assert again.ctypes.data == address and np.array_equal(again, others[0])
