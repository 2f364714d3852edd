"""Draws the README's chart from the folder benchmark's results.

python3 tests/bench/chart.py build/results/folders.json chart.svg
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
import tables
from inputs import REAL_JOBS, TIDY_JOBS
from matplotlib.figure import Figure

PEER_COLOR = "#a3abb5"
COLORS = {"gpu": "#0b5cad", "cpu": "#62a8e5", **dict.fromkeys(tables.TARGET_PEERS, PEER_COLOR)}
SUBJECTS = {
    "imagenet": "JPEGs of all shapes to 224×224 crops",
    "scrape": "JPEG, PNG and WebP to 224×224 crops",
    "progressive": "progressive JPEGs to 224×224 crops",
    "phone": "12-megapixel Display P3 to sRGB, 1600 pixels",
    "card": "1080p JPEG to gray, blurred, transposed PNG",
    "thumbs": "12-megapixel JPEG to 1024 pixels",
    "dataset": "500×375 JPEG to a 224×224 crop",
    "png": "1080p PNG to blurred PNG",
}


def _draw_job(axes: Any, job: str, runs: dict[str, tables.Row]) -> None:
    runners = [runner for runner in COLORS if runner in runs]
    rates = [runs[runner]["rate"] for runner in runners]
    best = tables.fastest_peer_rate(runs)
    labels = [
        f"{rate:,.0f}" + (f"  ({rate / best:.1f}×)" if best and runner not in tables.TARGET_PEERS else "")
        for runner, rate in zip(runners, rates, strict=True)
    ]
    bars = axes.barh([tables.TITLES[runner] for runner in runners], rates, color=[COLORS[name] for name in runners])
    axes.bar_label(bars, labels, padding=4)
    axes.set_title(f"{job}: {SUBJECTS[job]}", loc="left", fontsize=10, fontweight="bold")
    axes.set(xlim=(0, 1.4 * max(rates, default=1)), xticks=[])
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(results: dict[str, Any], path: Path, tidy: bool = False) -> None:
    """A panel for each of the real folders that the results hold, or of the tidy ones."""
    measured = tables.full_runs(results)
    jobs = [job for job in (TIDY_JOBS if tidy else REAL_JOBS) if job in SUBJECTS and job in measured]
    if not jobs:
        return
    rows = (len(jobs) + 1) // 2
    figure = Figure(figsize=(10.5, 0.8 + 1.9 * rows), layout="constrained")
    for index, job in enumerate(jobs):
        _draw_job(figure.add_subplot(rows, 2, index + 1), job, measured[job])
    figure.suptitle("Files a second, and times the fastest peer", fontsize=13)
    note = f"{tables.describe(results['machine'])}. imgpipe's time includes its start; the peers' does not."
    figure.supxlabel(note, fontsize=8, color="#555555")
    # The same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "imgpipe"}):
        figure.savefig(path, dpi=110, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the folder benchmark's chart.")
    parser.add_argument("results", type=Path, help="folders.json")
    parser.add_argument("chart", type=Path, help="an .svg or .png file")
    parser.add_argument("--tidy", action="store_true", help="draw the tidy folders instead of the real ones")
    arguments = parser.parse_args()
    draw(json.loads(arguments.results.read_text()), arguments.chart, arguments.tidy)


if __name__ == "__main__":
    main()
