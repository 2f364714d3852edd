"""With torch itself: tensors, streams, DataLoader's workers, a ResNet and torchrun."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import imgpipe
import numpy as np
import pytest
from command import ROOT
from pictures import RANDOM, SMALL, file_of, noise, opened, small, write_tree

NORMALIZE = "normalize:mean=0.485/0.456/0.406,std=0.229/0.224/0.225"
BUSY = 30_000_000  # cycles, in which the host runs far ahead of a stream


def test_a_folder_is_read_as_imagefolder_does(torch, tree):
    theirs = pytest.importorskip("torchvision").datasets.ImageFolder(tree[0])
    (batch,) = loader = imgpipe.Loader(tree[0], SMALL + " planar", batch_size=99, to="torch", channels_last=True)
    assert loader.classes == theirs.classes and batch.labels.tolist() == theirs.targets
    assert [row["input"] for row in batch.rows] == [path for path, _ in theirs.samples]
    assert batch.images.shape == (23, 3, 16, 20) and batch.images.is_contiguous(memory_format=torch.channels_last)
    assert batch.labels.device == batch.images.device and batch.labels.dtype == torch.int64


@pytest.mark.filterwarnings("ignore")
def test_dataloaders_workers_use_a_pipeline_that_their_parent_has_used(torch, tree):
    pipeline = imgpipe.Pipeline(SMALL, to="torch")
    pipeline(tree[1][0])
    loader = torch.utils.data.DataLoader(
        tree[1], None, num_workers=2, collate_fn=pipeline, multiprocessing_context="fork", timeout=60
    )
    assert np.array_equal(torch.stack(list(loader)), list(map(small, tree[1])))


def test_a_resnet_gives_identical_logits(torch, device):
    """IMGPIPE_RESNET18 may name a file of pretrained weights."""
    vision = pytest.importorskip("torchvision")
    torch.manual_seed(0)
    model, steps = vision.models.resnet18().eval(), vision.transforms
    if os.environ.get("IMGPIPE_RESNET18"):
        model.load_state_dict(torch.load(os.environ["IMGPIPE_RESNET18"]))
    files = [path.read_bytes() for path in sorted((ROOT / "assets").glob("*.jpg"))]
    files += [file_of(noise(500, 375)), file_of(noise(333, 500, 1)), file_of(noise(301, 260), subsampling=0)]
    normalize = steps.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    transform = steps.Compose([steps.Resize(256), steps.CenterCrop(224), steps.ToTensor(), normalize])
    stages = f"rgb resize:short=256,filter=bilinear crop:224 {NORMALIZE} planar"
    batch = imgpipe.Pipeline(stages, device=device, to="torch").batch(files)
    assert {row["ran"]["decode"] for row in batch.rows[-3:]} == {device}
    theirs = torch.stack([transform(opened(file).convert("RGB")) for file in files]).to(batch.images.device)
    with torch.no_grad():
        logits = model.to(theirs.device)(batch.images)
        assert torch.equal(batch.images, theirs) and torch.equal(logits, model(theirs))
    assert not torch.equal(logits[0], logits[1])


def test_sources_may_lie_on_the_gpu(cuda):
    pixels = noise(50, 40)
    with cuda.cuda.stream(cuda.cuda.Stream()):
        source, original = cuda.zeros((3, 40, 50), dtype=cuda.uint8, device="cuda"), cuda.from_numpy(pixels).cuda()
        cuda.cuda._sleep(BUSY)
        source.copy_(original.permute(2, 0, 1))
        result = imgpipe.Pipeline("invert", to="torch")(source.permute(1, 2, 0)[5:, ::2])
        assert result.is_cuda and np.array_equal(result.cpu(), 255 - pixels[5:, ::2])


@pytest.mark.parametrize("to", ["torch", "dlpack"])
@pytest.mark.parametrize("streams", [0, 1, 2], ids=["default", "another", "changing"])
def test_batches_are_never_overwritten(cuda, tree, to, streams):
    """Each is read late and let go of at once, but for every fifth, which is held to the end."""
    settings = {"source": tree[1] * 8, "stages": RANDOM, "batch_size": 8, "shuffle": True}
    expected = [batch.images for batch in imgpipe.Loader(**settings, device="cpu")]
    batches = iter(imgpipe.Loader(**settings, device="gpu", to=to))
    turns, copies, held = [cuda.cuda.Stream() for _ in range(streams)] or [None], [], {}
    for step in range(len(expected)):
        with cuda.cuda.stream(turns[step % len(turns)]):
            batch = next(batches)
            images = batch.images if to == "torch" else cuda.from_dlpack(batch.images)
            assert images.is_cuda and batch.rows[0]["ran"]["stages"] == "gpu"
            cuda.cuda._sleep(BUSY)
            copies.append(images.clone())
            held |= {step: images} if step % 5 == 0 else {}
            del batch, images
    cuda.cuda.synchronize()
    for step, images in [*enumerate(copies), *held.items()]:
        assert np.array_equal(images.cpu(), expected[step]), step


def test_torchrun_trains_on_an_uneven_set_and_goes_on_after_a_kill(tmp_path, child_environment, request):
    if not find_spec("torchvision"):
        pytest.skip("torchvision is not installed")
    write_tree(tmp_path / "train", 51)

    def prepare(name):
        """It imports, which takes longest, and then waits for the end of its input. Its ranks are forked from it."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
        launch += ["--start-method=fork", "--run-path", ROOT / "examples/train.py", tmp_path / "train"]
        launch += ["--backend=gloo", "--epochs=2", "--batch-size=6", "--size=32", "--save-every=3"]
        program = "import sys, torchvision, torch.distributed.run as torchrun; sys.stdin.read(); torchrun.main()"
        environment = child_environment | {"GLOO_SOCKET_IFNAME": "lo", "PYTORCH_NVML_BASED_CUDA_CHECK": "1"}
        environment["OMP_NUM_THREADS"] = "1"  # as torchrun sets it, but before torch reads it
        command = [sys.executable, "-c", program, *launch, f"--output={tmp_path / name}"]
        launcher = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)
        request.addfinalizer(lambda: launcher.poll() is None and kill(launcher))
        return launcher

    def kill(launcher):
        os.killpg(launcher.pid, signal.SIGKILL)
        launcher.wait()

    def steps(name, rank):
        """A step that was done twice must have been the same."""
        rows = map(json.loads, (tmp_path / name / f"rank-{rank}.jsonl").read_text().splitlines())
        return sorted({(row["step"], tuple(row["indices"]), row["sum"]) for row in rows})

    whole, killed, restored = prepare("whole"), prepare("killed"), prepare("killed")
    whole.stdin.close()
    killed.stdin.close()
    while not (tmp_path / "killed/checkpoint.pt").exists():
        assert killed.poll() is None
        time.sleep(0.005)
    kill(killed)
    assert len(steps("killed", 0)) < 10
    restored.stdin.close()
    assert restored.wait(300) == 0 and whole.wait(300) == 0
    for rank in range(2):
        assert len(steps("whole", rank)) == 10 and steps("killed", rank) == steps("whole", rank)
    assert {index for rank in range(2) for step in steps("whole", rank)[:5] for index in step[1]} == set(range(51))
