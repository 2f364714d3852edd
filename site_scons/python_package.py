"""`scons python`: the Python package, ready to import from BUILD_DIR/python. `scons wheel`: its wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bundle
from installation import SHARED_NAME, SONAME, VERSION, Contents
from product import Product
from SCons.Script import Action

METADATA = f"""Metadata-Version: 2.1
Name: imgpipe
Version: {VERSION}
Summary: Batch image processing with Pillow's pixels, on the CPU and the GPU
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

"""
WHEEL = "Wheel-Version: 1.0\nGenerator: scons\nRoot-Is-Purelib: false\nTag: py3-none-linux_{machine}\n"


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def _add_licences(env: Any, folder: Path, libraries: list[str]) -> None:
    """auditwheel has given each library's name a hash, as in libjpeg-1a2b3c4d.so.62."""
    folder.mkdir()
    shutil.copyfile("LICENSE", folder / "LICENSE")
    stems = {name.rpartition("-")[0] for name in libraries}
    needed = bundle.needed_libraries([Path(env["build_dir"].abspath, "lib", SHARED_NAME)])
    compiled_in = [Path("/usr/include/stb/stb_image.h")]
    bundle.copy_licences([path for path in needed if path.name.partition(".so")[0] in stems] + compiled_in, folder)
    if env["cuda"] == "yes":
        # For the runtime, as NVIDIA's installer or its Python packages leave it.
        toolkit = Path(env["NVCC"]).resolve().parents[1]
        for licence in [*toolkit.glob("EULA*"), *toolkit.glob("*/nvidia_cuda_runtime*/licenses/*")]:
            shutil.copyfile(licence, folder / f"CUDA-{licence.name}")


def _make_wheel(env: Any, package: Path, scratch: Path, folder: Path) -> None:
    """auditwheel adds the libraries that imgpipe is linked to, under names that clash with no other package's.

    libtiff, libheif and libavif, which are loaded on first use, stay the machine's own. Debian's first two bring GPL
    code with them, and the third brings five AV1 codecs.
    """
    name = f"imgpipe-{VERSION}"
    root, wheel_tool = scratch / "plain", (sys.executable, "-m", "wheel")
    shutil.copytree(package, root / "imgpipe", ignore=shutil.ignore_patterns("__pycache__"))
    _run("strip", "--strip-unneeded", root / "imgpipe" / SONAME, root / "imgpipe/imgpipe")
    # auditwheel takes libexpat.so.1 for granted, which slim containers lack. Under its full name it is added.
    for library in bundle.needed_libraries([root / "imgpipe" / SONAME]):
        if library.name.startswith("libexpat."):
            _run("patchelf", "--replace-needed", library.name, library.resolve().name, root / "imgpipe" / SONAME)
    (root / f"{name}.data/scripts").mkdir(parents=True)
    shutil.copyfile("packaging/launcher.py", root / f"{name}.data/scripts/imgpipe")
    (root / f"{name}.data/scripts/imgpipe").chmod(0o755)
    (root / f"{name}.dist-info").mkdir()
    (root / f"{name}.dist-info/METADATA").write_bytes(METADATA.encode() + Path("README.md").read_bytes())
    (root / f"{name}.dist-info/WHEEL").write_text(WHEEL.format(machine=env["MACHINE"]))
    _run(*wheel_tool, "pack", root, "-d", scratch)
    _run(sys.executable, "-m", "auditwheel", "repair", *scratch.glob("*.whl"), "-w", scratch / "repaired")
    _run(*wheel_tool, "unpack", *scratch.glob("repaired/*.whl"), "-d", scratch)
    added = [path.name for path in (scratch / name / "imgpipe.libs").iterdir()]
    _add_licences(env, scratch / name / f"{name}.dist-info/licenses", added)
    _run(*wheel_tool, "pack", scratch / name, "-d", bundle.emptied(folder))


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
