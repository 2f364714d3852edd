"""The folder benchmark's results as text."""

from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

TARGET_PEERS = ("opencv", "pillow", "libvips")
TITLES = {
    "gpu": "imgpipe, GPU",
    "auto": "imgpipe, auto",
    "cpu": "imgpipe, CPU",
    "other-gpu": "the other imgpipe, GPU",
    "other-auto": "the other imgpipe, auto",
    "other-cpu": "the other imgpipe, CPU",
    "opencv": "OpenCV",
    "pillow": "Pillow",
    "libvips": "libvips",
    "opencv-reduced": "OpenCV, reduced decoding",
    "pillow-draft": "Pillow, draft",
    "floor": "the floor",
    "decode": "imgpipe check, CPU",
}


def _number(value: float | None, unit: float = 1, digits: int = 0) -> str:
    return "" if value is None else f"{value / unit:,.{digits}f}"


def line_of(row: Row, earlier: Iterable[Row] = ()) -> str:
    """With its ratios to those `earlier` rows that it is held against."""
    if "error" in row:
        return f"{row['job']:11} FAILED: {row['error']}"
    line = f"{row['job']:11} {row['runner']:15} {row['files']:7,} files {row['seconds']:8.4f} s {row['rate']:8,.0f}/s"
    runs = {other["runner"]: other for other in earlier if other["job"] == row["job"] and not other.get("partial")}
    if row["runner"] in TITLES and "ran" in row and not row["partial"] and (best := fastest_peer_rate(runs)):
        line += f", {row['rate'] / best:.2f}× the fastest peer"
    if row.get("steady_rate"):
        line += f", steady {row['steady_rate']:,.0f}/s"
    if row.get("peak_bytes"):
        line += f", peak {row['peak_bytes'] >> 20} MiB"
    if "ran" in row:
        line += ", on the GPU " + "/".join(str(devices.get("gpu", 0)) for devices in row["ran"].values())
    if len(row.get("all_seconds", ())) > 1:
        line += f", from {min(row['all_seconds']):.3f} to {max(row['all_seconds']):.3f} s"
    if "threads" in row:
        line += f", {row['threads']} threads"
    if "from_disk" in row:
        line += f", {row['from_disk']:.0%} from the disk"
    return line + (f"\n{row['timings']}" if "timings" in row else "")


def full_runs(results: dict[str, Any]) -> dict[str, dict[str, Row]]:
    """By job and runner, without the runs on a job's first few files."""
    jobs: dict[str, dict[str, Row]] = {row["job"]: {} for row in results["rows"]}
    for row in results["rows"]:
        if row["runner"] in TITLES and not row.get("partial"):
            jobs[row["job"]][row["runner"]] = row
    return jobs


def fastest_peer_rate(runs: dict[str, Row]) -> float | None:
    return max((runs[peer]["rate"] for peer in TARGET_PEERS if peer in runs), default=None)


def describe(machine: dict[str, Any]) -> str:
    return f"{machine['gpu'] or 'No GPU'}; {machine['cores']} cores of {machine['cpu']}"


def _table(head: list[str], lines: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (head, rule, *lines)) if lines else ""


def _job_table(job: str, runs: dict[str, Row]) -> str:
    best = fastest_peer_rate(runs)
    head = [f"`{job}`", "Files", "Seconds", "Files/s", "Steady", "× fastest peer", "Peak MiB", "kB a file"]
    lines = [
        [
            title,
            _number(row["files"]),
            _number(row["seconds"], digits=2),
            _number(row["rate"]),
            _number(row.get("steady_rate")),
            _number(row["rate"], best, 2) if best else "",
            _number(row.get("peak_bytes"), 1 << 20),
            _number(row.get("output_bytes"), 1000, 1),
        ]
        for runner, title in TITLES.items()
        if (row := runs.get(runner))
    ]
    return _table(head, lines)


def _auto_table(rows: list[Row]) -> str:
    seconds = {(row["job"], row["files"], row["runner"]): row["seconds"] for row in rows}
    lines = []
    for job, files, runner in sorted(seconds):
        cpu, gpu, auto = (seconds.get((job, files, device)) for device in ("cpu", "gpu", "auto"))
        if runner == "auto" and (cpu or gpu):
            times = [_number(value, 0.001, 1) for value in (cpu, gpu, auto)]
            lines.append([f"`{job}`", _number(files), *times, _number(auto, min(filter(None, (cpu, gpu))), 2)])
    return _table(["Job", "Files", "CPU, ms", "GPU, ms", "auto, ms", "auto ÷ the better"], lines)


def _other_table(jobs: dict[str, dict[str, Row]]) -> str:
    lines = [
        [f"`{job}`", runner, _number(row["rate"]), _number(other["rate"]), _number(row["rate"], other["rate"], 2)]
        for job, runs in jobs.items()
        for runner, row in runs.items()
        if (other := runs.get(f"other-{runner}"))
    ]
    return _table(["Job", "Device", "Files/s", "The other's", "× the other"], lines)


def _cold_table(rows: list[Row]) -> str:
    cold = {row["runner"].removeprefix("cold-"): row for row in rows if "from_disk" in row}
    lines = [
        [
            TITLES.get(runner) or f"only reading, with {row['threads']} threads",
            _number(row["files"]),
            _number(row["rate"]),
            f"{row['rate'] / cold['read']['rate']:.0%}",
            f"{row['from_disk']:.0%}",
        ]
        for runner, row in cold.items()
    ]
    return _table(["`imagenet`, cold", "Files", "Files/s", "Share of reading's rate", "Bytes from the disk"], lines)


def _copy_table(rows: list[Row]) -> str:
    titles = {"imgpipe-copy": "`imgpipe`", "vips-copy": "`vips copy`"}
    lines = [[titles[row["runner"]], _number(row["seconds"], 0.001, 1)] for row in rows if row["runner"] in titles]
    return _table(["One small JPEG", "ms"], lines)


def markdown(results: dict[str, Any]) -> str:
    machine = results["machine"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    parts = [
        f"{describe(machine)}; {versions}.\n",
        *(_job_table(job, runs) for job, runs in full_runs(results).items()),
        _other_table(full_runs(results)),
        _cold_table(results["rows"]),
        _auto_table(results["rows"]),
        _copy_table(results["rows"]),
        *(f"{line_of(row)}\n" for row in results["errors"]),
    ]
    return "\n".join(part for part in parts if part)
