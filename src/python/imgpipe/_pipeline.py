"""Stages that are parsed once, with an engine that stays open."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice
from typing import Any, Literal, NoReturn

import numpy as np

from ._assembly import Assembly, Failure, Samples
from ._batch import Batch
from ._config import stages_for
from ._engine import Engine
from ._options import one_of, whole_number
from ._order import DRAWS, keys_for
from ._sources import Path, items_of, name_of

To = Literal["numpy", "torch", "dlpack"]


def _refuse(failure: Failure) -> NoReturn:
    raise failure.error


class Pipeline:
    """Runs `stages` on paths, bytes, arrays and Pillow images. Threads may share it, and it pickles.

    `options` are the command's, with underscores, and `gpu_memory`. Random stages draw anew for each image; with a
    `seed`, the n-th image always gets the same draws.
    """

    def __init__(
        self,
        stages: str = "",
        *,
        device: str = "auto",
        to: To = "numpy",
        on_error: Literal["raise", "skip"] = "raise",
        seed: int | None = None,
        **options: Any,
    ) -> None:
        one_of("on_error", on_error, "raise", "skip")
        seed = None if seed is None else whole_number("seed", seed, 0, 2**64 - 1)
        self.__setstate__((stages, device, to, on_error, seed, options))
        self._engine.check()

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings

    def __setstate__(self, settings: tuple[Any, ...]) -> None:
        self._settings = settings
        stages, device, to, self._on_error, self._seed, options = settings
        self._engine, self._numbers = Engine(stages, device, to, options), count()

    @classmethod
    def from_config(
        cls,
        config: Path | Mapping[str, Any],
        *,
        processor: str | None = None,
        order: Literal["pillow12", "pillow13"] = "pillow12",
        alpha: Literal["white", "drop"] = "white",
        **options: Any,
    ) -> "Pipeline":
        """Gives the `pixel_values` of a Hugging Face processor on Pillow, from its preprocessor_config.json.

        `config` is that file, its folder or its contents. `processor` names the class where they do not. `order` is
        the Pillow to follow. With `alpha="drop"`, a processor that converts to RGB does so as older releases of
        transformers do, instead of on white.
        """
        return cls(stages_for(config, processor, order, alpha), **options)

    @property
    def stages(self) -> str:
        """The text, which the command takes too."""
        return str(self._settings[0])

    @property
    def device(self) -> str:
        """Where it works: "cpu", or a GPU such as "gpu:0". `imgpipe.gpus()` says why there is none."""
        gpu = self._engine.gpu()
        return "cpu" if gpu is None else f"gpu:{gpu}"

    def __repr__(self) -> str:
        return f"imgpipe.Pipeline({self.stages!r}, device={self._settings[1]!r}, to={self._engine.to!r})"

    def _start(self, sources: Iterable[Any], keys: Sequence[int] | None) -> Assembly:
        sources = list(sources)
        seed = self._seed
        if keys is None:
            keys = list(islice(self._numbers, len(sources)))
            # Not one seed for good, or forked workers would all draw alike.
            seed = secrets.randbits(64) if seed is None else seed
        if len(keys) != len(sources):
            raise ValueError(f"there are {len(sources)} images, but {len(keys)} keys")
        draw_keys = keys_for(np.array(keys, np.uint64), DRAWS, seed or 0)
        samples = Samples(items_of(sources), np.arange(len(sources)), draw_keys)
        return Assembly(self._engine, samples, list(map(name_of, sources)).__getitem__)

    def __call__(self, source: Any, *, key: int | None = None) -> Any:
        """One result, without an axis for the batch. An image that fails or is dropped raises ImageError."""
        return self._start([source], None if key is None else [key]).finish_one(_refuse)

    def batch(
        self,
        sources: Iterable[Any],
        *,
        on_error: Literal["raise", "skip"] | None = None,
        keys: Sequence[int] | None = None,
    ) -> Batch:
        """Works on all at once. With `keys`, one number for each image, they and the seed decide the draws."""
        if isinstance(sources, str | bytes | os.PathLike):
            raise TypeError("batch takes a list of images; for one image, call the pipeline itself")
        skips = one_of("on_error", on_error or self._on_error, "raise", "skip") == "skip"
        return self._start(sources, keys).finish(lambda failure: None if skips or failure.dropped else _refuse(failure))

    def close(self) -> None:
        """Releases the threads and the GPU's memory. Results stay valid, and a later call starts anew."""
        self._engine.close()

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
