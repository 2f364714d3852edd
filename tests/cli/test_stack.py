"""Many inputs into one .npy."""

import errno
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from folders import accident, contents, make, picture, pictures, pixels, refused, rows_of, run, temporary_files

pytestmark = pytest.mark.usefixtures("workplace")


def assert_stack(path, *seeds):
    np.testing.assert_array_equal(np.load(path), np.stack([pixels(seed) for seed in seeds]), strict=True)


def test_a_failed_input_leaves_no_gap(device):
    other_shape = picture(0, "PNG", 5, 7)
    make("in", {**pictures("b.png", "d.png", "f/g.png"), "a.png": b"broken", "c.png": other_shape, "e.png": b""})
    rows = rows_of(f"in -o all.npy -j 4 -d {device}", status=1)
    assert [row.get("index") for row in rows] == [None, 0, None, 1, None, 2]
    assert {row["output"] for row in rows if "index" in row} == {"all.npy"}
    assert "(7, 5, 3)" in rows[2]["error"]
    assert "(12, 16, 3)" in rows[2]["error"]
    assert_stack("all.npy", 0, 1, 2)
    assert temporary_files(".") == []


@pytest.mark.parametrize(
    ("inputs", "shape"),
    [("in", (1, 12, 16, 3)), ("--files-from list", (1, 12, 16, 3)), ("b.png in/a.png", (2, 12, 16, 3))]
    + [("b.png", (12, 16, 3)), ("in -p gray", (1, 12, 16, 1)), ("in -p planar", (1, 3, 12, 16))],
)
def test_the_leading_axis_follows_from_the_arguments(inputs, shape):
    make(".", {**pictures("in/a.png", "b.png"), "list": b"b.png"})
    run(f"{inputs} -o out.npy")
    assert np.load("out.npy").shape == shape


@pytest.mark.parametrize("kind", ["f32", "f16"])
def test_floats(kind):
    make("in", pictures("a.png", "b.png"))
    run(f"in -o all.npy -p 'normalize:type={kind} planar'")
    expected = np.stack([np.moveaxis(pixels(seed), 2, 0) for seed in range(2)]).astype(np.float32) / np.float32(255)
    np.testing.assert_array_equal(np.load("all.npy"), expected.astype(f"float{kind[1:]}"), strict=True)


def test_order_holds_behind_a_slow_input():
    make("in", {f"{seed:03}.png": picture(seed) for seed in range(1, 60)})
    make("in", {"000.png": picture(0, "PNG", 700, 700)})
    rows = rows_of("in -o all.npy -p 'blur:0 crop:16x12,x=0,y=0' -j 4")
    assert [row["index"] for row in rows] == list(range(60))
    expected = [pixels(0, 700, 700)[:12, :16], *map(pixels, range(1, 60))]
    np.testing.assert_array_equal(np.load("all.npy"), expected)


def test_with_no_good_input_there_is_no_file():
    make("in", {"a.png": b"broken"})
    run("in -o all.npy", status=1)
    assert not Path("all.npy").exists()


def test_resume_puts_new_mended_and_changed_inputs_in_their_places():
    make("in", {"b.png": picture(1), "c.png": b"broken", "d.png": picture(3), "e.png": picture(4), "f.png": picture(5)})
    run("in -o all.npy", status=1)
    make("in", {"c.png": picture(2)})
    assert b"4 already done" in run("in -o all.npy --resume").stderr
    assert_stack("all.npy", 1, 2, 3, 4, 5)

    make("in", {"a.png": picture(0), "e.png": picture(9), "g.png": picture(6)})
    os.utime("in/e.png", (1e9, 1e9))
    os.remove("in/c.png")
    assert [row["index"] for row in rows_of("in -o all.npy --resume")] == list(range(6))
    assert_stack("all.npy", 0, 1, 3, 9, 5, 6)

    inode = os.stat("all.npy").st_ino
    assert b"6 already done" in run("in -o all.npy --resume").stderr
    assert os.stat("all.npy").st_ino == inode
    os.remove("in/g.png")
    run("in -o all.npy --resume")
    assert_stack("all.npy", 0, 1, 3, 9, 5)


def test_a_kill_while_entries_move_loses_nothing(interposer):
    for at in range(1, 100):
        make(f"{at}/in", {f"{seed}.png": picture(seed) for seed in (0, 2, 3)})
        run("in -o all.npy", cwd=str(at))
        make(f"{at}/in", {"1.png": picture(1)})
        environment = {**interposer, "FAST_CLOCK": "1", **accident(at, signal.SIGKILL)}
        if run("in -o all.npy --resume", cwd=str(at), status=None, env=environment).returncode == 0:
            break
        assert_stack(f"{at}/all.npy", *((0, 2, 3) if len(np.load(f"{at}/all.npy")) == 3 else range(4)))
        run("in -o all.npy --resume", cwd=str(at))
        assert_stack(f"{at}/all.npy", 0, 1, 2, 3)
    assert 8 < at < 99


def test_resume_continues_the_hidden_file_without_copying_it(interposer):
    make("in", pictures(*(f"{i:02}.png" for i in range(40))))
    run("in -o all.npy -j 4", status=3, env={**interposer, **accident(20, errno=errno.EIO, call="write")})
    assert not Path("all.npy").exists()
    (hidden,) = temporary_files(".")
    os.link(hidden, "same-file")
    assert b"already done" in run("in -o all.npy --resume").stderr
    assert os.path.samefile("all.npy", "same-file")
    assert_stack("all.npy", *range(40))


def test_a_stack_that_was_edited_is_made_anew():
    make("in", pictures("a.png", "b.png"))
    run("in -o all.npy")
    np.save("all.npy", np.zeros((2, 12, 16, 3), np.uint8))
    os.utime("all.npy", (1e9, 1e9))
    run("in -o all.npy --resume")
    assert_stack("all.npy", 0, 1)


def test_stacks_in_one_folder_keep_their_own_state():
    make(".", {"train/a.png": picture(0), "test/a.png": picture(1)})
    run("train -o train.npy")
    run("test -o test.npy -p flip:vertical")
    before = contents(".")
    assert b"1 already done" in run("train -o train.npy --resume").stderr
    assert "cannot resume" in refused("test -o test.npy --resume")
    assert contents(".") == before
