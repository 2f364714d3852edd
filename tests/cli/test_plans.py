"""The planner's shortcuts, as --dry-run shows them, and what it says of parameters that make no sense together."""

import pytest
from command import imgpipe, parse_rows
from PIL import Image


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (500, 375)).save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


PLANS = {
    "gamma:2 invert levels:10/200 threshold:99": ["gamma+invert+levels+threshold (table): 500x375 RGB -> 500x375 RGB"],
    "flip:vertical rotate:90 crop:100x50 transpose": [
        "flip+rotate+crop+transpose (index map): 500x375 RGB -> 50x100 RGB"
    ],
    "invert invert rgb flatten rotate:90 rotate:270 resize:fit=500": ["the pixels stay as they are"],
    "invert gray invert": [
        "invert (table): 500x375 RGB -> 500x375 RGB",
        "gray: 500x375 RGB -> 500x375 gray",
        "invert (table): 500x375 gray -> 500x375 gray",
    ],
    # The resized image would be 341x256. Rows 16 to 239 of it read rows 23 to 351 of the source.
    "resize:short=256,filter=bilinear invert crop:224": [
        "resize (resize width): 500x375 RGB -> 224x329 RGB",
        "resize (resize height): 224x329 RGB -> 224x224 RGB",
        "invert (table): 224x224 RGB -> 224x224 RGB",
    ],
    "resize:250x100,filter=nearest crop:20": ["resize (nearest): 500x375 RGB -> 20x20 RGB"],
    # A measurement needs the whole image.
    "resize:250x375 stats crop:20": [
        "resize (resize width): 500x375 RGB -> 250x375 RGB",
        "stats: 250x375 RGB",
        "crop (index map): 250x375 RGB -> 20x20 RGB",
    ],
}


@pytest.mark.parametrize("pipeline", PLANS)
def test_dry_run_shows_the_shortened_plan(pipeline, photo):
    shown = imgpipe(photo, "-o", photo.with_suffix(".png"), "-p", pipeline, "--dry-run").stdout.decode()
    assert [line.strip() for line in shown.partition("Plan for")[2].splitlines()[1:]] == PLANS[pipeline]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("resize:512", b"resize:fit=512"),
        ("resize:fit=9,short=9", b"exactly one of"),
        ("levels:200/100", b"must be below"),
        ("recolor:1/2/3/4/5/6/7/8/9/10", b"9 or 12, not 10"),
        ("normalize:mean=0/0,std=1/1/1", b"mean has 2 numbers, but std has 3"),
        ("overlay:absent.png", b"cannot read the mark absent.png: No such file"),
        ("overlay:.", b"an ordinary file"),
        ("pad", b"a size or a border"),
    ],
)
def test_wrong_parameters_are_explained(pipeline, message, photo):
    assert message in imgpipe(photo, "-o", "out.npy", "-p", pipeline, status=2, cwd=photo.parent).stderr


@pytest.mark.parametrize(("pipeline", "noted"), [("pad:600", False), ("pad:600,color=transparent", True)])
def test_black_bars_that_were_not_asked_for_are_noted(pipeline, noted, photo, device):
    run = imgpipe(photo, "-o", photo.with_suffix(".png"), "-p", pipeline, "-d", device, "--report", "-")
    [row] = parse_rows(run.stdout)
    assert row["ran"]["stages"] == device
    assert ["color=white" in note for note in row["notes"]] == [True] * noted
