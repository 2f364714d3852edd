"""A folder that holds imgpipe with the libraries that it needs, and runs wherever it is put."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from installation import SHARED_NAME, Contents
from SCons.Script import Action

# The C library must match the machine's loader, and NVIDIA's libraries its driver.
THE_MACHINES_OWN = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|cuda|npp.*|nvjpeg))\.so")


def loaded_libraries(env: Any) -> list[Path]:
    """Those that imgpipe opens on first use, which no ELF header names."""
    return [Path(path) for path in env.get("LOADED_LIBRARIES", [])]


def owning_package(library: Path) -> str | None:
    real = str(library.resolve())
    for path in (real, real.removeprefix("/usr")) if shutil.which("dpkg-query") else ():
        found = subprocess.run(["dpkg-query", "--search", path], capture_output=True, text=True, check=False)
        if found.returncode == 0:
            return found.stdout.splitlines()[-1].split(":")[0]
    return None


def _set_search_path(binary: Path, folder: str) -> None:
    """As an RPATH, which unlike a RUNPATH also serves the libraries' own needs."""
    subprocess.run(["strip", "--strip-unneeded", binary], check=True)
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", folder, binary], check=True)


def needed_libraries(binaries: Iterable[Path]) -> list[Path]:
    listing = subprocess.check_output(["ldd", *binaries], text=True)
    return list(map(Path, re.findall(r"=> (/.*) \(0x", listing)))


def _copy_libraries(env: Any, programs: Iterable[Path], folder: Path) -> list[Path]:
    loaded = loaded_libraries(env)
    needed = {path.name: path for path in [*loaded, *needed_libraries([*programs, *loaded])]}
    copied = [path for name, path in needed.items() if not THE_MACHINES_OWN.match(name)]
    for library in copied:
        shutil.copyfile(library, folder / library.name)
    return copied


def copy_licences(libraries: list[Path], folder: Path) -> None:
    for package in filter(None, map(owning_package, libraries)):
        licence = Path("/usr/share/doc", package, "copyright")
        if licence.exists():
            (folder / package).mkdir(exist_ok=True)
            shutil.copyfile(licence, folder / package / "copyright")


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def make(env: Any, contents: Contents, root: Path) -> None:
    contents.place(emptied(root), "${pcfiledir}/../..", "lib")
    (root / "lib/libimgpipe.a").unlink()
    copy_licences(_copy_libraries(env, [root / "bin/imgpipe"], root / "lib"), root / "share/doc")
    _set_search_path(root / "bin/imgpipe", "$ORIGIN/../lib")
    _set_search_path(root / "lib" / SHARED_NAME, "$ORIGIN")


def declare(env: Any, contents: Contents) -> None:
    build = Path(env["build_dir"].abspath)

    def bundle(target: list[Any], source: list[Any], env: Any) -> None:
        make(env, contents, build / "bundle")

    def gather_test_libraries(target: list[Any], source: list[Any], env: Any) -> None:
        _copy_libraries(env, build.glob("tests/test_*"), emptied(build / "test-libraries"))

    made = env.Alias("bundle", contents.sources(), Action(bundle, "bundle $build_dir/bundle"))
    gather = Action(gather_test_libraries, "bundle $build_dir/test-libraries")
    env.AlwaysBuild(made, env.Alias("portable_tests", [made, env.Alias("tests")], gather))
