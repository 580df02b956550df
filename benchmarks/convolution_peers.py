"""Times other libraries on the cases of convolution_benchmark.cpp: `convolution_peers.py cpu [THREADS]` or `... cuda`.

The CPU peers need SciPy and OpenCV, the GPU ones CuPy.
"""

import importlib
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# The image's side, the kernel's width and height, and the number of images.
CASES = [(2000, 6, 7, 1), (2000, 129, 129, 1), (8000, 255, 255, 1), (128, 33, 33, 1000), (3000, 1025, 1025, 1)]
LEAST_PIXELS = 32_000_000

Array = Any
Peers = Iterator[tuple[str, Callable[[Array, Array], object]]]


def cpu_peers(kernel: Array, threads: int) -> Peers:
    cv2, fft, signal = map(importlib.import_module, ("cv2", "scipy.fft", "scipy.signal"))
    cv2.setNumThreads(threads)

    def by_opencv(images: Array, results: Array) -> None:
        for image, result in zip(images, results, strict=True):
            cv2.filter2D(image, -1, kernel, result, borderType=cv2.BORDER_REPLICATE)

    def by_scipy(images: Array, _: Array) -> None:
        with fft.set_workers(threads):
            signal.fftconvolve(images, kernel[None], "same", axes=(1, 2))

    yield "OpenCV filter2D", by_opencv
    yield "SciPy fftconvolve", by_scipy


def gpu_peers(kernel: Array) -> Peers:
    signal, ndimage = map(importlib.import_module, ("cupyx.scipy.signal", "cupyx.scipy.ndimage"))
    yield "CuPy fftconvolve", lambda images, _: signal.fftconvolve(images, kernel[None], "same", axes=(1, 2))
    if kernel.size < 100:
        yield "CuPy ndimage", lambda images, results: ndimage.convolve(images[0], kernel, results[0], "nearest")


def median_seconds(calls: Iterator[object], wait: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < 0.2:
        start = time.perf_counter()
        next(calls)
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])  # The first call plans and compiles.


def main(backend: str, threads: str = "1") -> None:
    arrays = importlib.import_module("cupy" if backend == "cuda" else "numpy")
    wait = arrays.cuda.runtime.deviceSynchronize if backend == "cuda" else lambda: None
    random = np.random.default_rng(1)
    for side, width, height, count in CASES:
        copies = -(-LEAST_PIXELS // (count * side * side))
        images = arrays.asarray(random.random((copies, count, side, side), np.float32))
        results = images.copy()
        kernel = arrays.asarray(random.random((height, width), np.float32))
        for name, peer in gpu_peers(kernel) if backend == "cuda" else cpu_peers(kernel, int(threads)):
            seconds = median_seconds(map(peer, itertools.cycle(images), itertools.cycle(results)), wait)
            print(f"{name:<20}{f'{side}/{width}/{height}/{count}':<20}{1000 * seconds:10.3f} ms", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
