#!/usr/bin/env python3
"""Time `Cleaner` on each form of frame, against a contiguous uint8 RGB array.

    python tools/benchmark_forms.py
    python tools/benchmark_forms.py --footage CLIP --size 3840x2160 --cpu-time

Each form takes turns with the plain one, frame by frame, and the median ratio is printed.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import av
import cv2
import numpy as np
import torch

from endostream import Cleaner
from endostream.cli.options import size
from endostream.video.colour import from_rgb, to_rgb
from endostream.video.demo import demo_frames

FRAMES = 12


def read_only(rgb: np.ndarray) -> np.ndarray:
    return np.frombuffer(rgb.tobytes(), np.uint8).reshape(rgb.shape)


def bgr(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)


def rgba(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)


FORMS: dict[str, Callable[[np.ndarray], Any]] = {
    "plain again": np.copy,
    "read-only": read_only,
    "BGR": bgr,
    "RGBA": rgba,
    "BGRA": lambda rgb: rgba(bgr(rgb)),
    "uint16": lambda rgb: rgb * np.uint16(257),
    "crop of a wider frame": lambda rgb: np.hstack([rgb, rgb])[:, : rgb.shape[1]],
    "bgr[..., ::-1]": lambda rgb: bgr(rgb)[..., ::-1],
    "rgba[..., :3]": lambda rgb: rgba(rgb)[..., :3],
    "tensor": lambda rgb: torch.from_numpy(rgb.copy()),
    "chw.permute(1, 2, 0)": lambda rgb: torch.from_numpy(np.stack(cv2.split(rgb))).permute(1, 2, 0),
    **{
        f"PyAV {layout}": partial(from_rgb, pixel_format=layout)
        for layout in ("yuv420p", "nv12", "yuyv422", "rgb24", "yuv420p10le")
    },
}
if torch.cuda.is_available():
    FORMS["CUDA tensor"] = lambda rgb: torch.from_numpy(rgb).cuda()


def read_clip(path: str | None, width: int, height: int) -> list[np.ndarray]:
    if path is None:
        return list(itertools.islice(demo_frames(width, height), FRAMES))
    with av.open(path) as container:
        frames = itertools.islice(container.decode(video=0), FRAMES)
        return [cv2.resize(to_rgb(frame), (width, height)) for frame in frames]


def main() -> None:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--footage", metavar="CLIP", help="default: the demo")
    parser.add_argument("--size", type=size, default=(1920, 1080), metavar="WxH")
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    clip, plain, other = read_clip(arguments.footage, *arguments.size), Cleaner(), Cleaner()

    def timed(cleaner: Cleaner, frame: Any, **options: Any) -> float:
        start = clock()
        cleaner(frame, **options)
        return 1000 * (clock() - start)

    for name, make in FORMS.items():
        order = "bgr" if name.startswith("BGR") else "rgb"
        pairs = [(rgb, make(rgb)) for rgb in clip]
        times = [
            (timed(plain, rgb), timed(other, frame, order=order))
            for rgb, frame in pairs + pairs[::-1] + pairs
        ]
        ratio = statistics.median(ours / usual for usual, ours in times)
        usual = statistics.median(usual for usual, _ in times)
        print(f"{name:24} {ratio:.2f} × {usual:.1f} ms on {plain.backend}")


if __name__ == "__main__":
    main()
