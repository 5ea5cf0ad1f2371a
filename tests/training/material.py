"""Small footage whose truth is known."""

import av
import cv2
import numpy as np

from tests.cleaning.scenes import changed, glared, scattered, tissue, with_glints

SIZE = 128, 160


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), picture[..., ::-1] if picture.shape[2:] == (3,) else picture)


def record(path, frames, codec="ffv1", pix_fmt="bgr0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, _ = frames[0].shape
    with av.open(str(path), "w") as clip:
        stream = clip.add_stream(codec, 30, width=width, height=height, pix_fmt=pix_fmt)
        for frame in frames:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        clip.mux(stream.encode())


def triple(seed, size=SIZE):
    """A picture with glare, the same without, and the mask as 0 and 255."""
    picture, clean = glared(seed, *size), tissue(seed, *size)
    return picture, clean, changed(picture, clean, 90) * np.uint8(255)


def save_truths(folder, names="ab"):
    for seed, name in enumerate(names):
        for part, picture in zip(("images", "clean", "masks"), triple(seed), strict=True):
            save(folder / part / f"{name}.png", picture)
    return folder


def record_videos(folder, names=("monday", "tuesday")):
    for number, name in enumerate(names):
        scenes = [(tissue(n, 240, 240), scattered(30, n, 240, 240)) for n in (number, number + 9)]
        record(folder / f"{name}.mkv", [with_glints(*scene, radius=3) for scene in scenes])
    return folder


SHORT_ADAPTATION = """
weak_supervision: {width: 4, blocks: 1, crop: 32, batch: 2, steps: 4}
generated_megapixels: 0.05
stages:
- {trains: detector, steps: 2, batch: 2, crop: 32, learning_rate: 1.0e-6}
"""
