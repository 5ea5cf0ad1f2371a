"""Glare and glare-free crops, cut from the same frames (the paper's section 3.1)."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor

from endostream.nets.blocks import signed
from endostream.training.chance import Chance, cut
from endostream.training.footage import Footage, Frame
from endostream.training.marks import Mark, grow
from endostream.training.pairs import read_pair

Picture = TypeVar("Picture", np.ndarray, Tensor)

_LEAST_AREA = 20  # pixels of a borrowed mask that must find free tissue
_TRIES = 20


class UnpairedCrops(NamedTuple, Generic[Picture]):
    glared: Picture
    glare_mask: Picture
    tissue: Picture  # from the same frame
    free_mask: Picture  # the shape of other glare, where this tissue has none


class PairedCrops(NamedTuple, Generic[Picture]):
    glared: Picture
    mask: Picture
    clean: Picture


def with_halo(mask: np.ndarray, rows: int) -> np.ndarray:
    """A glint's bloom and rim lie outside its mask, in a frame of this many rows."""
    return grow(mask, max(3, rows / 120))


class Cropper:
    def __init__(self, footage: Footage, side: int) -> None:
        self.footage, self.side = footage, side
        self.with_glare = [frame for frame in footage.frames if frame.glare_points]
        self.pairs = footage.pairs

    def unpaired(self, chance: Chance) -> UnpairedCrops[np.ndarray]:
        frame = self._any(chance)
        picture = self.footage.picture(frame)
        for _ in range(_TRIES):
            tissue = self._cut(
                picture, self._inside(chance.uniform(0, picture.shape[1::-1]), picture)
            )
            free_mask = self.borrowed_mask(chance, tissue)
            if free_mask.sum() >= _LEAST_AREA:
                break
        return UnpairedCrops(*self._glare(chance, frame), tissue[..., :3], free_mask)

    def paired(self, chance: Chance) -> PairedCrops[np.ndarray]:
        pair = read_pair(chance, self.pairs)
        points = np.argwhere(pair.mask)[:, ::-1]
        centre = self._near(chance, points if len(points) else np.zeros((1, 2)), pair.glared)
        mask = with_halo(self._cut(pair.mask, centre) > 0, len(pair.mask))
        return PairedCrops(self._cut(pair.glared, centre), mask, self._cut(pair.clean, centre))

    def borrowed_mask(self, chance: Chance, tissue: np.ndarray) -> np.ndarray:
        """Another frame's mask, less the pieces that touch what is dark or shiny in `tissue`."""
        _, mask = self._glare(chance, self._any(chance))
        taken = (tissue[..., 3] != Mark.PLAIN) | (tissue[..., 0] < 25)
        return without_pieces_touching(mask, taken)

    def _any(self, chance: Chance) -> Frame:
        return self.with_glare[chance.integers(len(self.with_glare))]

    def _glare(self, chance: Chance, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        picture = self.footage.picture(frame)
        crop = self._cut(picture, self._near(chance, np.array(frame.glare_points), picture))
        return crop[..., :3], with_halo(crop[..., 3] == Mark.GLARE, len(picture))

    def _near(self, chance: Chance, points: np.ndarray, picture: np.ndarray) -> np.ndarray:
        return self._inside(
            chance.choice(points) + chance.uniform(-0.3, 0.3, 2) * self.side, picture
        )

    def _inside(self, centre: np.ndarray, picture: np.ndarray) -> np.ndarray:
        return np.clip(centre, self.side / 2, np.array(picture.shape[1::-1]) - self.side / 2)

    def _cut(self, picture: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return cut(picture, centre, self.side, self.side, smooth=False)


def without_pieces_touching(mask: np.ndarray, where: np.ndarray) -> np.ndarray:
    _, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return mask & ~np.isin(pieces, pieces[where & mask])


def as_batch(crops: Sequence[np.ndarray], device: torch.device) -> Tensor:
    """Masks from 0 to 1, or pictures from −1 to 1."""
    batch = torch.from_numpy(np.stack(crops)).to(device)
    return batch[:, None].float() if batch.ndim == 3 else signed(batch.permute(0, 3, 1, 2).float())


def as_pictures(batch: Tensor) -> np.ndarray:
    """Float levels."""
    return (batch.float().permute(0, 2, 3, 1).cpu().numpy() * 128 + 128).clip(0, 255)
