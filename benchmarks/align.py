#!/usr/bin/env python3
"""Times the aligner from start to finish on data that it simulates, alone or beside Xmipp and RELION.

Build first, with `./corral build programs benchmarks`. The inputs are in the page cache when the clock starts.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"


@dataclass(frozen=True)
class Workload:
    particles: int
    references: int
    data: str = "--ctf"
    flags: str = ""
    float16: bool = False


WORKLOADS = {
    "small": Workload(200, 500, "--snr 0.05"),
    "medium": Workload(600, 1000),
    "2d-classes": Workload(2374, 46, "--box 64 --snr 0.02 --ctf"),
    "headline": Workload(20_000, 1000),
    "many-rows": Workload(20_000, 1000, flags="--keepBestN 200"),
    "mirror": Workload(20_000, 1000, "--ctf --mirrors", "--mirror"),
    "no-ctf": Workload(20_000, 1000, "--snr 0.02"),
    "spider": Workload(20_000, 1000, "--ctf --format stk"),
    "hdf5": Workload(20_000, 1000, "--ctf --format hdf"),
    "float16": Workload(20_000, 1000, float16=True),
    "5000-stacks": Workload(20_000, 1000, "--ctf --stackSize 4"),
    "box-48": Workload(20_000, 1000, "--box 48 --snr 0.1 --ctf"),
    "box-100": Workload(20_000, 1000, "--box 100 --snr 0.02 --ctf"),
    "box-201": Workload(2400, 500, "--box 201 --snr 0.005 --ctf"),
    "box-256": Workload(2400, 500, "--box 256 --snr 0.005 --ctf"),
    "box-400": Workload(2400, 500, "--box 400 --snr 0.002 --ctf"),
    "2-references": Workload(20_000, 2),
    "20000-references": Workload(2400, 20_000),
    "1-particle": Workload(1, 1000),
    "averages": Workload(100_000, 50, "--box 64 --snr 0.05 --ctf", "--oUpdatedRefs averages"),
    "large": Workload(100_000, 1000),
    "million": Workload(1_000_000, 1000, "--box 64 --snr 0.05 --ctf"),
}
CPU_WORKLOADS = ["small", "medium", "2d-classes"]


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[str]
    scored: bool = True


def find_program(name: str, folder: str) -> str:
    return shutil.which(name, path=f"{BUILD / folder}:{os.environ['PATH']}") or name


def simulate(workload: Workload, folder: Path, *more: str) -> str:
    sizes = f"--particles {workload.particles} --references {workload.references} {workload.data}"
    command = [find_program("corral_simulate", "benchmarks"), "--odir", str(folder), *sizes.split(), *more]
    return subprocess.check_output(command, text=True).strip()


def convert_to_float16(stack: Path) -> None:
    import numpy as np  # noqa: PLC0415 - only this workload needs it

    # In pieces, because a child's peak memory counts from ours.
    with stack.rename(stack.with_suffix(".whole")).open("rb") as source, stack.open("wb") as result:
        header = np.fromfile(source, "<i4", 256)
        header[3] = 12
        result.write(header.tobytes())
        while (pixels := np.fromfile(source, "<f4", 2**20)).size:
            result.write(pixels.astype("<f2").tobytes())


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak resident GiB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def relion_pass(workload: Workload, folder: Path, cores: int) -> Contender:
    """One 2D classification pass at full resolution, over the shifts that we search too."""
    ours = find_program("xmipp_align_significant", "bin")
    run([ours, "-i", "particles.xmd", "-r", "gallery.mrcs", "-o", "particles.star", "--maxShift", "0"], folder)
    names = "".join(f"{number}@gallery.mrcs\n" for number in range(1, workload.references + 1))
    (folder / "references.star").write_text(f"data_\nloop_\n_rlnReferenceImage\n{names}")
    box = int.from_bytes((folder / "gallery.mrcs").read_bytes()[:4], "little")
    flags = (
        f"--i particles.star --ref references.star --o ./relion --iter 1 --ini_high {2 * 384 / box} --j {cores} "
        f"--particle_diameter 340 --psi_step 12 --offset_range {box // 4} --offset_step {box / 16} --oversampling 1 "
        f"--firstiter_cc --dont_check_norm --pool 30 {'--ctf --ctf_phase_flipped' if '--ctf' in workload.data else ''}"
    )
    return Contender("RELION", ["relion_refine", *flags.split()], scored=False)


def contenders(workload: Workload, folder: Path, options: argparse.Namespace) -> Iterator[Contender]:
    job = f"-i particles.xmd -r gallery.xmd -o result.xmd {workload.flags}".split()
    ours = [*job, "--backend", options.backend]
    program = find_program("xmipp_align_significant", "bin")
    if not options.threads and not options.ranks:
        yield Contender("Corral", [program, *ours])
    for threads in options.threads:
        yield Contender(f"{threads} threads", [program, *ours, "--thr", str(threads)])
    for ranks in options.ranks:
        mpi_program = find_program("xmipp_mpi_align_significant", "bin")
        yield Contender(f"{ranks} ranks", ["mpirun", "-n", str(ranks), mpi_program, *ours])
    if options.xmipp:
        xmipp = options.xmipp.resolve() / "bin/xmipp_cuda_align_significant"
        yield Contender("Xmipp", [str(xmipp), *job, "--odir", ".", "--dev", "0", "0", "0", "0"])
    if options.relion:
        yield relion_pass(workload, folder, len(os.sched_getaffinity(0)))


def measure(name: str, options: argparse.Namespace) -> None:
    workload = WORKLOADS[name]
    with tempfile.TemporaryDirectory(dir=options.work) as temporary:
        folder = Path(temporary)
        simulate(workload, folder)
        if workload.float16:
            convert_to_float16(folder / "particles.mrcs")
        for contender in contenders(workload, folder, options):
            seconds, memory = zip(*(run(contender.command, folder) for _ in range(options.repeats)), strict=True)
            correct = simulate(workload, folder, "--score", str(folder / "result.xmd")) if contender.scored else "-"
            size = f"{workload.particles} x {workload.references}"
            figures = f"{statistics.median(seconds):8.2f} s {max(memory):6.2f} GiB   correct {correct}"
            print(f"{name:17}{size:16}{contender.name:11}{figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; default: all that suit the backend"
    )
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cuda" if shutil.which("nvidia-smi") else "cpu")
    parser.add_argument("--threads", type=int, nargs="+", default=[], help="run with each of these thread counts")
    parser.add_argument("--ranks", type=int, nargs="+", default=[], help="run under mpirun with each of these counts")
    parser.add_argument("--xmipp", type=Path, help="an installed Xmipp, as in XMIPP_HOME, to run as well")
    parser.add_argument("--relion", action="store_true", help="run relion_refine as well, on the CPU")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each; the median time is printed")
    parser.add_argument("--work", type=Path, help="where the data go; the largest workload takes 17 GB")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")
    for name in options.workloads or (CPU_WORKLOADS if options.backend == "cpu" else WORKLOADS):
        measure(name, options)


if __name__ == "__main__":
    main()
