"""Track tissue, not glare: pick features outside the mask, and follow them in the cleaned picture.

python examples/track_features.py case.mp4
"""

import sys

import av
import cv2
import numpy as np

import endostream

MOST = 200


def pick(grey: np.ndarray, spoilt: np.ndarray) -> np.ndarray:
    """Corners that owe nothing to glare, or to pixels that were invented."""
    clear = cv2.erode((~spoilt).view(np.uint8), np.ones((5, 5), np.uint8))
    corners = cv2.goodFeaturesToTrack(grey, MOST, 0.01, 10, mask=clear)
    return np.empty((0, 2), np.float32) if corners is None else corners[:, 0]


def follow(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where each point went. One that is lost, or does not track back, becomes NaN."""
    moved, alive = np.full_like(points, np.nan), np.isfinite(points[:, 0])
    if alive.any():
        there, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points[alive], None)
        back, found_back, _ = cv2.calcOpticalFlowPyrLK(after, before, there, None)
        is_sound = (found & found_back)[:, 0] & (np.hypot(*(back - points[alive]).T) < 1)
        moved[alive] = np.where(is_sound[:, None], there, np.nan)
    return moved


def main(source: str) -> None:
    cleaner, before, points = endostream.Cleaner(), None, np.empty((0, 2), np.float32)
    with av.open(source) as reader:
        for number, frame in enumerate(reader.decode(video=0)):
            result = cleaner(frame)
            grey = result.image.to_ndarray(format="gray")
            if before is not None:
                moved = follow(before, grey, points)
                points, steps = (a[np.isfinite(moved[:, 0])] for a in (moved, moved - points))
                x, y = np.median(steps, axis=0) if len(steps) else (np.nan, np.nan)
                print(f"frame {number}: {len(points)} features moved by {x:+.1f}, {y:+.1f} pixels")
            if len(points) < MOST // 2:
                points = pick(grey, result.mask | result.unrecovered)
            before = grey


if __name__ == "__main__":
    main(*sys.argv[1:])
