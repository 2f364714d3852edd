"""Kills, signals and failing disks: no broken output is ever visible, and --resume ends as if nothing had happened."""

import errno
import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from command import parse_rows
from folders import EFFORT, accident, album, contents, make, picture, pictures, run, seeded, temporary_files
from PIL import Image

JOBS = {
    "folder": "in -o out -p 'blur histogram'",
    "replacing": "in -o out -p 'blur histogram' --overwrite",
    "stack": "in -o out/all.npy -p 'blur histogram'",
    "in-place": "in -o in -p 'blur histogram' --overwrite",
    "beside": "in -o in -f png -p 'blur histogram' --overwrite",
}
DISKS = [{}, {"PLAIN_DISK": "1"}]


class Job:
    """One of JOBS in the folder `job`, with what an uninterrupted run leaves there."""

    def __init__(self, name, interposer):
        self.line = f"{JOBS[name]} -j 3 --report rows.jsonl"
        self.environment = {**interposer, "FAST_CLOCK": "1"}
        self.before = {f"in/{path}": content for path, content in album(8).items()}
        if name == "replacing":
            self.before |= {f"out/{path}": b"an older output" for path in list(album(8))[:5]}
        self.reset()
        self.run(status=1, env={"CALL_LOG": os.path.abspath("calls")})
        self.call_count = len(Path("calls").read_text().splitlines())
        self.after = self.files()

    def reset(self):
        shutil.rmtree("job", ignore_errors=True)
        make("job", self.before)

    def run(self, *options, status, env):
        return run(self.line, *options, status=status, cwd="job", env={**self.environment, **env})

    @staticmethod
    def files():
        return {name: content.replace(b'"gpu"', b'"cpu"') for name, content in contents("job").items()}

    def check_that_every_file_is_whole(self):
        found = self.files()
        assert self.before.keys() <= found.keys()
        for name, content in found.items():
            assert Path(name).name.startswith(".imgpipe") or content in (self.before.get(name), self.after[name]), name

    def check_that_resume_finishes(self, disk):
        self.run("--resume", status=1, env=disk)
        assert self.files() == self.after
        assert temporary_files("job") == []


@pytest.mark.parametrize(
    ("name", "rounds"), [("folder", 50), ("stack", 50), ("in-place", 50), ("beside", 15), ("replacing", 10)]
)
def test_killed_at_random_moments_and_resumed(name, rounds, interposer, workplace):
    job, random = Job(name, interposer), seeded(name)
    kills = 0
    while kills < max(rounds * EFFORT, 1):
        job.reset()
        disk = random.choice(DISKS)
        # Every third time, the run that resumes is killed too.
        for options in [(), ("--resume",)][: 2 if kills % 3 == 0 else 1]:
            at = random.randint(1, job.call_count // (1 + len(options)))
            result = job.run(*options, status=None, env={**disk, **accident(at, signal.SIGKILL)})
            assert result.returncode in (-signal.SIGKILL, 1), result.stderr
            kills += not options and result.returncode == -signal.SIGKILL
            job.check_that_every_file_is_whole()
        job.check_that_resume_finishes(disk)


@pytest.mark.parametrize("name", ["folder", "stack", "in-place"])
def test_a_killed_gpu_run_is_resumed_on_the_cpu(name, gpu, interposer, workplace):
    job = Job(name, interposer)
    job.reset()
    job.run("-d", gpu, status=-signal.SIGKILL, env=accident(job.call_count // 2, signal.SIGKILL))
    job.check_that_every_file_is_whole()
    job.check_that_resume_finishes({})


@pytest.mark.parametrize("name", ["folder", "stack", "in-place"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_job_in_order(name, stop, interposer, workplace):
    job = Job(name, interposer)
    job.reset()
    result = job.run("-j", 1, status=130, env=accident(seeded(name, stop).randint(10, job.call_count // 2), stop))
    assert b"--resume" in result.stderr
    job.check_that_every_file_is_whole()
    assert [name for name in temporary_files("job") if not name.endswith(".part")] == []
    job.check_that_resume_finishes({})


@pytest.mark.parametrize("name", ["folder", "stack", "in-place"])
@pytest.mark.parametrize(
    ("call", "cause"),
    [(None, errno.ENOSPC), ("create", errno.EDQUOT), ("write", errno.EIO), ("close", errno.EIO), ("name", errno.EIO)],
)
def test_a_failing_disk_stops_the_job_with_status_3(name, call, cause, interposer, workplace):
    job, random = Job(name, interposer), seeded(name, call)
    for disk in DISKS:
        job.reset()
        at = random.randint(3, 6 if call else job.call_count * 2 // 3)
        if name == "stack" and call:  # it makes few calls
            at = 2 if call in ("close", "name") else 3
        result = job.run(status=3, env={**disk, **accident(at, errno=cause, call=call)})
        assert os.strerror(cause).encode() in result.stderr
        job.check_that_every_file_is_whole()
        assert [name for name in temporary_files("job") if not name.endswith(".part")] == []
        job.check_that_resume_finishes(disk)


def test_a_real_limit_on_file_size(workplace):
    make("in", {"a.png": picture(), "b.png": picture(1, "PNG", 200, 200), "c.png": picture(2)})
    run("in -o expected")
    result = run("in -o out -j 1", status=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert b"out/b.png: File too large" in result.stderr
    assert contents("out") == {"a.png": contents("expected")["a.png"]}
    run("in -o out --resume")
    assert contents("out") == contents("expected")


@pytest.mark.parametrize("disk", DISKS)
@pytest.mark.parametrize("call", ["write", "close", "name"])
def test_a_single_output_is_whole_or_as_it_was(call, disk, interposer, workplace):
    before = make(".", {"a.png": picture(), "b.png": b"older"})
    run("a.png -o b.png", status=3, env={**interposer, **disk, **accident(1, errno=errno.EIO, call=call)})
    assert contents(".") == before
    run("a.png -o b.png", status=-signal.SIGKILL, env={**interposer, **disk, **accident(1, signal.SIGKILL, call=call)})
    assert contents(".")["b.png"] == b"older"
    run("a.png -o b.png")
    assert contents(".").keys() == before.keys()


def test_a_single_file_in_place_is_processed_once(interposer, workplace):
    make(".", pictures("a.png"))
    run("a.png -o expected.png -p blur")
    for at in range(1, 100):
        make(str(at), pictures("a.png"))
        line = f"{at}/a.png -o {at}/a.png -p blur --overwrite"
        if run(line, status=None, env={**interposer, **accident(at, signal.SIGKILL)}).returncode == 0:
            break
        run(line, "--resume")
        assert contents(str(at)) == {"a.png": Path("expected.png").read_bytes()}
    assert 5 < at < 99


def test_a_misnamed_original_keeps_its_alpha(workplace):
    Image.new("RGBA", (8, 8), (200, 0, 0, 0)).save("a.jpg", "PNG")
    original = Path("a.jpg").read_bytes()
    assert b"alpha" in run(". -o ./ --overwrite", status=1).stderr
    assert Path("a.jpg").read_bytes() == original
    run(". -o ./ --overwrite -f jpeg")
    assert Image.open("a.jpg").getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("moment", range(1, 7))
def test_outputs_on_another_file_system_than_the_state(moment, interposer, workplace):
    job = Job("replacing", interposer)
    job.reset()
    job.run("-j", "1", status=-signal.SIGKILL, env={"OTHER_DISK": "1", **accident(moment, signal.SIGKILL, call="name")})
    job.check_that_every_file_is_whole()
    job.check_that_resume_finishes({"OTHER_DISK": "1"})


def calls_of(line, interposer):
    run(line, "-j", 1, env={**interposer, "CALL_LOG": "calls"})
    calls = [call.split(" ", 1) for call in Path("calls").read_text().splitlines()]
    places = {"a.png": "output", "folder.0-of-1.journal": "journal", "in": "folder", "out": "folder"}
    return [f"{call} {places.get(Path(path).name, 'temporary')}" for call, path in calls]


def in_order(calls, *wanted):
    rest = iter(calls)
    return all(call in rest for call in wanted)


def test_in_place_the_replacement_and_its_record_are_on_disk_first(interposer, workplace):
    make("in", pictures("a.png"))
    calls = calls_of("in -o in --overwrite", interposer)
    assert in_order(calls, "write temporary", "sync temporary", "write journal", "sync journal", "name output")


def test_a_failed_sync_keeps_the_original(interposer, workplace):
    before = make("in", pictures("a.png"))
    syncs = sum(call.startswith("sync") for call in calls_of("in -o in --overwrite", interposer))
    for at in range(1, syncs + 1):
        shutil.rmtree("in")
        make("in", before)
        run("in -o in --overwrite", status=3, env={**interposer, **accident(at, errno=errno.EIO, call="sync")})
        assert contents("in") == before


@pytest.mark.parametrize("output", ["out/", "out/a.png"])
def test_sync_puts_every_output_on_disk_before_it_has_its_name(output, interposer, workplace):
    make("in", pictures("a.png"))
    assert not any(call.startswith("sync") for call in calls_of(f"in -o {output}", interposer))
    shutil.rmtree("out")
    os.remove("calls")
    calls = calls_of(f"in -o {output} --sync", interposer)
    assert in_order(calls, "write temporary", "sync temporary", "name output", "sync folder")


def test_one_bad_file_among_thousands(workplace):
    files = {f"{i:04}.ppm": b"P5 1 1 255 %c" % (i % 256) for i in range(2000)}
    make("in", {**files, "1234.ppm": b"P5 9 9 255 x"})
    rows = parse_rows(run("in -o out -j 8 --report -", status=1).stdout)
    assert [row["input"] for row in rows] == [f"in/{name}" for name in files]
    assert [row["input"] for row in rows if row["status"] != "ok"] == ["in/1234.ppm"]
    assert "truncated" in rows[1234]["error"]
    del files["1234.ppm"]
    assert {name: content[-1] for name, content in contents("out").items()} == {n: c[-1] for n, c in files.items()}
