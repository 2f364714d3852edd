"""Repeatable chance: the order of an epoch, and the keys for random stages.

Saved states rely on these numbers, so they never change. They use no generator of NumPy's, whose streams may.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DRAWS, SAMPLE_ORDER, SHARD_ORDER, REPLACEMENTS = range(4)


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One step of SplitMix64, which never gives one result for two values."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def keys_for(numbers: Any, *context: int) -> NDArray[np.uint64]:
    """64 random bits for each number, which depend on that number and the context alone."""
    state = np.zeros(1, np.uint64)
    for part in context:
        state = _mixed(state ^ np.uint64(part))
    return _mixed(_mixed(np.asarray(numbers).astype(np.uint64)) ^ state)


def permutation(count: int, seed: int, epoch: int) -> NDArray[np.intp]:
    return np.argsort(keys_for(np.arange(count), SAMPLE_ORDER, seed, epoch))


def shard_by_shard(shard_of: NDArray[Any], window: int, seed: int, epoch: int) -> NDArray[np.intp]:
    """Shards in a random order, with each sample then moved by fewer than `window` places."""
    stored = np.argsort(keys_for(shard_of, SHARD_ORDER, seed, epoch), kind="stable")
    delays = keys_for(stored, SAMPLE_ORDER, seed, epoch) % np.uint64(window)
    return stored[np.argsort(np.arange(len(stored), dtype=np.uint64) + delays, kind="stable")]
