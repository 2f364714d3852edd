"""Dropping, duplicates, and what keeps labels aligned with their images."""

import io
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from archives import fates, names_in, pack, without_ran
from folders import accident, contents, make, picture, pictures, pixels, refused, rows_of, run, seeded
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")


def scene(seed, noise=0):
    coarse = np.random.default_rng(seed).integers(40, 216, (6, 6, 3))
    coarse += np.random.default_rng(noise).integers(-noise, noise + 1, coarse.shape)
    file = io.BytesIO()
    Image.fromarray(coarse.astype(np.uint8)).resize((48, 40), Image.BICUBIC).save(file, "PNG")
    return file.getvalue()


def lookalikes(count=40):
    random = seeded("lookalikes")
    return {f"{number:02}.png": scene(random.randrange(8), random.randrange(25)) for number in range(count)}


def naive_originals(files, distance):
    """For each name, the earliest kept one within the distance, or None."""
    imagehash = pytest.importorskip("imagehash")
    kept, originals = {}, {}
    for name, content in files.items():
        own = imagehash.phash(Image.open(io.BytesIO(content)))
        originals[name] = next((other for other, theirs in kept.items() if own - theirs <= distance), None)
        if originals[name] is None:
            kept[name] = own
    return originals


def originals_of(rows):
    return {Path(row["input"]).name: row.get("duplicate_of") and Path(row["duplicate_of"]).name for row in rows}


@pytest.mark.parametrize("distance", [0, 4, 11])
def test_duplicates_are_those_of_a_naive_search(distance, device):
    expected = naive_originals(make("in", lookalikes()), distance)
    kept = [name for name, original in expected.items() if original is None]
    assert 4 < len(kept) < 40
    rows = rows_of(f"in -o out/ --dedupe {distance} -p invert -j 5 --memory 64K -d {device}")
    assert (originals_of(rows), sorted(contents("out"))) == (expected, kept)
    assert originals_of(rows_of(f"in -o all.npy --dedupe {distance}")) == expected
    assert len(np.load("all.npy")) == len(kept)


def test_the_implied_hash_prints_no_report():
    make("in", lookalikes(3))
    assert run("in -o out/ --dedupe 4").stdout == b""


def test_only_a_kept_image_is_an_original():
    pack("0.tgz", {"a.png": scene(1), "b.png": scene(2), "c.png": scene(3)})
    Path("0.tgz").write_bytes(Path("0.tgz").read_bytes()[:-5])
    pack("1.tar", {"a.png": scene(1), "a.z.png": b"broken", "b.png": scene(1), "b.twin.png": scene(1)})
    pack("2.tar", {"a.png": scene(1), "a.txt": b"a", "b.png": scene(2)})
    rows = rows_of("0.tgz 1.tar 2.tar -o out/ --dedupe 0", status=1)
    assert (names_in("out/1.tar"), names_in("out/2.tar")) == (["b.png", "b.twin.png"], ["b.png"])
    assert rows[-2]["duplicate_of"] == "1.tar/b.png"


@pytest.mark.parametrize("archived", [False, True])
def test_shards_with_hashes_equal_one_run(archived):
    files = {**lookalikes(), 'odd "\udcff\n.png': scene(99)}
    for number in range(4 if archived else 0):
        pack(f"in/{number}.tar", list(files.items())[number::4])
    make("in", {} if archived else files)
    rows = rows_of("in --archives -o whole/ --dedupe 4")
    assert "needs --hashes" in refused("in --archives -o out/ --dedupe 4 --shard 0/3")
    for index in range(2):
        run(f"in --archives -p phash --report h.jsonl --shard {index}/2")
    line = "in --archives -o out/ --dedupe 4 --hashes h.1-of-2.jsonl h.0-of-2.jsonl"
    shared = [row for index in range(3) for row in rows_of(f"{line} --shard {index}/3")]
    assert (originals_of(shared), contents("out")) == (originals_of(rows), contents("whole"))


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (b'{"input":"in/a.png","status":"ok"}', "has no phash"),
        (b'{"input":"in/a.png","status":"ok","phash":"12"}', "has no phash"),
        (b'{"input":"in/a.png\\', "no row"),
        (b'{"input": "./in/a.png", "status": "ok", "phash": "0123456789abcdef"}', "do not have in/a.png"),
        (b'{"input":"in/a.png","status":"OK"}', "has a status"),
        (b"\r\n\n", "do not have"),
    ],
)
def test_wrong_hashes_are_refused(report, words):
    make(".", {"in/a.png": picture(), "h.jsonl": report})
    assert words in refused("in -o out/ --dedupe 4 --hashes h.jsonl")


@pytest.mark.parametrize("output", ["out/", "all.npy", "in/ --overwrite"])
def test_resume_remembers_what_was_dropped(output):
    make("in", {"a.png": picture(width=4), "b.png": scene(1), "c.png": scene(1), "d.png": scene(2)})
    line = f"in -o {output} -p 'require:short=8 random_flip' --dedupe 2"
    rows = rows_of(line)
    assert list(fates(rows).values()) == ["dropped", "ok", "dropped", "ok"]
    assert set(rows[0]) == {"input", "status", "reason"}
    assert b"4 already done" in run(f"{line} --resume").stderr
    make("in", {"e.png": scene(2)})
    resumed = rows_of(f"{line} --resume")
    assert (resumed[:4], resumed[4]["duplicate_of"]) == (rows, "in/d.png")
    make("in", {"a.png": scene(3)})
    assert rows_of(f"{line} --resume")[0]["status"] == "ok"
    assert "--dedupe 2" in refused(line.replace("--dedupe 2", "--dedupe 0"), "--resume")


def test_kills_never_write_a_duplicate(interposer):
    make("in", lookalikes())
    rows, whole = rows_of("in -o out/ --dedupe 4"), contents("out")
    for at in range(3, 60, 7):
        shutil.rmtree("out")
        run("in -o out/ --dedupe 4 -j 4", env={**interposer, **accident(at, signal=signal.SIGKILL)}, status=None)
        assert contents("out").items() <= whole.items()
        assert (rows_of("in -o out/ --dedupe 4 --resume"), contents("out")) == (rows, whole)


@pytest.mark.parametrize("source", ["in", "in.zip"])
def test_the_sheet_shows_each_duplicate_beside_its_original(source):
    files = {"a.png": scene(1), "b.png": picture(width=4), "c.png": scene(1, 3)}
    (make if source == "in" else pack)(source, files)
    run(f"{source} -o out/ -p 'require:short=8 invert' --dedupe 8 --sheet sheet.png")
    expected = Image.new("RGB", (560, 160), "#808080")
    for name, corner in (("b.png", (206, 74)), ("a.png", (328, 60)), ("c.png", (456, 60))):
        expected.paste(Image.open(io.BytesIO(files[name])), corner)
    assert np.array_equal(Image.open("sheet.png"), expected)


def test_the_sheet_holds_100():
    make("in", {f"{number:03}.png": picture(width=300) for number in range(120)})
    run("in --dedupe 0 --sheet sheet.jpg")
    assert Image.open("sheet.jpg").size == (16 + 5 * 272, 16 + 20 * 144)


def test_summaries_of_shards_add_up():
    make("in", {**pictures(*(f"{n}.png" for n in range(9))), "x.png": b"x", "y.png": picture(width=2), "z.txt": b""})
    run("in -p 'require:short=8 stats' --summary set.json", status=1)
    whole = json.loads(Path("set.json").read_text())
    assert [whole[key] for key in ("inputs", "ok", "failed", "dropped")] == [11, 9, 1, 1]
    assert whole["passed_over"]["not_images"] == 1
    samples = np.stack([pixels(seed) for seed in range(9)]).reshape(-1, 3).astype(np.int64)
    assert whole["measurements"]["stats"][0]["value"]["mean"] == pytest.approx(samples.mean(0))
    sums = 0
    for index in range(2):
        run(f"in -p 'require:short=8 stats' --summary set.json --shard {index}/2", status=None)
        sums += np.array(json.loads(Path(f"set.{index}-of-2.json").read_text())["measurements"]["stats"][0]["sums"])
    assert sums.reshape(4, 5)[:3, :3].tolist() == [[len(c), c.sum(), (c * c).sum()] for c in samples.T]


def test_keep_order():
    make(".", pictures("b.png", "a.png", "d/z.png", "d/y.png"))
    order = ["b.png", "d/y.png", "d/z.png", "a.png", "b.png"]
    for output in ("all.npy", "out/"):
        for resume in ("", "--resume"):
            assert [row["input"] for row in rows_of(f"b.png d a.png b.png --keep-order -o {output} {resume}")] == order
            assert np.array_equal(np.load("all.npy"), [pixels(seed) for seed in (0, 3, 2, 1, 0)])
    assert len(contents("out")) == 4
    assert b"1 repeated input" in run("b.png d a.png b.png -p stats").stderr
    run("b.png b.png --keep-order -o . --overwrite -p invert")
    assert np.array_equal(Image.open("b.png"), 255 - pixels(0))


def test_linked_folders_are_walked_once():
    make(".", pictures("in/real/a.png", "far/b.png"))
    for link, target in (("in/alias", "real"), ("in/y", "../far"), ("in/x", "../far"), ("far/back", "../in")):
        os.symlink(target, link)
    assert list(fates(rows_of("in -p stats"))) == ["in/real/a.png"]
    assert list(fates(rows_of("in -o out/ --follow-links"))) == ["in/real/a.png", "in/x/b.png"]
    assert sorted(contents("out")) == ["real/a.png", "x/b.png"]


@pytest.mark.parametrize("source", ["in", "in.tar"])
def test_rows_tell_the_source_the_geometry_and_the_draws(source, device):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x112] = 6
    Image.fromarray(pixels(1, 40, 20)).save(file, "PNG", exif=exif)
    (make if source == "in" else pack)(source, {"a.png": file.getvalue(), "b.png": file.getvalue()})
    row = rows_of(f"{source} -o out/ -p 'resize:10x20 flip' -d {device}")[0]
    assert row["source"] == {"format": "png", "width": 20, "height": 40, "orientation": 6}
    assert (row["geometry"], "drawn" in row) == ([-0.5, 0, 10, 0, 0.5, 0], False)
    line = f"{source} -p random_resized_crop:8 -d {device}"
    rows = rows_of(f"{line} -o drawn/ --seed 1")
    assert rows[0]["drawn"] != rows[1]["drawn"]
    assert rows_of(f"{line} -o drawn/ --seed 1 --resume") == rows
    assert "--seed 1" in refused(f"{line} -o drawn/ --resume")
    assert [row["drawn"] for row in rows_of(f"./{line} -o same/ --seed 1")] == [row["drawn"] for row in rows]
    assert [row["drawn"] for row in rows_of(f"{line} -o other/")] != [row["drawn"] for row in rows]
    assert without_ran(rows_of(f"{line} -o drawn/ --seed 1 -d cpu --overwrite")) == without_ran(rows)


def test_palette_indices_keep_a_masks_classes():
    mask = Image.fromarray(pixels(1)[..., 0] % 5).convert("P")
    mask.putpalette(pixels(2).tobytes()[:15])
    mask.save("mask.png")
    run("mask.png -o out/ --palette indices -p flip")
    assert np.array_equal(Image.open("out/mask.png"), np.asarray(mask)[:, ::-1])
    assert "--palette indices" in refused("mask.png -o out/ -p flip --resume")
