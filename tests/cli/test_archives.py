"""Tars and zips as inputs and outputs."""

import gzip
import io
import itertools
import json
import os
import shutil
import signal
import subprocess
import tarfile
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from archives import entry, fates, members_of, names_in, pack, samples, without_ran
from command import PROGRAM, parse_rows
from folders import accident, contents, make, picture, pictures, pixels, refused, rows_of, run, seeded
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")
BROKEN = picture()[:60]


def as_a_folder_gives(members, options="-p invert"):
    make("loose", members)
    run(f"loose -o reference/ {options}")
    made = contents("reference")
    return [(name, made.get(name, content)) for name, content in members.items()]


def unfinished_state():
    return [path for path in Path("out/.imgpipe").rglob("*") if "part" in path.suffix]


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tgz", "a.tar.bz2", "a.tar.xz", "a.zip"])
def test_images_are_processed_and_the_rest_is_copied(name, device):
    members = pack(name, {"README": b"", **samples(9)})
    rows = rows_of(f"{name} -o out/ -p invert -d {device}")
    assert members_of(f"out/{name}") == as_a_folder_gives(members)
    images = [member for member in members if member.endswith("g")]
    assert [(row["input"], row["output"]) for row in rows] == [(f"{name}/{i}", f"out/{name}/{i}") for i in images]
    assert {row["ran"]["stages"] for row in rows} == {device}
    os.utime(name, (1e9, 1e9))
    run(f"{name} -o again/ -p invert -j 1 --memory 16K", env={"TZ": "Asia/Tokyo", "LC_ALL": "C"})
    assert contents("again") == contents("out")


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, "zip"])
def test_names_keep_their_bytes(form):
    names = ["long/" * 30 + "a.png", "./b c.png", "größe/写真.png", "new\nline.png"]
    names += [] if form == "zip" else ["e\u0301.png", "\udcff.png"]
    name = "a.zip" if form == "zip" else "a.tar"
    pack(name, pictures(*names), form)
    rows = rows_of(f"{name} -o out/")
    assert names_in(f"out/{name}") == names
    assert [row["input"] for row in rows] == [f"{name}/{each.removeprefix('./')}" for each in names]


@pytest.mark.skipif(not shutil.which("tar"), reason="needs tar")
def test_a_sparse_member_and_folders_from_gnu_tar():
    make("in", {"a.png": picture(), "sub/.hidden.png": BROKEN})
    with open("in/a.bin", "wb") as holes:
        holes.seek(1 << 20)
        holes.write(b"end")
    subprocess.run(["tar", "--sparse", "--sort=name", "-cf", "a.tar", "-C", "in", "."], check=True)
    run("a.tar -o out/")
    with tarfile.open("a.tar") as before, tarfile.open("out/a.tar") as after:
        assert after.getnames() == before.getnames()
    assert dict(members_of("out/a.tar"))["./a.bin"] == bytes(1 << 20) + b"end"


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.xz"])
def test_a_tar_on_standard_input(name):
    members = pack(name, samples(20))
    run("- -o out/ -p invert", input=Path(name).read_bytes())
    assert members_of("out/stdin.tar") == as_a_folder_gives(members)
    rows = rows_of("- -o all.npy", input=Path(name).read_bytes())
    assert (rows[0]["input"], len(np.load("all.npy"))) == ("-/d/0000.png", 20)


def test_standard_input_is_read_as_it_comes():
    pack("a.tar", {"a.png": BROKEN, **samples(40)})
    data = Path("a.tar").read_bytes()
    with subprocess.Popen([PROGRAM, "-", "-o", "out/"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(data[: len(data) // 2])
        process.stdin.flush()
        while process.poll() is None and not unfinished_state():
            os.sched_yield()
        process.send_signal(signal.SIGINT)
        process.wait()
        watchdog.cancel()
    assert process.returncode in (130, -signal.SIGINT)
    assert (contents("out"), unfinished_state()) == ({}, [])


@pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")
def test_zstandard():
    members = pack("a.tar", samples(3))
    subprocess.run(["zstd", "-q", "a.tar"], check=True)
    run("a.tar.zst -o out/ -p invert")
    subprocess.run(["zstd", "-qd", "out/a.tar.zst"], check=True)
    assert members_of("out/a.tar") == as_a_folder_gives(members)


def test_joined_tars_are_read_to_their_end():
    pack("a.tar", samples(2))
    pack("b.tar", samples(2, 2))
    run("- -o out/", input=Path("a.tar").read_bytes() + Path("b.tar").read_bytes())
    assert names_in("out/stdin.tar") == list(samples(4))


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_many_archives_and_files_keep_the_reports_order(threads):
    expected = []
    for number in range(24):
        name = f"in/{number:02}.{('tar', 'tar', 'zip', 'tgz', 'tar', 'tar', 'png')[number % 7]}"
        members = make(".", {name: picture()}) if name.endswith("png") else pack(name, samples(number % 5 * 9))
        expected += [each if each == name else f"{name}/{each}" for each in members if each.endswith("g")]
    assert [row["input"] for row in rows_of(f"in --archives -o out/ -j {threads} --memory 1M")] == expected
    assert [row["input"] for row in rows_of(f"in --archives -p stats -j {threads}")] == expected
    assert len(contents("out")) == 24
    assert b"Passed over 21 archives, which --archives would read" in run("in -p stats").stderr


def test_braces():
    for name in ("s-08.tar", "s-09.tar", "s-10.tar", "t-08.tar", "{1..2}.tar"):
        pack(name, pictures("a.png"))
    assert list(fates(rows_of("'s-{08..10}.tar' -p stats"))) == [f"s-{n:02}.tar/a.png" for n in (8, 9, 10)]
    assert list(fates(rows_of("'{1..2}.tar' -p stats"))) == ["{1..2}.tar/a.png"]
    rows = rows_of("--files-from - -p stats --keep-order", input=b"{t,s}-{09..08}.tar\n", status=1)
    assert list(fates(rows)) == ["t-09.tar", "t-08.tar/a.png", "s-09.tar/a.png", "s-08.tar/a.png"]
    assert "too large" in refused("'{0..9999}{0..9999}.tar' -o out/")


@pytest.mark.parametrize("name", ["a.tar", "a.zip"])
@pytest.mark.parametrize("memory", ["4G", "4K"])
def test_a_sample_is_left_out_whole(name, memory):
    tiny = picture(width=4, height=4)
    kept = {"d.jpg": picture(1, "JPEG"), "d.seg.png": picture(2), "d.txt": b"d", "e.txt": b"e"}
    pack(name, {"b.a.png": picture(), "b.txt": b"b", "b.z.png": BROKEN, "c.cls": b"1", "c.png": tiny, **kept})
    rows = rows_of(f"{name} -o out/ -p require:short=8 --memory {memory}", status=1)
    assert list(fates(rows).values()) == ["dropped", "failed", "dropped", "ok", "ok"]
    assert rows[0]["reason"] == f"its sample is left out because of {name}/b.z.png"
    assert members_of(f"out/{name}") == as_a_folder_gives(kept, "")


def test_another_format_renames_members():
    pack("a.tar", pictures("a.jpg", "b.jpg", "b.png"))
    rows = rows_of("a.tar -o out/ -f png", status=1)
    assert (names_in("out/a.tar"), rows[0]["output"]) == (["a.png"], "out/a.tar/a.png")
    assert "--keep-suffix" in rows[2]["error"]
    run("a.tar -o apart/ -f png --keep-suffix")
    assert names_in("apart/a.tar") == ["a.jpg.png", "b.jpg.png", "b.png"]


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.xz", "a.zip"])
@pytest.mark.parametrize("options", ["", "--unpack", "--memory 8K"])
def test_a_cut_archive_fails_and_leaves_no_output(name, options):
    pack(name, samples(30))
    pack("whole.tar", samples(1))
    data = Path(name).read_bytes()
    end = len(data.rstrip(b"\0")) if name == "a.tar" else len(data) - 3
    for size in (0, 100, end // 2, end // 1024 * 512, end, *([end + -end % 512] if name == "a.tar" else [])):
        Path(name).write_bytes(data[:size])
        rows = rows_of(f"{name} whole.tar -o out/ --overwrite {options}", status=1)
        assert fates(rows) == {name: "failed", "whole.tar/d/0000.png": "ok"}, size
        assert "cut or damaged" in rows[0]["error"]
        assert size < end // 2 or name in ("a.zip", "a.tar.xz") or "member d/00" in rows[0]["error"]
        assert [each[:5] for each in os.listdir("out") if each != ".imgpipe"] == ["whole"]
        assert not unfinished_state()


def test_damage_in_a_header_or_under_gzip_is_found():
    pack("a.tar", samples(4), tarfile.USTAR_FORMAT)
    data = Path("a.tar").read_bytes()
    Path("b.tar").write_bytes(data[:1024] + bytes(512) + data[1536:])
    Path("c.tgz").write_bytes(gzip.compress(data, 0).replace(b"caption 2", b"caption X"))
    Path("a.tar").write_bytes(data.replace(b"d/0002.txt", b"d/0002.tXt"))
    rows = rows_of("a.tar b.tar c.tgz -o out/", status=1)
    assert (fates(rows), contents("out")) == (dict.fromkeys(("a.tar", "b.tar", "c.tgz"), "failed"), {})
    assert "after the member d/0002.png" in rows[0]["error"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_member_of_a_zip_fails_alone(method):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        for name, content in samples(3).items():
            archive.writestr(name, content)
        start = archive.getinfo("d/0001.txt").header_offset + 30 + len("d/0001.txt")
    data = Path("a.zip").read_bytes()
    Path("a.zip").write_bytes(data[:start] + b"\xff" + data[start + 1 :])
    assert list(fates(rows_of("a.zip -o out/", status=1)).values()) == ["ok", "dropped", "failed", "ok"]
    assert names_in("out/a.zip") == [name for name in samples(3) if "0001" not in name]


def test_a_member_that_inflates_too_far_is_refused_by_its_header():
    info = tarfile.TarInfo("bomb.png")
    info.size = 1 << 40
    Path("a.tgz").write_bytes(gzip.compress(info.tobuf(tarfile.GNU_FORMAT) + bytes(1 << 20)))
    with zipfile.ZipFile("b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("huge.png", "liar.png"):
            archive.writestr(name, bytes(1 << 20))
        archive.writestr("good.png", picture())
    data = Path("b.zip").read_bytes()
    for claimed in (3 << 30, 100):
        for _ in ("header", "directory"):
            at = data.find((1 << 20).to_bytes(4, "little"), 0 if _ == "header" else data.find(b"PK\1\2"))
            data = data[:at] + claimed.to_bytes(4, "little") + data[at + 4 :]
    Path("b.zip").write_bytes(data)
    rows = rows_of("a.tgz b.zip -o out/", status=1)
    assert ["1 GiB" in row.get("error", "") for row in rows] == [True, True, False, False]
    assert names_in("out/b.zip") == ["good.png"]


@pytest.mark.parametrize("options", ["", "--unpack", "--pack 9"])
def test_no_name_leads_outside(options):
    outside = Path("outside").resolve()
    outside.mkdir()
    members = [("../../up.png", picture()), ("x/../../../up.txt", b"x"), (f"{outside}/root.png", picture())]
    members += [entry("door", tarfile.SYMTYPE, str(outside)), ("door/in.png", picture())]
    members += [entry("hard.png", tarfile.LNKTYPE, "../a.tar"), entry("pipe", tarfile.FIFOTYPE)]
    pack("a.tar", members)
    rows = rows_of(f"a.tar -o out/ {options}", status=1)
    assert list(fates(rows).values()) == ["failed", "failed", "ok", "ok", "failed"]
    assert (sorted(os.listdir()), os.listdir(outside)) == (["a.tar", "out", "outside"], [])
    names = list(contents("out/a")) if options == "--unpack" else names_in(next(Path("out").glob("*.tar")))
    assert sorted(names) == sorted(["door/in.png", f"{outside}/root.png"[1:]])


def test_unpacking():
    members = pack("a.tar.gz", samples(5))
    rows = rows_of("a.tar.gz -o out/ --unpack -p invert")
    assert contents("out/a") == dict(as_a_folder_gives(members))
    assert all(Path(row["output"]).is_file() for row in rows)
    assert "exists already" in refused("a.tar.gz -o out/ --unpack")
    assert b"5 already done" in run("a.tar.gz -o out/ --unpack -p invert --resume").stderr
    make("out/a", {"mine.txt": b"mine"})
    run("a.tar.gz -o out/ --unpack --overwrite")
    assert set(contents("out/a")) == {*members, "mine.txt"}
    shutil.rmtree("out/a/d")
    os.symlink("../../loose", "out/a/d")
    before = contents("loose")
    run("a.tar.gz -o out/ --unpack --overwrite", status=1)
    assert contents("loose") == before


def test_members_that_cannot_be_files_fail_alone():
    pack("a.tar", [*pictures("a.png", "b.png", "a.png/c.png", "x" * 300 + ".png").items(), ("a.png", picture(9))])
    assert [row["status"] for row in rows_of("a.tar -o out/ --unpack", status=1)] == ["ok"] * 2 + ["failed"] * 3
    assert sorted(contents("out")) == ["a/a.png", "a/b.png"]


def test_sidecars_go_where_their_image_goes():
    make("in", {**pictures("a.jpg", "s/b.png", "s/b.jpg"), "c.png": BROKEN})
    make("in", {name: name.encode() for name in ("a.txt", "a.json", "a.xml", "s/b.txt", "c.txt", "lone.txt")})
    run("in -o out/ --sidecars txt,json", status=1)
    assert sorted(contents("out")) == ["a.jpg", "a.json", "a.txt", "s/b.jpg", "s/b.png", "s/b.txt"]
    assert contents("out")["s/b.txt"] == b"s/b.txt"
    run("in -o packed/ --sidecars txt,json --pack 9", status=1)
    assert names_in("packed/000000.tar") == ["a.jpg", "a.txt", "a.json", "s/b.jpg", "s/b.png", "s/b.txt"]
    make("taken", {"a.txt": b"mine"})
    assert "other contents" in rows_of("in/a.jpg -o taken/ --sidecars txt", status=1)[0]["error"]
    assert contents("taken") == {"a.txt": b"mine"}


def test_packing_counts_samples_across_inputs():
    pack("in/a.tar", samples(4))
    pack("in/b.zip", {"bad.png": BROKEN, **samples(3, 4)})
    make("in", {"c.png": picture()})
    rows = rows_of("in --archives -o out/ --pack 3", status=1)
    tars = [names_in(f"out/{name}") for name in sorted(contents("out"))]
    assert tars == [list(samples(3)), list(samples(3, 3)), [*samples(1, 6), "c.png"]]
    assert (rows[-1]["input"], rows[-1]["output"]) == ("in/c.png", "out/000002.tar/c.png")
    assert "exists already" in refused("in --archives -o out/ --pack 3")
    assert "would replace the input" in refused("out/000001.tar -o out/ --pack 3 --overwrite")
    run("in/a.tar -o out/ --pack 3 --overwrite")
    assert sorted(contents("out")) == ["000000.tar", "000001.tar"]


def test_a_packed_set_grows_as_if_made_at_once():
    make("in", pictures(*(f"{number}.png" for number in range(5))))
    run("in -o out/ --pack 2")
    make("in", pictures("5.png", "6.png"))
    assert b"4 already done" in run("in -o out/ --pack 2 --resume").stderr
    run("in -o fresh/ --pack 2")
    assert contents("out") == contents("fresh")
    assert b"7 already done" in run("in -o out/ --pack 2 --resume").stderr


@pytest.mark.parametrize("options", ["", "--pack 4"])
def test_webdataset_reads_the_outputs_and_its_shards_are_read(options):
    webdataset = pytest.importorskip("webdataset")
    with webdataset.ShardWriter("s-%02d.tar", maxcount=3, verbose=0) as writer:
        for seed in range(8):
            writer.write({"__key__": f"k/{seed}", "png": picture(seed), "txt": f"é {seed}", "json": {"n": seed}})
    run(f"'s-{{00..02}}.tar' -o out/ -p invert {options}")
    shards = sorted(map(str, Path("out").glob("*.tar")))
    read = list(webdataset.WebDataset(shards, shardshuffle=False))
    assert [(s["__key__"], s["txt"].decode(), json.loads(s["json"])) for s in read] == [
        (f"k/{seed}", f"é {seed}", {"n": seed}) for seed in range(8)
    ]
    assert all(np.array_equal(Image.open(io.BytesIO(s["png"])), 255 - pixels(n)) for n, s in enumerate(read))


def scraped_set():
    for number, suffix in enumerate(("tar", "tar", "zip", "tar.gz", "tar")):
        odd = {"bad.png": BROKEN, f"small{number}.png": picture(width=2), f"copy{number}.png": picture(0)}
        pack(f"in/{number}.{suffix}", {**samples(6, 6 * number), **odd})


@pytest.mark.parametrize("options", ["", "-o out/all.npy", "--unpack", "--pack 7", "--dedupe 2", "--pack 4 --dedupe 2"])
def test_kills_resume_to_identical_outputs(options, interposer):
    scraped_set()
    line = f"in --archives -o out/ -p 'require:short=8 invert' -j 3 {options}"
    rows, whole = rows_of(line, status=1), contents("out")
    random, kills = seeded(options), 0
    while kills < 10:
        shutil.rmtree("out")
        for _ in range(2):
            blow = accident(random.randint(1, 60), signal=signal.SIGKILL)
            kills += run(f"{line} --resume", env={**interposer, **blow}, status=None).returncode == -signal.SIGKILL
            assert contents("out").items() <= whole.items()
        assert (rows_of(f"{line} --resume", status=1), contents("out")) == (rows, whole)
        assert not unfinished_state()


def test_no_kill_leaves_the_remnant_of_a_tree_that_joins_a_folder(interposer):
    pack("a.tar", samples(1))
    line = "a.tar -o out/ --unpack --overwrite --sync --resume -j 1"
    for call in itertools.count(1):
        shutil.rmtree("out", ignore_errors=True)
        os.makedirs("out/a")
        if run(line, env={**interposer, **accident(call, signal=signal.SIGKILL)}, status=None).returncode == 0:
            break
        run(line)
        assert (len(contents("out")), unfinished_state()) == (3, [])
    assert call > 10


def test_resume_goes_by_archive():
    scraped_set()
    rows = rows_of("in --archives -o out/", status=1)
    dates = {name: os.stat(f"out/{name}").st_mtime_ns for name in contents("out")}
    os.remove("out/1.tar")
    assert b"Wrote 8 images" in run("in --archives -o out/ --resume", status=1).stderr
    assert [name for name, date in dates.items() if os.stat(f"out/{name}").st_mtime_ns != date] == ["1.tar"]
    respelled = rows_of("./in --archives -o out/ --resume", status=1)
    assert [row["input"] for row in respelled] == ["./" + row["input"] for row in rows]
    pack("in/0.tar", samples(1))
    assert "other contents" in rows_of("in --archives -o out/ --resume", status=1)[0]["error"]
    run("in --archives -o out/ --resume --overwrite", status=1)
    assert names_in("out/0.tar") == list(samples(1))
    assert "no --unpack" in refused("in --archives -o out/ --resume --unpack")


def test_a_stack_of_archives_resumes(device):
    scraped_set()
    line = f"in --archives -o all.npy -p require:short=8 -d {device}"
    rows, stack = rows_of(line, status=1), Path("all.npy").read_bytes()
    assert np.array_equal(np.load("all.npy")[2], pixels(2))
    assert without_ran(rows_of(f"{line} --resume", status=1)) == without_ran(rows)
    assert Path("all.npy").read_bytes() == stack
    pack("in/1a.tar", samples(2, 50))
    for done in ("Wrote 2 images", "Wrote 0 images"):
        assert done in run(f"{line} --resume", status=1).stderr.decode()
    rows, stack = rows_of(f"{line} --resume", status=1), Path("all.npy").read_bytes()
    assert (without_ran(rows_of(line, status=1)), Path("all.npy").read_bytes()) == (without_ran(rows), stack)


def test_shards_take_archives_in_turn():
    for number in range(6):
        pack(f"{number}.tar", samples(2, 2 * number))
    run("'{0..5}.tar' -o whole/")
    for index in range(3):
        rows = rows_of(f"'{{0..5}}.tar' -o out/ --shard {index}/3")
        assert sorted({row["input"][0] for row in rows}) == [str(index), str(index + 3)]
        run(f"'{{0..5}}.tar' -o packed/ --pack 4 --shard {index}/3")
    assert contents("out") == contents("whole")
    assert sorted(contents("packed")) == [f"000000.{index}-of-3.tar" for index in range(3)]


@pytest.mark.parametrize("options", ["", "--pack 99"])
def test_a_full_disk_stops_the_job_and_leaves_no_part(options, interposer):
    pack("a.tar", samples(9))
    run(f"a.tar -o whole/ {options}")
    for at in range(1, 25):
        shutil.rmtree("out", ignore_errors=True)
        result = run(f"a.tar -o out/ {options}", env={**interposer, **accident(at, errno=28)}, status=None)
        assert contents("out") == contents("whole") or (contents("out") == {} and result.returncode == 3), at


def test_fail_fast_names_the_member():
    pack("a.tar", {**samples(40), "z.png": BROKEN})
    result = run("a.tar -o out/ --fail-fast --report - -j 4", status=1)
    assert (fates(parse_rows(result.stdout)), contents("out")) == ({"a.tar/z.png": "failed"}, {})


def test_check_and_dry_run():
    pack("a.tar", {"a.png": BROKEN, "a.seg.png": picture()})
    assert subprocess.run([PROGRAM, "check", "a.tar"], capture_output=True).stdout.startswith(b"a.tar/a.png: ")
    shown = run("a.tar -o out/ -p invert --dry-run").stdout.decode()
    assert "a.tar -> out/a.tar\n" in shown
    assert "Plan for a.tar/a.seg.png" in shown
    assert os.listdir() == ["a.tar"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.tar -o . --overwrite", "would replace the archive"),
        ("a.tar -o one.png", "cannot go into the one picture"),
        ("a.tar b/a.tar -o out/", "would both be written"),
        ("a.tar -o out/ --pack 2 --unpack", "contradict"),
        ("a.tar -o all.npy --pack 2", "needs an output folder"),
        ("a.tar -o out/ --sidecars png", "an input of its own"),
        ("a.tar -o out/ --sidecars txt,", "different suffixes"),
        ("b -o out/", "--archives"),
    ],
)
def test_wrong_usage(line, words):
    pack("a.tar", samples(1))
    pack("b/a.tar", samples(1))
    assert words in refused(line)


def test_an_output_named_like_a_file_warns():
    make(".", pictures("a.png"))
    assert b"out.tar will be a folder" in run("a.png -o out.tar").stderr
    assert list(contents("out.tar")) == ["a.png"]
    assert all(b"warning" not in run(f"a.png -o {name}").stderr for name in ("b.tar/", "v1.2", "out", "./c"))
