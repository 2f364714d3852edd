"""The system's libraries, found through pkg-config."""

import os
import subprocess
from pathlib import Path
from typing import Any

from SCons.Script import Exit

REQUIRED = ("libjpeg", "libturbojpeg", "libpng", "libdeflate", "zlib", "stb", "libarchive", "expat")
# Each that is found defines IP_WITH_<NAME>.
OPTIONAL = {
    "webp": ("libwebp", "libwebpdemux", "libwebpmux"),
    "tiff": ("libtiff-4",),
    "heif": ("libheif",),
    "avif": ("libavif >= 0.11",),
    "lcms": ("lcms2",),
}
# These take long to load, so src/codec/loaded.c does that when a file needs one.
LOADED = {"tiff": "libtiff-4", "heif": "libheif", "avif": "libavif", "archive": "libarchive"}


def _pkg_config(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def use(env: Any, *packages: str) -> bool:
    """Adds the packages' flags, or returns False when one is missing."""
    found = _pkg_config("--cflags", "--libs", *packages)
    if found.returncode != 0:
        return False
    flags = env.ParseFlags(found.stdout)
    # As system headers they raise no warnings of ours.
    env.Append(CCFLAGS=[f"-isystem{folder}" for folder in flags["CPPPATH"]])
    # stb_image is compiled from its header, without the readers that imgpipe replaces.
    env.AppendUnique(LIBS=[name for name in flags["LIBS"] if name not in ("stb", *LOADED)], LIBPATH=flags["LIBPATH"])
    return True


def _by_soname(name: str) -> Path:
    """The library's path, ending in libNAME.so.MAJOR."""
    folder = Path(_pkg_config("--variable=libdir", LOADED[name]).stdout.strip())
    full_name = (folder / f"lib{name}.so").resolve().name
    return folder / ".".join(full_name.split(".")[:3])


def configure(env: Any) -> None:
    for package in REQUIRED:
        if not use(env, package):
            Exit(f"{package} was not found; scripts/setup installs what the build needs")
    env["LOADED_LIBRARIES"] = [str(_by_soname("archive"))]
    env.AppendUnique(LIBS=["gif"])  # giflib comes without a file for pkg-config
    left_out = set(filter(None, env["without"].split(",")))
    if not left_out <= OPTIONAL.keys():
        Exit(f"`without` takes some of {', '.join(OPTIONAL)}")
    for name, packages in OPTIONAL.items():
        if name not in left_out and use(env, *packages):
            env.Append(CPPDEFINES=[f"IP_WITH_{name.upper()}"])
            if name in LOADED:
                env["LOADED_LIBRARIES"].append(str(_by_soname(name)))
        else:
            print(f"Building without {packages[0]}.")
