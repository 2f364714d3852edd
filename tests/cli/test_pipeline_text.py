"""The pipeline's grammar, and what a mistake in it is told."""

import json
import shutil

import pytest
from command import ROOT, imgpipe, parse_rows

LOGO = ROOT / "assets/logo.png"


def complaint_about(pipeline):
    return imgpipe(LOGO, "-o", "-", "-f", "npy", "-p", pipeline, status=2).stderr.decode().splitlines()


def result_of(pipeline, **options):
    return imgpipe(LOGO, "-o", "-", "-f", "npy", "-p", pipeline, "-d", "cpu", **options).stdout


@pytest.mark.parametrize(
    ("pipeline", "words", "underlined"),
    [
        ("gray blurr:3 transpose", "unknown stage 'blurr'; did you mean 'blur'?", "blurr"),
        ("grey", "did you mean 'gray'?", "grey"),
        ("grayscale", "did you mean 'gray'?", "grayscale"),
        ("Resize:fit=9", "did you mean 'resize'?", "Resize"),
        ("gray hist", "did you mean 'histogram'?", "hist"),
        ("tarnspose", "did you mean 'transpose'?", "tarnspose"),
        ("xyzzy", "`imgpipe help` lists them", "xyzzy"),
        ("gray,blur", "spaces separate stages", "gray,blur"),
        ("blur=3", "a colon starts their values", "blur=3"),
        ("blur 3", "a colon starts their values, as in blur:3", "3"),
        ("blur radius=3", "a colon starts their values, as in blur:3", "radius=3"),
        ("gray | blur", "spaces separate stages", "|"),
        ("blur: 3", "a value must follow the colon", ":"),
        ("resize:fit=9, filter=box", "a value must follow the comma", ","),
        ("negate", "did you mean 'invert'?", "negate"),
        ("Thumbnail:100", "did you mean 'resize'?", "Thumbnail"),
        ("stats:as=a,as=b", "as is given twice", "b"),
        ("resize:fti=9", "unknown parameter 'fti'; did you mean 'fit'?", "fti"),
        ("resize:fit=9,quality=3", "`imgpipe help resize` lists them", "quality"),
        ("resize:fit=9,filter=lancos", "did you mean 'lanczos'?", "lancos"),
        ("flip:horizonal", "did you mean 'horizontal'?", "horizonal"),
        ("resize:800", "resize:fit=800", "resize:800"),
        ("gray blur:1001 gray", "a whole number from 0 to 1000", "1001"),
        ("blur:-1", "from 0 to 1000", "-1"),
        ("blur:1.5", "a whole number", "1.5"),
        ("blur:99999999999999999999", "from 0 to 1000", "99999999999999999999"),
        ("gaussian:nan", "a number from", "nan"),
        ("gaussian:1e999", "a number from", "1e999"),
        ("crop:10x", "N or WxH", "10x"),
        ("crop:0x5", "N or WxH", "0x5"),
        ("crop", "crop needs its size, as in crop:", "crop"),
        ("crop:5,x=1,x=2", "x is given twice", "2"),
        ("convolve:1,2,1", "/ separates the items of a list", "2"),
        ("pad:9,color=#12345", "#rrggbb", "#12345"),
        ("gray:1", "gray takes no value", "1"),
        ("planar gray", "gray cannot follow planar", "gray"),
        ("normalize blur", "blur cannot follow normalize", "blur"),
        ("gray srgb", "srgb cannot follow gray, which changes colours", "srgb"),
        ("gamma:2 crop:9 srgb", "srgb cannot follow gamma", "srgb"),
        ("histogram gray histogram", "as=NAME", "histogram"),
        ("histogram:as=width", "already has a field 'width'", "histogram:as=width"),
        ('histogram:as="open', "closing quote is missing", '"open'),
        ('histogram:as="a"b', "must follow the closing quote", '"a"'),
        ("overlay:absent.png", "absent.png", "overlay:absent.png"),
        ("histogram:as=größe blurr", "unknown stage", "blurr"),
        ("gray\n\tblurr", "unknown stage", "blurr"),
        ("gray " * 100 + "blurr" + " gray" * 100, "unknown stage", "blurr"),
        ("gray \x1b[2J", r"unknown stage '\x1b[2J'", r"\x1b[2J"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_explained_and_underlined(pipeline, words, underlined):
    message, excerpt, carets = complaint_about(pipeline)
    assert words in message
    assert "".join(letter for letter, mark in zip(excerpt, carets, strict=False) if mark == "^") == underlined
    assert len(excerpt) < 120 and excerpt.isprintable() and message.isprintable()


@pytest.mark.parametrize(
    ("pipeline", "limit"),
    [
        ("gray " * 257, "256 stages"),
        (" ".join(f"histogram:as=h{i}" for i in range(17)), "16 measuring stages"),
        ("gray" + " " * 65536, "65536 bytes"),
        ("convolve:1/2/1/2/4/2/1/2/1,repeat=100 " * 41, "4096 steps"),
    ],
    ids=["stages", "measurements", "text", "steps"],
)
def test_limits_are_named(pipeline, limit):
    assert f"limit of {limit}" in complaint_about(pipeline)[0]


@pytest.mark.parametrize(
    ("spelling", "plain"),
    [
        (" \t blur:2\r\ngray ", "blur:2 gray"),
        ("blur", "blur:1"),
        ("blur:radius=2", "blur:2"),
        ('blur:"2"', "blur:2"),
        ("crop:y=2,size=9X7,x=+1", "crop:9x7,x=1,y=2"),
        ("gaussian:15e-1", "gaussian:1.5"),
        ("transpose " * 256, ""),
    ],
    ids=lambda value: value[:24],
)
def test_spellings_of_one_pipeline(spelling, plain):
    assert result_of(spelling) == result_of(plain)


def test_quotes_hold_any_file_name_and_any_field_name(tmp_path):
    name = 'a "b", c=d:e\\\n.png'
    shutil.copy(LOGO, tmp_path / name)
    assert result_of(f"overlay:{json.dumps(name)},at=3/4", cwd=tmp_path) == result_of(f'overlay:"{LOGO}",at=3/4')
    [row] = parse_rows(imgpipe(LOGO, "-p", f"histogram histogram:as={json.dumps(name)}").stdout)
    assert row[name] == row["histogram"]
