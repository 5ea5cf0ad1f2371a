"""Glare as cameras record it. Pictures are float32 RGB from 0 to 255; `unit` is a reduced pixel."""

import cv2
import numpy as np

from endostream.training.chance import Chance, xy
from endostream.training.marks import blur, whiteness

_WIDEST_SMOOTH = 26  # reduced pixels
_ANALOGUE_SHARES = {1: 0.35, 2: 0.04}  # by unit: such links carry only small frames


def render_glints(chance: Chance, side: int, unit: int) -> np.ndarray:
    """Opacity from a bumpy wet surface: light is mirrored where its slope suits the lamp."""
    grain, stretch = chance.scale(3, 30) * unit, chance.scale(1, 3)
    ripple, roughness = chance.scale(0.05, 0.8), max(1.5, grain / chance.uniform(3, 7))
    broad = chance.uniform(0.5, 4)
    miss = np.zeros((side, side), np.float32)
    for _ in "xy":
        slope = chance.field(side, grain, stretch) + ripple * chance.field(side, roughness)
        miss += np.square(slope + broad * chance.field(side, 70 * unit))
    lobe = np.exp(miss * (-1 / chance.scale(0.015, 0.3)))
    return _bloomed(chance, chance.turned(lobe) * chance.scale(0.7, 4), unit)


def render_patch(chance: Chance, side: int, unit: int) -> np.ndarray:
    """Opacity of wide glare: a blown-out middle that breaks up into glints towards its edge."""
    radius, stretch = chance.scale(4, 28) * unit, chance.scale(1, 3) ** 0.5
    x, y = (np.arange(side, dtype=np.float32) - chance.uniform(0.2, 0.8) * side for _ in "xy")
    depth = 1 - np.sqrt((x / stretch) ** 2 + (y[:, None] * stretch) ** 2) / radius
    depth += chance.uniform(0.1, 0.3) * chance.field(side, radius)
    depth += chance.uniform(0.05, 0.25) * chance.field(side, radius / 3, chance.scale(1, 3))
    depth += chance.uniform(0.08, 0.4) * chance.field(side, max(1.5, chance.scale(0.8, 3) * unit))
    shine = np.exp(np.clip(depth * chance.scale(2.5, 9), -20, 1)) * chance.uniform(0.5, 1.5)
    return _bloomed(chance, chance.turned(shine), unit)


def render_pools(chance: Chance, side: int, unit: int) -> np.ndarray:
    """Opacity of the lamp's image in smooth films of fluid: solid shapes with flowing outlines."""
    grain = chance.scale(10, 45) * unit
    depth = chance.field(side, grain, chance.scale(1, 3)) - chance.uniform(1.2, 2)
    depth += chance.uniform(0.05, 0.3) * chance.field(side, grain / chance.uniform(2.5, 6))
    shine = np.clip(depth * grain / (unit * chance.scale(0.8, 6)), 0, chance.uniform(0.85, 1.3))
    return _bloomed(chance, chance.turned(shine), unit)


def render_streaks(chance: Chance, side: int, unit: int) -> np.ndarray:
    """Opacity of the lamp's image drawn out along a wet fold: solid, tapering and sharp."""
    shine, along = np.zeros((side, side), np.float32), np.linspace(-1, 1, 24)
    for _ in range(chance.integers(1, 4)):
        reach = chance.scale(10, 58) * unit
        heading = chance.uniform(0, 7) + np.cumsum(chance.normal(chance.normal(0, 0.03), 0.05, 24))
        spine = np.cumsum(np.exp(1j * heading)) * reach / 12
        spine += chance.spot(side) - spine[12]
        swell = np.exp(np.polyval(chance.normal(0, 0.35, 3), along))
        across = 1j * np.exp(1j * heading) * swell * (1 - along**2) ** chance.uniform(0.2, 0.9)
        across *= reach / chance.uniform(3, 10)
        cv2.fillPoly(shine, [_outline(spine, across)], 1)
        if chance.happens(0.5):  # the meniscus beside it mirrors the lamp again, thinly
            echo = _outline(spine + chance.uniform(-0.3, 0.3) * across, 1.5 * across)
            start, width = chance.integers(30), int(chance.integers(1, 2 * unit + 1))
            cv2.polylines(shine, [echo[start : start + 28]], False, chance.uniform(0.4, 1), width)
    return _bloomed(chance, shine * chance.uniform(0.9, 1.4), unit)


def _outline(spine: np.ndarray, across: np.ndarray) -> np.ndarray:
    points = np.concatenate([spine + across, (spine - across)[::-1]])
    return xy(points).round().astype(np.int32)


def _bloomed(chance: Chance, shine: np.ndarray, unit: int) -> np.ndarray:
    shine = blur(shine, chance.scale(0.4, 0.5 + 0.3 * unit))
    if chance.happens(0.6):
        bloom = blur(np.minimum(shine, 1.5), chance.scale(1, 8) * unit)
        shine += chance.uniform(0.05, 0.45) * bloom
    return np.minimum(shine, 1)


def looks_like_a_thing(opacity: np.ndarray, unit: int) -> bool:
    """Real wide glare frays into glints. What is wide, solid and smooth is an instrument."""
    solid = (np.atleast_3d(opacity)[::unit, ::unit, -1] > 0.75).astype(np.uint8)
    depth = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    return bool(depth.max() > _WIDEST_SMOOTH / 2 and (depth > 4).sum() > 0.45 * solid.sum())


def smear(chance: Chance, layer: np.ndarray, unit: int) -> np.ndarray:
    """The streak that a moving glint leaves during one exposure."""
    reach = chance.scale(0.7, 3) * unit * np.exp(1j * chance.uniform(0, np.pi))
    steps = [(step * reach.real, step * reach.imag) for step in np.linspace(-1, 1, 5)]
    return np.minimum(sum(_shifted(layer, *step) for step in steps) * 0.3, 1)


def _shifted(picture: np.ndarray, x: float, y: float) -> np.ndarray:
    return cv2.warpAffine(picture, np.array([[1, 0, x], [0, 1, y]]), picture.shape[1::-1])


def shine_on(
    chance: Chance, tissue: np.ndarray, opacity: np.ndarray, white: float, unit: int
) -> np.ndarray:
    """What glare of this opacity, one for all channels or one each, adds to the tissue."""
    light = white * chance.tint(chance.uniform(0, 0.03)) * np.float32(chance.uniform(0.94, 1))
    if opacity.ndim == 3:  # lifted whole, with its camera's own rim and fringes
        room = np.maximum(white - whiteness(tissue), 0)[..., None]
        return np.clip(opacity * room, -0.5 * tissue, np.maximum(white - tissue, 0))
    layer = cv2.merge([opacity] * 3)
    if chance.happens(0.2):
        layer = _fringed(chance, opacity, unit)
    if chance.happens(0.7):
        added = layer * np.maximum(light - tissue, 0)
    else:  # light adds before the camera's gamma, and then clips
        glared = np.sqrt(np.square(tissue) + np.square(light) * layer * (0.3 + layer))
        added = np.minimum(glared, np.maximum(light, tissue)) - tissue
    if chance.happens(_ANALOGUE_SHARES.get(unit, 0)):
        return _over_analogue_link(chance, added, opacity)
    if chance.happens(0.55):  # sharpening rings each glint with a dark rim
        ringing = added - blur(added, chance.uniform(0.8, 1.6 + 0.2 * unit))
        added += chance.uniform(0.1, 1.1) * ringing
    if chance.happens(0.08):
        added += _rim(chance, tissue, opacity, unit)
    return added


def _over_analogue_link(chance: Chance, added: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Luma is sharpened hard and chroma is blurred, so a glint's dark rim is brown, not grey."""
    luma = cv2.cvtColor(added, cv2.COLOR_RGB2GRAY)
    warmth = np.array([0.5, -0.1, -1], np.float32) * np.float32(chance.uniform(0, 30))
    chroma = chance.random() ** 2 * (added - luma[..., None]) + warmth * opacity[..., None]
    luma += chance.uniform(0.5, 2) * (luma - blur(luma, chance.uniform(1, 2)))
    return luma[..., None] + blur(chroma, chance.uniform(1, 3))


def _rim(chance: Chance, tissue: np.ndarray, opacity: np.ndarray, unit: int) -> np.ndarray:
    """A glint is far brighter than white, so its rim is deep, and its colour bleeds outwards."""
    core = np.clip(2.5 * opacity - 0.75, 0, 1)
    spread = blur(core, chance.uniform(0.8, 1.5 + 0.4 * unit))
    if chance.happens(0.5):  # analogue links ring along the line only
        spread = _shifted(spread, *chance.normal(0, 0.8, 2))
    ring = (np.minimum(3.5 * spread, 1) * (1 - np.minimum(2 * opacity, 1)))[..., None]
    darkening = chance.uniform(0.05, 0.4) * tissue
    fringe = np.array([0, -0.4, 1], np.float32) * np.float32(chance.uniform(-15, 45))
    return ring * (fringe - darkening)


def _fringed(chance: Chance, opacity: np.ndarray, unit: int) -> np.ndarray:
    """Lenses spread the colours apart, into purple and yellow fringes."""
    x, y = chance.normal(0, 0.35 * unit, 2)
    haze = blur(opacity, chance.uniform(0.7, 1.6) * unit) * chance.uniform(0.3, 1.4)
    blue = np.maximum(_shifted(opacity, x, y), np.minimum(haze, 1))
    return cv2.merge([np.maximum(_shifted(opacity, -x / 2, -y / 2), 0.4 * haze), opacity, blue])


def recorded(picture: np.ndarray, quality: int) -> np.ndarray:
    """Pass 8-bit RGB through 4:2:0 compression, as a recorder does."""
    _, data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
