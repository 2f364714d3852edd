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
    if packages != ("stb",):
        env.AppendUnique(LIBS=[name for name in flags["LIBS"] if name not in LOADED], LIBPATH=flags["LIBPATH"])
    return True


def _folder_of(package: str, variable: str) -> Path:
    return Path(_pkg_config(f"--variable={variable}", package).stdout.strip())


def private_name(soname: str) -> str:
    """What a package calls its own copy of a library."""
    stem, _, version = soname.partition(".so")
    return f"{stem.removesuffix('-imgpipe')}-imgpipe.so{version}"


def _to_load(env: Any, name: str) -> Path:
    """The library's path, ending in the name that imgpipe opens."""
    folder = _folder_of(LOADED[name], "libdir")
    soname = ".".join((folder / f"lib{name}.so").resolve().name.split(".")[:3])
    if not env["portable"]:
        return folder / soname
    # The link lets the programs run before they are packaged.
    link = folder / private_name(soname)
    if not link.exists():
        link.symlink_to(soname)
    return link


def configure(env: Any) -> None:
    for package in REQUIRED:
        if not use(env, package):
            Exit(f"{package} was not found; scripts/setup installs what the build needs")
    env["LOADED_LIBRARIES"] = [_to_load(env, "archive")]
    env["STB_HEADER"] = _folder_of("stb", "includedir") / "stb_image.h"
    env.AppendUnique(LIBS=["gif"])  # giflib comes without a file for pkg-config
    left_out = set(filter(None, env["without"].split(",")))
    if not left_out <= OPTIONAL.keys():
        Exit(f"`without` takes some of {', '.join(OPTIONAL)}")
    for name, packages in OPTIONAL.items():
        if name not in left_out and use(env, *packages):
            env.Append(CPPDEFINES=[f"IP_WITH_{name.upper()}"])
            if name in LOADED:
                env["LOADED_LIBRARIES"].append(_to_load(env, name))
        else:
            print(f"Building without {packages[0]}.")
