"""The paper's own test: an NMF mask, then R and C. It is far too slow for live video."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np
import safetensors
import safetensors.torch
import torch

from endostream.errors import WeightsError
from endostream.files import written_whole
from endostream.training.adapting.crops import as_batch, as_pictures, with_halo
from endostream.training.adapting.masks import glare_mask
from endostream.training.adapting.networks import Removal, within
from endostream.training.adapting.recipe import WeakSupervision
from endostream.training.evaluating.evaluation import Restored, Restorer
from endostream.training.team import alone

_PLAN = "endostream_weak_supervision"


def write_remover(removal: Removal, plan: WeakSupervision, path: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in removal.state_dict().items()}
    with written_whole(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {_PLAN: plan.model_dump_json()}))


class PaperRemover:
    """`detect` is the paper's first step, which says where highlights may be."""

    def __init__(self, removal: Removal, side: int, detect: Restorer) -> None:
        self.device = alone().device
        self.removal, self.side, self.detect = removal.to(self.device), side, detect

    @classmethod
    def read(cls, path: Path, detect: Restorer) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                plan = WeakSupervision.model_validate_json(file.metadata()[_PLAN])
            removal = Removal(plan.width, plan.blocks)
            removal.load_state_dict(safetensors.torch.load_file(path))
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
            raise WeightsError(f"{path} is damaged, or is not a paper-remover file") from None
        return cls(removal, plan.crop, detect)

    @torch.no_grad()
    def __call__(self, picture: np.ndarray) -> Restored:
        """In half-overlapping tiles of the size that R and C learned on."""
        glare = glare_mask(picture, self.detect(picture).glare)
        side, hop = self.side, self.side // 2
        padded, mask = (
            np.pad(each, [(hop, side)] * 2 + [(0, 0)] * (each.ndim - 2), "symmetric")
            for each in (picture, with_halo(glare, len(picture)))
        )
        window = np.hanning(side + 1)[:-1].astype(np.float32)  # its overlaps sum to 1
        change = np.zeros(padded.shape, np.float32)
        for y in range(0, len(padded) - side + 1, hop):
            for x in range(0, padded.shape[1] - side + 1, hop):
                box = np.s_[y : y + side, x : x + side]
                if mask[box].any():
                    weights = (np.outer(window, window) * mask[box])[..., None]
                    change[box] += weights * (self._tile(padded[box], mask[box]) - padded[box])
        return Restored(cv2.convertScaleAbs(padded + change)[hop:-side, hop:-side], glare)

    def _tile(self, picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
        pictures, masks = as_batch([picture], self.device), as_batch([mask], self.device)
        return as_pictures(self.removal(pictures, within(pictures, masks), masks)[1])[0]
