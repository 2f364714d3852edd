"""A loader's sources: folders of classes, sequences and tar shards."""

import os
import zlib
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _tars
from ._library import library
from ._sources import OFFSET, SIZE, Items, are_paths, files, items_of, name_of

_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")
_LONGEST_LABEL = 64


@lru_cache(256)
def _is_image_suffix(suffix: bytes) -> bool:
    return library.imgpipe_format_of_name(b"x." + suffix) is not None


def _is_image(name: bytes) -> bool:
    _, dot, suffix = name.rpartition(b".")
    return bool(dot) and _is_image_suffix(suffix)


class Dataset(ABC):
    classes: list[str] | None = None
    labels: NDArray[Any] | None = None
    shard_of: NDArray[Any] | None = None
    count: int
    digest = 0  # of the names below the source, where it finds them itself

    @abstractmethod
    def items(self, indices: NDArray[np.int64]) -> Items: ...

    @abstractmethod
    def name_of(self, index: int) -> str | None: ...

    def fields(self, indices: NDArray[np.int64]) -> dict[str, list[bytes | None]]:
        return {}


class Indexed(Dataset):
    """The sequence is asked for each sample only when that is due."""

    def __init__(self, samples: Sequence[Any]) -> None:
        self._samples, self.count = samples, len(samples)

    def items(self, indices: NDArray[np.int64]) -> Items:
        return items_of([self._samples[index] for index in indices.tolist()])

    def name_of(self, index: int) -> str | None:
        return name_of(self._samples[index])


class Files(Indexed):
    """A sample's fields are the files beside it, with its stem."""

    def __init__(self, paths: Sequence[Any], suffixes: Sequence[str]) -> None:
        super().__init__(list(map(os.fspath, paths)))
        self._items, self._suffixes = files(self._samples), suffixes

    def items(self, indices: NDArray[np.int64]) -> Items:
        return Items(self._items.table[indices], self._items.owner)

    def _beside(self, index: int, suffix: str) -> bytes | None:
        try:
            with open(f"{os.path.splitext(self._samples[index])[0]}.{suffix}", "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError:
            return None

    def fields(self, indices: NDArray[np.int64]) -> dict[str, list[bytes | None]]:
        return {suffix: [self._beside(index, suffix) for index in indices.tolist()] for suffix in self._suffixes}


def _visible(folder: str) -> tuple[list[str], list[str]]:
    """The names of its folders and of its images, sorted."""
    folders, images = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                folders.append(entry.name)
            elif _is_image(os.fsencode(entry.name)):
                images.append(entry.name)
    return sorted(folders), sorted(images)


def _walk(folder: str, above: frozenset[str]) -> Iterator[tuple[str, list[str]]]:
    """Follows links, but not those that lead back up."""
    real = os.path.realpath(folder)
    if real not in above:
        folders, images = _visible(folder)
        yield folder, images
        for name in folders:
            yield from _walk(os.path.join(folder, name), above | {real})


class Folder(Files):
    """In ImageFolder's order. A folder that holds only images has no classes."""

    def __init__(self, root: str, suffixes: Sequence[str]) -> None:
        root = os.path.join(os.path.abspath(root), "")
        classes, loose = _visible(root)
        paths, counts = [], []
        for name in classes:
            found = sorted(_walk(root + name, frozenset([os.path.realpath(root)])))
            counts.append(sum(len(images) for _, images in found))
            paths += [f"{folder}/{image}" for folder, images in found for image in images]
        if paths:
            self.classes, self.labels = classes, np.repeat(np.arange(len(classes)), counts)
        super().__init__(paths or [root + name for name in loose], suffixes)
        self.digest = zlib.crc32(os.fsencode("\0".join(path[len(root) :] for path in self._samples)))


def _stem(member: tuple[bytes, int, int]) -> bytes:
    name = member[0]
    return name[: name.index(b".", name.rfind(b"/") + 1)]


def _belongs_to_a_sample(member: tuple[bytes, int, int]) -> bool:
    return member[0].rpartition(b"/")[2].find(b".") > 0


class Shards(Dataset):
    """A sample is a run of members whose paths agree up to the first dot of the file name. Its first image counts."""

    def __init__(self, paths: Sequence[str], suffixes: Sequence[str]) -> None:
        self._shards, self._suffixes = list(paths), suffixes
        self._paths = list(map(os.path.abspath, paths))
        self._files = files(self._paths)
        self._names: list[str] = []
        numbers, labels = array("q"), list[int | None]()
        for shard, path in enumerate(paths):
            with open(path, "rb", buffering=0) as file:
                self._add_shard(shard, file.fileno(), numbers, labels)
        self.count = len(self._names)
        # The shard, then an offset and a size for the image and for each field. A missing field has the offset 0.
        self._table = np.frombuffer(numbers, np.int64).reshape(self.count, 3 + 2 * len(suffixes))
        self.shard_of = self._table[:, 0]
        self.digest = zlib.crc32(os.fsencode("\0".join(self._names)))
        if None not in labels:
            self.labels = np.array(labels, np.int64)
        elif labels.count(None) < self.count:
            raise ValueError(f"{self.name_of(labels.index(None))!r} has no .cls, but others have")

    def _add_shard(self, shard: int, descriptor: int, numbers: "array[int]", labels: list[int | None]) -> None:
        path, fields = self._shards[shard], [os.fsencode(suffix) for suffix in self._suffixes]
        for stem, sample in groupby(filter(_belongs_to_a_sample, _tars.members(path, descriptor)), _stem):
            places = {name[len(stem) + 1 :]: (offset, size) for name, offset, size in sample}
            suffix = next((suffix for suffix in places if suffix not in fields and _is_image(b"." + suffix)), None)
            if suffix is None:
                continue
            self._names.append(os.fsdecode(stem + b"." + suffix))
            numbers.extend((shard, *places[suffix]))
            for field in fields:
                numbers.extend(places.get(field, (0, 0)))
            offset, size = places.get(b"cls", (0, 0))
            try:
                labels.append(int(os.pread(descriptor, min(size, _LONGEST_LABEL), offset)) if offset else None)
            except ValueError:
                raise ValueError(f"{os.fsdecode(stem) + '.cls'!r} in {path!r} holds no whole number") from None

    def items(self, indices: NDArray[np.int64]) -> Items:
        shards, offsets, sizes = self._table[indices, :3].T
        table = self._files.table[shards]
        table[:, OFFSET], table[:, SIZE] = offsets, sizes
        return Items(table, self._files.owner)

    def name_of(self, index: int) -> str:
        return f"{self._shards[self._table[index, 0]]}/{self._names[index]}"

    def fields(self, indices: NDArray[np.int64]) -> dict[str, list[bytes | None]]:
        found: dict[str, list[bytes | None]] = {suffix: [None] * len(indices) for suffix in self._suffixes}
        rows = sorted(enumerate(self._table[indices].tolist()), key=lambda row: row[1]) if found else []
        for shard, samples in groupby(rows, lambda row: row[1][0]):
            with open(self._paths[shard], "rb", buffering=0) as file:
                for place, row in samples:
                    for values, offset, size in zip(found.values(), row[3::2], row[4::2], strict=True):
                        values[place] = os.pread(file.fileno(), size, offset) if offset else None
        return found


def _names_tars(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and os.fsdecode(source).lower().endswith(_TAR_SUFFIXES)


def open_dataset(source: Any, suffixes: Sequence[str]) -> Dataset:
    if isinstance(source, str | os.PathLike):
        if os.path.isdir(source) or not _names_tars(source):
            return Folder(os.fsdecode(source), suffixes)
        source = [source]
    if isinstance(source, bytes) or not hasattr(source, "__getitem__") or not hasattr(source, "__len__"):
        raise TypeError(f"the source is a folder, tars or a sequence of images, not {type(source).__name__}")
    if len(source) and _names_tars(source[0]):
        return Shards([path for each in source for path in _tars.expand_braces(os.fsdecode(each))], suffixes)
    if len(source) and name_of(source[0]) and are_paths(source):
        return Files(source, suffixes)
    if suffixes:
        raise ValueError("fields need files or tars; for other samples, look them up by batch.indices")
    return Indexed(source)
