"""Jobs that release 1.0 left unfinished, which every later release must resume. Never write journals/ anew.

Each folder there is a job as it stood when it was killed on its last input. Git keeps no dates, so the test sets them.
"""

import os
import shutil
from pathlib import Path

import pytest
from folders import contents, make, rows_of, run

STORED = Path(__file__).with_name("journals")
DATE = 1_000_000_000
PIPELINE = "flip:horizontal histogram stats"
INPUTS = {
    "a 100%.pgm": b"P5\n2 1\n255\nab",
    "b.pgm": b"P5\n2 1\n65535\ncdef",
    "c.pgm": b"P5\n2 1\n255\ngh",
    "d.pgm": b"P5\n2 1\n255\nij",
}


def as_first_released(rows):
    return [{key: value for key, value in row.items() if key not in ("source", "geometry")} for row in rows]


@pytest.mark.parametrize(
    ("job", "options", "done"),
    [("folder", "-o out", 3), ("stack", "-o all.npy", 3), ("in-place", "-o in --overwrite", 2)],
)
def test_version_1_is_resumed(job, options, done, workplace):
    line = f"in -p '{PIPELINE}' {options}"
    status = 1 if job == "in-place" else 0  # b.pgm would lose its bit depth
    make("fresh/in", INPUTS)
    expected = as_first_released(rows_of(line, cwd="fresh", status=status)), contents("fresh")

    shutil.copytree(STORED / "version-1" / job, "stored")
    for path in Path("stored/in").glob("*.pgm"):
        os.utime(path, (DATE, DATE))
    assert f"{done} already done".encode() in run(line, "--resume", cwd="stored", status=status).stderr
    rows = rows_of(line, "--resume", cwd="stored", status=status)
    assert (as_first_released(rows), contents("stored")) == expected
    assert sum("source" not in row for row in rows if row["status"] == "ok") == done
