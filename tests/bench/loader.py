"""The Python loader beside its peers, on the `imagenet` files. It needs torch, torchvision and imgpipe's package.

python3 tests/bench/loader.py PHOTOS [--rows gpu,training] [--seconds 3]
"""

import argparse
import io
import itertools
import os
import random
import statistics
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import imgpipe
import inputs
import kinds
import loader_peers as peers
import numpy as np
import torch
from loader_peers import BATCH, DEVICE, steady_rate, wait_for_gpu
from PIL import Image

STAGES = "rgb random_resized_crop:224 random_flip {}normalize:type=f16 planar"
PLAIN, AUGMENTED = STAGES.format(""), STAGES.format("trivial_augment random_erase ")
WARM_UP = 8
SETTINGS = [
    *({"threads": threads} for threads in (8, 4)),
    *({"prefetch": prefetch} for prefetch in (7, 1)),
    *({"gpu_memory": size} for size in ("4G", "256M")),
]


def by_pillow(path: str, geometry: np.ndarray) -> np.ndarray:
    """PLAIN, with the crop and the flip that the geometry tells of."""
    a, _, c, _, e, f = geometry
    (left, right), (top, bottom) = sorted(round((x - c) / a) for x in (0, 224)), (round((y - f) / e) for y in (0, 224))
    crop = Image.open(path).convert("RGB").crop((left, top, right, bottom))
    pixels = np.asarray(crop.resize((224, 224), Image.Resampling.BILINEAR))[:, :: int(np.sign(a))]
    return (pixels.astype(np.float32) / 255).astype(np.float16).transpose(2, 0, 1)


class Rows:
    """Each public method measures one row, and returns its text."""

    def __init__(self, photos: Path, paths: list[str], seconds: float) -> None:
        self._photos, self._paths, self._seconds = photos, paths, seconds
        self._peer_rates: dict[str, float] = {}

    def _loader(self, stages: str = PLAIN, count: int | None = None, **options: object) -> imgpipe.Loader:
        paths = self._paths[:count]
        usual = {"batch_size": BATCH, "shuffle": True, "to": "torch", "device": "gpu"}
        return imgpipe.Loader(paths, stages, labels=np.arange(len(paths)) % 1000, **usual | options)

    def _check(self, batch: imgpipe.Batch, stages: str) -> None:
        for at in range(0, len(batch), 16):
            path = self._paths[batch.indices[at]]
            expected = by_pillow(path, batch.geometry[at]) if stages == PLAIN else imgpipe.load(path, batch.drawn[at])
            if not np.array_equal(batch.images[at].cpu(), expected):
                raise AssertionError(f"{path} is wrong under {batch.drawn[at]}")

    def _rate(self, stages: str = PLAIN, **options: object) -> str:
        with self._loader(stages, **options) as loader:
            batches = iter(loader)
            batch = list(itertools.islice(batches, WARM_UP))[-1]
            start, own_start, all_start = time.perf_counter(), time.thread_time(), time.process_time()
            rate = steady_rate(batches, self._seconds, WARM_UP)
            seconds = time.perf_counter() - start
            own, busy = (time.thread_time() - own_start) / seconds, (time.process_time() - all_start) / seconds
        self._check(batch, stages)
        on_gpu = statistics.mean(row["ran"]["decode"] == "gpu" for row in batch.rows)
        peer = self._peer_rates.get(stages)
        ratio = f", {rate / peer:.1f} times the DataLoader" if peer else ""
        return f"{rate:,.0f} a second{ratio}; {on_gpu:.0%} decoded on the GPU; {busy:.1f} cores, Python {own:.2f}"

    def _data_loader(self, stages: str) -> str:
        self._peer_rates[stages] = peers.data_loader(self._paths, self._seconds, stages == AUGMENTED)
        return f"{self._peer_rates[stages]:,.0f} a second"

    def _decoder(self, peer: Callable) -> str:
        return "{:,.0f} a second, decoding alone; {:.2%} of pixels differ from Pillow's".format(
            *peer(self._paths, self._seconds / 2)
        )

    def dataloader(self) -> str:
        return self._data_loader(PLAIN)

    def gpu(self) -> str:
        return self._rate()

    def four_cores(self) -> str:
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:4])
        try:
            return self._rate(threads=4)
        finally:
            os.sched_setaffinity(0, allowed)

    def cpu(self) -> str:
        return self._rate(device="cpu")

    def dataloader_augmented(self) -> str:
        return self._data_loader(AUGMENTED)

    def augmented(self) -> str:
        return self._rate(AUGMENTED)

    def training(self) -> str:
        from torchvision.models import resnet18

        model = resnet18().to(DEVICE, memory_format=torch.channels_last)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

        def step(batch: imgpipe.Batch) -> imgpipe.Batch:
            with torch.autocast(DEVICE.type, torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(batch.images), batch.labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            return batch

        with self._loader(channels_last=True) as loader:
            constant = steady_rate(map(step, itertools.repeat(next(iter(loader)))), self._seconds, WARM_UP)
            fed = steady_rate(map(step, loader), self._seconds, WARM_UP)
        return f"{fed:,.0f} a second, {fed / constant:.0%} of the {constant:,.0f} on a constant batch"

    def latency(self) -> str:
        from transformers import CLIPImageProcessorPil

        def timed(work: Callable[[], torch.Tensor]) -> float:
            start = time.perf_counter()
            work()
            wait_for_gpu()
            return time.perf_counter() - start

        picture = inputs.mosaic(inputs.load_photos(self._photos), 1920, 1080, random.Random(0))
        file, processor = kinds.encode(picture, kinds.Kind((1920, 1080)), None), CLIPImageProcessorPil()

        def by_processor() -> torch.Tensor:
            return processor(Image.open(io.BytesIO(file)), return_tensors="pt")["pixel_values"][0].to(DEVICE)

        with imgpipe.Pipeline.from_config(processor.to_dict(), device="gpu", to="torch") as pipeline:
            if not torch.equal(pipeline(file), by_processor()):
                raise AssertionError("the tensors differ")
            ours = statistics.median(timed(lambda: pipeline(file)) for _ in range(100))
        theirs = statistics.median(timed(by_processor) for _ in range(15))
        return f"{ours * 1e3:.2f} ms, {theirs / ours:.1f} times as fast as transformers' {theirs * 1e3:.1f} ms"

    def growth(self) -> str:
        def in_use() -> np.ndarray:
            wait_for_gpu()
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return np.array([resident, -torch.cuda.mem_get_info()[0] if DEVICE.type == "cuda" else 0]) / 2**20

        uses = []
        with self._loader(count=24 * BATCH) as loader:
            for epoch in range(20):
                loader.set_epoch(epoch)
                steady_rate(loader, float("inf"), 0)
                uses.append(in_use())
        host, gpu = uses[-1] - uses[1]
        late = (uses[-1] - uses[9])[0]
        return f"epoch 2 to 20: {host:+.1f} MiB on the host ({late:+.1f} after epoch 10), {gpu:+.1f} MiB on the GPU"

    def decode_jpeg(self) -> str:
        return self._decoder(peers.torchvision_on_cuda)

    def nvimagecodec(self) -> str:
        return self._decoder(peers.nvimagecodec)

    def settings(self) -> Iterator[str]:
        return (f"{options}: {self._rate(**options)}" for options in SETTINGS)


ROWS = [name for name in vars(Rows) if not name.startswith("_")]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the Python loader beside its peers.")
    parser.add_argument("photos", type=Path, help="a folder of photographs")
    parser.add_argument("--rows", default=",".join(ROWS[:-1]), help=f"some of {','.join(ROWS)}")
    parser.add_argument("--seconds", type=float, default=3, help="the most that one rate is measured for")
    parser.add_argument("--files", type=int, help="100,000 by default")
    parser.add_argument("--keep-inputs", type=Path, help="a folder for the inputs, which a later run reuses")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        paths = inputs.make(arguments.photos, arguments.keep_inputs or Path(scratch), "imagenet", None, arguments.files)
        print(f"{torch.cuda.get_device_name() if DEVICE.type == 'cuda' else 'No GPU'}, {inputs.cores()} cores")
        rows = Rows(arguments.photos, paths, arguments.seconds)
        for name in arguments.rows.split(","):
            try:
                text = getattr(rows, name)()
                for line in [text] if isinstance(text, str) else text:
                    print(f"{name:21}{line}", flush=True)
            except Exception:
                print(f"{name:21}FAILED\n{traceback.format_exc(-2)}", flush=True)


if __name__ == "__main__":
    main()
