#!/usr/bin/env python3
"""Time endostream on this machine, by stage and end to end, beside threshold-and-inpaint.

    python tools/benchmark_latency.py
    python tools/benchmark_latency.py --source /dev/video0 --sizes 1080p --fps 50
    python tools/benchmark_latency.py --source operation.mp4 --extremes --soak 100000

Unpaced, frames follow each other at once. Paced, they fall due at --fps, the newest wins, and the
time runs from when a frame was due. It prints a table, and writes latency.json and latency.png.
"""

import argparse
import itertools
import json
import platform
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event
from typing import Any
from unittest import mock

import cv2
import numpy as np
import psutil
from matplotlib.figure import Figure

from endostream import Cleaner, EndostreamError
from endostream.engine.backend import backend_named, candidates
from endostream.video.sources import open_source

SIZES = {"480p": (854, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4k": (3840, 2160)}
LEFT_OUT = """\
Left out: the camera, its processor, the capture card, decoding, painting and the monitor.
`endostream --source SRC --headless --report FILE` adds decoding. To measure glass to glass, point
the scope at a millisecond stopwatch, film that and the monitor together at 240 frames a second,
and subtract the two readings in a few dozen frames."""

Clean = Callable[[np.ndarray], Any]
Row = dict[str, Any]


def threshold_and_inpaint(frame: np.ndarray) -> np.ndarray:
    """The usual recipe: whatever is near white, grown a little, by Telea's method."""
    holes = cv2.dilate(cv2.inRange(frame, (200,) * 3, (255,) * 3), np.ones((5, 5), np.uint8))
    return cv2.inpaint(frame, holes, 3, cv2.INPAINT_TELEA)


def summary(seconds: list[float]) -> dict[str, float]:
    times = 1000 * np.array(seconds)
    p50, p99 = np.percentile(times, (50, 99))
    return {"mean": times.mean(), "p50": p50, "p99": p99, "max": times.max()}


def there_and_back(clip: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Play for ever, with no cut."""
    return itertools.cycle(clip + clip[-2:0:-1])


def unpaced(clean: Clean, clip: list[np.ndarray], seconds: float) -> dict[str, float]:
    times, frames, end = [], there_and_back(clip), time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or not times:
        clean(next(frames))
        times.append(time.perf_counter() - start)
    return summary(times)


def paced(clean: Clean, clip: list[np.ndarray], seconds: float, fps: float) -> dict[str, float]:
    times, total, start = [], max(1, round(seconds * fps)), time.perf_counter()
    for index, frame in zip(range(total), there_and_back(clip), strict=False):
        due = start + index / fps
        if time.perf_counter() < due + 1 / fps or not times:
            time.sleep(max(0, due - time.perf_counter()))
            clean(frame)
            times.append(time.perf_counter() - due)
    return summary(times) | {"dropped_%": 100 * (1 - len(times) / total)}


@contextmanager
def stages_timed(way: Any) -> Iterator[dict[str, list[float]]]:
    """Time each step of a frame's way. On a GPU that means waiting for each, outside the graph."""
    times: dict[str, list[float]] = defaultdict(list)
    stream = getattr(way, "stream", None)

    def timed(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = step(*arguments)
            if stream:
                sys.modules["torch"].cuda.synchronize()
            times[name].append(time.perf_counter() - start)
            return result

        return run

    names = ("reduce", "smooth", "recall", "composite")
    steps = {name: timed(name, getattr(way, name)) for name in names}
    graphs = way.graphs | {name: timed(name, way.graphs[name]) for name in ("detect", "remove")}
    with mock.patch.multiple(way, create=True, graphs=graphs, recording=None, **steps):
        yield times


def extremes(frame: np.ndarray) -> dict[str, np.ndarray]:
    """The frames that cost least and most."""
    height, width = frame.shape[:2]
    plain = cv2.resize(cv2.resize(frame, (4, 3), interpolation=cv2.INTER_AREA), (width, height))
    plain = np.minimum(plain // 2 + np.array([80, 20, 20], np.uint8), 200)

    def glinting(share: float, radius: int) -> np.ndarray:
        seeds = np.random.default_rng(0).random((height, width)) < share / radius**2
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        spots = cv2.dilate(seeds.view(np.uint8) * 255, disc)
        return np.maximum(plain, cv2.GaussianBlur(spots, (0, 0), radius / 3)[..., None])

    return {
        "no glare": plain,
        "all tiny glints": glinting(0.015, max(1, height // 500)),
        "all glare": glinting(0.1, height // 120),
        "all white": np.full_like(frame, 255),
    }


def soak(cleaner: Cleaner, clip: list[np.ndarray], count: int) -> list[float]:
    """Resident megabytes after each tenth of `count` frames."""
    frames, megabytes = there_and_back(clip), []
    for _ in range(10):
        for frame in itertools.islice(frames, count // 10):
            cleaner(frame)
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    return megabytes


def contenders(backends: list[str] | None) -> Iterator[tuple[str, str, str]]:
    """Each back end in its usual precision, and OpenVINO also as older processors run it."""
    for name in backends or candidates():
        precisions = backend_named(name).PRECISIONS
        for precision in precisions if name == "openvino" else precisions[:1]:
            yield f"{name} {precision}", name, precision


def measure(size: str, clip: list[np.ndarray], arguments: argparse.Namespace) -> Iterator[Row]:
    def row(name: str, clean: Clean) -> Row:
        clean(clip[0])
        return {
            "size": size,
            "cleaner": name,
            "unpaced": unpaced(clean, clip, arguments.seconds),
            "paced": paced(clean, clip, arguments.seconds, arguments.fps),
        }

    yield row("threshold+inpaint", threshold_and_inpaint)
    for name, backend, precision in contenders(arguments.backends):
        try:
            cleaner = Cleaner(arguments.weights, backend, precision=precision)
            way = cleaner.way(*clip[0].shape[:2])
        except EndostreamError as error:
            print(f"{size:6}{name:19}skipped: {error}")
            continue
        found = row(name, cleaner)
        with stages_timed(way) as times:
            unpaced(cleaner, clip, arguments.seconds / 2)
        found["stages"] = {stage: summary(seconds) for stage, seconds in times.items()}
        if arguments.extremes:
            cases = extremes(clip[0]).items()
            found["extremes"] = {k: unpaced(cleaner, [v], arguments.seconds / 2) for k, v in cases}
        yield found


def show(row: Row) -> None:
    def line(label: str, figures: dict[str, float]) -> str:
        return f"{label:25}" + "".join(f"{value:9.2f}" for value in figures.values())

    print(
        line(f"{row['size']:6}{row['cleaner']}", row["unpaced"]), "|" + line("", row["paced"])[25:]
    )
    for label, figures in (row.get("stages", {}) | row.get("extremes", {})).items():
        print(line(" " * 8 + label, figures), flush=True)


def plot(rows: list[Row], fps: float, path: Path) -> None:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(row["cleaner"] for row in rows):
        own = [row for row in rows if row["cleaner"] == name]
        p50, p99 = (np.array([row["unpaced"][key] for row in own]) for key in ("p50", "p99"))
        spread = [np.zeros(len(own)), p99 - p50]
        axes.errorbar([row["size"] for row in own], p50, spread, marker="o", capsize=3, label=name)
    axes.axhline(1000 / fps, color="grey", linestyle="--", label=f"one frame at {fps:g} a second")
    axes.set(yscale="log", ylabel="ms a frame, unpaced (median, and up to p99)")
    axes.legend()
    figure.savefig(path)


def read_clip(source: str, count: int = 40) -> list[np.ndarray]:
    with closing(open_source(source).frames(Event())) as frames:
        return [frame.image for frame in itertools.islice(frames, count)]


def parse() -> argparse.Namespace:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, epilog=LEFT_OUT, formatter_class=layout)
    parser.add_argument("--source", default="demo", help="as for endostream; its first 40 frames")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--backends", nargs="+", help="default: all that run here")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    parser.add_argument("--extremes", action="store_true", help="also frames of no or all glare")
    parser.add_argument("--soak", type=int, metavar="FRAMES", help="also follow memory at 1080p")
    parser.add_argument("--out", type=Path, default=Path("benchmark"), metavar="DIR")
    return parser.parse_args()


def main() -> None:
    arguments = parse()
    source, rows = read_clip(arguments.source), []
    arguments.out.mkdir(parents=True, exist_ok=True)
    report = {"machine": platform.platform(), "cores": psutil.cpu_count(), "left_out": LEFT_OUT}
    if arguments.soak:  # first, before other back ends take their memory
        clip = [cv2.resize(frame, SIZES["1080p"]) for frame in source[:8]]
        report["soak_mb"] = soak(Cleaner(arguments.weights), clip, arguments.soak)
        print("MB resident, by tenths of the soak:", *(f"{mb:.0f}" for mb in report["soak_mb"]))
    heads = "".join(f"{head:>9}" for head in ("mean", "p50", "p99", "max"))
    print(f"{'ms':25}{'unpaced':>36} |{f'paced at {arguments.fps:g}':>36}")
    print(f"{'':25}{heads} |{heads}{'% lost':>9}")
    for size in arguments.sizes:
        for row in measure(size, [cv2.resize(frame, SIZES[size]) for frame in source], arguments):
            show(row)
            rows.append(row)
    report |= {"fps": arguments.fps, "rows": rows}
    (arguments.out / "latency.json").write_text(json.dumps(report, indent=1))
    plot(rows, arguments.fps, arguments.out / "latency.png")
    print(f"\n{LEFT_OUT}\n\nWrote latency.json and latency.png in {arguments.out}")


if __name__ == "__main__":
    try:
        main()
    except (EndostreamError, OSError) as error:
        sys.exit(str(error))
