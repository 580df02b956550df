"""Times other ways to track points, on frames like those of tracking_benchmark.cpp, and the whole program.

opencv    a loop over matchTemplate, on one core
cupy      batched FFTs, with the base windows' spectra and deviations cached
program   xmipp_track_points on a sequence of files, beside decoding those files alone
"""

import argparse
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np

SIDE = 2048
HALF = 15
SHIFT = (2, -1)


def speckle() -> Any:
    noise = np.random.default_rng(1).standard_normal((SIDE, SIDE), dtype=np.float32)
    spots = cv2.GaussianBlur(noise, (0, 0), 1.5)
    return 128 + 30 * spots / spots.std()


def photograph(pattern: Any, x: float, y: float, seed: int) -> Any:
    motion = np.array([[1, 0, x], [0, 1, y]], dtype=np.float32)
    moved = cv2.warpAffine(pattern, motion, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    noise = np.random.default_rng(seed).standard_normal((SIDE, SIDE), dtype=np.float32)
    return np.clip(moved + 2 * noise, 0, 255).astype(np.uint8)


def pair() -> tuple[Any, Any]:
    pattern = speckle()
    return photograph(pattern, 0, 0, 1), photograph(pattern, SHIFT[0], SHIFT[1], 2)


def time_opencv() -> None:
    """Finds the whole-pixel peak only, which favours it."""
    cv2.setNumThreads(1)
    base, frame = pair()
    places = range(2 * HALF, SIDE - 2 * HALF, 16)
    start = time.process_time()
    for x in places:
        for y in places:
            window = base[y - 2 * HALF : y + 2 * HALF + 1, x - 2 * HALF : x + 2 * HALF + 1]
            subset = frame[y - HALF : y + HALF + 1, x - HALF : x + HALF + 1]
            peak = cv2.minMaxLoc(cv2.matchTemplate(window, subset, cv2.TM_CCOEFF_NORMED))[3]
    seconds = time.process_time() - start
    assert peak == (HALF - SHIFT[0], HALF - SHIFT[1])
    print(f"OpenCV {cv2.__version__} matchTemplate: {len(places) ** 2 / seconds:,.0f} points/s on one core")


def time_cupy() -> None:
    """Uses the smallest transform that holds the inner cells, and finds the whole-pixel peak only."""
    import cupy as cp

    side, size = 2 * HALF + 1, (64, 64)
    base, frame = (cp.asarray(image) for image in pair())

    def patches(image: Any, half: int) -> Any:
        first, last = 2 * HALF - half, SIDE - 2 * HALF - half
        views = cp.lib.stride_tricks.as_strided(
            image, (SIDE - 2 * half, SIDE - 2 * half, 2 * half + 1, 2 * half + 1), image.strides * 2
        )
        return views[first:last:8, first:last:8].astype(cp.float32).reshape(-1, 2 * half + 1, 2 * half + 1)

    def inner(spectra: Any) -> Any:
        return cp.fft.irfft2(spectra, size)[:, :side, :side]

    windows = patches(base, 2 * HALF) - 128
    spectra = cp.fft.rfft2(windows, size)
    box = cp.fft.rfft2(cp.ones((side, side), cp.float32), size).conj()
    weights = (inner(cp.fft.rfft2(windows**2, size) * box) - inner(spectra * box) ** 2 / side**2) ** -0.5
    multiply = cp.ElementwiseKernel("T a, T b", "T c", "c = a * conj(b)")

    def track() -> Any:
        subsets = patches(frame, HALF)
        subsets -= subsets.mean(axis=(1, 2), keepdims=True)
        surfaces = inner(multiply(spectra, cp.fft.rfft2(subsets, size))) * weights
        peaks = surfaces.reshape(len(surfaces), -1).argmax(axis=1)
        cp.cuda.Device().synchronize()
        return peaks

    assert (track() == (HALF - SHIFT[1]) * side + HALF - SHIFT[0]).all()
    start, repeats = time.perf_counter(), 10
    for _ in range(repeats):
        track()
    print(f"CuPy {cp.__version__} batched FFT: {repeats * len(spectra) / (time.perf_counter() - start):,.0f} points/s")


def time_program(program: str, count: int, extension: str, step: int) -> None:
    """Twenty different frames are linked in a cycle. OpenCV writes TIFF with LZW."""
    cv2.setNumThreads(1)
    pattern = speckle()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        names = [f"{folder}/{i}.{extension}" for i in range(count)]
        list(pool.map(lambda i: cv2.imwrite(names[i], photograph(pattern, 0.3 * i, 0.1 * i, i)), range(min(20, count))))
        for i in range(20, count):
            os.link(names[i % 20], names[i])

        start = time.perf_counter()
        list(pool.map(lambda name: np.shape(cv2.imread(name, cv2.IMREAD_UNCHANGED)), names))
        print(
            f"OpenCV decodes {count} {extension} files on all cores in {time.perf_counter() - start:.2f} s", flush=True
        )
        for grid in (SIDE, step):
            start = time.perf_counter()
            command = [program, "-i", folder, "--grid", str(grid), "-o", str(Path(folder, f"{grid}.csv")), "-v", "2"]
            lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
            print(f"--grid {grid}: {time.perf_counter() - start:.2f} s in all")
            print("\n".join(f"  {line}" for line in lines if line.startswith(("Tracking", "Opening", "Seconds"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["opencv", "cupy", "program"])
    parser.add_argument("--program", default="build/bin/xmipp_track_points")
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("--format", choices=["png", "tif"], default="png")
    parser.add_argument("--grid", type=int, default=16)
    options = parser.parse_args()
    if options.what == "opencv":
        time_opencv()
    elif options.what == "cupy":
        time_cupy()
    else:
        time_program(options.program, options.frames, options.format, options.grid)


if __name__ == "__main__":
    main()
