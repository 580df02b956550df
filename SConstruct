"""Builds Corral, with the settings of xmipp.conf.

Targets: programs (the default), tests, benchmarks, fuzzers, compile_commands, and install with PREFIX=folder.
"""

import os
import shutil
import subprocess
from pathlib import Path

from SCons.Scanner.C import CScanner
from SCons.Script import (
    ARGUMENTS,
    Alias,
    CacheDir,
    Default,
    Environment,
    Exit,
    SConscript,
    SConsignFile,
    SetOption,
    VariantDir,
)
from SCons.Tool import SourceFileScanner, createObjBuilders

VERSION = "0.1.0"
PACKAGES = "fftw3 fftw3f fmt libhwy eigen3 hdf5 libtiff-4 libpng"


def read_settings() -> dict[str, str]:
    lines = Path("xmipp.conf").read_text().splitlines()
    pairs = (line.split("=", 1) for line in lines if line.strip() and not line.startswith("#"))
    return {key: ARGUMENTS.get(key, os.environ.get(f"CORRAL_{key}", value)) for key, value in pairs}


def find_nvcc() -> Path | None:
    if settings["CUDA"] == "False":
        return None
    found = shutil.which(settings["NVCC"]) or shutil.which(settings["NVCC"], path="/usr/local/cuda/bin")
    if not found and settings["CUDA"] == "True":
        print(f"CUDA=True, but {settings['NVCC']} was not found. Set NVCC in xmipp.conf.")
        Exit(1)
    return Path(found).resolve() if found else None


def find_mpi() -> str | None:
    packages = settings["MPI"].split()
    return next((name for name in packages if subprocess.call(["pkg-config", "--exists", name]) == 0), None)


def code_generation_flags(nvcc: Path) -> list[str]:
    known = subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split()
    archs = [arch for arch in settings["CUDA_ARCHS"].split() if f"sm_{arch.rstrip('a')}" in known]
    portable = archs[-1].rstrip("a")
    machine_code = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
    return [*machine_code, f"-gencode=arch=compute_{portable},code=compute_{portable}"]


def use_packages(target: Environment, packages: str) -> None:
    """Other people's headers are system headers: their warnings are not ours."""
    flags = target.ParseFlags(f"!pkg-config --cflags --libs {packages}")
    target.Append(SYSTEM_INCLUDES=[f"-isystem{folder}" for folder in flags.pop("CPPPATH")])
    target.MergeFlags(flags)


def enable_cuda(nvcc: Path) -> None:
    toolkit = nvcc.parent.parent
    static_object, _ = createObjBuilders(env)
    static_object.add_action(
        ".cu",
        "$NVCC -ccbin $CXX -std=c++20 $NVCC_FLAGS -Xcompiler=-fPIC,-Wall,-Wextra $_CPPDEFFLAGS $_CPPINCFLAGS"
        " -c $SOURCE -o $TARGET",
    )
    for suffix in (".cu", ".cuh"):
        SourceFileScanner.add_scanner(suffix, CScanner())
    # A distribution's toolkit is on the compiler's own paths, whose order must not change.
    roots = () if toolkit == Path("/usr") else (toolkit, toolkit / "targets/x86_64-linux")
    libraries = [str(root / name) for root in roots for name in ("lib64", "lib") if (root / name).is_dir()]
    env.Append(
        NVCC=str(nvcc),
        NVCC_FLAGS=[*settings["NVCC_CXXFLAGS"].split(), "--expt-relaxed-constexpr", *code_generation_flags(nvcc)],
        CPPDEFINES=["CORRAL_WITH_CUDA"],
        SYSTEM_INCLUDES=[f"-isystem{root / 'include'}" for root in roots if (root / "include").is_dir()],
        LIBPATH=libraries,
        LIBS=["cudart_static", "dl", "rt"],
    )


def sources(folder: str) -> list[str]:
    """Sources below a folder, as paths in the build tree. Those in or for `cuda` need the toolkit."""
    found = sorted(path for path in Path(folder).rglob("*") if path.suffix in (".cpp", ".cu"))
    return [f"{build}/obj/{path}" for path in found if nvcc or "cuda" not in path.parts]


settings = read_settings()
build = settings["BUILD_DIR"]
SetOption("num_jobs", len(os.sched_getaffinity(0)))
SConsignFile(f"{build}/.sconsign")
VariantDir(f"{build}/obj", ".", duplicate=False)
if settings["CACHE_DIR"]:
    CacheDir(settings["CACHE_DIR"])

env = Environment(
    ENV=os.environ,
    tools=["g++", "gnulink", "ar", "compilation_db", "install", "textfile"],
    CXX=settings["CXX"],
    CXXFLAGS=["-std=c++20", "-fPIC", "-fopenmp", "-fno-math-errno", "-Wall", "-Wextra", "$SYSTEM_INCLUDES"],
    CPPPATH=["#libraries", "#", "#cuda/include"],
    LINKFLAGS=["-fopenmp", "-Wl,--as-needed", *settings["LINKFLAGS"].split()],
)
env.Append(CXXFLAGS=settings["CXXFLAGS"].split(), CPPDEFINES={"CORRAL_VERSION": f'\\"{VERSION}\\"'})
env.Append(LIBS=["fftw3_omp", "fftw3f_omp"])
use_packages(env, PACKAGES)
if subprocess.call(["pkg-config", "--atleast-version=12", "fmt"]) == 0:
    env.Append(CPPDEFINES=["FMT_DEPRECATED_HEAVY_CORE"])  # keeps fmt::format in <fmt/core.h>

nvcc = find_nvcc()
if nvcc:
    enable_cuda(nvcc)
else:
    print("No CUDA compiler in use: building the CPU backend alone.")

# Scipion puts other copies of libstdc++, HDF5 and CUDA on LD_LIBRARY_PATH. Only DT_RPATH comes before that.
runtime = subprocess.check_output([*settings["CXX"].split(), "-print-file-name=libstdc++.so"], text=True).strip()
env.AppendUnique(RPATH=[*env.get("LIBPATH", []), str(Path(runtime).resolve().parent)])
env.Append(LINKFLAGS=["-Wl,--disable-new-dtags"])

# The vectoriser may reorder the sums of the aligner's steps. It stays bound to NaN and infinity.
steps = f"{build}/obj/libraries/cpu/alignment/vector_steps.cpp"
loose_sums = ["-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math", "-ffp-contract=fast"]
own_flags = {steps: {"CXXFLAGS": env["CXXFLAGS"] + loose_sums}}
# Exact rounding of divisions and roots would be a tenth of the tracker's search.
rough_division = [*env.get("NVCC_FLAGS", []), "--prec-div=false", "--prec-sqrt=false"]
own_flags[f"{build}/obj/cuda/tracking/kernels.cu"] = {"NVCC_FLAGS": rough_division}
objects = [env.Object(source, **own_flags.get(source, {})) for source in sources("libraries") + sources("cuda")]
library = env.StaticLibrary(f"{build}/lib/corral", objects)
program_classes = [source for source in sources("programs") if Path(source).parent.name == "programs"]
env.Prepend(LIBS=[env.StaticLibrary(f"{build}/lib/corral_programs", program_classes), library])

# Each file in programs/main is one executable of the same name.
programs = [env.Program(f"{build}/bin/{Path(main).stem}", main) for main in sources("programs/main")]
mpi_package = find_mpi()
if mpi_package:
    mpi_env = env.Clone()
    use_packages(mpi_env, mpi_package)
    programs.append(mpi_env.Program(f"{build}/bin/xmipp_mpi_align_significant", sources("programs/mpi")))
Default(Alias("programs", programs))

test_env = env.Clone()
test_env.Append(CXXFLAGS=["-O1"], LIBS=["gtest_main", "gmock", "gtest", "rapidcheck"])
test_sources = [source for source in sources("tests") if "/fuzz/" not in source]
Alias("tests", [programs, test_env.Program(f"{build}/tests/corral_tests", test_sources)])

benchmark_env = env.Clone()
benchmark_env.Append(LIBS=["benchmark_main", "benchmark", *(["cufft"] if nvcc else [])])
benchmark_sources = [source for source in sources("benchmarks") if "/simulate/" not in source]
Alias("benchmarks", benchmark_env.Program(f"{build}/benchmarks/corral_benchmarks", benchmark_sources))
Alias("benchmarks", env.Program(f"{build}/benchmarks/corral_simulate", sources("benchmarks/simulate")))

Alias("compile_commands", env.CompilationDatabase(f"{build}/compile_commands.json"))

SConscript(["resources/install/SConscript", "tests/fuzz/SConscript"], exports="env build library programs VERSION")
