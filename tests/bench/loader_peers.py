"""What the loader is measured against. Each gives images a second."""

import io
import itertools
import time
from collections.abc import Callable, Iterable, Sized

import numpy as np
import torch
from inputs import cores
from PIL import Image
from torchvision.io import ImageReadMode, decode_jpeg, read_file
from torchvision.transforms import v2

BATCH = 256
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def wait_for_gpu() -> None:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()


def steady_rate(batches: Iterable[Sized], seconds: float, warm_up: int, round_of: int = 1) -> float:
    """After `warm_up` batches, over whole rounds, until the time or the batches are used up."""
    batches = iter(batches)
    for _ in itertools.islice(batches, warm_up):
        pass
    wait_for_gpu()
    start, count = time.perf_counter(), 0
    for step, batch in enumerate(batches, 1):
        count += len(batch)
        if step % round_of == 0 and time.perf_counter() - start > seconds:
            break
    wait_for_gpu()
    return count / (time.perf_counter() - start)


class Crops(torch.utils.data.Dataset):
    """torchvision's fastest way: its own decoder, and 8-bit tensors until they are on the GPU."""

    def __init__(self, paths: list[str], augments: bool) -> None:
        extra = [v2.TrivialAugmentWide(), v2.RandomErasing()] if augments else []
        self.paths, self.transform = paths, v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), *extra])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        return self.transform(decode_jpeg(read_file(self.paths[index]), ImageReadMode.RGB))


def data_loader(paths: list[str], seconds: float, augments: bool = False) -> float:
    loader = torch.utils.data.DataLoader(
        Crops(paths, augments), BATCH, shuffle=True, num_workers=cores(), pin_memory=DEVICE.type == "cuda"
    )
    batches = (images.to(DEVICE, non_blocking=True).half().div_(255) for images in loader)
    return steady_rate(batches, seconds, warm_up=cores(), round_of=cores())


def _decoding(paths: list[str], seconds: float, decode: Callable, to_array: Callable) -> tuple[float, float]:
    """Decoding alone, of baseline files in memory; and the share of pixels that differ from Pillow's."""
    files = [np.fromfile(path, np.uint8) for path in paths[: 4 * BATCH]]
    files = [file for file in files if "progressive" not in Image.open(io.BytesIO(file)).info]
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    rate = steady_rate(map(decode, itertools.cycle(batches)), seconds, warm_up=len(batches))
    differing = [
        (to_array(image) != np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))).any(axis=2).ravel()
        for file, image in zip(files[:32], decode(files[:32]), strict=True)
    ]
    return rate, np.concatenate(differing).mean()


def torchvision_on_cuda(paths: list[str], seconds: float) -> tuple[float, float]:
    def decode(files: list[np.ndarray]) -> list[torch.Tensor]:
        return decode_jpeg(list(map(torch.from_numpy, files)), ImageReadMode.RGB, DEVICE)

    return _decoding(paths, seconds, decode, lambda image: image.permute(1, 2, 0).cpu().numpy())


def nvimagecodec(paths: list[str], seconds: float) -> tuple[float, float]:
    from nvidia import nvimgcodec

    # Or it would quietly decode with libjpeg-turbo where nvJPEG does not load.
    kinds = nvimgcodec.BackendKind
    on_gpu = [nvimgcodec.Backend(kind) for kind in (kinds.HW_GPU_ONLY, kinds.GPU_ONLY, kinds.HYBRID_CPU_GPU)]
    decoder = nvimgcodec.Decoder(max_num_cpu_threads=cores(), backends=on_gpu)
    return _decoding(paths, seconds, decoder.decode, lambda image: np.asarray(image.cpu()))
