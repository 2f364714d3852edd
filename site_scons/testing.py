"""Test and benchmark programs.

Each test_*.c under tests/unit and tests/parity, and each bench_*.c or bench_*.cu under tests/bench, is a program. The
other C and CUDA files in those folders, in tests/support and in tests/naive are there for any of them to link. A
program with `gpu` or the suffix .cu in its name is left out of a build without CUDA.
"""

import os
from pathlib import Path
from typing import Any

import generate
import libraries
import toolchain
from product import Product

PEER_LIBRARIES = ["nvjpeg", "nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppitc", "nppc"]


def _sources(env: Any, *folders: str) -> list[Path]:
    found = sorted(path for folder in folders for path in Path("tests", folder).rglob("*.c*"))
    if env["cuda"] == "no":
        return [path for path in found if path.suffix == ".c" and "gpu" not in path.name]
    return [path for path in found if path.suffix in (".c", ".cu")]


def _programs(env: Any, sources: list[Path], prefix: str, folder: str, linked: list[Any]) -> list[Any]:
    mains = [path for path in sources if path.name.startswith(prefix)]
    helpers = toolchain.compile_all(env, [path for path in sources if path not in mains])
    archive = env.NoCache(env.StaticLibrary(f"$build_dir/objects/{folder}-helpers", helpers)) if helpers else []
    return [
        env.NoCache(
            env.Program(f"$build_dir/{folder}/{path.stem}", [toolchain.compile_all(env, [path]), archive, linked])
        )
        for path in mains
    ]


def declare(product_env: Any, product: Product) -> None:
    env = product_env.Clone()
    env.Append(CPPPATH=["#tests"], CFLAGS=["-O1", "-Wno-missing-prototypes"])
    libraries.use(env, "cmocka")
    env.Append(CFLAGS=["-Wno-deprecated-declarations"])  # cmocka 1 lacks what 2 suggests instead
    support = toolchain.compile_all(env, _sources(env, "support", "naive")) + generate.naive_registry(env)
    linked = [env.NoCache(env.StaticLibrary("$build_dir/objects/support", support)), product.archive]
    env.Alias("tests", _programs(env, _sources(env, "unit", "parity"), "test_", "tests", linked))

    bench_env = env.Clone()
    bench_env.Append(CFLAGS=["-O2"], NVCCFLAGS=["-Xcompiler=-Wno-missing-field-initializers"])
    sources = _sources(env, "bench")
    if env["cuda"] == "yes":
        _use_peers(bench_env)
    else:
        sources = [path for path in sources if path.suffix == ".c"]
    env.Alias("benchmarks", _programs(bench_env, sources, "bench_", "bench", linked))


def _use_peers(env: Any) -> None:
    """NPP and nvJPEG come with the full CUDA toolkit; IMGPIPE_PEERS names another prefix that holds them."""
    prefix = os.environ.get("IMGPIPE_PEERS")
    if prefix:
        env.Append(NVCCFLAGS=[f"-isystem={prefix}/include"], LIBPATH=[f"{prefix}/lib"])
    env.Append(LIBS=PEER_LIBRARIES)
