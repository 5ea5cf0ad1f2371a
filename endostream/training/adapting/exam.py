"""Figures for weights on the footage that was kept aside, none of which needs a label."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from endostream.training import glare, things
from endostream.training.chance import Chance
from endostream.training.evaluating import metrics
from endostream.training.evaluating.evaluation import Restorer
from endostream.training.evaluating.metrics import Figures
from endostream.training.footage import LIFTED_SCALE, Footage
from endostream.training.marks import BrightRegions, Mark, grow
from endostream.training.sheet import Row, row

_FRAMES, _ROWS_SHOWN = 60, 3
_WHITE_THINGS = (things.thread, things.needle, things.slab, things.lettering)


@dataclass(frozen=True)
class Measure:
    meaning: str
    higher_is_better: bool
    tolerance: float | None  # a greater loss refuses the weights; None if it is only reported


MEASURES = {
    "restored_db": Measure("PSNR in and around real glare moved onto other tissue", True, 0.1),
    "glare_left_%": Measure("Sure glints that still stand out", False, 1),
    "white_damaged_%": Measure("Drawn white things changed by over 12 levels", False, 1),
    "tissue_altered_%": Measure("Plain tissue changed by over 4 levels", False, 0.1),
    "mask_dice": Measure("Dice against the NMF masks, or true ones where given", True, None),
}


class Exam:
    """Its cases are drawn from fixed seeds, so all weights sit the same exam."""

    def __init__(self, aside: Footage, learned: Footage) -> None:
        self.footage = aside
        self.frames = aside.frames[:: -(-len(aside.frames) // _FRAMES)]
        self.donors = aside if aside.shows_glare else learned

    def sit(self, restorers: dict[str, Restorer]) -> tuple[dict[str, Figures], list[Row]]:
        """Each restorer's figures, and pictures of some cases."""
        scores: dict[str, dict[str, list]] = {name: defaultdict(list) for name in restorers}
        rows = []
        for number, frame in enumerate(tqdm(self.frames, "Examining", unit="frame", disable=None)):
            case = Case(self.footage.picture(frame), self._opacity(number), Chance(number))
            results = [case.score(restorers[name], scores[name]) for name in restorers]
            if number % -(-len(self.frames) // _ROWS_SHOWN) == 0:
                for (kind, given), *cleaned in zip(case.inputs.items(), *results, strict=True):
                    caption = f"{frame.source}, frame {frame.index}, {kind}: input, "
                    rows.append(row(caption + ", ".join(restorers), given, *cleaned))
        return {name: _figures(score) for name, score in scores.items()}, rows

    def _opacity(self, number: int) -> np.ndarray:
        """Turned half round, so that it misses the glare of a like frame."""
        lit = [frame for frame in self.donors.frames if frame.glare_points]
        layer = self.donors.lifted(lit[Chance(number).integers(len(lit))])
        opacity = layer[::-1, ::-1, 1:].max(axis=2) / np.float32(LIFTED_SCALE)
        return np.clip(1.1 * opacity - 0.08, 0, 1)  # the faintest part is the donor's texture


class Case:
    def __init__(self, picture: np.ndarray, opacity: np.ndarray, chance: Chance) -> None:
        self.real, self.marks = np.ascontiguousarray(picture[..., :3]), picture[..., 3]
        regions = BrightRegions(self.real)
        unit = round(regions.unit)
        lit = ~grow(self.real[..., 0] < 40, 2 * unit)
        self.plain = lit & ~grow(regions.bright | (self.marks != Mark.PLAIN), 5 * unit)
        self.glints = regions.glints() & (regions.contrast > 55)

        tissue = self.real.astype(np.float32)
        opacity = cv2.resize(opacity, tissue.shape[1::-1]) * cv2.blur(lit.astype("f4"), (5, 5))
        added = glare.shine_on(chance, tissue, opacity, 255, unit)
        self.clean = glare.recorded(self.real, 95)
        self.around_glare = grow(opacity > 0.1, 4 * unit) & self.plain
        moved = glare.recorded(cv2.convertScaleAbs(np.maximum(tissue + added, 0)), 95)

        side = min(tissue.shape[:2])
        top, left = ((length - side) // 2 for length in tissue.shape[:2])
        middle = np.s_[top : top + side, left : left + side]
        self.white = np.zeros((len(_WHITE_THINGS), *lit.shape), bool)
        for where, draw in zip(self.white, _WHITE_THINGS, strict=True):
            where[middle] = draw(chance, tissue[middle], unit)
        drawn = glare.recorded(cv2.convertScaleAbs(tissue), 95)
        self.white &= drawn.min(axis=2) > 128
        self.inputs = {"as recorded": self.real, "glare added": moved, "white things added": drawn}

    def score(self, restore: Restorer, scores: dict[str, list]) -> list[np.ndarray]:
        results = [restore(picture) for picture in self.inputs.values()]
        real, moved, drawn = (result.image for result in results)
        if self.around_glare.sum() >= 100:
            where = self.around_glare
            scores["restored_db"].append(metrics.psnr(moved[where], self.clean[where]))
        damaged = _changed(drawn, self.inputs["white things added"], 12)
        for name, wrong, where in (
            ("glare_left_%", BrightRegions(real).contrast > 40, self.glints),
            ("tissue_altered_%", _changed(real, self.real, 4), self.plain),
            *(("white_damaged_%", damaged, thing) for thing in self.white),
        ):
            if where.sum() >= 20:
                scores[name].append(100 * float(wrong[where].mean()))
        scores["counts"].append(metrics.confusion(results[0].glare, self.marks == Mark.GLARE))
        return [real, moved, drawn]


def _changed(image: np.ndarray, original: np.ndarray, levels: int) -> np.ndarray:
    return cv2.absdiff(image, original).max(axis=2) > levels


def _figures(scores: dict[str, list]) -> Figures:
    figures = {name: metrics.mean_of(scores[name]) for name in MEASURES}
    return figures | {"mask_dice": metrics.detection_figures(np.sum(scores["counts"], 0))["dice"]}


def faults(before: Figures, after: Figures) -> list[str]:
    """Why the adapted weights should not be used."""
    found = []
    for name, measure in MEASURES.items():
        was, now = before[name], after[name]
        if measure.tolerance is None:
            continue
        if was is None or now is None:
            found.append(f"{name} could not be measured on so little footage")
        elif (was - now if measure.higher_is_better else now - was) > measure.tolerance:
            found.append(f"{name} is worse: {was:.2f} before, {now:.2f} after")
    return found
