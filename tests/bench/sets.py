"""Training sets: ten tars against a folder, `phash` against imagehash on all cores, and the search of --dedupe.

    python3 tests/bench/sets.py PHOTOS --imgpipe build/imgpipe --dedupe build/bench/bench_dedupe

The inputs are those of the job `imagenet` in folders.py. With their tars they need 24 GB of RAM disk.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import inputs
import outputs
from PIL import Image

ARCHIVES = 10
CHECKED = 200


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("photos", type=Path, help="a folder of photographs")
    add("--imgpipe", type=Path, default=Path("build/imgpipe"))
    add("--dedupe", type=Path, default=Path("build/bench/bench_dedupe"), help="the program bench_dedupe")
    add("--rows", default="tars,phash,dedupe", help="some of tars,phash,dedupe")
    add("--device", default="gpu")
    add("--scale", type=float, default=1, help="the share of the files and of the 10 million hashes")
    add("--repeats", type=int, default=3, help="the best run counts")
    add("--ram-disk", type=Path, default=Path("/dev/shm"))
    add("--keep-inputs", type=Path, help="a folder on the RAM disk in which the files stay, as for folders.py")
    return parser.parse_args()


def write_tar(path: Path, files: list[str]) -> None:
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT, copybufsize=1 << 20) as archive:  # type: ignore[call-overload]
        for name in files:
            info = tarfile.TarInfo(os.path.basename(name))
            info.size = os.path.getsize(name)
            with open(name, "rb") as file:
                archive.addfile(info, file)


def peer_hash(path: str) -> str:
    import imagehash

    return str(imagehash.phash(Image.open(path)))


class Bench:
    def __init__(self, arguments: argparse.Namespace, work: Path) -> None:
        self.arguments, self.work = arguments, work
        self.folder = (arguments.keep_inputs or work) / "imagenet"
        self.count = max(ARCHIVES, round(inputs.JOBS["imagenet"].count * arguments.scale))

    def files(self) -> list[str]:
        return inputs.make(self.arguments.photos, self.folder, "imagenet", total=self.count)

    def best_seconds(self, *words: str | Path, output: Path | None = None) -> float:
        command = [self.arguments.imgpipe, "--quiet", "-d", self.arguments.device, *words]
        times = []
        for _ in range(self.arguments.repeats):
            if output:
                outputs.remove(output)
            start = time.perf_counter()
            subprocess.run([*command, *(["-o", f"{output}/"] if output else [])], check=True)
            times.append(time.perf_counter() - start)
        return min(times)

    def tars(self) -> str:
        files, pipeline = self.files(), inputs.JOBS["imagenet"].pipeline
        shares = [
            (self.work / f"{n}.tar", files[n * self.count // ARCHIVES : (n + 1) * self.count // ARCHIVES])
            for n in range(ARCHIVES)
        ]
        with multiprocessing.get_context("fork").Pool(min(inputs.cores(), ARCHIVES)) as pool:
            pool.starmap(write_tar, shares)
        loose = self.best_seconds(self.folder, "-p", pipeline, output=self.work / "loose")
        packed = self.best_seconds(*(path for path, _ in shares), "-p", pipeline, output=self.work / "packed")
        for path, names in shares:
            path.unlink()
            with tarfile.open(self.work / "packed" / path.name) as archive:
                for name, info in zip(names[: CHECKED // ARCHIVES], archive, strict=False):
                    member = archive.extractfile(info)
                    if not member or member.read() != (self.work / "loose" / os.path.basename(name)).read_bytes():
                        raise SystemExit(f"{info.name} differs between the tar and the folder")
        outputs.remove(self.work / "loose")
        return f"tars {self.count / packed:,.0f}/s, folder {self.count / loose:,.0f}/s: {loose / packed:.2f} times"

    def phash(self) -> str:
        files, report = self.files(), self.work / "hashes.jsonl"
        rate = self.count / self.best_seconds(self.folder, "-p", "phash", "--report", report)
        sample = files[: inputs.JOBS["imagenet"].distinct]
        peer_hash(sample[0])  # its imports come before the fork and the clock
        with multiprocessing.get_context("fork").Pool(inputs.cores()) as pool:
            start = time.perf_counter()
            theirs = pool.map(peer_hash, sample, chunksize=8)
            peer_rate = len(sample) / (time.perf_counter() - start)
        with report.open() as rows:
            equal = sum(json.loads(row)["phash"] == their for their, row in zip(theirs, rows, strict=False))
        rates = f"imgpipe {rate:,.0f}/s, imagehash {peer_rate:,.0f}/s: {rate / peer_rate:.1f} times"
        return f"{rates}; {equal} of {len(sample)} hashes equal"

    def dedupe(self) -> str:
        command = [self.arguments.dedupe, str(round(10_000_000 * self.arguments.scale)), "6"]
        return subprocess.check_output(command, text=True).splitlines()[-1]


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="imgpipe-bench-", dir=arguments.ram_disk) as work:
        bench = Bench(arguments, Path(work))
        rows: dict[str, Callable[[], str]] = {"tars": bench.tars, "phash": bench.phash, "dedupe": bench.dedupe}
        for name in arguments.rows.split(","):
            print(f"{name:8}{rows[name]()}", flush=True)


if __name__ == "__main__":
    main()
