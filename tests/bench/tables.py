"""The folder benchmark's results as text."""

from typing import Any

Row = dict[str, Any]

TARGET_PEERS = ("opencv", "pillow", "libvips")
TITLES = {
    "gpu": "imgpipe, GPU",
    "auto": "imgpipe, auto",
    "cpu": "imgpipe, CPU",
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


def line_of(row: Row) -> str:
    if "error" in row:
        return f"{row['job']:8} FAILED: {row['error']}"
    line = f"{row['job']:8} {row['runner']:15} {row['files']:7,} files {row['seconds']:8.4f} s {row['rate']:8,.0f}/s"
    if row.get("steady_rate"):
        line += f", steady {row['steady_rate']:,.0f}/s"
    if row.get("peak_bytes"):
        line += f", peak {row['peak_bytes'] >> 20} MiB"
    if "ran" in row:
        line += ", on the GPU " + "/".join(str(devices.get("gpu", 0)) for devices in row["ran"].values())
    return line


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
        _auto_table(results["rows"]),
        _copy_table(results["rows"]),
        *(f"{line_of(row)}\n" for row in results["errors"]),
    ]
    return "\n".join(part for part in parts if part)
