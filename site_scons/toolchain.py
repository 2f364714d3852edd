"""Compilers, their flags, and how a source file becomes object files."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import generate
from SCons.Script import Action, Builder, Exit
from SCons.Tool import CScanner, SourceFileScanner
from shared_cache import SharedCache

CUDA_MODES = ("auto", "yes", "no", "emulated")
TURING = 75
# Turing to Blackwell. Code for one of these also runs on later minor versions of its generation.
ARCHITECTURES = (75, 80, 86, 90, 100, 110, 120)
X86_LEVELS = {
    "baseline": [],
    "v3": ["-march=x86-64-v3"],
    "v4": ["-march=x86-64-v4", "-mavx512vbmi", "-mavx512vbmi2", "-mavx512vnni", "-mprefer-vector-width=512"],
}
SANITIZERS = {"address": "-fsanitize=address,undefined", "thread": "-fsanitize=thread"}


def configure(env: Any) -> None:
    for tool in ("CC", "CXX", "AR"):
        env[tool] = os.environ.get(tool, env[tool])
    env["build_dir"] = env.Dir(env["build_dir"])
    env.SConsignFile(env["build_dir"].File(".sconsign").abspath)
    if env["cache_dir"]:
        env.CacheDir(env["cache_dir"], SharedCache)
    env["MACHINE"] = _output_of(env["CC"], "-dumpmachine").split("-")[0]
    env.Append(
        CPPPATH=["#src", "#src/include", "#filters", "#kernels"],
        CPPDEFINES=["_GNU_SOURCE"],
        # Contracted floating point would round differently on each instruction set.
        CCFLAGS=["-fPIC", "-fno-semantic-interposition", "-ffp-contract=off", "-g1", "-Wall", "-Wextra", "-Wshadow"],
        CFLAGS=[
            "-std=c11",
            "-Wno-missing-field-initializers",
            "-O3",
            "-fopenmp",
            "-Wstrict-prototypes",
            "-Wmissing-prototypes",
            "-Wvla",
        ],
        CXXFLAGS=["-std=c++17", "-O1"],
        LINKFLAGS=["-fopenmp", "-pthread", "-Wl,--as-needed"],
        LIBS=["m", "dl"],
    )
    env["PRECOMPILES"] = True
    env["LEVELS"] = X86_LEVELS if env["MACHINE"] == "x86_64" and env["avx"] else {"baseline": []}
    if len(env["LEVELS"]) > 1:
        env.Append(CPPDEFINES=["IP_WITH_AVX"])
    if env["werror"]:
        env.Append(CCFLAGS=["-Werror"])
    if env["sanitize"] != "no":
        flags = [SANITIZERS[env["sanitize"]], "-fno-sanitize-recover=all"]
        env.Append(CCFLAGS=[*flags, "-O1", "-fno-omit-frame-pointer"], LINKFLAGS=flags)
    env.Replace(CCCOMSTR="cc $TARGET", CXXCOMSTR="c++ $TARGET", LINKCOMSTR="link $TARGET", ARCOMSTR="ar $TARGET")
    env.Replace(RANLIBCOM="", ARFLAGS="rcs")
    _configure_cuda(env)


def compile_all(env: Any, sources: list[Path], folder: str = "objects") -> list[Any]:
    """Object files for C, C++ and CUDA sources. A cpu.c or *_cpu.c gives one for each instruction set."""
    objects = []
    for source in sources:
        target = f"$build_dir/{folder}/{source}"
        if source.suffix == ".cu":
            objects += env.CudaObject(f"{target}.o", str(source), **_gpu_settings(env, source))
        elif source.name == "cpu.c" or source.name.endswith("_cpu.c"):
            objects += [_compile_for(env, level, source, f"{target}.{level}.o") for level in env["LEVELS"]]
        else:
            objects += env.Object(f"{target}.o", str(source), **_gpu_settings(env, source))
    return objects


def _compile_for(env: Any, level: str, source: Path, target: str) -> Any:
    flags = [*env["CFLAGS"], *env["LEVELS"][level], f"-DIP_ISA_SUFFIX={level}"]
    if level == "baseline" or not env["PRECOMPILES"] or source.parts[0] == "tests":
        return env.Object(target, str(source), CFLAGS=flags)[0]
    # Reading immintrin.h takes gcc longer than most of these files do, so it reads it once for each level.
    header = env.File(f"$build_dir/generated/{level}/intrinsics.h")
    compiled = env.File(f"{header}.gch")
    if not compiled.has_builder():
        generate.text_file(env, header, ["#include <immintrin.h>"])
        precompile = Action("$CC -x c-header -o $TARGET $CFLAGS $CCFLAGS $_CCCOMCOM $SOURCE", "cc $TARGET")
        env.NoCache(env.Command(compiled, header, precompile, CFLAGS=flags))
    (made,) = env.Object(target, str(source), CFLAGS=[*flags, "-include", header.path])
    # Not as a dependency, since its bytes differ from one run to the next.
    env.Requires(made, compiled)
    return made


def _gpu_settings(env: Any, source: Path) -> dict[str, list[Any]]:
    """A file is told no more about the GPU than it needs, so that builds of different kinds share its object."""
    if env["cuda"] == "no" or source.parts[1] in ("core", "codec", "cli"):
        return {}
    settings = {"CPPDEFINES": [*env["CPPDEFINES"], "IP_WITH_CUDA"]}
    if source.suffix != ".c" or "gpu" in str(source):
        for name, added in env["CUDA_SETTINGS"].items():
            settings[name] = [*settings.get(name, env[name]), *added]
    return settings


def _output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _usable_gpus() -> list[int]:
    """The compute capabilities of this machine's GPUs from Turing on."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    found = [int(major + minor) for major, minor in re.findall(r"(?m)^(\d+)\.(\d)$", listing)]
    return [capability for capability in found if capability >= TURING]


def _configure_cuda(env: Any) -> None:
    nvcc = shutil.which(os.environ.get("NVCC", "nvcc")) or shutil.which("/usr/local/cuda/bin/nvcc")
    if env["cuda"] == "yes" and not nvcc:
        Exit("cuda=yes, but nvcc was not found; put it on PATH or set NVCC")
    without_gpu = env["cuda_arch"] == "native" and not _usable_gpus()
    if env["cuda"] == "no" or (env["cuda"] == "auto" and (not nvcc or without_gpu)):
        cause = "cuda=no" if env["cuda"] == "no" else "this machine has no usable GPU" if nvcc else "nvcc was not found"
        print(f"Building for the CPU only: {cause}.")
        env["cuda"] = "no"
        return

    for suffix in (".cu", ".cuh"):
        SourceFileScanner.add_scanner(suffix, CScanner)
    if env["cuda"] == "emulated":
        defines = ["IP_EMULATED_GPU", ("IP_OLDEST_GPU", TURING)]
        env["CUDA_SETTINGS"] = {"CPPPATH": ["#tests/emulator"], "CPPDEFINES": defines}
        env.Append(LIBS=["stdc++"])
        command = "$CXX -x c++ -c $CXXFLAGS $CCFLAGS -fno-strict-aliasing -Wno-unknown-pragmas"
    else:
        env["cuda"] = "yes"
        _use_nvcc(env, str(nvcc))
        command = "$NVCC -c $NVCCFLAGS"
    action = Action(f"{command} $_CPPDEFFLAGS $_CPPINCFLAGS -o $TARGET $SOURCE", "cuda $TARGET")
    env["BUILDERS"]["CudaObject"] = Builder(action=action, source_scanner=SourceFileScanner)


def _use_nvcc(env: Any, nvcc: str) -> None:
    known = {int(name.removeprefix("compute_")) for name in _output_of(nvcc, "--list-gpu-arch").split()}
    if env["cuda_arch"] == "all":
        chosen = [architecture for architecture in ARCHITECTURES if architecture in known]
    elif env["cuda_arch"] == "native":
        # A GPU that is newer than nvcc takes the newest PTX.
        chosen = sorted({max(each for each in known if each <= gpu) for gpu in _usable_gpus()})
    else:
        chosen = sorted(int(name.removeprefix("sm_")) for name in env["cuda_arch"].split(","))
    if not chosen or chosen[0] < TURING or not known.issuperset(chosen):
        Exit(f"cuda_arch must name some of {', '.join(str(name) for name in sorted(known) if name >= TURING)}")

    env["NVCC"] = nvcc
    env["CUDA_SETTINGS"] = {"CPPDEFINES": [("IP_OLDEST_GPU", chosen[0])]}
    env["NVCCFLAGS"] = [
        *("-std=c++17", "-O3", "--fmad=false", "-Xfatbin=-compress-all"),
        "-Xcompiler=-fPIC,-Wall,-Wextra,-ffp-contract=off",
        "-Xcompiler=-fno-gnu-unique",  # the static library cannot hide such symbols
        *(f"-gencode=arch=compute_{architecture},code=sm_{architecture}" for architecture in chosen),
        f"-gencode=arch=compute_{chosen[-1]},code=compute_{chosen[-1]}",
        *(["-Werror=all-warnings", "-Xcompiler=-Werror,-Wno-unknown-pragmas"] if env["werror"] else []),
    ]
    env["CUDA_TOOLKIT"] = toolkit = Path(nvcc).resolve().parent.parent
    env["CUDA_VERSION"] = re.findall(r"release ([\d.]+)", _output_of(nvcc, "--version"))[0]
    # Every driver for CUDA 13 reads this, and it keeps the wheel under its 30 MB.
    if env["portable"] and int(env["CUDA_VERSION"].partition(".")[0]) >= 13:
        env.Append(NVCCFLAGS=["--compress-mode=size"])
    if toolkit != Path("/usr"):
        env["CUDA_SETTINGS"]["CCFLAGS"] = ["-isystem", str(toolkit / "include")]
        env.Append(LIBPATH=[str(toolkit / "lib64"), str(toolkit / "lib")])
    # Linked statically, the runtime lets the program start where there is no driver. It comes first, because it needs
    # libdl, which is apart from the C library before glibc 2.34.
    env.Prepend(LIBS=["cudart_static", "stdc++", "rt"])
