"""The system's libraries, found through pkg-config."""

import os
import subprocess
from typing import Any

from SCons.Script import Exit

REQUIRED = ("libjpeg", "libpng", "libdeflate", "stb")
# Each that is found defines IP_WITH_<NAME>.
OPTIONAL = {
    "webp": ("libwebp", "libwebpdemux", "libwebpmux"),
    "tiff": ("libtiff-4",),
    "heif": ("libheif",),
    "lcms": ("lcms2",),
}


def use(env: Any, *packages: str) -> bool:
    """Adds the packages' flags, or returns False when one is missing."""
    command = [os.environ.get("PKG_CONFIG", "pkg-config"), "--cflags", "--libs", *packages]
    found = subprocess.run(command, capture_output=True, text=True, check=False)
    if found.returncode != 0:
        return False
    flags = env.ParseFlags(found.stdout)
    # As system headers they raise no warnings of ours.
    env.Append(CCFLAGS=[f"-isystem{folder}" for folder in flags["CPPPATH"]])
    # stb_image is compiled from its header, without the readers that imgpipe replaces.
    env.AppendUnique(LIBS=[name for name in flags["LIBS"] if name != "stb"], LIBPATH=flags["LIBPATH"])
    return True


def configure(env: Any) -> None:
    for package in REQUIRED:
        if not use(env, package):
            Exit(f"{package} was not found; scripts/setup installs what the build needs")
    left_out = set(filter(None, env["without"].split(",")))
    if not left_out <= OPTIONAL.keys():
        Exit(f"`without` takes some of {', '.join(OPTIONAL)}")
    for name, packages in OPTIONAL.items():
        if name not in left_out and use(env, *packages):
            env.Append(CPPDEFINES=[f"IP_WITH_{name.upper()}"])
        else:
            print(f"Building without {packages[0]}.")
