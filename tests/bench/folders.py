"""The folder benchmark: imgpipe on each device beside OpenCV, Pillow, libvips and the floor, with checked outputs.

    python3 tests/bench/folders.py PHOTOS

It writes folders.json, the tables in folders.md and the chart folders.svg. A full run needs 16 GB of RAM disk.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import inputs
import outputs
import peers
import PIL
import tables
from runners import DEVICES, Bench, Row

BUILD = Path(__file__).resolve().parents[2] / "build"
RUNNERS = (*DEVICES, "floor", "decode", *peers.PEERS, "counts", "copy")
COUNTED_JOBS, COUNTS = ("card", "dataset"), (1, 100, 10_000)


def names_from(known: Any) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := [name for name in text.split(",") if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(known)}")
        return text.split(",")

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("photos", type=Path, help="a folder of photographs to cut the inputs from")
    add("--imgpipe", type=Path, default=BUILD / "imgpipe", help="the program; build/imgpipe by default")
    add("--floor", type=Path, default=BUILD / "bench/bench_gpu_floor", help="from `scons benchmarks` by default")
    add("--jobs", type=names_from(inputs.JOBS), default=list(inputs.JOBS), help=f"some of {','.join(inputs.JOBS)}")
    add("--runners", type=names_from(RUNNERS), default=list(RUNNERS), help=f"some of {','.join(RUNNERS)}")
    add("--scale", type=float, default=1, help="the share of each job's files to make")
    add("--peer-share", type=float, default=0.1, help="the share of those that a peer runs; a tenth by default")
    add("--ram-disk", type=Path, default=Path("/dev/shm"), help="/dev/shm by default")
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
    if not has_gpu:
        missing.update(gpu="there is no GPU", floor="there is no GPU")
    for runner in arguments.runners:
        if runner in missing:
            print(f"leaving out {runner}: {missing[runner]}", flush=True)
    return [runner for runner in arguments.runners if runner not in missing]


def measurements(bench: Bench, runners: list[str], arguments: argparse.Namespace) -> Iterator[Callable[[], Row]]:
    devices = [device for device in DEVICES if device in runners]
    for device in devices:
        yield partial(bench.time_imgpipe, device, bench.count)
    if "floor" in runners:
        yield partial(bench.time_floor, arguments.floor.resolve())
    if "decode" in runners and bench.name == "png":
        yield bench.time_decoding
    for peer in peers.PEERS:
        if peer in runners and bench.name in peers.SHORTCUTS.get(peer, inputs.JOBS):
            yield partial(bench.time_peer, peer, arguments.peer_share)
    if "counts" in runners and bench.name in COUNTED_JOBS:
        yield from (partial(bench.time_imgpipe, device, n) for n in COUNTS if n < bench.count for device in devices)
    if "copy" in runners and bench.name == "dataset":
        yield partial(bench.time_one_copy, "imgpipe-copy")
        if vips := shutil.which("vips"):
            yield partial(bench.time_one_copy, "vips-copy", vips)


def run_job(name: str, runners: list[str], arguments: argparse.Namespace) -> Iterator[Row]:
    """A run that fails, or writes a wrong file, gives a row with its error and no time."""
    with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=arguments.ram_disk) as work:
        try:
            bench = Bench(name, arguments.scale, arguments.photos, Path(work), arguments.imgpipe.resolve())
        except (RuntimeError, OSError) as error:
            yield {"job": name, "error": str(error)}
            return
        for measure in measurements(bench, runners, arguments):
            try:
                yield measure()
            except (RuntimeError, OSError) as error:
                yield {"job": name, "error": str(error)}
            outputs.remove(bench.output)
        outputs.remove(bench.work / "in")


def main() -> int:
    arguments = parse_arguments()
    start = time.perf_counter()
    results: dict[str, Any] = {"machine": describe_machine(), "rows": [], "errors": []}
    runners = usable_runners(arguments, has_gpu=results["machine"]["gpu"] is not None)
    arguments.results.mkdir(parents=True, exist_ok=True)
    for name in arguments.jobs:
        for row in run_job(name, runners, arguments):
            print(f"[{time.perf_counter() - start:5.1f} s] {tables.line_of(row)}", flush=True)
            results["errors" if "error" in row else "rows"].append(row)
            (arguments.results / "folders.json").write_text(json.dumps(results, indent=1) + "\n")

    markdown = tables.markdown(results)
    (arguments.results / "folders.md").write_text(markdown)
    print(f"\n{markdown}", flush=True)
    try:
        import chart

        chart.draw(results, arguments.results / "folders.svg")
    except ModuleNotFoundError as error:
        print(f"no chart: {error}; chart.py draws it from folders.json")
    return 1 if results["errors"] else 0


if __name__ == "__main__":
    sys.exit(main())
