"""Jobs with --variant and several formats: their files and rows, and what is refused."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from archives import members_of, names_in, pack, without_ran
from folders import contents, make, picture, pictures, refused, rows_of, run
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

TWO = "--variant s=resize:width=4 --variant l=resize:width=8"
SUFFIXES = {"jpeg": "jpg", "webp": "webp", "avif": "avif", "png": "png"}


def make_products():
    """Slopes on a white border: opaque, gray, lying on its side, and with alpha."""
    Path("in/sub").mkdir(parents=True)
    y, x, channel = np.ogrid[:40, :56, :4]
    samples = np.full((52, 70, 4), 255, np.uint8)
    samples[5:45, 8:64] = (x * (channel + 1) + 2 * y + np.random.default_rng(1).integers(0, 9, (40, 56, 4))) % 200
    product, exif = Image.fromarray(samples), Image.Exif()
    exif[0x0112] = 6
    product.convert("RGB").save("in/a.jpg", quality=95)
    product.convert("L").save("in/sub/gray.jpg")
    product.convert("RGB").save("in/turned.jpg", exif=exif)
    product.save("in/clear.png", compress_level=0)


@pytest.mark.parametrize(
    ("shared", "variants", "formats", "options"),
    [
        (
            "srgb trim pad:aspect=1,color=white",
            {"s": "resize:width=16", "l": "resize:width=48"},
            "jpeg,webp,avif",
            "-q 80,avif=55 --tune perceptual --metadata public",
        ),
        ("random_crop:30", {"as-is": "", "2x": "random_flip resize:scale=2 gray"}, "png,jpeg", "--seed 7 -q jpeg=40"),
    ],
)
def test_each_output_equals_its_single_run(device, shared, variants, formats, options):
    make_products()
    words = [word for name, stages in variants.items() for word in ("--variant", f"{name}={stages}")]
    rows = rows_of(f"in -o web -d {device} -f {formats} {options} --resume --overwrite", "-p", shared, *words)
    assert [row["ran"]["stages"] for row in rows] == [device] * 4
    expected, entries = {}, [[] for _ in rows]
    for name, stages in variants.items():
        for form in formats.split(","):
            singles = rows_of(f"in -o {name}-{form} -f {form} {options}", "-p", f"{shared} {stages}")
            for listed, single in zip(entries, singles, strict=True):
                output = f"{os.path.splitext(single['input'])[0][3:]}-{name}.{SUFFIXES[form]}"
                expected[output] = Path(single["output"]).read_bytes()
                same = {key: single[key] for key in ("width", "height", "geometry", "drawn") if key in single}
                listed.append(
                    {"variant": name, "format": form, "output": f"web/{output}", "bytes": len(expected[output]), **same}
                )
    assert contents("web") == expected
    assert [row["outputs"] for row in rows] == entries
    for row in rows:
        assert all(row[key] == row["outputs"][0][key] for key in ("output", "width", "height", "geometry"))


def test_a_quality_for_each_format():
    make("in", pictures("a.png"))
    run("in -o out -f jpeg,webp -q webp=20,70")
    Image.open("in/a.png").save("pillow.jpg", quality=70)
    run("in/a.png -o single.webp -q 20")
    assert contents("out") == {"a.jpg": Path("pillow.jpg").read_bytes(), "a.webp": Path("single.webp").read_bytes()}


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--variant s=", ["a.x-s.JPEG", "b-s.png", "c-s"]),
        ("-f jpeg,png", ["a.x.JPEG", "a.x.png", "b.jpg", "b.png", "c.jpg", "c"]),
        ("--variant 1.5x= -f jpeg --keep-suffix", ["a.x-1.5x.JPEG", "b.bmp-1.5x.jpg", "c-1.5x.jpg"]),
    ],
)
def test_names(options, names):
    make(".", {"a.x.JPEG": picture(0, "JPEG"), "b.bmp": picture(1, "BMP"), "c": picture(2)})
    rows = rows_of(f"a.x.JPEG b.bmp c -o out {options}")
    assert [output["output"] for row in rows for output in row["outputs"]] == [f"out/{name}" for name in names]
    assert sorted(contents("out")) == sorted(names)
    for output in (output for row in rows for output in row["outputs"]):
        assert Image.open(output["output"]).format.lower() == output["format"]
        assert (output["variant"] is None) == ("--variant" not in options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--variant resize:width=4", "NAME=STAGES"),
        ("--variant small", "NAME=STAGES"),
        ("--variant =gray", "NAME=STAGES"),
        ("--variant ../s=gray", "NAME=STAGES"),
        (f"--variant {'s' * 33}=gray", "up to 32"),
        ("--variant s=gray --variant s=invert", "two variants are called s"),
        ("--variant s=gray --variant S=invert", "letter case"),
        ("--variant s=grey", "in the variant s"),
        ("--variant s=gray blur:3", "in quotes"),
        ("-p gray --variant s=srgb", "in the variant s"),
        ("--variant s=histogram", "move histogram to -p"),
        ("--variant s=normalize -f npy,png", "only .npy"),
        ("-f png,jpeg " + " ".join(f"--variant v{n}=" for n in range(33)), "at most 64 outputs"),
        ("-f jpeg,wepb", "did you mean 'webp'"),
        ("-f jpeg,", "the format must be"),
        ("-f jpeg,jpg", "named twice"),
        ("-q 80,avif=101", "from 1 to 100"),
        ("-q 80,webp=keep", "from 1 to 100"),
        ("-q 80,", "from 1 to 100"),
        ("-q 80,55", "needs its format"),
        ("-q keep,jpeg=50", "two qualities"),
        ("-q png=50", "png has no quality"),
        ("-q avfi=50", "did you mean 'avif'"),
        ("--variant s= -o b.png", "--variant needs an output folder"),
        ("--variant s= -o all.npy", "--variant needs an output folder"),
        ("-f png,jpeg -o -", "several formats need an output folder"),
        ("-f png,jpeg -o in --overwrite", "would replace in/a.png, from which the others are made"),
        ("--variant s= --report out/a-s.png", "two outputs"),
        ("--variant s=overlay:out/a-s.png --overwrite", "which overlay needs"),
    ],
)
def test_wrong_usage_is_found_before_any_work(options, words):
    make(".", pictures("in/a.png", *["out/a-s.png"] * ("overlay" in options)))
    assert words in refused(f"in -o out {options}")


def test_collisions():
    make(".", pictures("in/a.png", "in/a-x.png", "two/a.png", "two/a.jpg", "own/a.png", "own/a-s.png", "out/a-l.png"))
    assert "both be written to a-x-s.png; rename one" in refused("in -o new --variant s= --variant x-s=")
    assert "--keep-suffix" in refused("two -o new -f png,webp")
    assert "another input" in refused("own -o own --variant s= --overwrite --resume")
    assert "out/a-l.png exists already" in refused(f"in -o out {TWO}")
    pack("a.tar", pictures("a.png"))
    assert "two members" in refused("a.tar -o new --variant s= --variant x-s=")


def test_an_output_that_cannot_be_made_fails_alone(device):
    make("in", {**pictures("a.png"), "broken.png": picture()[:60]})
    line = f"in -o out -d {device} --variant s= --variant wide=resize:17000x1 -f png,webp --report rows --summary sums"
    result = run(line, status=1)
    good, broken = map(json.loads, Path("rows").read_text().splitlines())
    assert sorted(contents("out")) == ["a-s.png", "a-s.webp", "a-wide.png"]
    assert [output.get("output") for output in good["outputs"]] == [
        "out/a-s.png",
        "out/a-s.webp",
        "out/a-wide.png",
        None,
    ]
    failure = good["outputs"][3]
    assert (good["status"], failure["variant"], failure["format"]) == ("failed", "wide", "webp")
    assert "16383" in failure["error"]
    assert good["error"] == f"no a-wide.webp: {failure['error']}"
    assert good["error"] in result.stderr.decode()
    assert broken.keys() == {"input", "status", "error"}
    sums = json.loads(Path("sums").read_text())
    assert (sums["failed"], sums["bytes_written"]) == (2, sum(map(len, contents("out").values())))


def test_require_drops_one_variant_or_the_input():
    make("in", {f"{side:02}.png": picture(0, "PNG", side, side) for side in (4, 12, 20)})
    line = "in -o out -p require:short=8 --variant s=resize:width=4 --variant l=require:short=16 --resume"
    tiny, middle, large = rows = rows_of(line)
    assert sorted(contents("out")) == ["12-s.png", "20-l.png", "20-s.png"]
    assert [row["status"] for row in rows] == ["dropped", "ok", "ok"]
    assert ("outputs" in tiny, "short side" in middle["outputs"][1]["reason"], len(large["outputs"])) == (
        False,
        True,
        2,
    )
    assert rows_of(line) == rows
    assert b"3 already done" in run(line).stderr


def test_measurements_sidecars_and_duplicates():
    make("in", {**pictures("a.png", "c.png"), "b.png": picture(0), "a.txt": b"first", "b.txt": b"second"})
    line = f"in -o out -p stats {TWO} --sidecars txt --dedupe 0 --resume"
    rows = rows_of(line)
    assert sorted(contents("out")) == ["a-l.png", "a-s.png", "a.txt", "c-l.png", "c-s.png"]
    assert Image.open("out/c-l.png").size == (8, 6)
    assert (rows[0]["stats"], rows[1]["duplicate_of"]) == (rows_of("in -p stats")[0]["stats"], "in/a.png")
    whole = contents("out")
    assert rows_of(line) == rows
    os.unlink("out/a-l.png")
    assert (rows_of(line), contents("out")) == (rows, whole)


@pytest.mark.parametrize(("archive", "options"), [("a.tar", ""), ("a.zip", "--memory 1K"), ("a.tar", "--unpack")])
def test_archives(device, archive, options):
    members = {**pictures("d/a.png", "d/b.one.png", "d/b.two.jpg"), "d/b.txt": b"caption"}
    make("in", pack(archive, members))
    run(f"in -o loose {TWO} -f png,jpeg")
    line = f"{archive} -o out -d {device} {TWO} -f png,jpeg --resume {options}"
    rows = rows_of(line)
    inside = "out/a" if "unpack" in options else f"out/{archive}"
    written = contents(inside) if "unpack" in options else dict(members_of(inside))
    assert written == {**contents("loose"), "d/b.txt": b"caption"}
    told = {output["output"]: output["bytes"] for row in rows for output in row["outputs"]}
    assert told == {f"{inside}/{name}": len(file) for name, file in contents("loose").items()}
    assert rows_of(line) == rows
    assert b"3 already done" in run(line).stderr


def test_an_archive_is_made_anew_for_another_list():
    pack("a.tar", pictures("a.png"))
    run("a.tar -o out --variant s=")
    assert b"--overwrite" in run("a.tar -o out --variant s= --variant l= --resume", status=1).stderr
    run("a.tar -o out --variant s= --variant l= --resume --overwrite")
    assert names_in("out/a.tar") == ["a-s.png", "a-l.png"]


def test_a_sample_that_lacks_an_output_is_left_out():
    pack("a.tar", {"a.png": picture(0, "PNG", 17000, 1), "a.txt": b"", "b.png": picture(), "b.txt": b""})
    wide, _ = rows = rows_of("a.tar -o out -f png,webp --resume", status=1)
    assert names_in("out/a.tar") == ["b.png", "b.webp", "b.txt"]
    assert "left out" in wide["outputs"][0]["reason"]
    assert "16383" in wide["outputs"][1]["error"]
    assert rows_of("a.tar -o out -f png,webp --resume", status=1) == rows


def test_pack(device):
    make("in", {**pictures("a.png", "b.png", "c.png"), "a.txt": b"caption"})
    run("in -o loose -f jpeg,webp --sidecars txt")
    line = f"in -o out -d {device} -f jpeg,webp --sidecars txt --pack 2 --resume"
    rows = rows_of(line)
    assert names_in("out/000000.tar") == ["a.jpg", "a.webp", "a.txt", "b.jpg", "b.webp"]
    assert dict(members_of("out/000000.tar") + members_of("out/000001.tar")) == contents("loose")
    assert [output["output"] for output in rows[2]["outputs"]] == ["out/000001.tar/c.jpg", "out/000001.tar/c.webp"]
    assert without_ran(rows_of(line)) == without_ran(rows)


def test_a_dry_run_lists_every_output():
    make("in", pictures("a.png"))
    assert run(f"in -o out {TWO} --dry-run").stdout.startswith(b"in/a.png -> out/a-s.png, out/a-l.png\n")
    assert not Path("out").exists()
    run(f"in -o out {TWO}")
    os.unlink("out/a-l.png")
    shown = run(f"in -o out {TWO} --dry-run --resume --overwrite").stdout
    assert shown.startswith(b"in/a.png -> out/a-s.png (done already), out/a-l.png\n")


def test_the_summary_names_optimize_when_outputs_grow():
    Path("in").mkdir()
    Image.new("1", (300, 200)).save("in/page.png", optimize=True)
    Image.open("in/page.png").save("in/raw.bmp")
    assert b"1 output came out larger than its input; --optimize" in run("in -o one").stderr
    assert b"2 outputs came out larger than their inputs; --optimize" in run("in/page.png -o two -f png,tiff").stderr
    for quiet in ("in -o one --resume", "in -o small --optimize", "in -o arrays -f npy", "in -o hushed --quiet"):
        assert b"--optimize" not in run(quiet).stderr
