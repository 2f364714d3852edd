"""--keep-time in every kind of output."""

import os
import tarfile
import zipfile
from pathlib import Path

import pytest
from folders import contents, make, picture, pictures, refused, run
from PIL import Image

pytestmark = pytest.mark.usefixtures("workplace")

SECOND = 10**9
DATES = {
    "a.png": 1_500_000_000 * SECOND + 123_456_000,
    "a.txt": 1_400_000_000 * SECOND,
    "b.ppm": -86400 * SECOND - 1000,
}


def make_dated():
    make("in", {**pictures("a.png", "b.ppm"), "a.txt": b"caption"})
    for name, date in DATES.items():
        os.utime(f"in/{name}", ns=(date, date))


def dates(folder):
    return {name: os.stat(f"{folder}/{name}").st_mtime_ns for name in contents(folder)}


def test_files_variants_and_sidecars():
    make_dated()
    run("in -o out --sidecars txt --keep-time")
    assert dates("out") == DATES
    assert b"2 already done" in run("in -o out --sidecars txt --keep-time --resume").stderr
    run("in/a.png -o many -f png,jpeg --variant s= --keep-time")
    run("in/a.png -o many/named.tif --keep-time")
    assert dates("many") == dict.fromkeys(["a-s.png", "a-s.jpg", "named.tif"], DATES["a.png"])
    run("- -o piped.png --keep-time", input=picture())
    assert os.stat("piped.png").st_mtime_ns > DATES["a.png"]


def test_in_place_is_done_once_though_size_and_date_stay():
    make_dated()
    before = contents("in")
    run("in -o in -p invert --overwrite --keep-time")
    inverted = contents("in")
    assert (dates("in"), len(inverted["b.ppm"])) == (DATES, len(before["b.ppm"]))
    assert inverted["b.ppm"] != before["b.ppm"]
    run("in -o in -p invert --overwrite --keep-time --resume")
    assert contents("in") == inverted


def test_an_original_that_equals_a_replacement_is_still_processed():
    Path("in").mkdir()
    for name, level, date in ("black", 0, 1000), ("white", 255, 2000):
        Image.new("L", (4, 4), level).save(f"in/{name}.pgm")
        os.utime(f"in/{name}.pgm", (date, date))
    run("in/black.pgm -o in -p invert --overwrite --keep-time")
    run("in -o in -p invert --overwrite --keep-time --resume")
    assert [Image.open(f"in/{name}.pgm").getpixel((0, 0)) for name in ("black", "white")] == [255, 0]


def test_archives():
    make_dated()
    with tarfile.open("a.tar", "w") as tar, zipfile.ZipFile("b.zip", "w") as zipped:
        for name in "a.png", "a.txt":
            tar.add(f"in/{name}", name)
            zipped.write(f"in/{name}", name)
    os.utime("a.tar", (5000, 5000))
    seconds = {name: DATES[name] // SECOND for name in ("a.png", "a.txt")}
    run("a.tar b.zip -o out --keep-time")
    run("a.tar -o loose --unpack --keep-time")
    run("in/a.png -o packed --pack 1 --sidecars txt --keep-time")
    for path in "out/a.tar", "packed/000000.tar":
        with tarfile.open(path) as tar:
            assert {info.name: info.mtime for info in tar} == seconds
    with zipfile.ZipFile("b.zip") as given, zipfile.ZipFile("out/b.zip") as made:
        assert [info.date_time for info in made.infolist()] == [info.date_time for info in given.infolist()]
    assert {name: date // SECOND for name, date in dates("loose/a").items()} == seconds
    assert os.stat("out/a.tar").st_mtime == 5000


@pytest.mark.parametrize("target", ["in -o all.npy", "in/a.png -o - -f png", "in -p stats"])
def test_what_has_no_date_is_refused(target):
    make_dated()
    assert "--keep-time needs a file for each input" in refused(f"{target} --keep-time")
