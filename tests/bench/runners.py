"""One folder job's inputs, and the timed and checked runs on them. Each run gives a row of the results."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import inputs
import outputs
import peers
import timed

Row = dict[str, Any]

DEVICES = ("gpu", "auto", "cpu")
SHORT_RUN_REPEATS = 9
# Runs of under so many seconds are made so many times.
REPEATS = ((0.1, SHORT_RUN_REPEATS), (0.6, 7), (1.5, 3))


def _fill(path: str, size: int) -> None:
    with open(path, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, size)


class Bench:
    """The models are the CPU's outputs for the distinct inputs. Their pixels are held against Pillow and OpenCV, and
    every file of every timed run of imgpipe must equal its model byte for byte."""

    def __init__(self, name: str, scale: float, photos: Path, work: Path, imgpipe: Path) -> None:
        self.name, self.job, self.work, self.imgpipe = name, inputs.JOBS[name], work, imgpipe
        self.output, self.report = work / "out", work / "rows.jsonl"
        self.count = max(1, round(self.job.count * scale))
        self.distinct = min(self.job.distinct, self.count)
        self.sources = inputs.make(photos, work / "in", name, self.distinct, self.count)

        self._run_imgpipe("cpu", self._first(self.distinct), work / "models")
        self.models = self._targets(self.distinct, work / "models")
        tasks = [(name, source, model) for source, model in zip(self.sources, self.models, strict=False)]
        self.histograms = outputs.on_all_cores(outputs.check_against_reference, tasks)
        self.mean_output_bytes = sum(map(os.path.getsize, self.models)) // self.distinct
        self._touch_memory()

    def _touch_memory(self) -> None:
        """A virtual machine gets its pages at their first use, which would slow whichever run comes first."""
        size = self.mean_output_bytes * self.count // inputs.cores() + 1
        paths = [f"{self.work}/filler{part}" for part in range(inputs.cores())]
        outputs.on_all_cores(_fill, [(path, size) for path in paths])
        outputs.on_all_cores(os.unlink, [(path,) for path in paths])

    def _first(self, count: int) -> Path:
        """A folder of the first `count` inputs."""
        folder = self.work / ("in" if count == self.count else f"first{count}")
        if not folder.exists():
            folder.mkdir()
            for source in self.sources[:count]:
                os.link(source, folder / os.path.basename(source))
        return folder

    def _targets(self, count: int, folder: Path) -> list[str]:
        return [peers.target_of(self.name, source, folder) for source in self.sources[:count]]

    def _row(self, runner: str, count: int, seconds: float, **more: Any) -> Row:
        return {"job": self.name, "runner": runner, "files": count, "seconds": seconds, "rate": count / seconds, **more}

    def _run_imgpipe(self, device: str, folder: Path, output: Path) -> timed.Run:
        self.report.unlink(missing_ok=True)
        options = ["-f", self.job.output_suffix, "-p", self.job.pipeline, "-d", device, "--report", self.report]
        return timed.run(self.imgpipe, folder, "-o", f"{output}/", *options)

    def _check_devices(self, device: str, ran: dict[str, dict[str, int]]) -> None:
        """Some kinds of JPEG are decoded on the CPU by design."""
        if device == "cpu" and any("gpu" in devices for devices in ran.values()):
            raise RuntimeError("-d cpu used the GPU")
        phases = ("stages", "encode") if self.name == "mixed" else tuple(ran)
        if device == "gpu" and any(ran[phase].get("cpu") for phase in phases):
            raise RuntimeError(f"-d gpu left work to the CPU: {ran}")

    def _median_run(self, run: Callable[[], timed.Run]) -> timed.Run:
        runs = [run()]
        for _ in range(next((count for seconds, count in REPEATS if runs[0].seconds < seconds), 1) - 1):
            outputs.remove(self.output)
            runs.append(run())
        return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]

    def time_imgpipe(self, device: str, count: int) -> Row:
        folder = self._first(count)
        run = self._median_run(lambda: self._run_imgpipe(device, folder, self.output))
        steady = timed.steady_rate(self.output)
        ran = outputs.check_report(self.report, count, self.histograms)
        self._check_devices(device, ran)
        targets = self._targets(count, self.output)
        tasks = [(model, targets[index :: self.distinct]) for index, model in enumerate(self.models)]
        outputs.on_all_cores(outputs.check_and_remove_copies, tasks)
        more = {"steady_rate": steady, "peak_bytes": run.peak_bytes, "output_bytes": self.mean_output_bytes, "ran": ran}
        return self._row(device, count, run.seconds, partial=count < self.count, **more)

    def time_peer(self, peer: str, share: float) -> Row:
        """On whole rounds of the distinct inputs, so that its share of the files is as hard as all of them."""
        count = min(self.count, max(1, round(self.count * share / self.distinct)) * self.distinct)
        seconds = peers.seconds_for(peer, self.name, self.sources[:count], self.output)
        targets = self._targets(self.distinct, self.output)
        outputs.on_all_cores(outputs.check_resemblance, list(zip(targets, self.models, strict=True))[: inputs.cores()])
        return self._row(peer, count, seconds, output_bytes=sum(map(os.path.getsize, targets)) // self.distinct)

    def time_floor(self, program: Path) -> Row:
        run = self._median_run(lambda: timed.run(program, self.work / "in", self.output, self.mean_output_bytes))
        return self._row("floor", self.count, run.seconds, steady_rate=timed.steady_rate(self.output))

    def time_decoding(self) -> Row:
        return self._row("decode", self.count, timed.run(self.imgpipe, "check", self.work / "in", "-d", "cpu").seconds)

    def time_one_copy(self, runner: str, vips: str | None = None) -> Row:
        """One file converted with no pipeline, by imgpipe at its defaults or by `vips copy`."""
        source, target = self.sources[0], self.work / "copy.jpg"
        command = (vips, "copy", source, target) if vips else (self.imgpipe, source, "-o", target)
        times = sorted(timed.run(*command).seconds for _ in range(SHORT_RUN_REPEATS))
        outputs.check_resemblance(str(target), source)
        target.unlink()
        return self._row(runner, 1, times[len(times) // 2])
