"""Publishing: three widths from one decode against a run for each, and the rates of --optimize and --tune perceptual.

    python3 tests/bench/publish.py PHOTOS --imgpipe build/imgpipe

The inputs are those of the job `thumbs` in folders.py, and need 13 GB of RAM disk with their outputs. Every file of
every timed run must equal the CPU's from a run with one output. Times are of the whole process, and steady rates leave
its start out.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs
import outputs
import timed
from PIL import Image

JOB = inputs.JOBS["thumbs"]
WIDTHS = (400, 800, 1600)
ENCODERS = {"default": [], "--optimize": ["--optimize"], "--tune perceptual": ["--tune", "perceptual"]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("photos", type=Path, help="a folder of photographs")
    add("--imgpipe", type=Path, default=Path("build/imgpipe"))
    add("--rows", default="widths,thumbs,recode", help="some of these; recode only flips, so it encodes most")
    add("--device", default="gpu")
    add("--scale", type=float, default=1, help="the share of the files")
    add("--repeats", type=int, default=2, help="the best run counts")
    add("--ram-disk", type=Path, default=Path("/dev/shm"))
    add("--keep-inputs", type=Path, help="a folder on the RAM disk in which the files stay, as for folders.py")
    return parser.parse_args()


@dataclass
class Timing:
    seconds: float
    steady: float | None  # inputs a second; None when the run was too short to tell


class Files:
    def __init__(self, arguments: argparse.Namespace, work: Path) -> None:
        self.arguments, self.work = arguments, work
        self.folder = (arguments.keep_inputs or work) / "thumbs"
        self.count = max(1, round(JOB.count * arguments.scale))
        self.paths = inputs.make(arguments.photos, self.folder, "thumbs", total=self.count)
        self.distinct = min(JOB.distinct, self.count)

    def models(self, *words: str) -> list[Path]:
        """The CPU's outputs for the distinct inputs."""
        folder, sources = Path(tempfile.mkdtemp(dir=self.work)), self.paths[: self.distinct]
        timed.run(self.arguments.imgpipe, *sources, "-o", folder, "-d", "cpu", *words)
        return [folder / os.path.basename(source) for source in sources]

    def best(self, models: dict[str, list[Path]], *words: str) -> Timing:
        """`models` are by the end of the outputs' stems."""
        output, report, device = self.work / "out", self.work / "rows.jsonl", self.arguments.device
        copies = [
            (str(model), [f"{output}/{number:06}{end}.jpg" for number in range(first, self.count, self.distinct)])
            for end, each in models.items()
            for first, model in enumerate(each)
        ]
        times = []
        for _ in range(self.arguments.repeats):
            command = [self.arguments.imgpipe, self.folder, "-o", f"{output}/", "-d", device, "--report", report]
            seconds, steady = timed.run(*command, *words).seconds, timed.steady_rate(output)
            times.append(Timing(seconds, steady and steady / len(models)))
            if device == "gpu" and '"cpu"' in report.read_text():
                raise SystemExit(f"-d gpu left work to the CPU with {' '.join(words)}")
            outputs.on_all_cores(outputs.check_and_remove_copies, copies)
            outputs.remove(output)
        return min(times, key=lambda timing: timing.seconds)


def against(timing: Timing, *others: Timing) -> str:
    """How many times as fast it is as the others, one after another."""
    text = f"{sum(other.seconds for other in others) / timing.seconds:.2f} times"
    rates = [other.steady for other in others if other.steady]
    if timing.steady and len(rates) == len(others):
        text += f"; steady {timing.steady:,.0f}/s, {timing.steady * sum(1 / rate for rate in rates):.2f} times"
    return text


def widths(files: Files) -> str:
    stages = {f"w{width}": f"resize:width={width}" for width in WIDTHS}
    models = {name: files.models("-p", text) for name, text in stages.items()}
    apart = [files.best({"": models[name]}, "-p", text) for name, text in stages.items()]
    variants = [f"--variant={name}={text}" for name, text in stages.items()]
    together = files.best({f"-{name}": each for name, each in models.items()}, *variants)
    each = " + ".join(f"{timing.seconds:.2f}" for timing in apart)
    return f"one run {together.seconds:.2f} s, a run for each {each} s: {against(together, *apart)}"


def encoders(files: Files, pipeline: str) -> str:
    models = {name: files.models("-p", pipeline, *words) for name, words in ENCODERS.items()}
    if Image.open(models["--optimize"][0]).tobytes() != Image.open(models["default"][0]).tobytes():
        raise SystemExit("--optimize changed the pixels")
    outputs.check_resemblance(str(models["--tune perceptual"][0]), str(models["default"][0]))
    sizes = {name: sum(map(os.path.getsize, each)) for name, each in models.items()}
    times = {name: files.best({"": models[name]}, "-p", pipeline, *words) for name, words in ENCODERS.items()}
    return f"\n{'':8}".join(
        f"{name:18}{sizes[name] / sizes['default']:6.1%} of the bytes, {files.count / timing.seconds:,.0f}/s: "
        + against(timing, times["default"])
        for name, timing in times.items()
    )


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=arguments.ram_disk) as work:
        files = Files(arguments, Path(work))
        rows: dict[str, Callable[[], str]] = {
            "widths": lambda: widths(files),
            "thumbs": lambda: encoders(files, JOB.pipeline),
            "recode": lambda: encoders(files, "flip"),
        }
        for name in arguments.rows.split(","):
            print(f"{name:8}{rows[name]()}", flush=True)


if __name__ == "__main__":
    main()
