"""What release 1.0 offered and computed. A later release may add to it, and never removes or changes any of it.

The files in 1.0/ are never written again. This recorded them, with that release's program:

    IMGPIPE=PROGRAM PYTHONPATH=tests/cli python3 tests/frozen/released.py FOLDER
"""

import hashlib
import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from command import imgpipe, parse_rows
from PIL import Image

RECORDS = Path(__file__).with_name("1.0")
WIDTH, HEIGHT = 109, 37
PLACES = ("top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right")
# The parameters, words and defaults that no stage's examples use.
MORE_PIPELINES = (
    " ".join(f"overlay:file=assets/logo.png,at={place},opacity=0.5" for place in PLACES),
    "blur:radius=0 flip threshold",
    "erode:radius=1,shape=square dilate:radius=0,shape=square flatten:color=#20406080 pad:111,color=transparent",
    "resize:size=120x50,filter=lanczos crop:size=130x20 rotate:angle=90 flip:direction=vertical",
    "resize:fit=500x20 resize:fill=18 resize:24x24 gamma:gamma=1 levels:range=0/255 median:radius=1",
    "histogram:as=before equalize stats:as=after normalize:type=f32 planar",
)


@cache
def record(name):
    return json.loads((RECORDS / f"{name}.json").read_text())


def includes(now, then):
    """Equal in type and value, but an object may have gained members."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and includes(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(includes, now, then))
    return type(now) is type(then) and now == then


def picture(name, width, height, channels):
    """Noise on a ramp. The noise is a hash's, since NumPy's generators may change."""
    noise = np.frombuffer(hashlib.shake_128(name.encode()).digest(width * height * channels), np.uint8)
    ramp = np.linspace(-90, 200, width).astype(int)[:, None] + np.arange(channels) * 9
    pixels = np.clip(noise.reshape(height, width, channels) // 2 + ramp, 0, 255).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if channels == 1 else pixels)


def write_inputs(folder):
    """The pictures in/1.png to in/4.png by their channels, and the mark that the examples of `overlay` name."""
    for name in ("in", "assets"):
        (folder / name).mkdir()
    for channels in (1, 2, 3, 4):
        picture(str(channels), WIDTH, HEIGHT, channels).save(folder / f"in/{channels}.png", compress_level=0)
    picture("mark", 61, 23, 4).save(folder / "assets/logo.png")


def _digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def _result(row):
    array = np.load(row["output"])
    result = {"array": f"{array.dtype} {array.shape} {_digest(array.tobytes())}"}
    result |= {name: _digest(json.dumps(row[name]).encode()) for name in ("histogram", "before") if name in row}
    return result | {name: row[name] for name in ("stats", "after") if name in row}


def results(pipeline, device, inputs, target):
    """By input. Those that the pipeline refuses are left out, since a later release may take them."""
    options = ("-f", "npy", "-p", pipeline, "-d", device, "--report", "-")
    rows = parse_rows(imgpipe("in", "-o", f"{target}/", *options, cwd=inputs, status=None).stdout)
    rows = [row for row in rows if row["status"] == "ok"]
    assert rows and all(row["ran"]["stages"] == device for row in rows), pipeline
    return {Path(row["input"]).name: _result(row) for row in rows}


def interface(facts):
    """`imgpipe help --json` by name, without its prose."""
    return {
        "options": {
            option["name"]: {"letter": option["letter"], "takes_value": option["value"] is not None}
            for option in facts["options"]
        },
        "stages": {
            stage["name"]: {
                "measures": stage["measures"],
                "parameters": {
                    parameter["name"]: {key: parameter[key] for key in ("default", "required", "positional")}
                    for parameter in stage["parameters"]
                },
            }
            for stage in facts["stages"]
        },
    }


def _write(path, groups):
    """A line for each entry."""

    def lines(entries):
        return "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(entries[key])}" for key in entries) + "\n}"

    path.write_text("{" + ",\n".join(f'"{name}": {lines(entries)}' for name, entries in groups.items()) + "}\n")


def main(folder):
    facts = json.loads(imgpipe("help", "--json").stdout)
    _write(folder / "interface.json", interface(facts))
    pipelines = [example for stage in facts["stages"] for example in stage["examples"]] + list(MORE_PIPELINES)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_inputs(work)
        found = {text: results(text, "cpu", work, work / str(index)) for index, text in enumerate(pipelines)}
    _write(folder / "pixels.json", {"pipelines": found})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
