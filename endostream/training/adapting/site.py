"""A site's footage: frames with NMF masks to learn from, and others kept aside."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from endostream.errors import EndostreamError
from endostream.training.adapting.masks import glare_mask
from endostream.training.adapting.recipe import AdaptRecipe
from endostream.training.evaluating.evaluation import Restorer
from endostream.training.footage import Footage, refuse_without_glare
from endostream.training.recipe import Labels, Recipe
from endostream.training.sources import Source, split


@dataclass(frozen=True)
class Site:
    learned: Footage
    aside: Footage
    aside_names: list[str]

    @classmethod
    def read(
        cls, data: Path, sources: list[Source], recipe: AdaptRecipe, detect: Restorer, cache: Path
    ) -> Self:
        sources = _at_most(sources, recipe.frames)
        clips = sum(not source.is_still for source in sources)
        share = max(recipe.frames - (len(sources) - clips), recipe.frames / 2) / max(clips, 1)
        reading = Recipe(stages=recipe.stages, frames_per_clip=math.ceil(share))
        footage = Footage(
            data,
            reading,
            Labels(),
            cache,
            sources,
            lambda image: glare_mask(image, detect(image).glare),
        )
        refuse_without_glare(footage, data)
        frames = footage.frames
        if aside := split(sources, recipe.hold_out, recipe.seed)[1]:
            held = {source.name for source in aside}
            learned = [frame for frame in frames if frame.source not in held]
            examined = [frame for frame in frames if frame.source in held]
            names = sorted({source.recording for source in aside})
        elif len(frames) > 1:
            count = math.ceil(recipe.hold_out * (len(frames) - 1))
            # Neighbouring frames are nearly the same, so a gap lies between the two parts.
            learned, examined = frames[: -count - count // 4] or frames[:1], frames[-count:]
            names = [f"the end of {sources[0].recording}: one recording is a weak test"]
        else:
            raise EndostreamError(f"{data} holds one frame, so none can be kept aside")
        site = cls(footage.with_only(learned), footage.with_only(examined), names)
        if not site.learned.shows_glare:
            raise EndostreamError(f"only the part of {data} that is kept aside shows glare")
        return site

    @property
    def usual_size(self) -> tuple[int, int]:
        """Height and width."""
        sizes = Counter(self.learned.picture(frame).shape[:2] for frame in self.learned.frames)
        return sizes.most_common(1)[0][0]


def _at_most(sources: list[Source], count: int) -> list[Source]:
    places = np.linspace(0, len(sources) - 1, min(max(count, 2), len(sources))).round()
    return [sources[int(place)] for place in places]
