"""Each tests/fuzz/fuzz_*.c is a libFuzzer program under ASan and UBSan; scripts/fuzz builds and runs them.

They link the other C files of that folder, and a copy of the library that clang instruments. One with `gpu` in its name
needs cuda=emulated.
"""

import os
from pathlib import Path
from typing import Any

import generate
import product
import toolchain

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def _parses_nothing(source: Path) -> bool:
    """Pixel loops take most of the compile time, and clang may have no OpenMP. The plain build's objects serve."""
    if source.parts[0] == "kernels":
        return "decode" not in source.parts
    on_pixels = source.parts[0] == "filters" or "encode" in source.parts or source.name == "unfilter_cpu.c"
    return (on_pixels and source.name.endswith("cpu.c")) or b"<omp.h>" in source.read_bytes()


def declare(plain_env: Any) -> None:
    if plain_env["cuda"] == "yes" or plain_env["sanitize"] != "no":
        return
    env = plain_env.Clone(CC=os.environ.get("CLANG", "clang"), CXX=os.environ.get("CLANGXX", "clang++"))
    env["PRECOMPILES"] = False
    env["build_dir"] = env["build_dir"].Dir("fuzz")
    for flags in ("CFLAGS", "LINKFLAGS"):
        env[flags] = [flag for flag in env[flags] if flag != "-fopenmp"]
    env.Append(CPPPATH=["#tests"], CFLAGS=["-O1"], CCFLAGS=["-w", "-fsanitize=fuzzer-no-link", *SANITIZERS])
    env.Append(LINKFLAGS=["-fsanitize=fuzzer", "-fsanitize-link-c++-runtime", *SANITIZERS], LIBS=["gomp"])

    own = [path for path in sorted(Path("tests/fuzz").glob("*.c")) if env["cuda"] != "no" or "gpu" not in path.name]
    mains = [path for path in own if path.name.startswith("fuzz_")]
    library = product.library_sources(env["cuda"])
    plain = [path for path in library if _parses_nothing(path)]
    objects = toolchain.compile_all(env, [path for path in library + own if path not in plain + mains])
    objects += toolchain.compile_all(plain_env, plain) + generate.stage_registry(env) + generate.sonames(env)
    archive = env.NoCache(env.StaticLibrary("$build_dir/objects/internal", objects))
    for path in mains:
        program = env.Program(f"$build_dir/{path.stem}", toolchain.compile_all(env, [path]) + archive)
        env.Alias("fuzzers", env.NoCache(program))
