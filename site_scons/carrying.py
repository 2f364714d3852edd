"""Puts the libraries that a package needs beside it, where they clash with no other copy in the same process."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from libraries import private_name
from origins import origin_of

# The C library must match the machine's loader, and NVIDIA's libraries its driver.
THE_MACHINES_OWN = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|cuda|npp.*|nvjpeg))\.so")
CXX_RUNTIME = "libstdc++.so.6"


def with_their_needs(binaries: Iterable[Path], loaded: Iterable[Path]) -> list[Path]:
    """The loaded libraries, and all that they and the binaries need, except what every machine has."""
    listing = subprocess.check_output(["ldd", *binaries, *loaded], text=True)
    needed = {path.name: path for path in [*loaded, *map(Path, re.findall(r"=> (/.*) \(0x", listing))]}
    return [path for name, path in needed.items() if not THE_MACHINES_OWN.match(name)]


def chosen(env: Any, built: Path) -> list[Path]:
    """From a system's own libraries, only those that imgpipe is linked to: Debian's others bring GPL code along."""
    if env["portable"]:
        return with_their_needs([built], env["LOADED_LIBRARIES"])
    return [path for path in with_their_needs([built], []) if path.name != CXX_RUNTIME]


def _as_published(library: Path) -> Path:
    """libheif would otherwise load plug-ins from the folder in which the package was built."""
    origin = origin_of(library)
    return origin.unpacked / "lib" / library.resolve().name if origin and origin.unpacked else library


def _patch(binary: Path, *options: str | Path) -> None:
    subprocess.run(["patchelf", *options, binary], check=True)


def _needs(binary: Path) -> list[str]:
    return subprocess.check_output(["patchelf", "--print-needed", binary], text=True).split()


def _rename_cxx_runtime(runtime: Path, binaries: list[Path]) -> None:
    """The loader merges some symbols of two libstdc++ however they are loaded, which breaks streams in both."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", "--without-symbol-versions", runtime], text=True)
    kinds = {name: kind for _, kind, name in map(str.split, listing.splitlines())}
    versions = "|".join(re.escape(name) for name, kind in kinds.items() if kind == "A")
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{name} ip{name}\n" for name, kind in kinds.items() if kind != "A")
        table.flush()
        for binary in binaries:
            if binary == runtime or CXX_RUNTIME in _needs(binary):
                _patch(binary, "--rename-dynamic-symbols", table.name)
                # Under their own names, auditwheel would take its versions for demands on the machine.
                pattern = f"(?<=\0)(?:{versions})\0".encode()
                binary.write_bytes(re.sub(pattern, lambda name: name[0].lower(), binary.read_bytes()))


def carry(libraries: list[Path], binaries: list[Path], folder: Path) -> None:
    """Copies the libraries into the folder under private names, and makes the binaries use them."""
    folder.mkdir(exist_ok=True)
    copies = {library.name: folder / private_name(library.name) for library in libraries}
    for library in libraries:
        shutil.copyfile(_as_published(library), copies[library.name])
    everything = [*binaries, *copies.values()]
    subprocess.run(["strip", "--strip-unneeded", *everything], check=True)
    if CXX_RUNTIME in copies:
        _rename_cxx_runtime(copies[CXX_RUNTIME], everything)
    for copy in copies.values():
        _patch(copy, "--set-soname", copy.name)
    for binary in everything:
        for name in copies.keys() & _needs(binary):
            _patch(binary, "--replace-needed", name, copies[name].name)
        beside = os.path.relpath(folder, binary.parent)
        _patch(binary, "--force-rpath", "--set-rpath", "$ORIGIN" if beside == "." else f"$ORIGIN:$ORIGIN/{beside}")
