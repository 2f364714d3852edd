"""Builds imgpipe. `scons -h` lists the options; the helpers are in site_scons/."""

import os

import bundle
import fuzzing
import installation
import libraries
import packages
import product
import python_package
import testing
import toolchain
from SCons.Script import ARGUMENTS, BoolVariable, Default, EnumVariable, Environment, Exit, Help, SetOption, Variables

options = Variables(None, ARGUMENTS)
options.AddVariables(
    ("build_dir", "where everything built goes", "build"),
    EnumVariable("cuda", "the GPU path; `emulated` runs it on the CPU, for tests", "auto", toolchain.CUDA_MODES),
    ("cuda_arch", "compute capabilities, such as 86,90; or native, for this machine's GPUs", "all"),
    ("without", f"optional libraries to leave out, of {','.join(libraries.OPTIONAL)}", ""),
    BoolVariable(
        "avx", "the loops for AVX2 and AVX-512; without them the build is quicker and the program slower", True
    ),
    EnumVariable("sanitize", "`address` includes undefined behaviour", "no", ("no", "address", "thread")),
    BoolVariable("werror", "treat warnings as errors", False),
    BoolVariable("portable", "packages carry every library; scripts/portable sets this, with its own libraries", False),
    ("cache_dir", "a folder in which builds share their object files", os.environ.get("IMGPIPE_BUILD_CACHE", "")),
    ("prefix", "where `scons install` puts imgpipe", "/usr/local"),
    ("libdir", "the libraries' folder below the prefix", "lib"),
    ("destdir", "a staging folder that `scons install` puts in front of the prefix", ""),
)

env = Environment(variables=options, ENV=os.environ, tools=["gcc", "g++", "gnulink", "ar", "compilation_db"])
Help(options.GenerateHelpText(env))
if options.UnknownVariables():
    Exit(f"unknown option {', '.join(options.UnknownVariables())}; `scons -h` lists them")
SetOption("num_jobs", len(os.sched_getaffinity(0)))

toolchain.configure(env)
libraries.configure(env)

built = product.declare(env)
testing.declare(env, built)
fuzzing.declare(env)
contents = installation.declare(env, built)
bundle.declare(env, contents)
packages.declare(env, contents)
python_package.declare(env, built, contents)

env.Alias("compile_commands", env.CompilationDatabase("$build_dir/compile_commands.json"))
Default(built.command)
