"""Holds the includes to the layers of docs/architecture.md, and finds circles among the files of one layer."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEARCHED = ("src", "src/include", "filters", "kernels")
INCLUDE = re.compile(r'^#include (["<])(.+)[">]', re.MULTILINE)
COMMAND, HEADER = "src/cli", "src/include"
CUDA_USERS = ("src/gpu/", "kernels/")


def read_layers() -> list[list[str]]:
    """The first column of the table under "Layers", from the top down."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    return [re.findall(r"`([^`]+)`", row.split("|")[1]) for row in section.splitlines() if row.startswith("| `")]


def place_of(path: str, layers: list[list[str]]) -> tuple[int, str]:
    """The row and the entry that name the file most closely."""
    places = [(row, entry) for row, entries in enumerate(layers) for entry in entries if path.startswith(entry)]
    if not places:
        sys.exit(f"{path} belongs to no layer of docs/architecture.md")
    return max(places, key=lambda place: len(place[1]))


def find(name: str, beside: Path) -> str | None:
    found = (folder / name for folder in (beside, *(ROOT / folder for folder in SEARCHED)))
    return next((str(path.relative_to(ROOT)) for path in found if path.is_file()), None)


def complaint(path: str, included: str, layers: list[list[str]]) -> str | None:
    (row, entry), (other_row, other_entry) = place_of(path, layers), place_of(included, layers)
    if entry == COMMAND and other_entry not in (COMMAND, HEADER):
        return "the command uses the public header alone"
    if other_row < row:
        return f"{other_entry} stands above {entry}"
    return None


def module_of(file: Path) -> str:
    """A source counts as one with its header."""
    headers = {".c": [".h"], ".cu": [".cuh", ".h"]}.get(file.suffix, [])
    return str(next(filter(Path.is_file, map(file.with_suffix, headers)), file).relative_to(ROOT))


def main() -> None:
    layers = read_layers()
    complaints = []
    needs: dict[str, set[str]] = {}
    for file in sorted(file for top in ("src", "filters", "kernels") for file in (ROOT / top).rglob("*")):
        if file.suffix not in (".c", ".h", ".cu", ".cuh"):
            continue
        path = str(file.relative_to(ROOT))
        module = module_of(file)
        for bracket, name in INCLUDE.findall(file.read_text()):
            if name.startswith("cuda") and not path.startswith(CUDA_USERS):
                complaints.append(f"{path} includes {name}: only {' and '.join(CUDA_USERS)} see CUDA")
            if included := find(name, file.parent if bracket == '"' else ROOT):
                needs.setdefault(module, set()).update({included} - {module})
                if reason := complaint(path, included, layers):
                    complaints.append(f"{path} includes {name}: {reason}")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        complaints.append("a circle: " + " -> ".join(reversed(error.args[1])))
    if complaints:
        sys.exit("\n".join(complaints))


if __name__ == "__main__":
    main()
