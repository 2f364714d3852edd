"""Runs clang-tidy on every C file, once each, though the build compiles some for several instruction sets."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def analysis_flags(command: str) -> list[str]:
    """Without OpenMP, whose header clang may lack, and without the options that only gcc knows."""
    words = shlex.split(command)
    return [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std=", "-march="))]


def tidy(source: str, flags: list[str]) -> bool:
    result = subprocess.run(["clang-tidy", "--quiet", source, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main(database: Path, chosen: list[str]) -> int:
    # The last entry for a file is that of the widest instruction set, which has the most code.
    entries = sorted(json.loads(database.read_text()), key=lambda entry: str(entry["output"]))
    flags = {entry["file"]: analysis_flags(entry["command"]) for entry in entries}
    sources = chosen or subprocess.check_output(["git", "ls-files", "*.c"], text=True).split()
    usual = flags["tests/support/random.c"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda source: tidy(source, flags.get(source, usual)), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
