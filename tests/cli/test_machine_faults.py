"""A machine's limits and faults fail one file, or stop the job cleanly."""

import errno
import os
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM, parse_rows
from folders import album, contents, make, picture, pictures, pixels, preloaded, refused, rows_of, run, temporary_files
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

MIB = 1 << 20
limits_memory = pytest.mark.skipif(
    any(mark in PROGRAM.read_bytes() for mark in (b"san_init", b"EMULATED_GPU")), reason="this build reserves much more"
)


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


@pytest.fixture(scope="session")
def folding(tmp_path_factory):
    return preloaded("folding_disk", tmp_path_factory)


@pytest.mark.parametrize("names", [("IMG_1.bmp", "IMG_1.PNG"), ("a.png", "A.png"), ("x/a.png", "X/a.png")])
def test_outputs_that_differ_in_case_alone_collide_where_that_is_folded(names, folding):
    make("in", pictures(*names))
    os.mkdir("card")
    assert "letter case" in refused("in -o card/new/ --overwrite", env=folding)
    run("in -o disk", env=folding)
    assert len(contents("disk")) == 2


def test_no_output_replaces_an_original_in_another_case(folding):
    make("card", pictures("IMG_1.bmp", "IMG_1.PNG", "x/a.bmp", "x/A.png"))
    assert "letter case" in refused("card -o card --overwrite", env=folding)
    Path("list").write_text("card/x/A.png\n")
    assert "another input" in refused("card/x/a.bmp --files-from list -o card/x --overwrite", env=folding)
    assert "is the input" in refused("card/IMG_1.PNG -o card/img_1.png", env=folding)
    assert "two outputs" in refused("card/IMG_1.PNG -o card/b.png -p histogram:plot=card/B.png", env=folding)


def test_in_place_is_seen_under_another_spelling(folding):
    deep = b"P5 1 1 65535 ab"
    make("card/Scans", {**pictures("a.png", "sub/b.png"), "deep.pgm": deep})
    line = "card/Scans -o card/scans/ -p invert"
    assert "is the input" in refused(line, env=folding)
    for again in ("", "--resume"):
        run(f"{line} --overwrite {again}", status=1, env=folding)
    assert contents("card/Scans")["deep.pgm"] == deep
    np.testing.assert_array_equal(Image.open("card/Scans/sub/b.png"), ~pixels(1))


@pytest.mark.parametrize("option", ["", "--dry-run"])
def test_a_read_error_fails_that_file(option, interposer):
    make(".", {"bad": picture(), "good": picture()})
    result = run(f"bad good -o out {option}", status=0 if option else 1, env={**interposer, "READ_ERROR": "bad"})
    assert option or (b"bad: cannot read: Input/output error" in result.stderr and list(contents("out")) == ["good"])


@pytest.mark.parametrize("most", [0, 1, 5])
@pytest.mark.parametrize("count", [1, 30])
def test_threads_that_cannot_start_are_done_without(count, most, interposer):
    make("in", {f"{number}.ppm": picture(number % 2, "PPM", 700, 500) for number in range(count)})
    run("in -o expected -p blur -f png -j 1")
    run("in -o out -p blur -f png -j 16 -d auto", env={**interposer, "MOST_THREADS": str(most)})
    assert contents("out") == contents("expected")


@limits_memory
@pytest.mark.parametrize("count", [1, 100])
def test_many_threads_in_little_address_space(count):
    make(
        "in",
        {f"{number}.ppm": picture(0, "PPM", *((2000, 2000) if count == 1 else (99, 99))) for number in range(count)},
    )
    run("in -o out -p blur -f png -j 64", preexec_fn=limited(resource.RLIMIT_AS, 500_000 << 10))
    assert len(contents("out")) == count


@pytest.mark.parametrize("output", ["out", "in --overwrite", "all.npy"])
def test_few_descriptors_fail_no_sound_input(output):
    make("in", pictures(*(f"{'deep/' * (number % 25)}{number}.png" for number in range(100))))
    rows = rows_of(f"in -o {output} -j 64 -d auto", preexec_fn=limited(resource.RLIMIT_NOFILE, 20))
    assert len(rows) == 100


@pytest.mark.parametrize("disk", [{}, {"PLAIN_DISK": "1"}])
@pytest.mark.parametrize("cause", [errno.EINVAL, errno.ENOENT, errno.EPERM])
def test_a_name_that_the_file_system_forbids_fails_alone(cause, disk, interposer):
    make("in", pictures("12:30.png", "a.png", "b:/c.png", "d.png"))
    for again in ("", "--resume"):
        rows = rows_of(f"in -o out -j 1 {again}", status=1, env={**interposer, **disk, "FORBIDDEN": str(cause)})
        assert [row["status"] for row in rows] == ["failed", "ok", "failed", "ok"]
    assert temporary_files("out") == []


BUCKET_JOBS = ["in -o out/", "in -o out/all.npy", "in/b/001.jpg -o out/one.png", "in -o in --overwrite"]


@pytest.mark.parametrize("job", BUCKET_JOBS)
def test_a_bucket_that_cannot_rename_an_open_file(job, interposer):
    for place, disk in (("plain", {}), ("bucket", {**interposer, "PLAIN_DISK": "1", "BUCKET": "1"})):
        make(f"{place}/in", album(6))
        run(f"{job} --report rows", cwd=place, status=None, env=disk)
        make(f"{place}/in", {"b/002-broken.png": picture(7)})
        run(f"{job} --report rows --resume", cwd=place, env=disk)
    assert contents("bucket") == contents("plain")


@pytest.mark.parametrize("job", BUCKET_JOBS)
def test_a_bucket_that_cannot_rename_is_named_once(job, interposer):
    before = make("in", album(6))
    message = run(job, status=3, env={**interposer, "PLAIN_DISK": "1", "BUCKET": "2"}).stderr.decode()
    assert "cannot rename files" in message.splitlines()[0]
    assert "002-broken" not in message
    assert contents(".") == {f"in/{name}": content for name, content in before.items()}


def cpu_seconds(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("slow", [["-p", "median:3 " * 200], ["-f", "webp", "--lossless", "-q", "100"]])
def test_a_signal_stops_a_slow_image(slow):
    make(".", {"a.ppm": picture(0, "PPM", 4000, 3000)})
    with subprocess.Popen([PROGRAM, "a.ppm", "-o", "out/", "-d", "cpu", "-j", "1", *slow]) as process:
        while cpu_seconds(process) < 0.1:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert contents("out") == {}


@pytest.mark.parametrize("output", ["new/er/out/", "new/er/out/a.png", "new/er/out/all.npy"])
def test_sync_flushes_the_parents_of_a_new_folder(output, interposer, workplace):
    make("in", pictures("a.png"))
    run(f"in -o {output} --sync", env={**interposer, "CALL_LOG": "calls"})
    synced = {line.split(" ", 1)[1] for line in Path("calls").read_text().splitlines() if line.startswith("sync")}
    assert {str(workplace / folder) for folder in ("", "new", "new/er", "new/er/out")} <= synced


@pytest.mark.parametrize("start", [b"", b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom"])
def test_a_huge_file_that_is_no_image_is_refused_by_its_first_bytes(start):
    make("in", {"a.png": picture(), "b.jpg": start})
    os.truncate("in/b.jpg", 5 << 30)
    with subprocess.Popen([PROGRAM, "in", "-o", "out", "-d", "cpu", "--report", "rows"]) as process:
        usage = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        read_bytes = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
    assert usage.si_status == 1
    assert read_bytes < 8 * MIB
    assert [row["status"] for row in parse_rows(Path("rows").read_bytes())] == ["ok", "failed"]


def test_an_endless_stream_that_is_no_image_is_refused():
    with open("/dev/zero", "rb") as zeros:
        run("- -o a.png", stdin=zeros, status=1)


@pytest.mark.parametrize(
    ("line", "written"),
    [("a.png -o b.png", "b.png"), ("a.png -o out/", "out/a.png"), ("a.png c.png idle -o out/", "out/a.png")],
)
def test_a_named_pipe_is_read(line, written):
    make(".", {"c.png": picture(1)})
    os.mkfifo("a.png")
    os.mkfifo("idle")
    threading.Thread(target=Path("a.png").write_bytes, args=[picture()], daemon=True).start()
    run(line)
    np.testing.assert_array_equal(Image.open(written), pixels(0))


@pytest.mark.parametrize(
    ("variables", "shard"),
    [
        ("SLURM_ARRAY_TASK_ID=4 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=6 SLURM_ARRAY_TASK_COUNT=4", "2-of-4"),
        ("RANK=5 WORLD_SIZE=8 LOCAL_RANK=1", "5-of-8"),
        (
            "RANK=1 WORLD_SIZE=2 LOCAL_RANK=1 GROUP_WORLD_SIZE=1 SLURMD_NODENAME=n SLURM_PROCID=0 SLURM_NTASKS=1",
            "1-of-2",
        ),
        ("RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 GROUP_WORLD_SIZE=2 SLURM_PROCID=1 SLURM_NTASKS=2", "5-of-8"),
        ("RANK=1 WORLD_SIZE=4 LOCAL_RANK=1 GROUP_WORLD_SIZE=1 SLURM_PROCID=2 SLURM_NTASKS=3", "9-of-12"),
    ],
)
def test_listed_array_indices_and_torchrun_get_a_shard_each(variables, shard, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("SLURM", "OMPI_COMM", "PMI_"))]:
        monkeypatch.delenv(name)
    make("in", pictures("a.png"))
    run("in -o out --shard auto --report rows", env=dict(item.split("=") for item in variables.split()))
    assert Path(f"rows.{shard}").exists()
