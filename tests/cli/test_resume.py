"""What --resume keeps, redoes and refuses. test_accidents.py interrupts jobs at random."""

import contextlib
import os
import shutil
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM
from folders import accident, album, contents, make, picture, pictures, pixels, refused, rows_of, run, seeded
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

JOURNAL = Path("out/.imgpipe/folder.0-of-1.journal")


def inodes(folder):
    return {name: os.stat(Path(folder, name)).st_ino for name in contents(folder)}


def killed(line, interposer, at=3):
    run(line, "-j", 1, status=-signal.SIGKILL, env={**interposer, **accident(at, signal.SIGKILL, call="name")})


def test_after_a_finished_job_it_does_only_new_and_failed_inputs():
    make("in", {**pictures("a.png", "c.png", "e.png"), "b.png": b"broken"})
    run("in -o out -p histogram --resume", status=1)
    first = inodes("out")
    make("in", {"b.png": picture(7), "d.png": picture(8)})
    os.remove("out/e.png")
    assert b"2 already done" in run("in -o out -p histogram --resume").stderr
    assert [inodes("out")[name] for name in ("a.png", "c.png")] == [first["a.png"], first["c.png"]]
    resumed = rows_of("in -o out -p histogram --resume"), contents("out")
    shutil.rmtree("out")
    assert resumed == (rows_of("in -o out -p histogram"), contents("out"))


def test_the_output_of_a_changed_input_is_replaced_only_with_overwrite():
    make("in", pictures("a.ppm", "b.ppm"))
    run("in -o out")
    before = contents("out")
    make("in", {"a.ppm": picture(9, "PPM")})
    for name in ("in/a.ppm", "in/b.ppm"):
        os.utime(name, (1e9, 1e9))
    changed, only_touched = rows_of("in -o out --resume", status=1)
    assert "--overwrite" in changed["error"]
    assert only_touched["status"] == "ok"
    assert contents("out") == before
    assert b"1 already done" in run("in -o out --resume --overwrite").stderr
    np.testing.assert_array_equal(Image.open("out/a.ppm"), pixels(9))


def test_options_that_would_give_other_bytes_are_refused():
    make("in", pictures("a.jpg"))
    run("in -o out -p blur")
    for option in (
        *("-p gray", "-f png", "-q 50", "--subsampling 444", "--progressive", "--lossless", "--png-level 6"),
        *("--metadata none", "--no-orient", "--background black", "--keep-suffix"),
    ):
        assert "cannot resume" in refused(f"in -o out -p blur --resume --overwrite {option}")
    harmless = "-j 3 --memory 1G --max-pixels 1M --sync --fail-fast --report rows --background '#ffffff'"
    assert b"1 already done" in run(f"./in/ -o out/ -p ' blur:1 ' --resume {harmless}").stderr


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("", "-q 50", "no --quality"),
        ("-q 1", "", "--quality 1"),
        ("--progressive", "", "--progressive"),
        ("", "-f png", "no --format"),
        ("--metadata all", "--metadata none", "--metadata all"),
        ("", "-p gray", "no -p"),
        ("-p 'gray blur'", "-p 'gray blur:2'", "-p 'gray blur:radius=1'"),
        ("-p gray", "-p overlay:in/a.jpg", "-p 'gray'"),
    ],
)
def test_the_refusal_names_the_option_as_it_is_typed(first, second, words):
    make("in", pictures("a.jpg"))
    run(f"in -o out {first}")
    assert f"the first run had {words}, " in refused(f"in -o out --resume {second}")


def test_another_watermark_under_the_same_name_is_refused():
    make(".", pictures("in/a.png", "logo.png"))
    run("in -o out -p overlay:logo.png")
    make(".", {"logo.png": picture(9)})
    assert "another watermark" in refused("in -o out -p overlay:logo.png --resume")


def test_a_strangers_file_is_not_taken_for_an_output(interposer):
    make("in", pictures("a.png", "b.png", "c.png", "d.png"))
    killed("in -o out", interposer)
    make("out", {"d.png": b"a stranger's"})
    assert "--resume" in refused("in -o out")
    assert [row["status"] for row in rows_of("in -o out --resume", status=1)] == ["ok", "ok", "ok", "failed"]
    assert contents("out")["d.png"] == b"a stranger's"


def test_outputs_that_a_power_cut_shortened_are_written_again(interposer):
    make("in", pictures("a.png", "b.png", "c.png"))
    run("in -o expected")
    killed("in -o out", interposer)
    os.truncate("out/a.png", 100)
    os.truncate("out/b.png", 0)
    run("in -o out --resume")
    assert contents("out") == contents("expected")


def test_an_interrupted_job_in_place_is_not_started_anew(interposer):
    make("in", pictures("a.png", "b.png", "c.png"))
    killed("in -o in -p blur --overwrite", interposer)
    assert "twice" in refused("in -o in -p blur --overwrite")


def test_in_place_survives_a_copy_of_the_folder_and_spares_what_was_edited(interposer):
    make("first", pictures("a.png", "b.png", "c.png"))
    killed("first -o first -p flip:vertical --overwrite", interposer)
    make("in", {**contents("first", state=True), "b.png": picture(9)})
    rows = rows_of("in -o in -p flip:vertical --overwrite --resume", status=1)
    assert "left as it is" in rows[1]["error"]
    for name, expected in zip("abc", [pixels(0)[::-1], pixels(9), pixels(2)[::-1]], strict=True):
        np.testing.assert_array_equal(Image.open(f"in/{name}.png"), expected)


@contextlib.contextmanager
def paused_in_place(interposer, call):
    environment = {**os.environ, **interposer, **accident(1, signal.SIGSTOP, call=call)}
    with subprocess.Popen([PROGRAM, "in", "-o", "in", "--overwrite"], env=environment) as process:
        try:
            os.waitpid(process.pid, os.WUNTRACED)
            yield process
        finally:
            process.send_signal(signal.SIGCONT)


def test_a_job_that_is_still_at_work_is_not_resumed(interposer):
    make("in", pictures("a.png"))
    with paused_in_place(interposer, "sync") as first:
        assert "another imgpipe" in refused("in -o in --overwrite --resume")
    assert first.returncode == 0


def test_an_original_that_is_edited_during_the_job_is_kept(interposer):
    make("in", pictures("a.png"))
    with paused_in_place(interposer, "in/a.png") as job:
        edited = make("in", {"a.png": picture(9, "PNG", 3, 3)})
    assert job.returncode == 1
    assert contents("in") == edited


def test_plain_runs_share_a_folder_as_under_xargs():
    names = make(".", pictures(*(f"{i}.png" for i in range(8))))
    command = ["xargs", "-P", "8", "-n", "1", PROGRAM, "--quiet", "-o", "out/"]
    subprocess.run(command, input=" ".join(names), text=True, check=True)
    assert contents("out").keys() == names.keys()


def test_a_damaged_journal_only_costs_work():
    make("in", album(6))
    expected = rows_of("in -o out -p histogram", status=1), contents("out")
    whole, random = JOURNAL.read_bytes(), seeded("damage")
    first_record, last_record = whole.index(b" wrote "), whole.rindex(b" end ")
    for _ in range(10):
        damaged = bytearray(whole[: random.randint(first_record, last_record)])
        damaged[random.randint(first_record - 1, len(damaged) - 1)] = random.choice(b"\0\n 07")
        JOURNAL.write_bytes(damaged)
        assert (rows_of("in -o out -p histogram --resume", status=1), contents("out")) == expected


def test_a_later_releases_journal_is_refused():
    make(".", {"in/a.png": picture(), JOURNAL: b"imgpipe journal 2\n"})
    assert "later release" in refused("in -o out --resume")


def test_the_journal_is_as_the_manual_says():
    make("in", {"a b.png": picture()})
    run("in -o out")
    header, *lines = filter(None, JOURNAL.read_bytes().split(b"\n"))
    assert header == b"imgpipe journal 1"
    assert all(int(line[:8], 16) == zlib.crc32(line[9:]) for line in lines)
    start, wrote, end = (line.decode().split(" ")[1:] for line in lines)
    assert [start[0], wrote[0], end[0]] == ["start", "wrote", "end"]
    source, output = os.stat("in/a b.png"), os.stat("out/a b.png")
    files = [source.st_size, source.st_mtime_ns, 0, output.st_size, 0, output.st_ino, output.st_mtime_ns]
    numbers = [0, *files, 16, 12, 3, 0, 0, 0, 1, 1, 1, 0]
    origin = ["png", 16, 12, 1, *struct.unpack("6Q", struct.pack("6d", 1, 0, 0, 0, 1, 0)), "-"]
    assert wrote[1:] == [*start[1:3], "a%20b.png", *map(str, numbers + origin)]
