"""Rewrites the generated parts of the docs from `imgpipe help --json`, and pictures each stage by running it.

    .venv/bin/python scripts/generate_docs.py [PROGRAM [DESTINATION]]

In a page, such a part stands between <!-- generated: NAME --> and <!-- end -->.
"""

import json
import re
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms

ROOT = Path(__file__).resolve().parents[1]
PAGES = ("README.md", "docs/command.md", "docs/stages.md", "docs/internals/patterns.md")
GALLERY_COLUMNS = 6
# What many parameters accept is spelled out once, at the top of docs/stages.md.
SHORTER = {
    "a CSS colour name, transparent, #rrggbb or #rrggbbaa": "a colour",
    "N or WxH, in pixels from 1 to 67108864": "a size",
    ", separated by /": "",
}
# The primaries of Rec. 2020 as ICC colorants, which are X, Y and Z under D50.
WIDE_GAMUT = {b"rXYZ": (0.6734, 0.2790, -0.0019), b"gXYZ": (0.1657, 0.6753, 0.0300), b"bXYZ": (0.1251, 0.0456, 0.7969)}

Facts = dict[str, Any]


@dataclass
class Illustration:
    before: str  # file names in docs/pictures/
    after: str
    remark: str = ""


def wide_gamut_profile() -> bytes:
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, colorant in WIDE_GAMUT.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(part * 65536) for part in colorant))
    return bytes(profile)


class Illustrator:
    """Shows a stage on the first sample that it changes: a photograph, or one with alpha, a profile or 16 bits."""

    def __init__(self, program: Path, pictures: Path, scratch: Path) -> None:
        self.program, self.pictures, self.scratch = program, pictures, scratch
        photo = scratch / "photo.png"
        self.run(ROOT / "assets/lake.jpg", "-p", "resize:fit=360", "-o", photo)
        Image.open(photo).save(scratch / "tagged.png", icc_profile=wide_gamut_profile())
        Image.fromarray(np.asarray(Image.open(photo).convert("L")).astype(np.uint16) * 257).save(scratch / "deep.png")
        plain, logo = self.publish(photo, "", "source.jpg"), ROOT / "assets/logo.png"
        self.samples = [
            (photo, plain, ""),
            (logo, self.publish(logo, "", "source-alpha.png"), "The source has alpha."),
            (scratch / "tagged.png", plain, "The source has a wide-gamut profile, and is shown without it."),
            (scratch / "deep.png", self.publish(photo, "gray", "source-deep.jpg"), "The source has 16 bits."),
        ]

    def run(self, *arguments: str | Path) -> bytes:
        return subprocess.check_output([self.program, "-d", "cpu", "--depth", "keep", "--quiet", *arguments], cwd=ROOT)

    def publish(self, sample: Path, pipeline: str, name: str) -> str:
        self.run(sample, "-p", pipeline, "-o", self.pictures / name, "--subsampling", "444", "--metadata", "none")
        return name

    def illustrate(self, stage: Facts) -> Illustration:
        if stage["measures"]:
            return self.illustrate_measurement(stage)
        example, name = stage["examples"][0], f"{stage['name']}.jpg"
        for sample, before, remark in self.samples:
            row = json.loads(self.run(sample, "-p", example, "-o", self.scratch / "result.npy", "--report", "-"))
            if "reason" in row:
                return Illustration(before, before, f"This source is dropped, because its {row['reason']}.")
            result = np.load(self.scratch / "result.npy")
            if result.dtype != np.uint8:
                levels = (result - result.min()) / np.ptp(result) * 255
                Image.fromarray(levels.round().astype(np.uint8)).save(self.scratch / "floats.png")
                remark = f"The result holds floats from {result.min():.3g} to {result.max():.3g}."
                return Illustration(before, self.publish(self.scratch / "floats.png", "", name), remark)
            if not np.array_equal(result, np.asarray(Image.open(sample))):
                return Illustration(before, self.publish(sample, example, name), remark)
        raise SystemExit(f"{example} changes none of the samples")

    def illustrate_measurement(self, stage: Facts) -> Illustration:
        name, (sample, before, _) = stage["name"], self.samples[0]
        if any(parameter["name"] == "plot" for parameter in stage["parameters"]):
            self.run(sample, "-p", f"{name}:plot={json.dumps(str(self.pictures / name) + '.png')}")
            return Illustration(before, f"{name}.png", "The second picture is what `plot=` draws.")
        after = before
        if name == "deskew":  # which leaves a photograph alone
            sample, crooked = self.scratch / "page.png", "resize:fit=400 rotate:5,expand=no crop:280x340"
            self.run(ROOT / "assets/scan.jpg", "-p", crooked, "-o", sample)
            before, after = self.publish(sample, "", "source-page.jpg"), self.publish(sample, name, f"{name}.jpg")
        measured = json.loads(self.run(sample, "-p", name), parse_float=lambda text: round(float(text), 2))[name]
        return Illustration(before, after, f"The report gets, here rounded, `{json.dumps({name: measured})}`.")


def cell(text: str) -> str:
    return re.sub(r"([|*<_])", r"\\\1", text)


def capitalised(text: str) -> str:
    """Unless it begins with a list of names, such as a/b/c."""
    return text if text[1] == "/" else text[0].upper() + text[1:]


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def option_tables(options: list[Facts]) -> str:
    groups: dict[str, list[list[str]]] = {}
    for option in options:
        if option["heading"]:
            rows = groups[option["heading"]] = []
        short = f"-{option['letter']}, " if option["letter"] else ""
        label = f"{short}--{option['name']} {option['value'] or ''}".strip()
        rows.append([f"`{label}`", cell(option["help"])])
    return "\n\n".join(f"### {heading}\n\n{table(['Option', 'Meaning'], rows)}" for heading, rows in groups.items())


def parameter_row(parameter: Facts) -> list[str]:
    label = f"[{parameter['name']}=]" if parameter["positional"] else f"{parameter['name']}="
    default = "required" if parameter["required"] else f"`{parameter['default']}`" if parameter["default"] else ""
    accepts = parameter["accepts"]
    for long, short in SHORTER.items():
        accepts = accepts.replace(long, short)
    return [f"`{label}`", cell(capitalised(parameter["summary"])), cell(accepts), default]


def stage_section(stage: Facts, shown: Illustration) -> str:
    example = stage["examples"][0]
    parts = [f"### {stage['name']}", cell(f"{stage['summary']}. {stage['description']}")]
    parts.append(f"![The source](pictures/{shown.before}) ![After {stage['name']}](pictures/{shown.after})")
    parts.append(f"`{example}`. {shown.remark}".strip())
    if stage["parameters"]:
        parts.append(table(["Parameter", "Meaning", "Values", "Default"], [*map(parameter_row, stage["parameters"])]))
    if stage["examples"][1:]:
        parts.append(f"More examples: {', '.join(f'`{other}`' for other in stage['examples'][1:])}.")
    return "\n\n".join(parts)


def stage_index(stages: list[Facts]) -> str:
    rows = [
        [f"[`{stage['name']}`](#{stage['name']})", cell(stage["summary"]), cell(stage["equal_to"] or "")]
        for stage in stages
    ]
    return table(["Stage", "What it does", "Equal to"], rows)


def stages_by_pattern(stages: list[Facts]) -> str:
    names: dict[str, list[str]] = {}
    for stage in stages:
        names.setdefault(stage["pattern"], []).append(f"`{stage['name']}`")
    rows = [[cell(pattern), ", ".join(names[pattern])] for pattern in sorted(names, key=str.lower)]
    return table(["Pattern", "Stages"], rows)


def gallery(shown: dict[str, Illustration], pictures: Path) -> str:
    def tile(label: str, picture: str) -> str:
        width, height = Image.open(pictures / picture).size
        scale = min(1 / 3, 120 / max(width, height))
        return f'<img src="docs/pictures/{picture}" width="{round(width * scale)}" alt=""><br>{label}'

    tiles = [tile("the source", "source.jpg")]
    tiles += [tile(f"[`{name}`](docs/stages.md#{name})", illustration.after) for name, illustration in shown.items()]
    tiles += [""] * (-len(tiles) % GALLERY_COLUMNS)
    rows = [tiles[first : first + GALLERY_COLUMNS] for first in range(0, len(tiles), GALLERY_COLUMNS)]
    return table([""] * GALLERY_COLUMNS, rows).replace("---", ":-:", GALLERY_COLUMNS)


def main(program: Path, destination: Path) -> None:
    facts = json.loads(subprocess.check_output([program, "help", "--json"]))
    stages, pictures = facts["stages"], destination / "docs/pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        illustrator = Illustrator(program, pictures, Path(scratch))
        shown = {stage["name"]: illustrator.illustrate(stage) for stage in stages}
    parts = {
        "options": option_tables(facts["options"]),
        "index": stage_index(stages),
        "patterns": stages_by_pattern(stages),
        "stages": "\n\n".join(stage_section(stage, shown[stage["name"]]) for stage in stages),
        "gallery": gallery(shown, pictures),
    }
    for page in PAGES:
        text = re.sub(
            r"(?s)(<!-- generated: (\w+) -->).*?(<!-- end -->)",
            lambda found: f"{found[1]}\n\n{parts[found[2]]}\n\n{found[3]}",
            (ROOT / page).read_text(),
        )
        (destination / page).parent.mkdir(exist_ok=True)
        (destination / page).write_text(text)


if __name__ == "__main__":
    given = [Path(argument).resolve() for argument in sys.argv[1:]]
    main(given[0] if given else ROOT / "build/imgpipe", given[1] if given[1:] else ROOT)
