"""Many workers on many files. CI also runs this file under ThreadSanitizer.

Each job has more files than threads, which keeps libgomp and its false reports out.
"""

import signal
from pathlib import Path

import pytest
from folders import accident, album, contents, make, picture, rows_of, run
from paged import book, damaged_book

pytestmark = pytest.mark.usefixtures("workplace")

PIPELINE = "-p 'blur crop:16x12 histogram stats'"
OUTPUTS = ["-o out/", "-o out/all.npy", "-o in/ --overwrite"]


@pytest.fixture
def files():
    return {**album(100), "000-slow.png": picture(0, "PNG", 300, 300)}


def result_of(place, line, *options):
    return rows_of(line, *options, cwd=place, status=1), contents(place)


@pytest.mark.parametrize("output", OUTPUTS)
def test_files_and_rows_depend_on_neither_threads_nor_memory(output, files, interposer):
    results = []
    for place in ("-j 1", "-j 24 --timings", "-j 6 --memory 300K", "-j 6 --memory 1K"):
        make(Path(place, "in"), files)
        rows = rows_of(f"in {output} {PIPELINE} {place}", cwd=place, status=1, env=interposer)
        results.append((rows, contents(place)))
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("output", [*OUTPUTS, "-o out/ -f png,webp --lossless"])
def test_pages_depend_on_neither_threads_nor_memory(output):
    files = {f"{number:02}.tif": book(*range(1 + number % 5 * 4)) for number in range(12)}
    files |= {"03.webp": book(*range(30), kind="WEBP", lossless=True), "05.tif": damaged_book(*range(20), page=9)}
    results = []
    for place in ("-j 1", "-j 8", "-j 6 --memory 20K"):
        make(Path(place, "in"), files)
        results.append(result_of(place, f"in {output} --keep-suffix --pages all -p 'rgb blur stats' {place}"))
    assert all(result == results[0] for result in results)


@pytest.mark.parametrize("output", OUTPUTS[:2])
def test_workers_stop_together_and_resume_together(output, interposer):
    line = f"in {output} {PIPELINE} -j 6"
    make("whole/in", make("stopped/in", album(100)))
    stopped = run(line, cwd="stopped", status=None, env={**interposer, **accident(4, signal.SIGINT, call="write")})
    assert stopped.returncode in (130, 1), stopped.stderr  # the last input may have been taken by then
    run(line, "--resume", "--fail-fast", cwd="stopped", status=1)
    assert result_of("stopped", line, "--resume") == result_of("whole", line)


def test_auto_gives_the_same_on_its_way_to_a_gpu(gpu, files):
    make("auto/in", make("cpu/in", files))
    line = f"in -o out {PIPELINE} -j 4"
    rows = rows_of(line, "-d", "auto", cwd="auto", status=1, env={"IMGPIPE_GPU_AFTER": "20"})
    assert {row["ran"]["stages"] for row in rows if "ran" in row} == {"cpu", "gpu"}
    run(line, cwd="cpu", status=1)
    assert contents("auto") == contents("cpu")
