"""Batches for training."""

import os
import re
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from . import _order
from ._assembly import Assembly, Failure, Samples
from ._batch import Batch
from ._datasets import open_dataset
from ._engine import Engine
from ._errors import ImageError
from ._library import parse_pipeline
from ._options import one_of, whole_number
from ._pipeline import To

_STATE_VERSION = 1
_MOST_REPLACEMENTS = 100


def _from_torchrun(given: int | None, variable: str, default: int) -> int:
    return int(os.environ.get(variable) or default) if given is None else given


class Loader:
    """Takes a folder of classes, tar shards, or a sequence of paths or bytes through `stages`, a batch at a time.

    Order and draws depend on the seed, the epoch and a sample's index alone. `options` are a Pipeline's.
    """

    def __init__(
        self,
        source: Any,
        stages: str = "",
        *,
        batch_size: int = 1,
        shuffle: bool | int = False,
        seed: int = 0,
        drop_last: bool = False,
        labels: Any = None,
        fields: Sequence[str] = (),
        to: To = "numpy",
        channels_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        even: bool = True,
        on_error: Literal["raise", "replace", "skip"] = "raise",
        prefetch: int = 3,
        device: str = "auto",
        **options: Any,
    ) -> None:
        self.batch_size = whole_number("batch_size", batch_size, 1)
        self.seed = whole_number("seed", seed, 0, 2**64 - 1)
        self.world_size = whole_number("world_size", _from_torchrun(world_size, "WORLD_SIZE", 1), 1)
        self.rank = whole_number("rank", _from_torchrun(rank, "RANK", 0) if self.world_size > 1 else rank or 0, 0)
        if self.rank >= self.world_size:
            raise ValueError(f"rank {self.rank} is not below the world_size of {self.world_size}")
        self._shuffle = shuffle if isinstance(shuffle, bool) else whole_number("shuffle", shuffle, 2)
        self._prefetch = whole_number("prefetch", prefetch, 0)
        self._on_error = one_of("on_error", on_error, "raise", "replace", "skip")
        self._drop_last, self._even, self._channels_last = drop_last, even, channels_last

        self.stages = stages
        if channels_last:
            # So that a message points into the caller's own text.
            parse_pipeline(stages, options.get("depth") == "keep")
            stages = re.sub(r"(^|\s)planar\s*$", "", stages)
        self._engine = Engine(stages, device, to, options)
        self._engine.check()
        self._open_source(source, labels, [fields] if isinstance(fields, str) else fields)

        self._epoch = 0
        self._seen = 0  # how much of the epoch's order all ranks together have had
        self._resumes = False
        self._failures: dict[int, ImageError] = {}
        self._iterators: WeakSet[Generator[Batch, None, None]] = WeakSet()

    def _open_source(self, source: Any, labels: Any, fields: Sequence[str]) -> None:
        self._dataset = dataset = open_dataset(source, list(dict.fromkeys(field.lstrip(".") for field in fields)))
        if dataset.count == 0:
            raise ValueError("the source holds no image")
        if not isinstance(self._shuffle, bool) and dataset.shard_of is None:
            raise ValueError(f"shuffle={self._shuffle} is for tar shards; shuffle=True serves every source")
        self.classes = dataset.classes
        self.labels: NDArray[Any] | None = dataset.labels if labels is None else np.asarray(labels)
        if self.labels is not None and self.labels.shape[:1] != (dataset.count,):
            raise ValueError(f"there are {dataset.count} samples, but the labels' shape is {self.labels.shape}")

    @property
    def sample_count(self) -> int:
        """Of the whole source, over all ranks."""
        return self._dataset.count

    @property
    def epoch(self) -> int:
        return self._epoch

    @property
    def failures(self) -> list[ImageError]:
        """The samples that were replaced or skipped so far, each once."""
        return list(self._failures.values())

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order and the draws. A state that was just loaded for this epoch keeps its place."""
        epoch = whole_number("epoch", epoch, 0)
        if not self._resumes or epoch != self._epoch:
            self._epoch, self._seen, self._resumes = epoch, 0, False

    def _batch_count(self, samples: int) -> int:
        own = len(range(0 if self._even else self.rank, samples, self.world_size))
        return own // self.batch_size if self._drop_last else -(-own // self.batch_size)

    def __len__(self) -> int:
        return self._batch_count(self.sample_count)

    def _own_order(self, epoch: int, start: int) -> NDArray[np.int64]:
        """Ranks take turns along one order, so a step has the same samples however many they are."""
        if isinstance(self._shuffle, bool) or self._dataset.shard_of is None:
            count = self.sample_count
            order = _order.permutation(count, self.seed, epoch) if self._shuffle else np.arange(count)
        else:
            order = _order.shard_by_shard(self._dataset.shard_of, self._shuffle, self.seed, epoch)
        padding = (start - len(order)) % self.world_size if self._even else 0
        return order[np.arange(start + self.rank, len(order) + padding, self.world_size) % len(order)]

    def _samples(self, indices: NDArray[np.int64], epoch: int) -> Iterator[Samples]:
        """A batch of them at a time."""
        keys = _order.keys_for(indices, _order.DRAWS, self.seed, epoch)
        for start in range(0, len(indices), self.batch_size):
            part = slice(start, start + self.batch_size)
            yield Samples(self._dataset.items(indices[part]), indices[part], keys[part])

    def _handle(self, failure: Failure, epoch: int) -> Samples | None:
        error = failure.error
        if not failure.dropped:
            if self._on_error == "raise":
                raise error
            self._failures.setdefault(error.index, error)
        if self._on_error == "skip":
            return None
        if failure.earlier == _MOST_REPLACEMENTS:
            raise ImageError(error.name, f"{error.cause}; nor were {failure.earlier} others of any use", error.index)
        key = _order.keys_for([error.index], _order.REPLACEMENTS, self.seed, epoch, failure.earlier)
        return next(self._samples((key % np.uint64(self.sample_count)).astype(np.int64), epoch))

    def _labels_of(self, indices: NDArray[np.int64]) -> Any:
        if self.labels is None:
            return None
        labels, torch, gpu = self.labels[indices], self._engine.torch, self._engine.torch_gpu()
        if not torch or labels.dtype.kind not in "biuf":
            return labels
        tensor = torch.from_numpy(labels)
        # A copy from memory that is not pinned would wait for the training's stream.
        return tensor if gpu is None else tensor.pin_memory().to(torch.device("cuda", gpu), non_blocking=True)

    def _finish(self, assembly: Assembly, epoch: int) -> Batch:
        batch = assembly.finish(lambda failure: self._handle(failure, epoch), self._channels_last)
        batch.labels, batch.fields = self._labels_of(batch.indices), self._dataset.fields(batch.indices)
        return batch

    def _iterate(self, epoch: int, start: int) -> Generator[Batch, None, None]:
        count, size = self._batch_count(self.sample_count - start), self.batch_size
        samples = self._samples(self._own_order(epoch, start)[: count * size], epoch)
        coming = (Assembly(self._engine, each, self._dataset.name_of) for each in samples)
        under_way: deque[Assembly] = deque()
        try:
            for step in range(1, count + 1):
                under_way.extend(islice(coming, self._prefetch + 1 - len(under_way)))
                batch = self._finish(under_way.popleft(), epoch)
                if epoch == self._epoch and not self._resumes:
                    self._seen = self.sample_count if step == count else start + step * size * self.world_size
                yield batch
        except BaseException:
            for assembly in under_way:
                assembly.cancel()
            self._engine.close()
            raise

    def __iter__(self) -> Iterator[Batch]:
        if not self._resumes:
            self._seen = 0
        self._resumes = False
        iterator = self._iterate(self._epoch, self._seen)
        self._iterators.add(iterator)
        return iterator

    def _identity(self) -> dict[str, Any]:
        return {"shuffle": self._shuffle, "samples": self.sample_count, "names": self._dataset.digest}

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was handed out. One rank's state serves them all."""
        place = {"seed": self.seed, "epoch": self._epoch, "seen": self._seen}
        return {"version": _STATE_VERSION, **place, **self._identity()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop goes on from there, with that seed and epoch. The batch size and the ranks may differ."""
        if state.get("version") != _STATE_VERSION:
            raise ValueError(f"this imgpipe reads a loader's state of version 1, not {state.get('version')!r}")
        if missing := self.state_dict().keys() - state.keys():
            raise ValueError(f"the state lacks {', '.join(sorted(missing))}")
        for name, own in self._identity().items():
            if state[name] != own:
                raise ValueError(f"the state is of another source or order: its {name!r} is {state[name]}, not {own}")
        self.seed, self._epoch, self._seen = (
            whole_number("the state's seed", state["seed"], 0, 2**64 - 1),
            whole_number("the state's epoch", state["epoch"], 0),
            whole_number("the state's place", state["seen"], 0, self.sample_count),
        )
        self._resumes = True

    def close(self) -> None:
        """Ends any loop, and releases the threads and the GPU's memory. Batches stay valid; a new loop starts anew."""
        for iterator in list(self._iterators):
            iterator.close()
        self._engine.close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
