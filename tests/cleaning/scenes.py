"""Small rendered scenes whose truth is known."""

import cv2
import numpy as np

HEIGHT, WIDTH = 480, 840


def tissue(seed=0, height=HEIGHT, width=WIDTH):
    noise = np.random.default_rng(seed).normal(size=(height // 14 + 2, width // 14 + 2))
    mottle = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]
    return np.clip((170, 75, 65) + mottle * (12, 11, 8), 0, 255).astype(np.uint8)


def with_glints(frame, centres, radius=5):
    opacity = np.zeros(frame.shape[:2], np.float32)
    for centre in centres:
        cv2.ellipse(opacity, centre, (radius + 2, radius), 30, 0, 360, 1, -1)
    opacity = cv2.GaussianBlur(opacity, (0, 0), 1.2)[..., None]
    return (frame + opacity * (255 - frame)).round().astype(np.uint8)


def scattered(count=30, seed=0, height=HEIGHT, width=WIDTH):
    points = np.random.default_rng(seed).integers(0, (width, height), (count, 2))
    return [tuple(point) for point in points.tolist()]


def glared(seed=0, height=HEIGHT, width=WIDTH):
    return with_glints(tissue(seed, height, width), scattered(30, seed, height, width))


def rms(image, truth, where=np.s_[:]):
    return float(np.sqrt(np.mean((image[where].astype(float) - truth[where]) ** 2)))


def changed(image, frame, levels=0):
    return np.abs(image.astype(int) - frame).max(axis=2) > levels
