"""`scons deb`, `scons tarball` of the bundle, and `scons package` for both."""

import gzip
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bundle
import notices
from installation import SHARED_NAME, SONAME, VERSION, Contents
from origins import origin_of
from SCons.Script import Action

CONTROL = """Package: imgpipe
Version: {version}
Architecture: {architecture}
Maintainer: The imgpipe contributors
Installed-Size: {size}
Depends: {depends}
Section: graphics
Priority: optional
Description: batch image processor with the same result on the CPU and the GPU
 imgpipe converts, resizes, filters and measures whole folders of images.
 This package holds the command, the C library and its header.
"""


def _output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


def _dependencies(env: Any, binaries: list[Path], scratch: Path) -> str:
    (scratch / "debian").mkdir()
    (scratch / "debian/control").write_text("Source: imgpipe\n\nPackage: imgpipe\nArchitecture: any\n")
    linked = _output_of("dpkg-shlibdeps", "-O", "--warnings=0", *binaries, cwd=scratch).removeprefix("shlibs:Depends=")
    loaded = list(env["LOADED_LIBRARIES"])
    # Newer releases keep libheif's decoders in packages of their own, which libheif does not insist on.
    for heif in [library for library in loaded if library.name.startswith("libheif")]:
        loaded += [plugin for name in ("libde265", "dav1d") for plugin in heif.parent.glob(f"libheif/*/*-{name}.so")]
    return ", ".join([linked, *(origin.package for origin in map(origin_of, loaded) if origin)])


def _make_deb(env: Any, contents: Contents, scratch: Path, folder: Path) -> None:
    root = scratch / "root"
    usr, libdir = root / "usr", f"lib/{_output_of('dpkg-architecture', '-qDEB_HOST_MULTIARCH')}"
    contents.place(usr, "/usr", libdir)
    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    page = usr / "share/man/man1/imgpipe.1"
    page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
    page.unlink()
    notices.write(env, [], usr / "share/doc/imgpipe/licenses")
    binaries = [usr / "bin/imgpipe", usr / libdir / SHARED_NAME]
    subprocess.run(["strip", "--strip-unneeded", *binaries], check=True)

    architecture = _output_of("dpkg", "--print-architecture")
    size = sum(path.lstat().st_size for path in usr.rglob("*")) // 1024
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/triggers").write_text("activate-noawait ldconfig\n")
    (root / "DEBIAN/shlibs").write_text(f"libimgpipe {SONAME.split('.')[-1]} imgpipe (>= {VERSION})\n")
    depends = _dependencies(env, binaries, scratch)
    control = CONTROL.format(version=VERSION, architecture=architecture, size=size, depends=depends)
    (root / "DEBIAN/control").write_text(control)
    _output_of("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, folder)


def _make_tarball(env: Any, contents: Contents, scratch: Path, folder: Path) -> None:
    name = f"imgpipe-{VERSION}-linux-{env['MACHINE']}"
    bundle.make(env, contents, scratch / name)
    _output_of("tar", "--owner=0", "--group=0", "-czf", folder / f"{name}.tar.gz", name, cwd=scratch)


def declare(env: Any, contents: Contents) -> None:
    def alias(name: str, make: Callable[[Any, Contents, Path, Path], None]) -> Any:
        def package(target: list[Any], source: list[Any], env: Any) -> None:
            folder = Path(env["build_dir"].abspath, "package")
            folder.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory() as scratch:
                os.umask(0o022)
                make(env, contents, Path(scratch), folder)

        return env.AlwaysBuild(env.Alias(name, contents.sources(), Action(package, f"{name} into $build_dir/package")))

    env.Alias("package", [alias("deb", _make_deb), alias("tarball", _make_tarball)])
