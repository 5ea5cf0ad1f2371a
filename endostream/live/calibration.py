"""Works out a profile from a few seconds of video."""

from dataclasses import dataclass
from threading import Event, Timer

import cv2
import numpy as np
from av import VideoFrame

from endostream.profiles import Area, Colour, Mode, Profile
from endostream.video import colour
from endostream.video.camera_source import CameraSource
from endostream.video.capture import OPEN_SECONDS, Captured, Source, SourceError

SAMPLES = 16
LEAST_SAMPLES = 4
_MOVED = 6  # levels that a typical pixel must change by for the scene to count as moving
_STILL = 36  # levels that a pixel of lettering may change by, through compression
_CONTRAST = 36  # of lettering against what is around it


@dataclass(frozen=True)
class Findings:
    profile: Profile
    image: np.ndarray  # a frame that was seen
    doubts: list[str]


def calibrate(source: Source, seconds: float, base: Profile) -> Findings:
    """`base` gives what cannot be seen in the picture."""
    frames = _watch(source, seconds)
    coding = _coding([frame.native for frame in frames if frame.native], base.colour)
    images = np.stack([_as_coded(frame, coding) for frame in frames])
    grey = np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])
    lit = _lit_field(images.max(0).max(-1))
    if not lit.any():
        raise SourceError(f"{source.name} is dark: switch the light on and point at something")
    has_moved = np.median(np.ptp(grey, axis=0)[lit]) >= _MOVED
    lettering = _lettering(grey, None if has_moved else lit)
    level = _white_level(images.min(-1)[:, lit & ~_covered(lettering, lit.shape)])
    profile = base.model_copy(
        update={
            "mode": _mode(source, frames[-1]),
            "colour": coding,
            "white_level": level or 255,
            "field_of_view": _area(cv2.boundingRect(lit.view(np.uint8)), lit.shape),
            "leave_alone": tuple(lettering),
        }
    )
    doubts = {
        "The scene hardly moved, so text over it could not be told from tissue.": not has_moved,
        "No saturated glare was seen, so the white level is the default.": level is None,
    }
    return Findings(profile, images[-1], [text for text, holds in doubts.items() if holds])


def _watch(source: Source, seconds: float) -> list[Captured]:
    frames: list[Captured] = []
    stop = Event()
    patience = Timer(seconds + 2 * OPEN_SECONDS, stop.set)
    patience.start()
    try:
        for frame in source.frames(stop):
            if frames and frame.image.shape != frames[0].image.shape:
                frames.clear()
            if not frames or frame.time - frames[-1].time >= seconds / SAMPLES:
                frames.append(frame)
            if frame.time - frames[0].time >= seconds:
                break
    finally:
        patience.cancel()
        patience.join()
    if len(frames) < LEAST_SAMPLES:
        raise SourceError(f"{source.name} gave too few frames in {seconds:g} s to calibrate from")
    return frames


def _mode(source: Source, frame: Captured) -> Mode:
    if isinstance(source, CameraSource) and (offer := source.offer):
        if offer.any_size:  # the card follows its signal, which a fixed size would prevent
            return Mode(format=offer.format)
        fps = offer.fps and round(offer.fps, 3)
        return Mode(width=offer.width, height=offer.height, fps=fps, format=offer.format)
    rows, columns = frame.image.shape[:2]
    return Mode(width=max(16, columns), height=max(16, rows), fps=round(1 / frame.interval, 2))


def _coding(frames: list[VideoFrame], given: Colour) -> Colour:
    """The range is as tagged, unless the samples contradict it. No picture shows its matrix."""
    if not frames or colour.holds_rgb(frames[0].format):
        return given
    matrix, levels = colour.AS_TAGGED.of(frames[0])
    luma = np.stack([_luma(frame) for frame in frames])
    darkest, dark, brightest = np.percentile(luma, (0.5, 2, 99.99))
    if dark < 8:
        levels = "full"
    elif 14 <= darkest <= dark <= 17 and brightest <= 240:
        levels = "limited"
    known = matrix if matrix in ("bt601", "bt709", "bt2020") else "auto"
    return Colour(matrix=known, range=levels)


def _luma(frame: VideoFrame) -> np.ndarray:
    """The samples as they are, which a conversion to grey would stretch."""
    as_full = colour.to_rgb(frame, colour.Colour("bt601", "full"))
    return cv2.cvtColor(as_full, cv2.COLOR_RGB2GRAY)[::4, ::4]


def _as_coded(frame: Captured, coding: Colour) -> np.ndarray:
    image = frame.image
    if frame.native and coding.range != "auto" and frame.native.width == image.shape[1]:
        image = colour.to_rgb(frame.native, colour.Colour(range=coding.range))
    step = -(-len(image) // 1080)
    return image[::step, ::step]


def _lit_field(brightest: np.ndarray) -> np.ndarray:
    """The largest lit region, filled out to its hull. Lettering in the border is too thin."""
    black = min(np.percentile(brightest, 1), 20)
    brush = np.ones((len(brightest) // 30 | 1,) * 2, np.uint8)
    lit = cv2.morphologyEx((brightest > black + 10).view(np.uint8), cv2.MORPH_OPEN, brush)
    regions = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    field = np.zeros_like(lit)
    if regions:
        largest = max(map(cv2.contourArea, regions))
        # A stereo scope has two fields, and a dark instrument can cut one in two.
        wide = [region for region in regions if cv2.contourArea(region) >= 0.2 * largest]
        cv2.fillConvexPoly(field, cv2.convexHull(np.vstack(wide)), 1)
    return field.view(bool)


def _lettering(grey: np.ndarray, ignored: np.ndarray | None) -> list[Area]:
    """Rows of thin, bright strokes that stay exactly put while the scene moves."""
    rows = grey.shape[1]
    brush = np.ones((max(5, rows // 80) | 1,) * 2, np.uint8)
    strokes = np.stack([cv2.morphologyEx(image, cv2.MORPH_TOPHAT, brush) for image in grey])
    presence = (strokes > _CONTRAST).mean(0)  # glints pass behind text, so not in every frame
    low, high = np.sort(grey, 0)[[len(grey) // 8, -1 - len(grey) // 8]]
    ink = (presence >= 0.75) & (high - low < _STILL)
    if ignored is not None:
        ink &= ~ignored
    gap = np.ones((1, max(5, rows // 50)), np.uint8)
    lines = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, gap)
    found = np.zeros_like(lines)
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(lines)[2][1:].tolist():
        box = np.s_[y : y + height, x : x + width]
        if max(5, rows / 150) <= height <= rows / 8 and _reads_as_text(ink[box], presence[box]):
            reach, margin = rows // 14, rows // 100 + 1  # a clock's last digits are not in `ink`
            corners = (x - reach, y - margin), (x + width + reach, y + height + margin)
            cv2.rectangle(found, *corners, 1, cv2.FILLED)
    boxes = cv2.connectedComponentsWithStats(found)[2][1:, :4]
    return [_area(box, found.shape) for box in boxes.tolist()]


def _reads_as_text(ink: np.ndarray, presence: np.ndarray) -> bool:
    """Wide, and with few strokes that come and go: none, if small letters have run together."""
    crossings = np.median((ink[:, 1:] & ~ink[:, :-1]).sum(1))
    steady = presence[ink].sum() / max(1, presence.sum())
    return bool(ink.shape[1] >= 2 * len(ink) and steady > (0.7 if crossings >= 4 else 0.97))


def _white_level(whiteness: np.ndarray) -> int | None:
    """Saturated pixels pile up at one level, with next to nothing above it."""
    counts = np.convolve(np.bincount(whiteness.ravel(), minlength=256), np.ones(5), "same")
    top = int(np.percentile(whiteness, 99.995)) if whiteness.size else 0
    if not 200 <= top < 250:
        return 255 if top >= 250 else None
    pile = top - 10 + int(counts[top - 10 : top + 1].argmax())
    return int(pile) if counts[pile] > 1.5 * counts[pile - 12] else None


def _area(box: cv2.typing.Rect, shape: tuple[int, ...]) -> Area:
    left, top = box[0] / shape[1], box[1] / shape[0]
    right, bottom = left + box[2] / shape[1], top + box[3] / shape[0]
    edges = {"left": left, "top": top, "right": right, "bottom": bottom}
    return Area(**{name: round(share, 4) for name, share in edges.items()})


def _corners(area: Area, shape: tuple[int, ...]) -> tuple[tuple[int, int], tuple[int, int]]:
    left, top, right, bottom = (np.array(area.edges) * (*shape[1::-1], *shape[1::-1])).round()
    return (int(left), int(top)), (int(right) - 1, int(bottom) - 1)


def _covered(areas: list[Area], shape: tuple[int, ...]) -> np.ndarray:
    covered = np.zeros(shape, np.uint8)
    for area in areas:
        cv2.rectangle(covered, *_corners(area, shape), 1, cv2.FILLED)
    return covered.view(bool)


def illustrated(findings: Findings) -> np.ndarray:
    """The field of view in green, and what is left alone in yellow."""
    image, profile = findings.image.copy(), findings.profile
    boxes = [(profile.field_of_view, (0, 255, 60))]
    for area, ink in (*boxes, *((area, (255, 220, 0)) for area in profile.leave_alone)):
        cv2.rectangle(image, *_corners(area, image.shape), ink, max(2, len(image) // 240))
    return image
