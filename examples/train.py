"""Trains a ResNet-18 on a folder of classes or on tar shards. Started again, it goes on from its checkpoint.

torchrun --standalone --nproc-per-node=gpu examples/train.py imagenet/train --output run/
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import imgpipe
import torch
import torch.distributed as distributed
from torchvision.models import resnet18

NORMALIZE = "normalize:mean=0.485/0.456/0.406,std=0.229/0.224/0.225"


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a folder of classes, or tars such as 'train-{000..127}.tar'")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the checkpoint and the logs")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=256, help="for each rank")
    parser.add_argument("--size", type=int, default=224, help="of the crops")
    parser.add_argument("--save-every", type=int, default=1000, help="steps")
    parser.add_argument("--backend", help="nccl on GPUs by default; with gloo, ranks may share one")
    return parser.parse_args()


def choose_device() -> Any:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())  # the loader follows it
    return torch.device("cuda", torch.cuda.current_device())


def save(parts: dict[str, Any], step: int, checkpoint: Path) -> None:
    torch.save({"step": step, **{name: part.state_dict() for name, part in parts.items()}}, f"{checkpoint}.new")
    os.replace(f"{checkpoint}.new", checkpoint)


def restore(parts: dict[str, Any], checkpoint: Path) -> int:
    """Returns the steps done."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu")
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    return int(saved["step"])


def train(arguments: argparse.Namespace, loader: imgpipe.Loader, device: Any) -> None:
    if loader.labels is None:
        raise SystemExit(f"{arguments.source} has no labels")
    network = resnet18(num_classes=int(loader.labels.max()) + 1).to(device, memory_format=torch.channels_last)
    model = torch.nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, arguments.epochs * len(loader))
    parts = {"model": network, "optimizer": optimizer, "schedule": schedule, "loader": loader}
    checkpoint = arguments.output / "checkpoint.pt"
    step = restore(parts, checkpoint)

    with open(arguments.output / f"rank-{loader.rank}.jsonl", "a", buffering=1) as log:
        for epoch in range(loader.epoch, arguments.epochs):
            loader.set_epoch(epoch)
            for batch in loader:
                with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
                    loss = torch.nn.functional.cross_entropy(model(batch.images), batch.labels)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                schedule.step()
                step += 1
                # With the indices and the sum, two runs can be held against each other.
                seen = {"indices": batch.indices.tolist(), "sum": batch.images.sum().item()}
                print(json.dumps({"step": step, "epoch": epoch, "loss": loss.item(), **seen}), file=log)
                if loader.rank == 0 and (step % arguments.save_every == 0 or step % len(loader) == 0):
                    save(parts, step, checkpoint)
            if loader.rank == 0:
                print(f"epoch {epoch} is done; {len(loader.failures)} bad files so far", flush=True)


def main() -> None:
    arguments, device = read_arguments(), choose_device()
    arguments.output.mkdir(parents=True, exist_ok=True)
    distributed.init_process_group(arguments.backend or ("nccl" if device.type == "cuda" else "gloo"))
    with imgpipe.Loader(
        arguments.source,
        f"rgb random_resized_crop:{arguments.size} random_flip {NORMALIZE} planar",
        batch_size=arguments.batch_size,
        shuffle=True,
        to="torch",
        channels_last=True,
        on_error="replace",
        device="gpu" if device.type == "cuda" else "cpu",
    ) as loader:
        train(arguments, loader, device)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
