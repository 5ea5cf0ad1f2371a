#!/usr/bin/env python3
"""Check the GPU back ends against eager PyTorch, and time them from host array to host array.

It needs only torch, NumPy and this checkout:

    python tools/check_gpu.py
    python tools/check_gpu.py --backends torch --sizes 640x360   # the same code, on the CPU
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from endostream import Cleaner, EndostreamError
from endostream.cleaning.agreement import compare, glared_frames
from endostream.engine.backend import candidates, obstacle
from endostream.engine.weights import Weights


def check(backend: str, width: int, height: int, frames: int) -> bool:
    cleaner = Cleaner(backend=backend, precision="f16")
    way = cleaner.way(height, width)
    agreement = compare(way.engine, Weights.read(), way.geometry)
    clip, times = list(glared_frames(height, width)), []
    for index in range(frames):
        start = time.perf_counter()
        cleaner(clip[index % len(clip)])
        times.append(1000 * (time.perf_counter() - start))
    verdict = "agrees" if agreement.holds else "DISAGREES"
    print(f"{backend} f16 {width}x{height} {verdict}: {agreement}")
    print(f"  median {statistics.median(times):.2f} ms, longest {max(times):.2f} ms")
    return agreement.holds


def main() -> int:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--backends", nargs="+", help="default: cuda, and tensorrt if installed")
    parser.add_argument("--sizes", nargs="+", default=["1920x1080", "3840x2160"], metavar="WxH")
    parser.add_argument("--frames", type=int, default=300)
    arguments = parser.parse_args()
    try:
        usual = ["cuda"] if obstacle("tensorrt") else ["cuda", "tensorrt"]
        backends = [candidates(name)[0] for name in arguments.backends or usual]
        verdicts = [
            check(backend, *map(int, size.split("x")), arguments.frames)
            for backend in backends
            for size in arguments.sizes
        ]
    except EndostreamError as error:
        sys.exit(str(error))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
