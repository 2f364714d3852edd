"""The library's objects and the command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import generate
import toolchain

NO_CUDA = Path("src/gpu/absent.c")
IN_EVERY_BUILD = Path("src/gpu/codec_table.c")


@dataclass
class Product:
    objects: list[Any]
    archive: Any  # with every internal symbol, for the command, the tests and the benchmarks
    command: Any
    command_objects: list[Any]


def library_sources(cuda: str) -> list[Path]:
    sources = [path for top in ("src", "filters") for path in Path(top).rglob("*.c") if path.parts[1] != "cli"]
    if cuda == "no":
        return sorted(path for path in sources if path.parts[1] != "gpu" or path in (NO_CUDA, IN_EVERY_BUILD))
    sources += Path("kernels").rglob("*.cu")
    if cuda == "emulated":
        sources += Path("tests/emulator").glob("*.cpp")
    return sorted(path for path in sources if path != NO_CUDA)


def declare(env: Any) -> Product:
    objects = toolchain.compile_all(env, library_sources(env["cuda"]))
    objects += generate.stage_registry(env) + generate.sonames(env)
    archive = env.NoCache(env.StaticLibrary("$build_dir/objects/internal", objects))
    command_objects = toolchain.compile_all(env, sorted(Path("src/cli").rglob("*.c")))
    command = env.NoCache(env.Program("$build_dir/imgpipe", command_objects + archive))
    return Product(objects, archive, command, command_objects)
