"""What can be told about a real frame's bright pixels without a network."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np


class Mark(IntEnum):
    """Where pixels are merged, the greatest mark wins."""

    PLAIN = 0
    THING = 1  # bright and real: it must stay
    NOT_GLARE = 2  # outside a true mask, but perhaps in a halo
    UNSURE = 3
    RIM = 4  # just outside a true mask, or in the dark ring around it
    HALO = 5  # just outside sure glare, and perhaps glare too
    GLARE = 6


def whiteness(image: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(image)
    return cv2.min(cv2.min(red, green), blue)


def grow(mask: np.ndarray, radius: float) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)


def block_max(plane: np.ndarray, side: int) -> np.ndarray:
    """The greatest value in each square of `side` pixels."""
    return cv2.dilate(plane, np.ones((side, side), np.uint8), anchor=(0, 0))[::side, ::side]


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur, whose wide ones are done small."""
    if sigma < 4:
        return cv2.GaussianBlur(picture, (0, 0), sigma)
    height, width = picture.shape[:2]
    size = (max(1, int(2 * width / sigma)), max(1, int(2 * height / sigma)))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 1.9), (width, height))


class BrightRegions:
    """The connected regions of a frame that stand out, or are blown out."""

    def __init__(self, image: np.ndarray) -> None:
        height, width = image.shape[:2]
        self.unit = max(height / 270, 1)  # about one reduced pixel
        small = cv2.resize(image, (width * 128 // height + 1, 128), interpolation=cv2.INTER_AREA)
        self.around = cv2.resize(cv2.medianBlur(small, 13), (width, height))
        self.white = whiteness(image)
        self.contrast = cv2.subtract(self.white, whiteness(self.around))
        self.bright = (self.contrast > 30) | (self.white > 228)
        _, self.regions, self.stats, _ = cv2.connectedComponentsWithStats(self.bright.view("u1"))

    def at(self, points: Sequence[Sequence[int]]) -> np.ndarray:
        """The regions under the given x, y points."""
        return np.isin(self.regions, [self.regions[y, x] for x, y in points]) & self.bright

    def glints(self) -> np.ndarray:
        """Small, strong regions in the middle of coloured tissue, which are all but sure glare."""
        red, _, blue = cv2.split(self.around.astype(np.int16))
        tissue = (red > 45) & (red - whiteness(self.around) > 0.16 * red) & (red > blue)
        strong = (self.contrast > 65) & (self.white > 165)
        sure = self.stats[:, 2:4].max(axis=1) < 13 * self.unit
        sure &= np.bincount(self.regions[strong], minlength=len(sure)) > 0
        sure[self.regions[grow(~tissue, 2 * self.unit)]] = False
        sure[0] = False
        return sure[self.regions]

    def shiny(self) -> np.ndarray:
        """Pixels that may be glare: sharp peaks, or near white. Pale, matt anatomy is neither."""
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(2.2 * self.unit) + 1,) * 2)
        peaks = cv2.morphologyEx(self.white, cv2.MORPH_TOPHAT, disc)
        near_white = (self.white > 185) & (self.contrast > 55)
        return self.bright & ((peaks > 36) | near_white | (self.white > 228))


def mark_unlabelled(regions: BrightRegions, things: np.ndarray, glare: np.ndarray) -> np.ndarray:
    """Mark a frame that has no mask, given the regions known to be things or wide glare."""
    unit = regions.unit
    things = grow(things, 1.5 * unit)
    glare = glare | (regions.glints() & ~grow(things, 3 * unit))
    shiny = regions.shiny()
    core = glare & shiny & ((regions.contrast > 55) | (regions.white > 228))
    marks = np.zeros(glare.shape, np.uint8)
    bloom = blur(core.astype(np.float32), 5 * unit) > 0.12
    marks[grow(shiny | glare, unit) | bloom] = Mark.UNSURE
    marks[things] = Mark.THING
    marks[grow(core, 0.5 * unit)] = Mark.HALO
    marks[core] = Mark.GLARE
    return marks


def mark_labelled(regions: BrightRegions, mask: np.ndarray) -> np.ndarray:
    marks = np.zeros(mask.shape, np.uint8)
    near = grow(mask, 3 * regions.unit)
    marks[near | grow(regions.shiny(), regions.unit)] = Mark.NOT_GLARE
    dark = cv2.subtract(whiteness(regions.around), regions.white) > 16
    marks[grow(mask, regions.unit) | (near & dark)] = Mark.RIM
    marks[mask] = Mark.GLARE
    return marks


def lift_glare(image: np.ndarray, marks: np.ndarray, unit: float) -> np.ndarray:
    """Each channel's share of the way from the tissue beneath to white; a dark rim is negative."""
    core = marks == Mark.GLARE
    wide = blur(core.astype(np.float32), 4 * unit) > 0.12
    support = (grow(core, 3.5 * unit) | wide).astype(np.float32)
    picture, free = image.astype(np.float32), (1 - support)[..., None]
    total = np.zeros((*core.shape, 4), np.float32)
    for sigma, weight in ((2, 1), (6, 0.03), (20, 0.001)):
        total += weight * blur(np.dstack([picture * free, free]), sigma * unit)
    beneath = total[..., :3] / np.maximum(total[..., 3:], 1e-9)
    top = max(float(np.percentile(whiteness(image)[core], 90)), 200)
    rise = (picture - beneath) / np.maximum(top - whiteness(beneath), 50)[..., None]
    feather = np.clip(2 * blur(support, unit) - 1, 0, 1)
    return np.clip(rise, -1, 1) * feather[..., None]
