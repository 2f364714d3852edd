"""Uncompressed files, whose rows either device takes straight from the file."""

import cv2
import numpy as np
from converting import assert_decodes, assert_refused
from handmade import tiff
from tiffs import book, written

KEEP = ("--depth", "keep")


def noise(width, channels, dtype=np.uint8, height=9):
    chance = np.random.default_rng([width, channels])
    return chance.integers(np.iinfo(dtype).max + 1, size=(height, width, channels), dtype=dtype)


def pnm(array, comment=""):
    height, width, channels = array.shape
    head = f"P{5 + (channels > 1)} #{comment}\n{width} {height} {np.iinfo(array.dtype).max}\n"
    return head.encode() + array.astype(array.dtype.newbyteorder(">")).tobytes()


def in_strips(array, places):
    """Of three rows each, stored in this order."""
    stored = np.concatenate([array[3 * strip : 3 * strip + 3] for strip in places])
    size = stored[:3].nbytes
    offsets = [8 + size * places.index(strip) for strip in range(len(places))]
    return tiff(stored, tags={273: offsets, 278: [3], 279: [size] * len(places)})


def test_rows_of_any_length_start_and_byte_order_are_decoded_where_the_stages_run(device, tmp_path):
    cases = {}
    for dtype in np.uint8, np.uint16:
        for width in 1, 5, 16, 37, 1030:
            for channels in 1, 2, 3, 4:
                array, name = noise(width, channels, dtype), f"{dtype.__name__}-{width}-{channels}"
                alpha = {} if channels % 2 else {338: [2]}
                cases[f"{name}-little.tif"] = (tiff(array, "<", tags=alpha), array)
                cases[f"{name}-big.tif"] = (tiff(array, ">", tags=alpha), array)
                for shift in range(4 * (channels % 2)):
                    cases[f"{name}-{shift}.pnm"] = (pnm(array, " " * shift), array)
    plate = noise(301, 1, np.uint16, height=200)
    cases["opencv.tif"] = (cv2.imencode(".tif", plate, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tobytes(), plate)
    cases["imagej.tif"] = (written(plate[..., 0], imagej=True, byteorder=">"), plate)
    cases["bigtiff.tif"] = (written(plate[..., 0], bigtiff=True, rowsperstrip=7), plate)
    cases["strips.tif"] = (in_strips(noise(21, 3), [0, 1, 2]), noise(21, 3))
    results = assert_decodes(tmp_path, cases, *KEEP, device=device)
    assert {result.row["ran"]["decode"] for result in results.values()} == {device}


def test_rows_that_only_look_plain_are_left_to_the_format_s_reader(device, tmp_path):
    gray, colour, deep = noise(21, 1), noise(21, 3), noise(21, 1, np.uint16)
    reversed_bits = np.packbits(np.unpackbits(gray, axis=2), axis=2, bitorder="little")
    page = noise(100, 1, height=100)[..., 0]
    cases = {
        "shuffled.tif": (in_strips(colour, [0, 2, 1]), colour),
        "fill-order.tif": (tiff(gray, tags={266: [2]}), reversed_bits),
        "white.tif": (tiff(gray, tags={262: [0]}), ~gray),
        "planes.tif": (tiff(colour, planes=True), colour),
        "band.tif": (tiff(noise(21, 4), tags={338: [0]}), noise(21, 4)[..., :3]),
        "premultiplied.tif": (tiff(np.array([[[10, 51]]], np.uint8), tags={338: [1]}), np.array([[[50, 51]]])),
        "reduced.tif": (tiff(deep), np.round(deep / 257).astype(int)),
        "first-of-many.tif": (book([(page, {})] * 4), page),
        "scaled.pgm": (b"P5 2 1 51\n\x0a\x33", np.array([[50, 255]])),
        "trailer.pgm": (pnm(gray) + b"more", gray),
    }
    results = assert_decodes(tmp_path, cases, device=device)
    assert {result.row["ran"]["decode"] for result in results.values()} == {"cpu"}


def test_rows_that_leave_the_file_are_refused(device, tmp_path):
    whole = written(noise(40, 1, height=40)[..., 0], rowsperstrip=10)
    cases = {
        "cut.tif": (whole[:-1], "TIFF is truncated"),
        "far.tif": (tiff(noise(21, 1), tags={273: [1 << 31]}), "TIFF is truncated"),
        "cut.pgm": (pnm(noise(21, 1))[:-1], "PNM is truncated"),
    }
    assert_refused(tmp_path, cases, device=device)
