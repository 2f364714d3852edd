"""write_seeds.py NAME FOLDER: writes what seeds() yields in fuzz_NAME.py, which may use the helpers of tests/cli."""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))

name, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
if (HERE / f"fuzz_{name}.py").exists():
    for index, seed in enumerate(importlib.import_module(f"fuzz_{name}").seeds()):
        (folder / f"seed-{index}").write_bytes(seed)
