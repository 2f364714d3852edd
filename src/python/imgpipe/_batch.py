"""What a pipeline or a loader gives for some images."""

import ctypes
import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine import TEXTS, Outcome
from ._library import SAMPLES, note_texts, text_of

NameOf = Callable[[int], str | None]  # by an index; None for bytes and pixels
_PLACES = (None, "cpu", "gpu")


class Batch:
    """It stays valid as long as it is held.

    `images` is one array when the shapes agree, and else a list. `indices` tells which of the given images these are,
    or which of a loader's samples. `labels` and `fields` come from a loader.
    """

    def __init__(
        self, images: Any, indices: NDArray[np.int64], name_of: NameOf, outcome: Outcome, last_stage: str
    ) -> None:
        self.images, self.indices = images, indices
        self.labels: Any = None
        self.fields: dict[str, list[bytes | None]] = {}
        self._name_of, self._outcome, self._last_stage = name_of, outcome, last_stage

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        shape = "of several shapes" if isinstance(self.images, list) else f"as {tuple(self.images.shape)}"
        return f"<imgpipe.Batch of {len(self)} images {shape}>"

    @cached_property
    def drawn(self) -> list[str | None]:
        """For each image, plain stages that give the same pixels from its file; None without random stages."""
        texts = self._outcome.texts[:, TEXTS.index("drawn")]
        return [None if text is None else (text_of(text) + self._last_stage).lstrip() for text in texts]

    @cached_property
    def geometry(self) -> NDArray[np.float64]:
        """(N, 6) as a to f: the point (x, y) of an upright source is (ax + by + c, dx + ey + f) in its result."""
        return np.array(self._outcome.results["geometry"])

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the command's report."""
        return [self._row(position) for position in range(len(self))]

    def _row(self, position: int) -> dict[str, Any]:
        result, drawn = self._outcome.results[position], self.drawn[position]
        # A format's name is a constant of the library, and so outlives the batch.
        source_format = ctypes.c_char_p(int(result["source_format"])).value
        return {
            "input": self._name_of(int(self.indices[position])),
            "status": "ok",
            **{side: int(result["image"][side]) for side in ("width", "height", "channels")},
            **({"depth": 16} if SAMPLES[result["image"]["sample"]] == "uint16" else {}),
            "ran": {"decode": _PLACES[result["decoded"]], "stages": _PLACES[result["processed"]], "encode": None},
            "notes": note_texts(int(result["notes"])),
            "source": {
                "format": source_format and text_of(source_format),
                "width": int(result["source_width"]),
                "height": int(result["source_height"]),
                "orientation": int(result["orientation"]),
            },
            "geometry": result["geometry"].tolist(),
            **({} if drawn is None else {"drawn": drawn}),
            **json.loads(self._outcome.texts[position, TEXTS.index("measurements")] or "{}"),
        }
