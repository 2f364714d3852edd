"""A job whose inputs come from a disk and not from the page cache, beside a loop that only reads them."""

import os
import resource
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import outputs
import timed
from inputs import cores
from runners import Bench, Row

THREAD_COUNTS = (16, 32, 64, 128, 256)
TRIAL_FILES = 5000
BLOCK_BYTES = 512


def _copy(sources: list[str], folder: Path) -> None:
    for source in sources:
        shutil.copyfile(source, folder / os.path.basename(source))


def _evict(paths: list[str]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def _stretches(paths: list[str]) -> list[list[str]]:
    length = -(-len(paths) // cores())
    return [paths[start : start + length] for start in range(0, len(paths), length)]


def _run_cold(paths: list[str], run: Callable[[], timed.Run]) -> tuple[timed.Run, float]:
    """Also gives the share of the files' bytes that did come from the disk, as the kernel counted them."""
    outputs.on_all_cores(_evict, [(stretch,) for stretch in _stretches(paths)])
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    result = run()
    blocks = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before
    return result, blocks * BLOCK_BYTES / sum(map(os.path.getsize, paths))


def measure(bench: Bench, devices: list[str], count: int, disk: Path, read_loop: Path) -> Iterator[Row]:
    """The outputs still go to the RAM disk."""
    with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=disk) as name:
        folder = Path(name)
        outputs.on_all_cores(_copy, [(stretch, folder) for stretch in _stretches(bench.sources[:count])])
        timed.run("sync", "--file-system", folder)  # only clean pages can be evicted
        paths = [f"{folder}/{os.path.basename(source)}" for source in bench.sources[:count]]

        def read(threads: int, files: int) -> tuple[timed.Run, float]:
            return _run_cold(paths[:files], partial(timed.run, read_loop, folder, threads, files))

        best = min(THREAD_COUNTS, key=lambda threads: read(threads, TRIAL_FILES)[0].seconds)
        run, from_disk = read(best, count)
        yield bench.row("cold-read", count, run.seconds, threads=best, from_disk=from_disk)
        for device in devices:
            for prefix in bench.programs:
                run, from_disk = _run_cold(paths, partial(bench.run_imgpipe, prefix, device, folder, bench.output))
                checked = bench.check_outputs(prefix, device, count)
                yield bench.row(f"cold-{prefix}{device}", count, run.seconds, from_disk=from_disk, **checked)
