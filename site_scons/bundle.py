"""A folder that holds imgpipe with the libraries that it needs, and runs wherever it is put."""

import shutil
from pathlib import Path
from typing import Any

import carrying
import notices
from installation import SHARED_NAME, Contents
from SCons.Script import Action


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def make(env: Any, contents: Contents, root: Path) -> None:
    contents.place(emptied(root), "${pcfiledir}/../..", "lib")
    (root / "lib/libimgpipe.a").unlink()
    libraries = carrying.chosen(env, Path(contents.libraries[SHARED_NAME].abspath))
    carrying.carry(libraries, [root / "bin/imgpipe", root / "lib" / SHARED_NAME], root / "lib")
    notices.write(env, libraries, root / "share/doc/imgpipe/licenses")


def declare(env: Any, contents: Contents) -> None:
    build = Path(env["build_dir"].abspath)

    def bundle(target: list[Any], source: list[Any], env: Any) -> None:
        make(env, contents, build / "bundle")

    def gather_test_libraries(target: list[Any], source: list[Any], env: Any) -> None:
        folder = emptied(build / "test-libraries")
        for library in carrying.with_their_needs(build.glob("tests/test_*"), env["LOADED_LIBRARIES"]):
            shutil.copyfile(library, folder / library.name)

    made = env.Alias("bundle", contents.sources(), Action(bundle, "bundle $build_dir/bundle"))
    gather = Action(gather_test_libraries, "bundle $build_dir/test-libraries")
    env.AlwaysBuild(made, env.Alias("portable_tests", [made, env.Alias("tests")], gather))
