"""Synthesis, mixed with whole pairs: those of a data set, or a learned generator's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from endostream.training.chance import Chance, cut
from endostream.training.footage import Footage
from endostream.training.pairs import read_pair
from endostream.training.quadruples import Quadruple, Synthesiser


class Mixer(Synthesiser):
    def __init__(self, footage: Footage, share: float, generated: Sequence[Path] = ()) -> None:
        super().__init__(footage)
        self.pairs, self.share = [*footage.pairs, *generated], share

    def synthetic(self, chance: Chance, side: int, unit: int, glare_share: float) -> Quadruple:
        if self.pairs and chance.happens(self.share):
            return self._paired(chance, side, unit)
        return super().synthetic(chance, side, unit, glare_share)

    def _paired(self, chance: Chance, side: int, unit: int) -> Quadruple:
        pair = read_pair(chance, self.pairs)
        size = np.array(pair.mask.shape[::-1])
        span = round(side / min(chance.scale(200, 330) * unit / size[1], chance.uniform(1, 1.7)))
        margin = np.minimum(span, size) / 2
        centre = chance.uniform(margin, size - margin)
        glared, clean = (cut(each, centre, span, side, True) for each in (pair.glared, pair.clean))
        mask, marks = (cut(each, centre, span, side, False) for each in (pair.mask, pair.marks))
        return Quadruple(glared, clean, glared.astype(np.float32) - clean, mask > 0, marks)
