"""The paper's quadruples, made by laying glare on real tissue so that the truth is exact."""

from dataclasses import dataclass

import cv2
import numpy as np

from endostream.training import glare, things
from endostream.training.chance import Chance, cut
from endostream.training.footage import LIFTED_SCALE, Footage, Frame
from endostream.training.marks import Mark, block_max, blur, grow, whiteness


@dataclass(frozen=True)
class Quadruple:
    glared: np.ndarray
    clean: np.ndarray
    specular: np.ndarray  # glared minus clean, before compression
    mask: np.ndarray  # the added glare
    marks: np.ndarray  # what was in the picture already


class Synthesiser:
    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        frames = footage.frames
        self.with_masks = [f for f in frames if f.has_mask]
        self.with_glare = [f for f in frames if f.glare_points]
        self.masked_with_glare = [f for f in self.with_glare if f.has_mask]
        self.with_wide_glare = [f for f in frames if f.wide_points]
        self.with_things = [f for f in frames if f.thing_points]

    def real(self, chance: Chance, side: int) -> Quadruple:
        """A crop with a true mask, and nothing added."""
        frame = _one_of(chance, self.with_masks)
        tissue, marks = self._crop(chance, frame, frame.glare_points, side, chance.scale(0.9, 1.1))
        nothing = np.zeros(tissue.shape, np.float32)
        return Quadruple(tissue, tissue, nothing, np.zeros(marks.shape, bool), marks)

    def synthetic(self, chance: Chance, side: int, unit: int, glare_share: float) -> Quadruple:
        """A crop of `side` pixels, from a frame that is to be reduced by `unit`."""
        white = 255 if chance.happens(0.7) else chance.uniform(205, 250)
        tissue, marks = self._scene(chance, side, unit, white)
        specular = np.zeros_like(tissue)
        while chance.happens(glare_share):
            opacity = self._opacity(chance, side, unit)
            lit = _in_view(tissue)
            opacity *= lit if opacity.ndim == 2 else lit[..., None]
            specular += glare.shine_on(chance, tissue + specular, opacity, white, unit)
            glare_share = 0.4
        glared = np.clip(tissue + specular, 0, 255)
        in_front = _draw_in_front(chance, tissue, glared, marks, unit)
        marks[in_front] = Mark.THING
        room = np.maximum(white - whiteness(tissue), 60)
        mask = (whiteness(glared) - whiteness(tissue) > 0.33 * room) & ~in_front
        specular = glared - tissue
        specular[in_front] = 0
        recorded, clean = _recorded(chance, glared, tissue)
        return Quadruple(recorded, clean, specular, mask, marks)

    def _scene(
        self, chance: Chance, side: int, unit: int, white: float
    ) -> tuple[np.ndarray, np.ndarray]:
        for _ in range(3):  # mostly black crops teach little
            frame, points = self._frame(chance)
            rows = len(self.footage.picture(frame))
            # Enlarged footage is too smooth to teach detail, so small frames are enlarged less.
            zoom = min(chance.scale(150, 330) * unit / rows, chance.uniform(1, 1.7))
            crop, marks = self._crop(chance, frame, points, side, zoom)
            if chance.happens(0.15 + np.mean(crop[::8, ::8, 0] > 30)):
                break
        tissue = _regraded(chance, crop, 0.3 if points is frame.thing_points else 0.03)
        if points is frame.thing_points and chance.happens(0.25):
            marks[things.blow_out(chance, tissue, marks == Mark.THING, unit)] = Mark.THING
        drawings = list(things.UNDER_THE_GLARE.items())
        if self.with_things:
            drawings.insert(0, (self._paste_thing, 0.12))
        for draw, share in drawings:
            if chance.happens(share):
                where = draw(chance, tissue, unit)
                marks[grow(where, 0.5 * unit) & (marks == Mark.PLAIN)] = Mark.THING
                if draw not in (things.lesion, things.overexposure):  # glints show through those
                    marks[where] = Mark.THING
        return np.minimum(tissue, white, out=tissue), marks

    def _frame(self, chance: Chance) -> tuple[Frame, list[list[int]]]:
        if self.with_things and chance.happens(0.2):
            frame = _one_of(chance, self.with_things)
            return frame, frame.thing_points
        if self.with_wide_glare and chance.happens(0.1):
            frame = _one_of(chance, self.with_wide_glare)
            return frame, frame.wide_points
        frames = self.footage.frames
        return frames[chance.choice(len(frames), p=self.footage.shares)], []

    def _crop(
        self, chance: Chance, frame: Frame, points: list[list[int]], side: int, zoom: float
    ) -> tuple[np.ndarray, np.ndarray]:
        picture, span = self.footage.picture(frame), round(side / zoom)
        size = np.array(picture.shape[1::-1])
        centre = _near(chance, points, span) if points else chance.uniform(0, 1, 2) * size
        margin = np.minimum(0.45 * span, size / 2)
        centre = np.clip(centre, margin, size - margin)
        crop, marks = (cut(picture, centre, span, side, smooth) for smooth in (True, False))
        return cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB), marks[..., 3].copy()

    def _paste_thing(self, chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
        frame = _one_of(chance, self.with_things)
        zoom = chance.scale(130, 330) * unit / len(self.footage.picture(frame))
        crop, marks = self._crop(chance, frame, frame.thing_points, len(picture), zoom)
        # With its surroundings: the shine on a shaft, cut out alone, would look like glare.
        shape = blur(grow(marks == Mark.THING, 4 * unit).astype(np.float32), 1.5 * unit)
        return things.paint(picture, _regraded(chance, crop, 0.4), np.clip(2 * shape - 1, 0, 1))

    def _opacity(self, chance: Chance, side: int, unit: int) -> np.ndarray:
        kind = chance.random()
        if kind < 0.12:
            opacity = glare.render_glints(chance, side, unit)
        elif kind < 0.17:
            opacity = glare.render_pools(chance, side, unit)
        elif kind < 0.22:
            opacity = glare.render_streaks(chance, side, unit)
        elif kind < 0.29:
            opacity = glare.render_patch(chance, side, unit)
        else:
            opacity = self._lifted(chance, side, unit, wide=kind < 0.5)
        if glare.looks_like_a_thing(opacity, unit):
            return glare.render_patch(chance, side, unit)
        return glare.smear(chance, opacity, unit) if chance.happens(0.1) else opacity

    def _lifted(self, chance: Chance, side: int, unit: int, wide: bool) -> np.ndarray:
        wide = wide and bool(self.with_wide_glare)
        donors = self.with_wide_glare if wide else self.with_glare
        if not wide and self.masked_with_glare and chance.happens(0.3):
            donors = self.masked_with_glare  # whose glare is of every size, and sure
        frame = _one_of(chance, donors)
        layer = self.footage.lifted(frame)
        far = not wide and chance.happens(0.5)
        rows = chance.scale(60, 220) if far else chance.scale(170, 750 if wide else 1000)
        zoom = max(rows * unit / len(layer), 0.7)
        span = round(side / zoom)
        centre = _near(chance, frame.wide_points if wide else frame.glare_points, span)
        opacity = cut(layer, centre, span, side, smooth=True) / LIFTED_SCALE
        # The faintest part of a lifted layer is mostly the donor's own texture.
        floor = np.float32(chance.uniform(0, 0.08))
        opacity -= np.clip(opacity, -floor, floor)
        opacity = np.minimum(opacity * chance.uniform(0.95, 1.3), 1)
        opacity = np.ascontiguousarray(np.rot90(opacity, int(chance.integers(4))))
        red, green, blue = cv2.split(opacity)
        if chance.happens(0.15):  # the donor's red was often saturated, and hid its own rise
            inside = np.where(green > 0.1, green, -1)
            return cv2.merge([np.maximum(red, inside), green, np.maximum(blue, 0.8 * inside)])
        return np.maximum(green if chance.happens(0.3) else blue, 0)


def _in_view(tissue: np.ndarray) -> np.ndarray:
    """Glare ends where the view does. Any that spilt would teach that a fill there is black."""
    lit = (cv2.blur(tissue[..., 0], (3, 3)) > 20).view(np.uint8)
    return cv2.blur(cv2.erode(lit, np.ones((5, 5), np.uint8)).astype(np.float32), (3, 3))


def _draw_in_front(
    chance: Chance, tissue: np.ndarray, glared: np.ndarray, marks: np.ndarray, unit: int
) -> np.ndarray:
    """Draw the same things on both pictures. Returns all the reduced pixels that they touch.

    A reduced pixel that holds both a thing and glare counts as the thing.
    """
    where = np.zeros(marks.shape, bool)
    for draw, share in things.OVER_THE_GLARE.items():
        if chance.happens(share):
            seed = int(chance.integers(2**32))
            focus = _amid_glare(chance, tissue, glared, marks) if chance.happens(0.65) else None
            for picture in (tissue, glared):
                where |= draw(Chance(seed, focus=focus), picture, unit)
    return block_max(where.view(np.uint8), unit).repeat(unit, 0).repeat(unit, 1).view(bool)


def _amid_glare(
    chance: Chance, tissue: np.ndarray, glared: np.ndarray, marks: np.ndarray
) -> complex:
    """A place where glare is dense, because that is where a thing is hardest to tell from it."""
    shiny = (glared[..., 2] - tissue[..., 2] > 30) | (marks >= Mark.UNSURE)
    density = cv2.resize(shiny.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)
    odds = np.minimum(density, 0.5).ravel().astype(float) ** 2 + 1e-6
    y, x = divmod(chance.choice(64, p=odds / odds.sum()), 8)
    return complex(x + chance.random(), y + chance.random()) * len(marks) / 8


def _one_of(chance: Chance, frames: list[Frame]) -> Frame:
    return frames[chance.integers(len(frames))]


def _near(chance: Chance, points: list[list[int]], span: int) -> np.ndarray:
    return points[chance.integers(len(points))] + chance.uniform(-0.3, 0.3, 2) * span


def _regraded(chance: Chance, crop: np.ndarray, overexposed: float) -> np.ndarray:
    """Another camera's white balance, exposure and gamma. What is blown out stays white."""
    levels = np.linspace(0, 1, 256, dtype=np.float32)[:, None, None]
    gamma = np.exp(chance.normal(0, 0.16) + chance.normal(0, 0.08, 3)).astype(np.float32)
    gain = chance.uniform(1.1, 1.6) if chance.happens(overexposed) else chance.uniform(0.9, 1.12)
    curves = np.minimum(255 * gain * levels**gamma, 255)
    return cv2.LUT(crop, curves)


def _recorded(chance: Chance, glared: np.ndarray, clean: np.ndarray) -> list[np.ndarray]:
    noise: np.ndarray | float = 0
    if chance.happens(0.25):
        noise = chance.standard_normal((*clean.shape[:2], 1), np.float32) * chance.uniform(0.5, 3)
    pictures = [cv2.convertScaleAbs(np.maximum(p + noise, 0)) for p in (glared, clean)]
    if chance.happens(0.25):
        return pictures
    quality = int(chance.integers(80, 99))
    return [glare.recorded(picture, quality) for picture in pictures]
