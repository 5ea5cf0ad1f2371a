"""The still life behind the demo: liver, gallbladder, fat, bowel, a suture and a swab."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

HEIGHT, WIDTH = 630, 1120
Colour = tuple[int, int, int]
Points = list[tuple[int, int]]


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # uint8 RGB, lit but free of glare
    slopes: np.ndarray  # float32, the surface's rise along x and y
    white: np.ndarray  # uint8, 255 on things that are white and real


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    step = max(1, int(sigma / 2.5))  # a wide blur is as good, and far quicker, at a small size
    small = cv2.resize(image, (WIDTH // step, HEIGHT // step), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), sigma / step)
    return cv2.resize(small, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _smooth(points: Points, closed: bool) -> np.ndarray:
    """Chaikin's corner cutting, in the sixteenths of a pixel that OpenCV draws with."""
    path = np.array(points, float)
    for _ in range(4):
        a, b = (path, np.roll(path, -1, 0)) if closed else (path[:-1], path[1:])
        path = np.stack([0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b], 1).reshape(-1, 2)
    return (path * 16).astype(np.int32)


def _blob(points: Points) -> np.ndarray:
    cover = np.zeros((HEIGHT, WIDTH), np.uint8)
    return cv2.fillPoly(cover, [_smooth(points, True)], 255, cv2.LINE_AA, 4)


def _tube(points: Points, width: int) -> np.ndarray:
    cover = np.zeros((HEIGHT, WIDTH), np.uint8)
    return cv2.polylines(cover, [_smooth(points, False)], False, 255, width, cv2.LINE_AA, 4)


def _mix(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)
    return cv2.blendLinear(under, over, 1 - share, share)


def _flat(colour: Colour) -> np.ndarray:
    return cv2.merge([np.full((HEIGHT, WIDTH), level, np.uint8) for level in colour])


def _slopes(relief: np.ndarray) -> list[np.ndarray]:
    return [cv2.Sobel(relief, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)]


class _Canvas:
    """Things are laid down from far to near, each casting a shadow on those behind."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(7)
        self.picture = _flat((40, 10, 14))
        self.slopes = np.zeros((HEIGHT, WIDTH, 2), np.float32)
        self.mottle = 0.5 * self.noise(60) + 0.3 * self.noise(17) + 0.25 * self.noise(4)
        self.ripple = 0.5 * self.noise(22) + 0.22 * self.noise(7) + 0.035 * self.noise(3)
        self.swell = self.noise(70)
        self.vessels = self._vessel_trees()
        self.y, self.x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
        self._wobble = [z + 13 * self.noise(130) + 2.5 * self.noise(34) for z in (self.x, self.y)]

    def noise(self, grain: int) -> np.ndarray:
        coarse = self.random.standard_normal((HEIGHT // grain + 2, WIDTH // grain + 2), np.float32)
        return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)

    def _vessel_trees(self) -> np.ndarray:
        ink = np.zeros((HEIGHT, WIDTH), np.uint8)
        roots = self.random.uniform((0, 0, 0, 1), (WIDTH, HEIGHT, 6.28, 2.9), (190, 4))
        twigs = [tuple(root) for root in roots]
        while twigs:
            x, y, heading, width = twigs.pop()
            turns = heading + np.cumsum(self.random.normal(0, 0.3, 8))
            steps = np.stack([np.cos(turns), np.sin(turns)], 1) * (1.5 + 1.9 * width)
            path = np.cumsum(np.vstack([(x, y), steps]), 0)
            points, depth = (path * 16).astype(np.int32), min(200, 40 + 55 * width)
            cv2.polylines(ink, [points], False, depth, max(1, int(width)), cv2.LINE_AA, 4)
            if width > 0.9:
                twigs += [(*path[-1], turns[-1] + side, width * 0.72) for side in (-0.5, 0.5)]
        return _blur(ink.astype(np.float32) / 255, 0.8)

    def uneven(self, outline: np.ndarray) -> np.ndarray:
        x, y = self._wobble
        return cv2.remap(outline, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def lobules(self) -> np.ndarray:
        gaps = np.full((HEIGHT, WIDTH), 255, np.uint8)
        gaps[self.random.integers(0, HEIGHT, 800), self.random.integers(0, WIDTH, 800)] = 0
        distance = cv2.distanceTransform(gaps, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return _blur(-np.square(np.minimum(distance, 26)) / 110, 2.4)

    def tissue(self, light: Colour, dark: Colour, vessels: float) -> np.ndarray:
        colours = _mix(_flat(light), _flat(dark), 0.45 + 0.5 * self.mottle)
        colours = _mix(colours, _flat((176, 50, 58)), vessels * 1.3 * _blur(self.vessels, 7))
        return _mix(colours, _flat((150, 26, 42)), vessels * self.vessels)

    def lay(
        self,
        outline: np.ndarray,
        colours: np.ndarray,
        roundness: float,
        bumps: np.ndarray | None = None,
        wet: bool = True,
    ) -> None:
        if wet:
            outline = self.uneven(outline)
        cover = _blur(outline.astype(np.float32) / 255, 0.9)
        dome = np.clip(2 * _blur(cover, roundness) - 1, 0, 1)
        relief = _blur(np.sqrt(dome + 0.02), 2) * 1.3 * roundness
        if wet:
            relief += 5 * self.swell
        light = 0.5 + 0.5 * np.sqrt(dome)
        if bumps is not None:
            relief += bumps
            light *= 1 + 0.035 * bumps
        across, down = _slopes(relief + self.ripple if wet else relief)
        light *= (1 + across**2 + down**2) ** -0.25 * (1 + 0.12 * np.clip(down, -1, 1))
        red = np.sqrt(light) if wet else light  # red light travels on under the surface
        lit = cv2.multiply(colours, cv2.merge([red, light, light]), dtype=cv2.CV_8U)
        shadow = np.roll(_blur(cover, 0.35 * roundness + 3), 3, 0)
        self.picture = _mix(_mix(self.picture, _flat((38, 5, 9)), 1.1 * shadow), lit, cover)
        facing = cv2.merge([across, down]) if wet else np.full_like(self.slopes, 1)  # 1: no mirror
        cv2.copyTo(facing, (cover > 0.3).astype(np.uint8), self.slopes)


def _lay_organs(canvas: _Canvas) -> None:
    wall = _blob([(-400, -400), (1500, -400), (1500, 1000), (-400, 1000)])
    canvas.lay(wall, canvas.tissue((176, 104, 112), (128, 58, 72), 0.7), 60)
    liver = canvas.tissue((156, 76, 70), (118, 48, 52), 0.12)
    canvas.lay(_blob([(560, 60), (900, 40), (1250, 230), (1100, 440), (620, 400)]), liver, 55)
    canvas.lay(_blob([(-150, 60), (300, -30), (680, 20), (600, 330), (-100, 480)]), liver, 65)
    bladder = _blob(
        [(560, 40), (760, 60), (760, 250), (610, 350), (560, 500), (470, 440), (470, 220)]
    )
    canvas.lay(bladder, canvas.tissue((236, 204, 190), (200, 160, 166), 0.75), 55)
    fat = [(-99, 380), (150, 330), (300, 410), (470, 350), (640, 400), (800, 330), (1250, 400)]
    colours = canvas.tissue((250, 192, 96), (226, 140, 78), 0.5)
    canvas.lay(_blob([*fat, (1250, 900), (-99, 900)]), colours, 32, canvas.lobules())
    bowel = canvas.tissue((244, 166, 148), (218, 118, 112), 0.9)
    canvas.lay(_tube([(620, 800), (680, 520), (900, 460), (1300, 580)], 150), bowel, 40)
    canvas.lay(_tube([(-200, 520), (150, 500), (440, 560), (540, 850)], 165), bowel, 44)


def _lay_white_things(canvas: _Canvas) -> np.ndarray:
    corners = [(800, 340), (812, 312), (870, 306), (950, 270), (975, 290), (1000, 385), (850, 425)]
    swab = canvas.uneven(_blob(corners))
    x, y, folds = canvas.x, canvas.y, canvas.noise(26)
    weave = np.cos(x + 0.3 * y + folds) + np.cos(y - 0.3 * x + folds)
    cloth = _mix(_flat((255, 252, 242)), _flat((214, 186, 170)), 0.15 + 0.25 * weave)
    cloth = _mix(cloth, _flat((196, 70, 66)), (y - 360 + 12 * folds) / 60)
    canvas.lay(swab, cloth, 3, 1.6 * folds, wet=False)
    thread = [(585, 392), (500, 330), (390, 380), (420, 470), (520, 440), (440, 340), (270, 262)]
    suture = _tube([*thread, (250, 250)], 3)
    canvas.lay(suture, _flat((255, 252, 242)), 0.8, wet=False)
    return np.maximum(swab, suture)


def _lay_grasper(canvas: _Canvas) -> np.ndarray:
    steel = _mix(_flat((190, 188, 194)), _flat((120, 108, 112)), 0.4 + 0.3 * canvas.mottle)
    jaws = [[(210, 208), (300, 252), (362, 300)], [(200, 232), (282, 282), (358, 306)]]
    parts = [(_tube([(160, 200), *jaw, jaw[-1]], 17), steel, 5) for jaw in jaws]
    parts.append((_tube([(60, 140), (180, 206), (290, 266)], 50), steel, 13))
    parts.append((_tube([(-400, -115), (0, 107), (230, 234)], 62), _flat((72, 70, 76)), 17))
    for outline, colours, roundness in parts:
        canvas.lay(outline, colours, roundness, wet=False)
    return np.max([outline for outline, _, _ in parts], 0)


@functools.cache
def demo_scene() -> Scene:
    canvas = _Canvas()
    _lay_organs(canvas)
    white = cv2.subtract(_lay_white_things(canvas), _lay_grasper(canvas))
    return Scene(canvas.picture, canvas.slopes, white)
