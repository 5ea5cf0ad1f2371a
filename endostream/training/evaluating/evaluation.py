"""Clean each still of a folder, and compare it with its mask and its clean reference."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from endostream.cleaning import Cleaner
from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.recordings.recording import printable
from endostream.training.evaluating import metrics
from endostream.training.evaluating.metrics import Figures
from endostream.training.pictures import read_mask, read_picture
from endostream.training.sheet import Row, row, write_sheet
from endostream.training.sources import Listing, Source, list_footage

log = logging.getLogger(__name__)

_WORST_SHOWN = 6
_VERDICTS = np.array([[0, 0, 0], [255, 140, 0], [40, 140, 255], [255, 255, 255]], np.uint8)


class Restored(NamedTuple):
    image: np.ndarray
    glare: np.ndarray


Restorer = Callable[[np.ndarray], Restored]


def each_alone(cleaner: Cleaner) -> Restorer:
    def restore(picture: np.ndarray) -> Restored:
        cleaner.reset()
        result = cleaner(picture)
        return Restored(result.image, result.glare)

    return restore


def evaluate(
    folder: Path, restore: Restorer, out: Path, *, about: str, save: bool, overwrite: bool
) -> Figures:
    """`about` names what is scored. With `save`, stills are cleaned even if they have no truth."""
    listing = list_footage(folder, skip=out)
    stills = [s for s in listing.sources if s.is_still and (s.mask or s.clean or save)]
    unmatched = _unmatched(listing)
    if not stills:
        raise EndostreamError(
            printable(
                f"no still in {folder}, such as {listing.sources[0].name}, lies in images/ "
                "with a file of its name in masks/, clean/ or diffuse/"
            )
        )
    figures_path, sheet_path = out / "metrics.json", out / "worst.png"
    saved = {still: out / "cleaned" / f"{still.name}.png" for still in stills if save}
    for path in (figures_path, sheet_path, *saved.values()):
        if path.exists() and not overwrite:
            raise EndostreamError(printable(f"{path} exists; pass --overwrite to replace it"))
    for name, cause in unmatched.items():
        log.warning("%s", printable(f"{name} {cause}"))
    out.mkdir(parents=True, exist_ok=True)
    scores = Scores()
    for still in tqdm(stills, "Scoring", unit="still", disable=None):
        picture = read_picture(still.path)
        restored = restore(picture)
        scores.add(still, picture, restored)
        if save:
            saved[still].parent.mkdir(parents=True, exist_ok=True)
            with written_whole(saved[still]) as partial:
                Image.fromarray(restored.image).save(partial)
    figures = scores.figures()
    facts = {"scored": about, "unmatched": list(unmatched), "cases": scores.cases}
    with written_whole(figures_path) as partial:
        partial.write_text(json.dumps(figures | facts, indent=1, allow_nan=False))
    if rows := [shown for worst in scores.worst.values() for _, shown in worst]:
        write_sheet(sheet_path, rows)
    return figures


class Scores:
    def __init__(self) -> None:
        self.counts = np.zeros(4, np.int64)
        self.cases: dict[str, Figures] = {}
        self.worst: dict[str, list[tuple[float, Row]]] = {"masks": [], "references": []}

    def add(self, still: Source, picture: np.ndarray, restored: Restored) -> None:
        figures: Figures = {}
        if still.mask:
            figures |= self._detection(
                still.name, picture, restored, read_mask(still.mask, picture)
            )
        if still.clean:
            clean = read_picture(still.clean, picture)
            figures |= self._removal(still.name, picture, restored.image, clean)
        if figures:
            self.cases[still.name] = figures

    def figures(self) -> Figures:
        """Detection is pooled over all pixels; PSNR and SSIM are means over the stills."""
        figures: Figures = {"images": len(self.cases)}
        if self.counts.any():
            figures |= metrics.detection_figures(self.counts)
        if paired := [case for case in self.cases.values() if "psnr" in case]:
            for name in ("psnr", "ssim", "input_psnr", "input_ssim"):
                figures[name] = metrics.mean_of([case[name] for case in paired])
        return figures

    def _detection(
        self, name: str, picture: np.ndarray, restored: Restored, truth: np.ndarray
    ) -> Figures:
        counts = metrics.confusion(restored.glare, truth)
        self.counts += counts
        _, false, missed, found = counts.tolist()
        caption = f"{name}: input, cleaned; {found} pixels found (white), "
        caption += f"{missed} missed (blue), {false} false (orange)"
        shown = row(caption, picture, restored.image, _VERDICTS[2 * truth + restored.glare])
        self._rank("masks", -(false + missed) / truth.size, shown)
        return {"found": found, "missed": missed, "false": false}

    def _removal(
        self, name: str, picture: np.ndarray, image: np.ndarray, clean: np.ndarray
    ) -> Figures:
        psnr = metrics.psnr(image, clean)
        shown = row(f"{name}: input, cleaned, reference; {psnr:.1f} dB", picture, image, clean)
        self._rank("references", psnr, shown)
        return {
            "psnr": psnr,
            "ssim": metrics.ssim(image, clean),
            "input_psnr": metrics.psnr(picture, clean),
            "input_ssim": metrics.ssim(picture, clean),
        }

    def _rank(self, kind: str, merit: float, shown: Row) -> None:
        ranked = sorted([*self.worst[kind], (merit, shown)], key=lambda entry: entry[0])
        self.worst[kind] = ranked[:_WORST_SHOWN]


def _unmatched(listing: Listing) -> dict[str, str]:
    """Each file that lacks a partner, and which."""
    causes = dict.fromkeys(listing.strays, "belongs to no image")
    masked = any(source.mask for source in listing.sources)
    paired = any(source.clean for source in listing.sources)
    for source in listing.sources:
        if not source.is_still:
            causes[source.name] = "is not a still"
        elif masked and not source.mask:
            causes[source.name] = "has no mask"
        elif paired and not source.clean:
            causes[source.name] = "has no clean reference"
    return causes
