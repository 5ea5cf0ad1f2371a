"""Batches of crops for a stage. Synthesis costs more than a step, so each crop is seen again."""

from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor

from endostream.cleaning.reducing import reduce
from endostream.training.chance import Chance
from endostream.training.marks import Mark, block_max, grow
from endostream.training.quadruples import Quadruple, Synthesiser
from endostream.training.recipe import Stage

Sample = dict[str, np.ndarray]  # pictures, H×W×C uint8
Batch = dict[str, Tensor]  # the same, N×C×H×W

_FACTORS = {1: 0.2, 2: 0.43, 3: 0.25, 4: 0.12}
_BATCHES_KEPT = 100


def batches(synthesiser: Synthesiser, stage: Stage, chance: Chance) -> Iterator[tuple[Batch, int]]:
    """Yield batches for ever, each with the factor by which its full-size pictures are reduced."""
    full_size = "detail" in stage.networks
    pools: dict[int, deque[Sample]] = {}
    while True:
        # Reduced crops of any factor can share a batch; full-size ones cannot.
        factor = _factor(chance) if full_size else 0
        pool = pools.setdefault(factor, deque(maxlen=_BATCHES_KEPT * stage.batch))
        for _ in range(-(-stage.batch // stage.reuse) if pool else stage.batch):
            pool.append(_sample(synthesiser, stage, chance, factor or _factor(chance), full_size))
        drawn = [_flipped(pool[i], chance) for i in chance.choice(len(pool), stage.batch, False)]
        stacks = {name: torch.from_numpy(np.stack([s[name] for s in drawn])) for name in drawn[0]}
        yield {name: stack.permute(0, 3, 1, 2) for name, stack in stacks.items()}, factor


def _factor(chance: Chance) -> int:
    return int(chance.choice(list(_FACTORS), p=list(_FACTORS.values())))


def _sample(
    synthesiser: Synthesiser, stage: Stage, chance: Chance, factor: int, full_size: bool
) -> Sample:
    if "detector" not in stage.networks:
        crop = synthesiser.synthetic(chance, stage.crop * factor, factor, glare_share=1)
    elif synthesiser.with_masks and not full_size and chance.happens(stage.real_share):
        crop, factor = synthesiser.real(chance, stage.crop), 1
    else:
        crop = synthesiser.synthetic(chance, stage.crop * factor, factor, glare_share=0.75)
    sample = {"reduced": _reduced(crop.glared, factor), "labels": _labels(crop, factor)}
    if stage.trains != "detector":
        sample["reduced_clean"] = _reduced(crop.clean, factor)
    if full_size:
        trusted = ~grow(crop.marks > Mark.THING, 1)[..., None]
        sample |= {"glared": crop.glared, "clean": crop.clean, "trusted": trusted.view(np.uint8)}
    return sample


def _reduced(picture: np.ndarray, factor: int) -> np.ndarray:
    side = len(picture) // factor
    cells = np.empty((side // 2, side // 2, 16), np.uint8)
    reduce(np.ascontiguousarray(picture), factor, 1, cells)
    return cells.reshape(side // 2, side // 2, 2, 8).swapaxes(1, 2).reshape(side, side, 4)


def _labels(crop: Quadruple, factor: int) -> np.ndarray:
    """For each reduced pixel: its mark, whether glare was added, and the most that it changed."""
    red, green, blue = cv2.split(cv2.convertScaleAbs(crop.specular))
    planes = (crop.marks, crop.mask.view(np.uint8), cv2.max(cv2.max(red, green), blue))
    return np.dstack([block_max(plane, factor) for plane in planes])


def _flipped(sample: Sample, chance: Chance) -> Sample:
    mirror, turn = chance.integers(-1, 3), chance.happens(0.3)

    def flip(picture: np.ndarray) -> np.ndarray:
        flipped = cv2.transpose(picture) if turn else picture
        return (flipped if mirror == 2 else cv2.flip(flipped, int(mirror))).reshape(picture.shape)

    return {name: flip(picture) for name, picture in sample.items()}
