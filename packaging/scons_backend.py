"""Lets pip build imgpipe. SCons's options come from `--config-settings cuda_arch=90`, or from IMGPIPE_SCONS_OPTIONS."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

Settings = dict[str, str] | None


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    options = dict(option.split("=", 1) for option in shlex.split(os.environ.get("IMGPIPE_SCONS_OPTIONS", "")))
    options = {"build_dir": "build-wheel", **options, **(config_settings or {})}
    arguments = [f"{name}={value}" for name, value in options.items()]
    subprocess.run([sys.executable, "-m", "SCons", "-Q", *arguments, "wheel"], check=True)
    (wheel,) = Path(options["build_dir"], "wheel").iterdir()
    shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """What git tracks."""
    version = re.findall(r'#define IMGPIPE_VERSION "(.*)"', Path("src/include/imgpipe.h").read_text())[0]
    name = f"imgpipe-{version}"
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive, tempfile.TemporaryDirectory() as own:
        for path in subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]:
            archive.add(path, f"{name}/{path}")
        Path(own, "PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: imgpipe\nVersion: {version}\n")
        archive.add(Path(own, "PKG-INFO"), f"{name}/PKG-INFO")
    return f"{name}.tar.gz"
