"""Rendered bright things that are not glare. Each is drawn into the picture, and returns where."""

import string
from collections.abc import Callable

import cv2
import numpy as np

from endostream.training.chance import Chance, xy
from endostream.training.marks import blur, whiteness

_SUBPIXEL_BITS = 4
_BOX_SIDES = np.array([-0.6j, -0.6j, 0.6j, 0.6j])
_FONTS = [cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX]
_ALPHABETS = [string.ascii_uppercase, string.ascii_lowercase, string.digits, "0123456789:.-/%"]


def paint(picture: np.ndarray, colour: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((opacity > 0.004).view(np.uint8))
    box = np.s_[y : y + height, x : x + width]
    colour = np.broadcast_to(colour, picture.shape)
    picture[box] += (colour[box] - picture[box]) * opacity[box][..., None]
    return opacity > 0.3


def _stroke(side: int, points: np.ndarray, width: float) -> np.ndarray:
    """`points` are complex numbers, x + iy."""
    canvas = np.zeros((side, side), np.uint8)
    line = (xy(points) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(canvas, [line], False, 255, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)
    return canvas.astype(np.float32) / 255


def _path(chance: Chance, side: int, length: float, bends: np.ndarray) -> np.ndarray:
    """A curve that turns by each of `bends` in equal steps, and passes through the picture."""
    points = np.cumsum(np.exp(1j * (chance.uniform(0, 7) + np.cumsum(bends)))) * length / len(bends)
    return points - points[len(points) // 2] + chance.spot(side)


def _shading(chance: Chance, side: int, unit: int, brightest: float) -> np.ndarray:
    level = chance.uniform(0.55, 1) * brightest
    shade = 1 + chance.uniform(0.03, 0.25) * chance.field(side, chance.scale(25, 90) * unit)
    return level * shade


def _coloured(chance: Chance, levels: np.ndarray) -> np.ndarray:
    warmth = np.array([1, 0.85, 0.85], np.float32) ** np.float32(chance.uniform(0, 1.3) ** 2)
    return np.clip(levels[..., None] * (chance.tint(0.05) * warmth), 0, 255)


def _place(
    chance: Chance, picture: np.ndarray, colour: np.ndarray, shape: np.ndarray, unit: int
) -> np.ndarray:
    """Lay a solid thing over the tissue, with its shadow and the lens's softness."""
    if chance.happens(0.5):
        shadow = np.roll(blur(shape, unit), chance.integers(-2 * unit, 2 * unit + 1, 2), (0, 1))
        paint(picture, np.zeros(3, np.float32), chance.uniform(0.1, 0.5) * shadow)
    return paint(picture, colour, blur(shape, chance.scale(0.4, 0.4 + 0.5 * unit)))


def thread(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    side, width = len(picture), chance.scale(0.9, 8) * unit
    bends = np.interp(
        np.linspace(0, 4, 80), range(5), chance.normal(0, chance.scale(0.005, 0.09), 5)
    )
    shape = _stroke(
        side, _path(chance, side, max(chance.scale(70, 400) * unit, 25 * width), bends), width
    )
    levels = _shading(chance, side, unit, chance.uniform(210, 330))
    levels *= 1 - chance.uniform(0, 0.7) * (1 - blur(shape, max(0.5, width / 3)))
    if chance.happens(0.5):  # braided, and when wet each strand sparkles
        levels *= 1 + chance.scale(0.03, 0.25) * chance.field(side, max(1.5, width / 2))
    return _place(chance, picture, _coloured(chance, levels), shape, unit)


def needle(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """A steel arc or a clip, with the streak of shine that shows it."""
    side, width = len(picture), chance.scale(1.3, 5) * unit
    turn = chance.uniform(1, 3.3) if chance.happens(0.8) else chance.uniform(0, 0.5)
    arc = _path(chance, side, chance.scale(35, 150) * unit, np.full(60, turn / 60))
    shape = _stroke(side, arc, width)
    levels = _shading(chance, side, unit, chance.uniform(40, 150))
    ridge = arc + complex(*chance.normal(0, width / 8, 2))
    levels += chance.uniform(0, 110) * _stroke(side, ridge, width / 3)
    for _ in range(chance.integers(1, 3)):
        start = chance.integers(0, 50)
        streak = _stroke(side, ridge[start : start + chance.integers(10, 40)], width * 0.6)
        shine = blur(streak, width / 3) * chance.uniform(130, 450)
        levels += shine
        shape = np.maximum(shape, np.minimum(shine / 255, 1))
    return _place(chance, picture, _coloured(chance, levels), shape, unit)


def slab(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """Gauze, a swab, or the white part of an instrument, often blown out."""
    side, width = len(picture), chance.scale(8, 90) * unit
    axis = _path(chance, side, width * chance.scale(2, 8), np.zeros(3))
    across = 1j * (axis[2] - axis[0]) / abs(axis[2] - axis[0]) * width / 2
    taper = 0 if chance.happens(0.25) else chance.uniform(0.2, 1.2)
    corners = np.array(
        [axis[0] - across, axis[0] + across, axis[2] + taper * across, axis[2] - taper * across]
    )
    shape = np.zeros((side, side), np.float32)
    cv2.fillConvexPoly(shape, xy(corners).astype(np.int32), 1)
    shape = np.clip(8 * blur(shape, chance.scale(0.015, 0.12) * width) - 3.5, 0, 1)
    levels = _shading(chance, side, unit, 400)
    levels *= 1 - chance.uniform(0, 0.6) * (1 - blur(shape, width / 5))
    if chance.happens(0.35):  # woven
        waves = np.sin(np.arange(side, dtype=np.float32) * 6.3 / (chance.scale(2, 6) * unit))
        weave = chance.turned(np.maximum(waves, waves[:, None])) + 0.4 * chance.field(
            side, 2 * unit
        )
        levels = np.minimum(levels, 245) * (1 + chance.uniform(0.05, 0.3) * (weave - 0.8))
    elif chance.happens(0.7):  # on a dark shaft
        shaft = _stroke(side, np.array([axis[0], axis[0] + 20 * (axis[0] - axis[1])]), width)
        _place(chance, picture, _coloured(chance, _shading(chance, side, unit, 90)), shaft, unit)
    elif width < 30 * unit:  # loose, narrow and wholly blown out, it would be a streak of glare
        levels *= min(1, 225 / levels.mean())
    return _place(chance, picture, _coloured(chance, levels), shape, unit)


def steel(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """An instrument's jaws and wrist: faces and rivets of every brightness, some blown out."""
    side, width = len(picture), chance.scale(14, 75) * unit
    centre, heading = chance.spot(side), np.exp(1j * chance.uniform(0, 7))

    def placed(points: np.ndarray) -> np.ndarray:
        return centre + heading * width * points

    shape = _stroke(side, placed(np.array([chance.uniform(0, 1), -20])), width)
    for _ in range(chance.integers(3)):
        jaw = np.array([0, chance.uniform(1.2, 3) + 0.5j * chance.normal()])
        shape = np.maximum(shape, _stroke(side, placed(jaw), width * chance.uniform(0.25, 0.6)))
    levels = np.full((side, side), chance.uniform(25, 130), np.float32)
    for size in sorted(chance.uniform(0.1, 0.7, chance.integers(4, 12)), reverse=True):
        if chance.happens(0.3):
            face = 0.4 * size * np.exp(1j * np.linspace(0, 6.3, 16))
        else:
            face = size * (np.array([-1, 1, 1, -1]) * chance.scale(0.4, 3) + _BOX_SIDES)
            face += 0.2 * size * (chance.normal(size=4) + 1j * chance.normal(size=4))
        face = placed(face + complex(chance.uniform(-1.5, 1.8), chance.uniform(-0.4, 0.4)))
        outline = [xy(face).astype(np.int32)]
        blown = size > 0.3 and chance.happens(0.45)
        cv2.fillPoly(levels, outline, chance.uniform(250, 500) if blown else chance.scale(20, 200))
        if chance.happens(0.6):
            cv2.polylines(levels, outline, True, chance.uniform(5, 60), max(1, int(width / 30)))
    levels *= 1 + 0.2 * chance.field(side, width / 2)
    levels *= 1 + chance.scale(0.02, 0.2) * chance.field(side, 2 * unit, chance.scale(1, 8))
    levels = blur(levels, chance.scale(0.4, 0.4 + unit))
    return _place(chance, picture, _coloured(chance, levels), shape, unit)


def blow_out(chance: Chance, picture: np.ndarray, things: np.ndarray, unit: int) -> np.ndarray:
    """Bring the grey parts of real things nearer to the lamp."""
    greyness = blur(whiteness(picture) / (picture[..., 0] + 8), unit)
    near = np.minimum(4 * blur(things.astype(np.float32), 6 * unit), 1)
    share = near * np.clip(6 * (greyness - 0.72), 0, 1)
    picture *= (1 + chance.uniform(0.3, 1.3) * share)[..., None]
    return (share > 0.4) & (whiteness(picture) > 170)


def mesh(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """A sheet of knitted plastic, with tissue showing through it."""
    side, pitch = len(picture), chance.scale(2.5, 7) * unit
    waves = np.sin(np.arange(side, dtype=np.float32) * 6.3 / pitch)
    knit = chance.turned(waves * waves[:, None]) + 0.35 * chance.field(side, max(1.5, pitch / 2))
    sheet = np.clip(8 * chance.field(side, 90 * unit) + 4, 0, 1)
    levels = _shading(chance, side, unit, 120) * np.exp(chance.uniform(0.3, 0.7) * knit)
    where = paint(picture, _coloured(chance, levels), sheet * chance.uniform(0.6, 0.95))
    return where | thread(chance, picture, unit) if chance.happens(0.6) else where


def lesion(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """A pale, matt patch of tissue, such as a plaque, an ulcer's base or a smoke cloud."""
    side, grain = len(picture), chance.scale(15, 60) * unit
    depth = (
        chance.field(side, grain) + 0.2 * chance.field(side, grain / 4) - chance.uniform(0.6, 1.4)
    )
    opacity = np.clip(depth * chance.scale(0.7, 6), 0, 1) * chance.uniform(0.4, 0.9)
    levels = blur(picture[..., 0], unit) * chance.uniform(0.8, 1.1) + 15
    levels = np.minimum(levels, 215) * (1 + 0.03 * chance.field(side, 2 * unit))
    return paint(picture, _coloured(chance, levels), opacity)


def overexposure(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """Tissue close to the lamp: red clips first, then the rest, and the texture fades out."""
    nearness = np.clip(chance.field(len(picture), chance.scale(50, 110) * unit) - 0.2, 0, 1)
    picture *= (1 + chance.uniform(1, 3) * nearness**2)[..., None]
    return (nearness > 0.4) & (picture[..., 2] > 170)


def coloured_light(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """A fluorescence overlay, or the spot of an aiming beam or an arc with its burnt-out middle."""
    side = len(picture)
    green, cyan, blue, red, flame = np.array(
        [[0.1, 1, 0.15], [0.05, 0.9, 1], [0.1, 0.25, 1], [1, 0.06, 0.1], [1, 0.55, 0.08]], "f4"
    )
    if chance.happens(0.4):
        glow = np.clip(
            chance.field(side, chance.scale(8, 50) * unit) - chance.uniform(0.3, 1.2), 0, 1
        )
        return paint(picture, 255 * chance.choice([green, green, cyan, blue]), glow)
    radius = chance.scale(1.5, 8) * unit
    spark = _path(chance, side, radius * chance.scale(0.1, 4), chance.normal(0, 0.6, 8))
    core = _stroke(side, spark, radius)
    halo = blur(core, radius * chance.uniform(1, 2.5))
    halo = np.minimum(halo * chance.uniform(1.2, 3) / max(halo.max(), 1e-6), 1)
    where = paint(picture, 255 * chance.choice([green, green, blue, red, flame]), halo)
    paint(picture, np.full(3, 255, np.float32), blur(core, radius / 3) * chance.uniform(0.4, 1))
    return where


def _word(chance: Chance) -> str:
    letters = list(_ALPHABETS[chance.integers(len(_ALPHABETS))])
    return "".join(chance.choice(letters, chance.integers(2, 9)))


def lettering(chance: Chance, picture: np.ndarray, unit: int) -> np.ndarray:
    """Captions, with or without a panel or an outline, and the lines of on-screen gauges."""
    side, height = len(picture), max(7, chance.scale(2.5, 14) * unit)
    font, weight = (
        _FONTS[chance.integers(len(_FONTS))],
        int(chance.integers(1, 3 + int(height) // 25)),
    )
    size = cv2.getFontScaleFromHeight(font, round(height), weight)
    ink = np.zeros((side, side), np.uint8)
    start = chance.spot(side) + complex(-chance.uniform(1, 8), 0.5) * height
    x, y = int(start.real), int(start.imag)
    for _ in range(chance.integers(1, 4)):
        text = " ".join(_word(chance) for _ in range(chance.integers(1, 5)))
        cv2.putText(ink, text, (x, y), font, size, 255, weight, cv2.LINE_AA)
        y += int(height * chance.uniform(1.4, 4))
    left, top, width, tall = cv2.boundingRect(ink)
    panel = (left - int(height), top - int(height), width + int(2 * height), tall + int(2 * height))
    if chance.happens(0.2):
        cv2.rectangle(ink, panel, 255, weight)
    if chance.happens(0.2):
        centre = chance.integers(side, size=2).tolist()
        cv2.drawMarker(ink, centre, 255, int(chance.integers(7)), int(2 * height), weight)
    if chance.happens(0.3):  # an icon, where a letter would be
        middle = left - int(height), top
        radii = [int(height * r) for r in chance.uniform(0.4, 1, 2)]
        turn, sweep = chance.uniform(120, 360, 2)
        cv2.ellipse(ink, middle, radii, 3 * turn, 0, sweep, 255, weight, cv2.LINE_AA)
    dim = 190
    if chance.happens(0.25):
        dim = 110
        backing = cv2.rectangle(
            np.zeros((side, side), np.float32), panel, chance.uniform(0.5, 1), -1
        )
        paint(picture, chance.tint(0.5) * np.float32(chance.uniform(0, 110)), backing)
    elif chance.happens(0.2):
        paint(picture, np.zeros(3, np.float32), cv2.dilate(ink, np.ones((3, 3))) / np.float32(255))
    opacity = (ink > 127).astype(np.float32) if chance.happens(0.4) else ink / np.float32(255)
    colour = chance.tint(0.5 if chance.happens(0.15) else 0.01) * min(255, chance.uniform(dim, 330))
    return paint(picture, colour, opacity)


Drawing = Callable[[Chance, np.ndarray, int], np.ndarray]
# Each with the share of crops that get one.
OVER_THE_GLARE: dict[Drawing, float] = {thread: 0.17, needle: 0.08, lettering: 0.25}
UNDER_THE_GLARE: dict[Drawing, float] = {
    mesh: 0.04,
    lesion: 0.05,
    overexposure: 0.04,
    slab: 0.12,
    steel: 0.07,
    thread: 0.08,
    needle: 0.08,
    coloured_light: 0.05,
}
