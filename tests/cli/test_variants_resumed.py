"""--resume of a job with variants and several formats makes only what is missing."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from folders import accident, contents, make, picture, pictures, refused, rows_of, run, seeded

pytestmark = pytest.mark.usefixtures("workplace")

JOB = "in -o out -p 'random_flip stats' --variant s=resize:width=4 --variant l=resize:width=8 -f png,jpeg"


def stamps(folder="out"):
    return {
        name: (os.stat(f"{folder}/{name}").st_ino, os.stat(f"{folder}/{name}").st_ctime_ns) for name in contents(folder)
    }


def written_by(line, folder="out"):
    before = stamps(folder)
    rows = rows_of(line)
    return sorted(name for name, stamp in stamps(folder).items() if before.get(name) != stamp), rows


@pytest.mark.parametrize("options", ["", "--overwrite"])
def test_only_missing_outputs_are_made(device, options):
    make("in", pictures("a.png", "b.jpg", "c.png"))
    rows, whole = rows_of(f"{JOB} -d {device}"), contents("out")
    os.unlink("out/a-s.png")
    os.unlink("out/a-l.jpg")
    os.truncate("out/c-l.png", 20)
    assert written_by(f"{JOB} -d {device} --resume {options}") == (["a-l.jpg", "a-s.png", "c-l.png"], rows)
    assert contents("out") == whole
    assert written_by(f"{JOB} --resume {options}") == ([], rows)


def test_a_variant_and_a_format_can_be_added_or_left_out():
    make("in", pictures("a.png"))
    run("in -o out --variant s=gray -f png -q 70")
    more = "in -o out --variant l=invert --variant s=gray -f webp,png -q 70,webp=50 --resume"
    names, rows = written_by(more)
    assert names == ["a-l.png", "a-l.webp", "a-s.webp"]
    assert written_by("in -o out --variant l=invert -f webp -q 50 --resume")[0] == []
    whole = contents("out")
    shutil.rmtree("out")
    assert (rows_of(more), contents("out")) == (rows, whole)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (("width=8", "width=9"), "--variant 'l=resize:"),
        (("png,jpeg", "png,jpeg -q jpeg=50"), "--quality 90"),
        (("random_flip", "flip"), "-p 'random_flip"),
        (("png,jpeg", "png,jpeg --optimize"), "no --optimize"),
    ],
)
def test_other_bytes_are_refused(change, named):
    make("in", pictures("a.png"))
    run(JOB)
    assert f"the first run had {named}" in refused(f"{JOB.replace(*change)} --resume --overwrite")


def test_an_output_that_somebody_changed_is_replaced_only_when_asked():
    make("in", pictures("a.png"))
    run(JOB)
    whole = contents("out")
    Path("out/a-l.png").write_bytes(b"retouched")
    os.unlink("out/a-s.jpg")
    (row,) = rows_of(f"{JOB} --resume", status=1)
    assert ["--overwrite" in output.get("error", "") for output in row["outputs"]] == [False, False, True, False]
    assert contents("out") == {**whole, "a-l.png": b"retouched"}
    assert written_by(f"{JOB} --resume --overwrite")[0] == ["a-l.png"]


def test_a_changed_input_gets_all_its_outputs_anew():
    make("in", pictures("a.png", "b.png"))
    run(JOB)
    Path("in/a.png").write_bytes(picture(9, "PNG", 20, 20))
    assert written_by(f"{JOB} --resume --overwrite")[0] == ["a-l.jpg", "a-l.png", "a-s.jpg", "a-s.png"]


def test_outputs_beside_their_inputs_are_no_inputs():
    originals = make("in", pictures("a.png", "b.jpg"))
    line = JOB.replace("-o out", "-o in")
    rows = rows_of(line)
    assert "--resume" in refused(f"{line} --overwrite")
    os.unlink("in/b-l.png")
    assert written_by(f"{line} --resume", "in") == (["b-l.png"], rows)
    assert len(contents("in")) == 10
    assert originals.items() <= contents("in").items()


def test_a_new_variant_never_replaces_an_original():
    make("in", pictures("a.png", "a-l.png"))
    run("in -o in --variant s=gray")
    assert "another input" in refused("in -o in --variant s=gray --variant l=invert --resume --overwrite")


def test_compacting_keeps_the_record_of_each_output():
    make("in", pictures("a.png", "b.png"))
    line = JOB.replace("stats", "histogram")
    run(line)
    journal = Path("out/.imgpipe/folder.0-of-1.journal")
    journal.write_bytes(journal.read_bytes() + b"torn\n" * 60_000)
    run(line.replace("in -o", "in/a.png -o"), "--overwrite")
    assert journal.stat().st_size < 100_000
    assert b"2 already done" in run(f"{line} --resume").stderr


@pytest.mark.parametrize("folder", ["out", "in"])
def test_killed_at_random_moments_and_resumed(folder, interposer):
    originals = pictures(*(f"{number}.png" for number in range(4)))
    line, chance = JOB.replace("-o out", f"-o {folder}"), seeded(folder)
    make("in", originals)
    rows, whole = rows_of(line), contents(folder)
    for _ in range(10):
        shutil.rmtree(folder)
        make("in", originals)
        run(line, status=-signal.SIGKILL, env={**interposer, **accident(chance.randint(1, 50), signal.SIGKILL)})
        before = stamps(folder)
        assert (rows_of(f"{line} --resume"), contents(folder)) == (rows, whole)
        assert before.items() <= stamps(folder).items()
