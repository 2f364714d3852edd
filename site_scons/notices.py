"""The licences of other people's code in a package: a folder of texts for each part, and a NOTICE that lists them."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from origins import Origin, origin_of, origins_in_cuda
from SCons.Script import Exit

PREAMBLE = """imgpipe is under the MIT licence. This package also holds the parts below. Each has its licence in the
folder of its name, and its source at the place given.

This software is based in part on the work of the Independent JPEG Group. It may contain source code provided by NVIDIA
Corporation. A part under the LGPL is a shared library of its own, which you may replace with your own build.
"""


def _is_under_gpl(origin: Origin) -> bool:
    """GCC's runtime libraries are not, for a program that uses them: their exception lifts it."""
    return bool(re.search(r"\bA?GPL", origin.licence)) and "GCC-exception" not in origin.licence


def _origins(env: Any, libraries: Iterable[Path]) -> list[Origin]:
    files = [*libraries, env["STB_HEADER"]]
    found = {origin_of(path) or Origin(path.name, "", "", "the system that built this", ()) for path in files}
    if env["cuda"] == "yes":
        found.update(origins_in_cuda(env["CUDA_TOOLKIT"], env["CUDA_VERSION"]))
    return sorted(found, key=lambda origin: origin.package.lower())


def write(env: Any, libraries: Iterable[Path], folder: Path) -> None:
    """For these libraries, and for what is compiled into imgpipe itself."""
    origins = _origins(env, libraries)
    if under_gpl := [origin.package for origin in origins if _is_under_gpl(origin)]:
        Exit(f"a package may hold no code under the GPL, but this one would hold {', '.join(under_gpl)}")
    if unknown := [origin.package for origin in origins if not origin.texts]:
        # A build for one's own use, as `pip install` makes, must work on any system.
        (Exit if env["portable"] else print)(f"No licence was found for {', '.join(unknown)}; do not pass this on.")
    entries = [PREAMBLE]
    for origin in origins:
        for text in origin.texts:
            (folder / origin.package).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / origin.package / text.name)
        licence = f" ({origin.licence})" if origin.licence else ""
        entries.append(f"{origin.package} {origin.version}{licence}\n    {origin.source}\n")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "NOTICE").write_text("\n".join(entries))
