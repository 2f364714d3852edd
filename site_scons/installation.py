"""The public libraries, and the list of what an installation holds."""

import os
import platform
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import manual
from product import Product
from SCons.Script import Action, Exit

VERSION = re.findall(r'#define IMGPIPE_VERSION "(.*)"', Path("src/include/imgpipe.h").read_text())[0]
SONAME = f"libimgpipe.so.{VERSION.split('.')[0]}"
SHARED_NAME = f"libimgpipe.so.{VERSION}"
PKG_CONFIG = """prefix={prefix}
libdir=${{prefix}}/{libdir}
includedir=${{prefix}}/include

Name: imgpipe
Description: Batch image processing with the same result on the CPU and the GPU
Version: {version}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -limgpipe
Libs.private: {private}
"""


@dataclass
class Contents:
    """Files by their paths below the prefix, apart from the libraries, whose folder varies."""

    files: dict[str, Any]
    libraries: dict[str, Any]
    private_flags: str

    def sources(self) -> list[Any]:
        return [*self.files.values(), *self.libraries.values()]

    def place(self, root: Path, prefix: str, libdir: str) -> None:
        """Copies everything below `root`, which stands for `prefix` once the files are in use."""
        for name, node in (self.files | {f"{libdir}/{name}": node for name, node in self.libraries.items()}).items():
            _make_way(root / name)
            shutil.copyfile(node.abspath, root / name)
            (root / name).chmod(0o755 if name.startswith("bin/") else 0o644)
        for link, destination in ((SONAME, SHARED_NAME), ("libimgpipe.so", SONAME)):
            _make_way(root / libdir / link).symlink_to(destination)
        text = PKG_CONFIG.format(prefix=prefix, libdir=libdir, version=VERSION, private=self.private_flags)
        _make_way(root / libdir / "pkgconfig/imgpipe.pc").write_text(text)


def _make_way(path: Path) -> Path:
    """Unlinks, so that a running program keeps the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _shared_library(env: Any, product: Product) -> Any:
    exports = env.File("packaging/imgpipe.map")
    flags = ["-shared", f"-Wl,-soname,{SONAME}", f"-Wl,--version-script={exports}", "-Wl,-z,defs", "-Wl,-z,nodelete"]
    linked = env.Program(
        f"$build_dir/lib/{SHARED_NAME}", product.objects, LINKFLAGS=env["LINKFLAGS"] + flags, PROGSUFFIX=""
    )
    env.Depends(linked, exports)
    return env.NoCache(linked)[0]


def _static_library(env: Any, product: Product) -> Any:
    """One object, with the CUDA runtime inside, in which only the public names stay global."""
    runtime = "$_LIBDIRFLAGS -lcudart_static" if env["cuda"] == "yes" else ""
    steps = [
        f"$CC -r -nostdlib -Wl,--force-group-allocation -o $TARGET $SOURCES {runtime}",
        "`$CC -print-prog-name=objcopy` --strip-debug --wildcard '--keep-global-symbol=imgpipe_*' $TARGET",
    ]
    merged = env.Command("$build_dir/objects/imgpipe.o", product.objects, Action(" && ".join(steps), "link $TARGET"))
    return env.NoCache(env.StaticLibrary("$build_dir/lib/imgpipe", env.NoCache(merged)))[0]


def _contents(env: Any, product: Product) -> Contents:
    files = {
        "bin/imgpipe": product.command[0],
        "include/imgpipe.h": env.File("src/include/imgpipe.h"),
        "share/bash-completion/completions/imgpipe": env.File("packaging/imgpipe.bash"),
        "share/zsh/site-functions/_imgpipe": env.File("packaging/imgpipe.zsh"),
        "share/doc/imgpipe/copyright": env.File("LICENSE"),
    }
    if env["MACHINE"] == platform.machine():  # the man page comes from running the command
        sources = ["packaging/imgpipe.1.in", product.command]
        page = env.Command("$build_dir/imgpipe.1", sources, Action(manual.write, "generate $TARGET"))
        files["share/man/man1/imgpipe.1"] = page[0]
    libraries = {SHARED_NAME: _shared_library(env, product), "libimgpipe.a": _static_library(env, product)}
    needed = [f"-l{name}" for name in env["LIBS"] if name != "cudart_static"]
    return Contents(files, libraries, " ".join([*needed, "-lgomp", "-pthread"]))


def declare(env: Any, product: Product) -> Contents:
    if not os.path.isabs(env["prefix"]):
        env["prefix"] = os.path.abspath(os.path.expanduser(env["prefix"]))
    if os.path.isabs(env["libdir"]):
        Exit("libdir is a path below the prefix, such as lib64")
    contents = _contents(env, product)

    def install(target: list[Any], source: list[Any], env: Any) -> None:
        os.umask(0o022)
        contents.place(Path(os.path.expanduser(env["destdir"]) + env["prefix"]), env["prefix"], env["libdir"])

    env.Alias("library", list(contents.libraries.values()))
    env.AlwaysBuild(env.Alias("install", contents.sources(), Action(install, "install into $destdir$prefix")))
    return contents
