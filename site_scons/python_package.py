"""`scons python`: the Python package, ready to import from BUILD_DIR/python. `scons wheel`: its wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bundle
import carrying
import notices
from installation import SHARED_NAME, SONAME, VERSION, Contents
from product import Product
from SCons.Script import Action

METADATA = f"""Metadata-Version: 2.1
Name: imgpipe
Version: {VERSION}
Summary: Batch image processing with Pillow's pixels, on the CPU and the GPU
License: MIT; the libraries that it carries are listed in licenses/NOTICE
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

"""
WHEEL = "Wheel-Version: 1.0\nGenerator: scons\nRoot-Is-Purelib: false\nTag: py3-none-linux_{machine}\n"


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _pack_tighter(wheel: Path, scratch: Path) -> None:
    """7-Zip's deflate saves 2% over zlib's best, which keeps the wheel under its 30 MB."""
    _run(sys.executable, "-m", "wheel", "unpack", wheel, "-d", scratch)
    wheel.unlink()
    (root,) = scratch.iterdir()
    _run("7zz", "a", "-tzip", "-mx=7", wheel.resolve(), *sorted(root.resolve().iterdir()))


def _make_wheel(env: Any, package: Path, scratch: Path, folder: Path) -> None:
    name = f"imgpipe-{VERSION}"
    root = scratch / "root"
    shutil.copytree(package, root / "imgpipe", ignore=shutil.ignore_patterns("__pycache__"))
    libraries = carrying.chosen(env, package / SONAME)
    carrying.carry(libraries, [root / "imgpipe" / SONAME, root / "imgpipe/imgpipe"], root / "imgpipe.libs")
    (root / f"{name}.data/scripts").mkdir(parents=True)
    shutil.copyfile("packaging/launcher.py", root / f"{name}.data/scripts/imgpipe")
    (root / f"{name}.data/scripts/imgpipe").chmod(0o755)
    (root / f"{name}.dist-info").mkdir()
    (root / f"{name}.dist-info/METADATA").write_bytes(METADATA.encode() + Path("README.md").read_bytes())
    (root / f"{name}.dist-info/WHEEL").write_text(WHEEL.format(machine=env["MACHINE"]))
    notices.write(env, libraries, root / f"{name}.dist-info/licenses")
    shutil.copyfile("LICENSE", root / f"{name}.dist-info/licenses/LICENSE")
    _run(sys.executable, "-m", "wheel", "pack", root, "-d", scratch)
    # With nothing left to add, this finds the oldest manylinux that the wheel runs on.
    _run(sys.executable, "-m", "auditwheel", "repair", "-z9", *scratch.glob("*.whl"), "-w", bundle.emptied(folder))
    if env["portable"]:
        _pack_tighter(next(folder.glob("*.whl")), scratch / "repaired")


def declare(env: Any, product: Product, contents: Contents) -> None:
    package = env["build_dir"].Dir("python/imgpipe")
    sources = [path for path in sorted(Path("src/python/imgpipe").iterdir()) if path.is_file()]
    library = env.InstallAs(package.File(SONAME), contents.libraries[SHARED_NAME])
    # This command uses the library beside it, so that a wheel holds the kernels once.
    command = env.Program(package.File("imgpipe"), product.command_objects + library, RPATH=[env.Literal("\\$$ORIGIN")])
    files = env.NoCache(env.Install(package, list(map(str, sources))), library, command)
    env["INSTALLSTR"] = "copy $TARGET"

    def wheel(target: list[Any], source: list[Any], env: Any) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            _make_wheel(env, Path(package.abspath), Path(scratch), Path(env["build_dir"].abspath, "wheel"))

    env.AlwaysBuild(env.Alias("wheel", env.Alias("python", files), Action(wheel, "wheel into $build_dir/wheel")))
