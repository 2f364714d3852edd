"""Several processes on one job."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM, parse_rows
from folders import accident, album, contents, make, picture, pictures, refused, rows_of, run, temporary_files

JOBS = {"folder": "in -o out -p blur -p histogram", "in-place": "in -o in -p blur -p histogram --overwrite"}


@pytest.fixture(autouse=True)
def outside_any_cluster_job(workplace, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLURM", "OMPI_COMM", "PMI_")):
            monkeypatch.delenv(name)


def merged_rows(count):
    reports = [Path(f"job/rows.{index}-of-{count}.jsonl").read_bytes() for index in range(count)]
    return sorted(parse_rows(b"".join(reports)), key=lambda row: os.fsencode(row["input"]))


def pictures_in(folder):
    return {name: content for name, content in contents(folder).items() if not name.endswith(".jsonl")}


def single_process(line):
    make("job/in", make("single/in", album(40)))
    return rows_of(line, cwd="single", status=1), contents("single")


def run_shard(line, index, count, *options, **more):
    result = run(f"{line} --shard {index}/{count} --report rows.jsonl", *options, cwd="job", status=None, **more)
    assert result.returncode in ((-signal.SIGKILL,) if more else (0, 1)), result.stderr


def test_the_share_of_a_name_never_changes():
    def hash_of(name):
        value = 0xCBF29CE484222325
        for byte in name.encode():
            value = (value ^ byte) * 0x100000001B3 % 2**64
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            value = (value ^ value >> 33) * factor % 2**64
        return value ^ value >> 33

    names = make("some/where", album(30))
    for index in range(3):
        found = {row["input"] for row in rows_of(f"some/where -p histogram --shard {index}/3", status=None)}
        assert found == {f"some/where/{name}" for name in names if hash_of(name) % 3 == index}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("count", [1, 3, 4, 7])
def test_resumed_with_any_number_of_shards(job, count, interposer):
    expected = single_process(JOBS[job])
    run_shard(JOBS[job], 0, 4)
    for index in (1, 2):
        run_shard(JOBS[job], index, 4, "-j", 1, env={**interposer, **accident(3 + index, signal.SIGKILL, call="name")})
    for index in range(count):
        run_shard(JOBS[job], index, count, "--resume")
    assert (merged_rows(count), pictures_in("job")) == expected
    assert temporary_files("job") == []


def test_no_shard_starts_an_interrupted_job_in_place_anew(interposer):
    line = JOBS["in-place"]
    make("job/in", album(20))
    run_shard(line, 1, 2, env={**interposer, **accident(3, signal.SIGKILL, call="name")})
    run_shard(line, 0, 2)
    for shard in ("0/2", "1/2", "0/3"):
        assert "twice" in refused(f"{line} --shard {shard}", cwd="job")
    run_shard(line, 0, 3, "--resume")
    assert "twice" in refused(line, cwd="job")


def test_shards_that_write_beside_their_inputs_do_not_take_each_others_outputs():
    line = "in -o in -f png -p blur --overwrite"
    expected = single_process(line)
    for index in range(3):
        run_shard(line, index, 3)
    assert (merged_rows(3), pictures_in("job")) == expected


def test_each_shard_stacks_its_own_file():
    rows, _ = single_process("in -o all.npy")
    whole = np.load("single/all.npy")
    for index in range(3):
        run_shard("in -o all.npy", index, 3)
    parts = {f"all.{index}-of-3.npy": np.load(f"job/all.{index}-of-3.npy") for index in range(3)}
    assert sum(map(len, parts.values())) == len(whole)
    for alone, shared in zip(rows, merged_rows(3), strict=True):
        if alone["status"] == "ok":
            np.testing.assert_array_equal(parts[shared["output"]][shared["index"]], whole[alone["index"]])
    assert "3 shards" in refused("in -o all.npy --shard 0/2 --resume", cwd="job")


def test_a_shard_with_nothing_to_do_succeeds():
    make("in", {"a.png": picture()})
    for index in range(2):
        run(f"in -o out --shard {index}/2 --report rows")
    assert sorted(len(parse_rows(Path(f"rows.{index}-of-2").read_bytes())) for index in range(2)) == [0, 1]


def environment_of(text):
    return dict(item.split("=") for item in text.split())


STEP = "SLURMD_NODENAME=n SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=8"
BATCH_SCRIPT = "SLURMD_NODENAME=n SLURM_PROCID=0 SLURM_NTASKS=8"
ARRAY = "SLURM_ARRAY_TASK_ID=5 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_STEP=2"


@pytest.mark.parametrize(
    ("variables", "shard"),
    [
        ("OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=5", "2-of-5"),
        ("PMI_RANK=3 PMI_SIZE=4", "3-of-4"),
        (STEP, "1-of-2"),
        (f"{STEP} OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=5", "2-of-5"),
        (BATCH_SCRIPT, "0-of-1"),
        (f"{BATCH_SCRIPT} {ARRAY} SLURM_ARRAY_TASK_COUNT=4", "2-of-4"),
        (f"{STEP} {ARRAY} SLURM_ARRAY_TASK_COUNT=4", "5-of-8"),
    ],
)
def test_auto_reads_the_rank(variables, shard):
    make("in", pictures("a.png"))
    run("in -o out --shard auto --report rows.jsonl", env=environment_of(variables))
    assert Path(f"rows.{shard}.jsonl").exists()


@pytest.mark.parametrize("variables", ["", "PMI_RANK=4 PMI_SIZE=4", f"{ARRAY} SLURM_ARRAY_TASK_COUNT=3"])
def test_auto_never_guesses(variables):
    make("in", pictures("a.png"))
    assert "--shard auto" in refused("in -o out --shard auto", env=environment_of(variables))


def mpirun(ranks, line, prelude="true"):
    """mpirun ends every rank when one fails, so the shell spares it status 1, which only means a bad input."""
    script = f'{prelude}; "$0" {line} -d cpu -j 2 --shard auto --report rows.jsonl; s=$?; exit $((s == 1 ? 0 : s))'
    permissions = environment_of(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
        "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_odls_base_sigkill_timeout=0"
    )
    command = ["mpirun", "-n", str(ranks), "sh", "-c", script, PROGRAM]
    return subprocess.run(command, cwd="job", env={**os.environ, **permissions}, capture_output=True, timeout=120)


@pytest.mark.skipif(not shutil.which("mpirun"), reason="mpirun is not installed")
@pytest.mark.parametrize(("job", "ranks_later"), [("folder", 4), ("in-place", 3)])
def test_under_mpirun_with_one_of_four_ranks_killed(job, ranks_later, interposer):
    expected = single_process(JOBS[job])
    doom = {**interposer, **accident(4, signal.SIGKILL, call="name")}
    exports = " ".join(f"{name}='{value}'" for name, value in doom.items())
    first = mpirun(4, JOBS[job], f'if [ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 2 ]; then export {exports}; fi')
    assert first.returncode != 0
    assert Path("job", JOBS[job].split()[2], ".imgpipe/folder.2-of-4.journal").exists(), first.stderr
    assert pictures_in("job") != expected[1]

    second = mpirun(ranks_later, f"{JOBS[job]} --resume")
    assert second.returncode == 0, second.stderr
    assert (merged_rows(ranks_later), pictures_in("job")) == expected
    assert temporary_files("job") == []
