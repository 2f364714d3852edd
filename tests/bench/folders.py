"""The folder benchmark: imgpipe on each device beside OpenCV, Pillow, libvips and the floor, with checked outputs.

    python3 tests/bench/folders.py PHOTOS

It writes folders.json, the tables in folders.md, and the charts folders.svg and tidy-folders.svg. A full run needs
16 GB of RAM disk, or 60 GB with --keep-inputs.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import cold
import cv2
import inputs
import outputs
import peers
import PIL
import tables
from runners import DEVICES, OTHER, OURS, Bench, Row

BUILD = Path(__file__).resolve().parents[2] / "build"
RUNNERS = (*DEVICES, "floor", "decode", *peers.PEERS, "counts", "copy", "cold")
RUNNER_GROUPS = {"peers": tables.TARGET_PEERS, "shortcuts": peers.SHORTCUTS}
JOB_GROUPS = {"real": inputs.REAL_JOBS, "tidy": inputs.TIDY_JOBS}
COUNTED_JOBS, COUNTS = ("card", "dataset"), (1, 100, 10_000)


def names_from(known: Any, groups: dict[str, Any]) -> dict[str, Any]:
    """The settings of an option that takes a list of those names."""
    choices = ",".join([*groups, *known])

    def parse(text: str) -> list[str]:
        names = [name for word in text.split(",") for name in groups.get(word, [word])]
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {choices}")
        return names

    return {"type": parse, "default": list(known), "help": f"some of {choices}"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of photographs to cut the inputs from")
    add("--imgpipe", type=Path, default=BUILD / "imgpipe", help="the program; build/imgpipe by default")
    add("--other", type=Path, help="another imgpipe, such as the last release, to take turns with it")
    add("--floor", type=Path, default=BUILD / "bench/bench_gpu_floor", help="from `scons benchmarks` by default")
    add("--read-loop", type=Path, default=BUILD / "bench/bench_read", help="from `scons benchmarks` by default")
    add("--jobs", **names_from(inputs.JOBS, JOB_GROUPS))
    add("--runners", **names_from(RUNNERS, RUNNER_GROUPS))
    add("--repeats", type=int, help="runs to take the median of; by default 1 to 9, the more the shorter they are")
    add("--timings", action="store_true", help="show imgpipe's --timings on each device, from one more run")
    add("--scale", type=float, default=1, help="the share of each job's files to make")
    add("--cpu-share", type=float, default=1, help="the share of those that imgpipe runs with -d cpu")
    add("--cold-share", type=float, default=1, help="the share of those that is read from the disk")
    add("--peer-share", type=float, default=0.1, help="the share of those that a peer runs; a tenth by default")
    add("--peer-seconds", type=float, default=2, help="after so long, a peer ends with its round of distinct files")
    add("--ram-disk", type=Path, default=Path("/dev/shm"), help="/dev/shm by default")
    add("--keep-inputs", type=Path, help="a folder on the RAM disk in which the inputs stay for the next run")
    add("--disk", type=Path, help="a folder on a real disk, which the runner `cold` needs")
    add("--results", type=Path, default=BUILD / "results", help="a folder; build/results by default")
    return parser.parse_args()


def gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = subprocess.run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], capture_output=True, text=True)
    return ", ".join(query.stdout.splitlines()) if query.returncode == 0 else None


def describe_machine() -> dict[str, Any]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    versions = {"OpenCV": cv2.__version__, "Pillow": PIL.__version__}
    for package in ("pyvips", "pyvips-binary"):
        versions.update((package, found.version) for found in metadata.distributions(name=package))
    cpu = models[0] if models else os.uname().machine
    return {"cpu": cpu, "cores": inputs.cores(), "gpu": gpu_name(), "versions": versions}


def usable_runners(arguments: argparse.Namespace, has_gpu: bool) -> list[str]:
    missing = {peer: "it is not installed" for peer in peers.PEERS if not peers.is_installed(peer)}
    if not arguments.floor.exists():
        missing["floor"] = f"{arguments.floor} is not built"
    if not arguments.read_loop.exists():
        missing["cold"] = f"{arguments.read_loop} is not built"
    if not arguments.disk:
        missing["cold"] = "it needs --disk"
    if not has_gpu:
        missing.update(gpu="there is no GPU", floor="there is no GPU")
    for runner in arguments.runners:
        if runner in missing:
            print(f"leaving out {runner}: {missing[runner]}", flush=True)
    return [runner for runner in arguments.runners if runner not in missing]


def measurements(bench: Bench, runners: list[str], arguments: argparse.Namespace) -> Iterator[Iterator[Row]]:
    """Each does its work as its rows are taken. The peers come first, so that imgpipe's rows can show their ratio."""
    for peer in peers.PEERS:
        if peer in runners and peers.runs(peer, bench.name):
            yield bench.time_peer(peer, arguments.peer_share, arguments.peer_seconds)
    devices = [device for device in DEVICES if device in runners]
    for device in devices:
        count = bench.count_for(arguments.cpu_share if device == "cpu" else 1)
        yield bench.time_imgpipe(device, count)
        if arguments.timings:
            yield bench.show_timings(device, count)
    if "floor" in runners:
        yield bench.time_floor(arguments.floor.resolve())
    if "decode" in runners and bench.name == "png":
        yield bench.time_decoding()
    if "counts" in runners and bench.name in COUNTED_JOBS:
        yield from (bench.time_imgpipe(device, n, True) for n in COUNTS if n < bench.count for device in devices)
    if "copy" in runners and bench.name == "dataset":
        yield bench.time_one_copy("imgpipe-copy")
        if vips := shutil.which("vips"):
            yield bench.time_one_copy("vips-copy", vips)
    if "cold" in runners and bench.name == "imagenet":
        count = bench.count_for(arguments.cold_share)
        yield cold.measure(bench, devices[:1], count, arguments.disk, arguments.read_loop.resolve())


def run_job(name: str, runners: list[str], arguments: argparse.Namespace) -> Iterator[Row]:
    """A run that fails, or writes a wrong file, gives a row with its error and no time."""
    given = {OURS: arguments.imgpipe, OTHER: arguments.other}
    programs = {prefix: path.resolve() for prefix, path in given.items() if path}
    total = max(1, round(inputs.JOBS[name].count * arguments.scale))
    with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=arguments.ram_disk) as work:
        folder = (arguments.keep_inputs or Path(work)) / name
        try:
            sources = inputs.make(arguments.photos, folder, name, total=total)
            bench = Bench(name, sources, Path(work), programs, arguments.repeats)
        except (RuntimeError, OSError) as error:
            yield {"job": name, "error": str(error)}
            return
        for rows in measurements(bench, runners, arguments):
            try:
                yield from rows
            except (RuntimeError, OSError) as error:
                yield {"job": name, "error": str(error)}
            outputs.remove(bench.output)
        if not arguments.keep_inputs:
            outputs.remove(folder)


def main() -> int:
    arguments = parse_arguments()
    start = time.perf_counter()
    results: dict[str, Any] = {"machine": describe_machine(), "rows": [], "errors": []}
    runners = usable_runners(arguments, has_gpu=results["machine"]["gpu"] is not None)
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.jobs:
        for row in run_job(name, runners, arguments):
            print(f"[{time.perf_counter() - start:5.1f} s] {tables.line_of(row, results['rows'])}", flush=True)
            results["errors" if "error" in row else "rows"].append(row)
            (arguments.results / "folders.json").write_text(json.dumps(results, indent=1) + "\n")

    markdown = tables.markdown(results)
    (arguments.results / "folders.md").write_text(markdown)
    print(f"\n{markdown}", flush=True)
    try:
        import chart

        chart.draw(results, arguments.results / "folders.svg")
        chart.draw(results, arguments.results / "tidy-folders.svg", tidy=True)
    except ModuleNotFoundError as error:
        print(f"no chart: {error}; chart.py draws it from folders.json")
    return 1 if results["errors"] else 0


if __name__ == "__main__":
    sys.exit(main())
