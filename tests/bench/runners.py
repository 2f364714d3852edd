"""One folder job's inputs, and the timed and checked runs on them. Each run gives a row of the results."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import inputs
import outputs
import peers
import timed

Row = dict[str, Any]

DEVICES = ("gpu", "auto", "cpu")
# What the names of a program's runners begin with.
OURS, OTHER = "", "other-"
SHORT_RUN_REPEATS = 9
# Runs of under so many seconds are made so many times.
REPEATS = ((0.1, SHORT_RUN_REPEATS), (0.6, 7), (1.5, 3))
PEER_FILES_CHECKED = 32


def _fill(path: str, size: int) -> None:
    with open(path, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, size)


def _median(runs: list[timed.Run]) -> timed.Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


class Bench:
    """A program's models are its outputs on the CPU for the distinct inputs. Their pixels are held against Pillow and
    OpenCV, and every file of every timed run of that program must equal its model byte for byte."""

    def __init__(self, name: str, sources: list[str], work: Path, programs: dict[str, Path], repeats: int | None):
        self.name, self.job, self.sources, self.work = name, inputs.JOBS[name], sources, work
        self.programs, self.repeats = programs, repeats
        self.output, self.report = work / "out", work / "rows.jsonl"
        self.count, self.distinct = len(sources), min(self.job.distinct, len(sources))
        self.models: dict[str, list[str]] = {}
        for prefix in programs:
            self.run_imgpipe(prefix, "cpu", self._first(self.distinct), work / f"{prefix}models")
            self.models[prefix] = self._targets(self.distinct, work / f"{prefix}models")
            tasks = [(name, *pair) for pair in zip(sources, self.models[prefix][: self.job.checked], strict=False)]
            self.histograms = outputs.on_all_cores(outputs.check_against_reference, tasks)
        self.output_bytes = {prefix: self._mean_size(models) for prefix, models in self.models.items()}
        self._touch_memory()

    @staticmethod
    def _mean_size(paths: list[str]) -> int:
        return sum(map(os.path.getsize, paths)) // len(paths)

    def _touch_memory(self) -> None:
        """A virtual machine gets its pages at their first use, which would slow whichever run comes first."""
        size = self.output_bytes[OURS] * self.count // inputs.cores() + 1
        paths = [f"{self.work}/filler{part}" for part in range(inputs.cores())]
        outputs.on_all_cores(_fill, [(path, size) for path in paths])
        outputs.on_all_cores(os.unlink, [(path,) for path in paths])

    def _first(self, count: int) -> Path:
        """A folder of the first `count` inputs."""
        folder = Path(self.sources[0]).parent if count == self.count else self.work / f"first{count}"
        if not folder.exists():
            folder.mkdir()
            for source in self.sources[:count]:
                os.link(source, folder / os.path.basename(source))
        return folder

    def _targets(self, count: int, folder: Path) -> list[str]:
        return [peers.target_of(self.name, source, folder) for source in self.sources[:count]]

    def _repeats_for(self, seconds: float) -> int:
        return self.repeats or next((count for limit, count in REPEATS if seconds < limit), 1)

    def count_for(self, share: float) -> int:
        """Whole rounds of the distinct inputs, so that a share of the files is as hard as all of them."""
        rounds = max(1, round(self.count * share / self.distinct))
        return self.count if share >= 1 else min(self.count, rounds * self.distinct)

    def row(self, runner: str, count: int, seconds: float, **more: Any) -> Row:
        return {"job": self.name, "runner": runner, "files": count, "seconds": seconds, "rate": count / seconds, **more}

    def run_imgpipe(self, prefix: str, device: str, folder: Path, output: Path, *more: str) -> timed.Run:
        self.report.unlink(missing_ok=True)
        options = ["-f", self.job.output_suffix, "-p", self.job.pipeline, "-d", device, "--report", self.report]
        return timed.run(self.programs[prefix], folder, "-o", f"{output}/", *options, *more)

    def _check_devices(self, device: str, ran: dict[str, dict[str, int]]) -> None:
        used_gpu = any("gpu" in devices for devices in ran.values())
        if device == "cpu" and used_gpu:
            raise RuntimeError("-d cpu used the GPU")
        used_cpu = any("cpu" in devices for devices in ran.values())
        if device == "gpu" and (not used_gpu or (used_cpu and self.job.wholly_on_gpu)):
            raise RuntimeError(f"-d gpu left work to the CPU: {ran}")

    def _check_and_remove_files(self, prefix: str, count: int) -> None:
        targets = self._targets(count, self.output)
        tasks = [(model, targets[index :: self.distinct]) for index, model in enumerate(self.models[prefix])]
        outputs.on_all_cores(outputs.check_and_remove_copies, tasks)
        outputs.remove(self.output)

    def check_outputs(self, prefix: str, device: str, count: int) -> Row:
        """Of the run that has just ended. Removes them, and returns what they add to its row."""
        steady = timed.steady_rate(self.output)
        ran = outputs.check_report(self.report, count, self.histograms)
        self._check_devices(device, ran)
        self._check_and_remove_files(prefix, count)
        return {"steady_rate": steady, "output_bytes": self.output_bytes[prefix], "ran": ran}

    def time_imgpipe(self, device: str, count: int, partial: bool = False) -> Iterator[Row]:
        """The programs take turns, and turns at going first, so that a drifting machine favours neither."""
        runs: dict[str, list[timed.Run]] = {prefix: [] for prefix in self.programs}
        checked: dict[str, Row] = {}
        order = list(self.programs)
        while not runs[OURS] or len(runs[OURS]) < self._repeats_for(max(each[0].seconds for each in runs.values())):
            for prefix in order:
                runs[prefix].append(self.run_imgpipe(prefix, device, self._first(count), self.output))
                if prefix in checked:
                    self._check_and_remove_files(prefix, count)
                else:
                    checked[prefix] = self.check_outputs(prefix, device, count)
            order.reverse()
        for prefix, each in runs.items():
            run, times = _median(each), [run.seconds for run in each]
            more = {"partial": partial, "peak_bytes": run.peak_bytes, "all_seconds": times, **checked[prefix]}
            yield self.row(prefix + device, count, run.seconds, **more)

    def show_timings(self, device: str, count: int) -> Iterator[Row]:
        """In a run of its own, since measuring takes time."""
        run = self.run_imgpipe(OURS, device, self._first(count), self.output, "--timings")
        self._check_and_remove_files(OURS, count)
        yield self.row(f"timings-{device}", count, run.seconds, timings=run.messages)

    def time_peer(self, peer: str, share: float, most_seconds: float) -> Iterator[Row]:
        sources = self.sources[: self.count_for(share)]
        count, seconds = peers.run(peer, self.name, sources, self.output, most_seconds)
        targets = self._targets(self.distinct, self.output)
        pairs = zip(targets[:PEER_FILES_CHECKED], self.models[OURS], strict=False)
        outputs.on_all_cores(outputs.check_resemblance, list(pairs))
        yield self.row(peer, count, seconds, output_bytes=self._mean_size(targets))

    def time_floor(self, program: Path) -> Iterator[Row]:
        runs: list[timed.Run] = []
        while not runs or len(runs) < self._repeats_for(runs[0].seconds):
            outputs.remove(self.output)
            runs.append(timed.run(program, self._first(self.count), self.output, self.output_bytes[OURS]))
        yield self.row("floor", self.count, _median(runs).seconds, steady_rate=timed.steady_rate(self.output))

    def time_decoding(self) -> Iterator[Row]:
        run = timed.run(self.programs[OURS], "check", self._first(self.count), "-d", "cpu")
        yield self.row("decode", self.count, run.seconds)

    def time_one_copy(self, runner: str, vips: str | None = None) -> Iterator[Row]:
        """One file converted with no pipeline, by imgpipe at its defaults or by `vips copy`."""
        source, target = self.sources[0], self.work / "copy.jpg"
        command = (vips, "copy", source, target) if vips else (self.programs[OURS], source, "-o", target)
        run = _median([timed.run(*command) for _ in range(SHORT_RUN_REPEATS)])
        outputs.check_resemblance(str(target), source)
        target.unlink()
        yield self.row(runner, 1, run.seconds)
