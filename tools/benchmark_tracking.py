"""Does cleaning help a feature tracker? This runs the one in examples/ for half a second at a time.

    python -m tools.benchmark_tracking CLIP...

Real glare has no truth, so there a track is right if it leads back to its start. That also passes
a track that rode on a glint both ways. So the demo's glare is then laid over each clip, where a
track is right if it ends where the same point does without that glare. Points near the clip's own
glare, or that cannot be tracked even then, are not judged.
"""

import argparse
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

import av
import cv2
import numpy as np

from endostream import Cleaner
from endostream.video.colour import to_rgb
from endostream.video.demo import Demo
from examples.track_features import follow, pick

LENGTH, SPANS, WIDEST = 16, 2, 854
NEAR = 2  # pixels


def spans_of(path: str) -> Iterator[list[np.ndarray]]:
    with av.open(path) as container:
        frames = map(to_rgb, container.decode(video=0))
        for _ in range(SPANS):
            if len(span := list(itertools.islice(frames, LENGTH))) == LENGTH:
                scale = min(1, WIDEST / span[0].shape[1])
                yield [cv2.resize(f, None, None, scale, scale, cv2.INTER_AREA) for f in span]


def with_laid_glare(span: list[np.ndarray]) -> list[np.ndarray]:
    demo = Demo(*span[0].shape[1::-1])
    shines = (cv2.subtract(demo.frame(n / 30), demo.frame(n / 30, False)) for n in range(LENGTH))
    # The demo's glare is clipped at white, so its brightest channel is the light that was added.
    return [cv2.add(f, np.dstack([s.max(2)] * 3)) for f, s in zip(span, shines, strict=True)]


def greys(frames: list[np.ndarray]) -> list[np.ndarray]:
    return [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]


def tracked(frames: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    for before, after in itertools.pairwise(frames):
        points = follow(before, after, points)
    return points


def trials(cleaner: Cleaner, span: list[np.ndarray]) -> Iterator[tuple[str, list, np.ndarray]]:
    """Each way of tracking: its name, its pictures, and the points that it picks."""
    cleaner.reset()
    results = [cleaner(frame) for frame in span]
    spoilt = results[0].mask | results[0].unrecovered
    for name, frames in (("raw", greys(span)), ("cleaned", greys([r.image for r in results]))):
        yield name, frames, pick(frames[0], np.zeros_like(spoilt))
        yield f"{name}, picked outside the mask", frames, pick(frames[0], spoilt)


def truth_of(span: list[np.ndarray], points: np.ndarray) -> np.ndarray:
    frames = greys(span)
    ends = tracked(frames, points)
    glare = cv2.dilate((span[0].min(2) > 200).view(np.uint8), np.ones((21, 21), np.uint8))
    columns, rows = points.astype(int).T
    is_sure = is_near(tracked(frames[::-1], ends), points) & (glare[rows, columns] == 0)
    return np.where(is_sure[:, None], ends, np.nan)


def is_near(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.hypot(*(points - others).T) < NEAR


def tally(ends: np.ndarray, is_right: np.ndarray) -> Counter[str]:
    lost, right = int(np.isnan(ends[:, 0]).sum()), int(is_right.sum())
    return Counter(right=right, wrong=len(ends) - right - lost, lost=lost)


def main() -> None:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("clips", nargs="+", metavar="CLIP")
    cleaner, tallies = Cleaner(), defaultdict[tuple[str, str], Counter[str]](Counter)
    for span in itertools.chain.from_iterable(map(spans_of, parser.parse_args().clips)):
        for name, frames, points in trials(cleaner, span):
            back = tracked(frames[::-1], ends := tracked(frames, points))
            tallies["real", name].update(tally(ends, is_near(back, points)))
        for name, frames, points in trials(cleaner, with_laid_glare(span)):
            truth = truth_of(span, points)
            judged = np.isfinite(truth[:, 0])
            ends = tracked(frames, points[judged])
            tallies["laid", name].update(tally(ends, is_near(ends, truth[judged])))
    for (glare, name), counts in tallies.items():
        shares = (f"{fate} {count / counts.total():4.0%}" for fate, count in counts.items())
        print(f"{glare} glare  {name:33}", *shares, f"of {counts.total()}", sep="  ")


if __name__ == "__main__":
    main()
