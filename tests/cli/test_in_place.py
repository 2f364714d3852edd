"""In place no file is processed twice, whatever else happens between a run and its --resume."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from folders import accident, contents, make, picture, pictures, refused, rows_of, run
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

J = "lib -o lib -p invert --overwrite"
NAMES = ["a.png", "b.ppm", "c.ppm", "x/d.png", "x/e.ppm", "x/y/f.png"]


def arrays_in(folder):
    return {name: np.asarray(Image.open(Path(folder, name))) for name in contents(folder)}


def as_set(arrays):
    return sorted(array.tobytes() for array in arrays)


@pytest.fixture
def originals():
    make("lib", pictures(*NAMES))
    return arrays_in("lib")


def check_inverted(originals, times=1, folder="lib"):
    """By content, so that files may have been renamed."""
    assert as_set(arrays_in(folder).values()) == as_set(~array if times % 2 else array for array in originals.values())


def killed(line, interposer, done, **options):
    """So many files are replaced, and the next is recorded."""
    doom = {**interposer, **accident(done + 1, signal.SIGKILL, call="name")}
    run(line, "-j", 1, status=-signal.SIGKILL, env=doom, **options)


def first_run(done, interposer):
    run(J) if done is None else killed(J, interposer, done)


@pytest.mark.parametrize("done", [None, 3])
@pytest.mark.parametrize("other", ["-p invert", "-p gray", "-p invert --shard 0/2", "-p gray -f png --sync"])
def test_records_outlive_other_runs(done, other, originals, interposer):
    first_run(done, interposer)
    make(".", pictures("new.png"))
    run(f"new.png -o lib/ {other}")
    Path("lib/new.png").unlink(missing_ok=True)
    assert f"{done or len(NAMES)} already done".encode() in run(J, "--resume").stderr
    check_inverted(originals)


def test_an_output_of_the_same_stages_is_not_processed_again(originals):
    run(J)
    originals["new.png"] = arrays_in(make("more", {"new.png": picture(9)}) and "more")["new.png"]
    run("more/new.png -o lib/ -p invert")
    run(J, "--resume")
    check_inverted(originals)


def swap(first, second):
    os.rename(first, "held")
    os.rename(second, first)
    os.rename("held", second)


def copy_anew(folder):
    """Without inodes or dates."""
    files = contents(folder, state=True)
    shutil.rmtree(folder)
    make(folder, files)


MOVES = {
    "file": lambda: os.rename("lib/a.png", "lib/z.png"),
    "folder": lambda: os.rename("lib/x", "lib/0"),
    "into a folder": lambda: os.rename("lib/b.ppm", "lib/x/y/b.ppm"),
    "swapped": lambda: swap("lib/a.png", "lib/x/y/f.png"),
    "renamed in a copy": lambda: (os.rename("lib/x", "lib/0"), copy_anew("lib")),
}


@pytest.mark.parametrize("done", [None, 4])
@pytest.mark.parametrize("move", MOVES)
def test_a_replacement_is_known_under_any_name(done, move, originals, interposer):
    first_run(done, interposer)
    MOVES[move]()
    assert f"{done or len(NAMES)} already done".encode() in run(J, "--resume").stderr
    check_inverted(originals)
    run(J)
    check_inverted(originals, times=2)


OTHER_JOBS = ["lib/x -o lib/x", "--files-from list -o .", "lib/x/d.png lib/x/e.ppm -o lib/x/"]


@pytest.mark.parametrize("other", OTHER_JOBS)
def test_another_jobs_journal_is_honoured(other, originals, interposer):
    Path("list").write_text("lib/x/d.png\nlib/x/e.ppm\n")
    killed(f"{other} -p invert --overwrite", interposer, 1)
    assert "twice" in refused(J)
    assert "the first run had -p 'invert'" in refused(J.replace("invert", "blur"), "--resume")
    assert b"1 already done" in run(J, "--resume").stderr
    run(f"{other} -p invert --overwrite --resume")
    check_inverted(originals)


def test_a_job_on_a_subfolder_or_one_file_honours_the_journal_above(originals, interposer):
    killed(J, interposer, 4)
    for line in ("lib/x -o lib/x", "lib/a.png -o lib/a.png"):
        assert "twice" in refused(f"{line} -p invert --overwrite")
        assert b"1 already done" in run(f"{line} -p invert --overwrite --resume").stderr
    assert "twice" in refused(J)
    run(J, "--resume")
    check_inverted(originals)


def test_a_single_files_journal_is_honoured(originals):
    run("lib/x/d.png -o lib/x/d.png -p invert --overwrite")
    run(J, "--resume")
    check_inverted(originals)


def test_a_replacement_is_known_after_other_jobs_worked_on_it(originals):
    run(J)
    run("lib -o lib -p flip:vertical --overwrite")
    assert b"6 already done" in run(J, "--resume").stderr
    check_inverted({name: array[::-1] for name, array in originals.items()})


@pytest.mark.parametrize("change", [lambda: None, MOVES["folder"], lambda: copy_anew("lib")])
@pytest.mark.parametrize("earlier", [1, 2])
def test_a_new_job_with_the_same_stages_is_resumed_to_its_end(earlier, change, originals, interposer):
    for _ in range(earlier):
        run(J)
    killed(J, interposer, 2)
    change()
    assert b"2 already done" in run(J, "--resume").stderr
    check_inverted(originals, times=earlier + 1)


def test_a_new_job_on_outputs_of_the_same_stages(interposer):
    make("in", pictures(*NAMES))
    run("in -o lib -p invert")
    killed(J, interposer, 2)
    run(J, "--resume")
    check_inverted(arrays_in("in"), times=2)


def test_an_original_that_equals_anothers_replacement_is_processed(interposer):
    black, white = b"P5\n1 1\n255\n\x00", b"P5\n1 1\n255\n\xff"
    make("lib", {"a.pgm": black, "b.pgm": white, "c.pgm": white})
    killed(J, interposer, 1)
    assert contents("lib")["a.pgm"] == white
    run(J, "--resume")
    assert contents("lib") == {"a.pgm": white, "b.pgm": black, "c.pgm": black}


def test_a_renamed_output_beside_its_input_is_not_processed_again():
    make("lib", pictures("a.ppm"))
    run(J, "-f", "png")
    os.rename("lib/a.png", "lib/b.png")
    run(J, "-f", "png", "--resume")
    assert contents("lib")["a.png"] == contents("lib")["b.png"]


def test_records_outlive_the_compacting_of_a_journal(originals):
    run(J)
    make("many", {f"{number}.pgm": b"P5 1 1 255 x" for number in range(300)})
    journal, sizes = Path("lib/.imgpipe/folder.0-of-1.journal"), []
    for _ in range(12):
        run("many -o lib -p histogram --overwrite")
        sizes.append(journal.stat().st_size)
    assert max(sizes) < 5 * sizes[0]
    assert b"300 already done" in run("many -o lib -p histogram --resume").stderr
    for number in range(300):
        os.remove(f"lib/{number}.pgm")
    assert b"6 already done" in run(J, "--resume").stderr
    check_inverted(originals)


@pytest.mark.parametrize("second", ["-p gray", "-p blur", "-p gray --resume", "-p gray --shard 0/2"])
def test_a_job_is_resumed_after_another_wrote_into_its_folder(second, interposer):
    make(".", pictures("one/a.png", "one/b.png", "one/c.png", "two/d.png"))
    run("one -o expected -p blur")
    run("one/a.png -o out/ -p blur")
    run(f"two -o out {second}")
    Path("out/d.png").unlink(missing_ok=True)
    assert b"1 already done" in run("one -o out -p blur --resume").stderr
    assert contents("out") == contents("expected")


@pytest.mark.parametrize("finishes", [True, False])
def test_an_output_that_another_job_replaced_is_not_taken_for_done(finishes, interposer):
    make("in", pictures("a.ppm", "b.ppm"))
    run("in -o out -p blur")
    expected = contents("out")
    if finishes:
        run("in/a.ppm -o out/ -p invert --overwrite")
    else:
        killed("in -o out -p invert --overwrite", interposer, 1)
        journal = Path("out/.imgpipe/folder.0-of-1.journal")
        whole = journal.read_bytes()
        journal.write_bytes(whole[: whole.index(b"\n", whole.rindex(b" start ")) + 1])  # as if killed a little sooner
    assert [row["status"] for row in rows_of("in -o out -p blur --resume", status=1)] == ["failed", "ok"]
    run("in -o out -p blur --resume --overwrite")
    assert contents("out") == expected
