"""Takes images through the engine into one batch, whatever their shapes and failures."""

from collections import defaultdict, deque
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch, NameOf
from ._engine import OPAQUE_RESULT, RESULT, TEXTS, Engine, Outcome, Submitted
from ._errors import ImageError
from ._library import DROPPED, OK, text_of
from ._sources import Items
from ._stacks import Shape, Stack

Places = NDArray[np.int64]  # in a batch
# For an image that will fail, whose cause the engine is yet to give.
_ANY_SHAPE = Shape(1, 1, 1, 0, False)


class Samples(NamedTuple):
    items: Items
    indices: NDArray[np.int64]
    keys: NDArray[np.uint64]  # for random stages


class Failure(NamedTuple):
    error: ImageError
    dropped: bool  # by the stage `require`, which is no fault of the file
    earlier: int  # failures at this place in the batch


# Raises, or gives one sample to try in that place, or None to leave it out.
OnFailure = Callable[[Failure], Samples | None]


class Assembly:
    """A batch under way.

    Memory is allocated before the work, so shapes are guessed: that they all agree until they once do not, and from
    then on by each header. An image that turns out otherwise is done again.
    """

    def __init__(self, engine: Engine, samples: Samples, name_of: NameOf) -> None:
        count = len(samples.keys)
        self._engine, self._samples, self._name_of = engine, samples, name_of
        self._owners = [samples.items.owner]
        self._results, self._texts = np.zeros(count, OPAQUE_RESULT), np.empty((count, len(TEXTS)), object)
        self._failures = [0] * count
        self._under_way: deque[tuple[Places, Submitted]] = deque()
        self._stacks: list[Stack] = []
        self._stack_of = np.full(count, -1)  # for each place in the batch
        self._entry_of = np.zeros(count, np.int64)
        self._start(np.arange(count))

    def _select(self, places: Places) -> tuple[Items, NDArray[np.uint64]]:
        return Items(self._samples.items.table[places], self._owners), self._samples.keys[places]

    def _submit(self, places: Places, shape: Shape | None) -> None:
        self._under_way.append((places, self._engine.submit(*self._select(places), shape or _ANY_SHAPE)))

    def _submit_by_shape(self, shapes: dict[int, Shape | None]) -> None:
        groups = defaultdict(list)
        for place, shape in shapes.items():
            groups[shape].append(place)
        for shape, places in groups.items():
            self._submit(np.array(places), shape)

    def _start(self, places: Places) -> None:
        engine = self._engine
        if len(places) == 0:
            return
        if engine.expected_shape is None and not engine.shapes_vary:
            engine.expected_shape = engine.predict(*self._select(places[:1]))[0]
        if engine.expected_shape and not engine.shapes_vary:
            self._submit(places, engine.expected_shape)
        else:
            self._submit_by_shape(dict(zip(places.tolist(), engine.predict(*self._select(places)), strict=True)))

    def _replace(self, place: int, on_failure: OnFailure) -> bool:
        items, indices, keys = self._samples
        index, cause = int(indices[place]), text_of(self._texts[place, TEXTS.index("error")])
        error = ImageError(self._name_of(index) or f"image {index}", cause, index)
        other = on_failure(
            Failure(error, self._results.view(RESULT)["status"][place] == DROPPED, self._failures[place])
        )
        self._failures[place] += 1
        if other:
            items.table[place], indices[place], keys[place] = other.items.table[0], other.indices[0], other.keys[0]
            self._owners.append(other.items.owner)
        return other is not None

    def _collect(self, places: Places, submitted: Submitted) -> list[int]:
        """Returns the places whose images failed."""
        results, texts = submitted.finish()
        good = results["status"] == OK
        self._results[places], self._texts[places] = results.view(OPAQUE_RESULT), texts
        self._stack_of[places[good]], self._entry_of[places] = len(self._stacks), np.arange(len(places))
        self._stacks.append(submitted.stack)
        if good.all():
            return []
        misfit = ~good & (results["image"]["width"] > 0)
        if misfit.any():
            self._engine.shapes_vary = True
            shapes = results["image"][misfit][list(Shape._fields)].tolist()
            self._submit_by_shape(dict(zip(places[misfit].tolist(), map(Shape._make, shapes), strict=True)))
        return list(places[~good & ~misfit].tolist())

    def _join(self, kept: NDArray[np.intp], channels_first: bool) -> Any:
        numbers, entries = self._stack_of[kept], self._entry_of[kept]
        first = self._stacks[0] if self._stacks else None
        if first and len(kept) == first.count and not numbers.any():
            return first.view(None, channels_first)
        sources = [(self._stacks[number], int(entry)) for number, entry in zip(numbers, entries, strict=True)]
        shapes = {stack.shape for stack, _ in sources}
        if first is None or len(shapes) != 1:
            return [stack.view(entry, channels_first) for stack, entry in sources]
        (shape,) = shapes
        only_gaps = first.shape == shape and first.count == len(kept) == len(self._stack_of)
        whole = first if only_gaps else self._engine.new_stack(len(kept), shape)
        for (stack, shift), run in groupby(range(len(kept)), lambda at: (sources[at][0], sources[at][1] - at)):
            if stack is not whole:
                start, *others = run
                whole.copy_in(start, stack, start + shift, 1 + len(others))
        return whole.view(None, channels_first)

    def _wait(self, on_failure: OnFailure) -> None:
        try:
            while self._under_way:
                failed = []
                while self._under_way:
                    failed += self._collect(*self._under_way[0])
                    self._under_way.popleft()
                self._start(np.array([place for place in sorted(failed) if self._replace(place, on_failure)]))
        finally:
            self.cancel()

    def finish_one(self, refuse: Callable[[Failure], NoReturn]) -> Any:
        """The result of the only image."""
        self._wait(refuse)
        return self._stacks[-1].view(0, False)

    def finish(self, on_failure: OnFailure, channels_first: bool = False) -> Batch:
        """`channels_first` shows interleaved results as the stage `planar` would."""
        self._wait(on_failure)
        kept = np.flatnonzero(self._stack_of >= 0)
        outcome = Outcome(self._results[kept].view(RESULT), self._texts[kept])
        images = self._join(kept, channels_first)
        return Batch(images, self._samples.indices[kept], self._name_of, outcome, " planar" if channels_first else "")

    def cancel(self) -> None:
        while self._under_way:
            self._under_way.popleft()[1].cancel()
