"""Timing a whole process, with its peak memory and the rate at which its files appear."""

import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

POLL_SECONDS = 0.02
STEADY_PART = (0.3, 0.95)
MOST_SAMPLES = 4000


@dataclass
class Run:
    seconds: float
    peak_bytes: int | None  # None when it ended before the first look
    messages: str


def _watch_memory(process_id: int, ended: threading.Event, peaks: list[int]) -> None:
    """The peak that wait4 reports would include this interpreter's, from before the exec."""
    while not ended.wait(POLL_SECONDS):
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process_id}/status").read_text()):
                peaks.append(int(found[1]) * 1024)


def run(*command: object) -> Run:
    ended, peaks = threading.Event(), []
    arguments = [str(word) for word in command]
    start = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    watcher = threading.Thread(target=_watch_memory, args=(process.pid, ended, peaks))
    watcher.start()
    messages = process.communicate()[1].decode(errors="replace")
    seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(arguments)} ended with status {process.returncode}: {messages[-500:].strip()}")
    return Run(seconds, max(peaks, default=None), messages)


def steady_rate(folder: Path) -> float | None:
    """Files a second once the start is over, from their times of writing. None when that was too short to tell."""
    names = [name for name in os.listdir(folder) if not name.startswith(".")]
    sample = names[:: len(names) // MOST_SAMPLES + 1]
    times = sorted(os.stat(f"{folder}/{name}").st_mtime for name in sample)
    first, last = (int(share * len(times)) for share in STEADY_PART)
    if last - first < 20 or times[last] - times[first] < 0.05:
        return None
    return (last - first) * len(names) / len(sample) / (times[last] - times[first])
