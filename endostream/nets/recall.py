"""Tissue seen a moment ago, laid over the fill. `cleaning/recalling.py` is its twin for the CPU."""

import torch
from torch import Tensor
from torch.nn import functional

from endostream.nets.cells import pack, unpack
from endostream.nets.geometry import WHOLLY_RECALLED


def recall(
    reduced: Tensor, fill: Tensor, cover: Tensor, grid: Tensor, trust: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    """The fill with what `memory` shows of the same tissue, and the next memory.

    `memory` is the last reduced frame as it was cleaned. The smoother says where each cell lay in
    it, and how far to trust what is there.
    """
    grid = grid.permute(0, 3, 1, 2)
    across, down = (0.5 / side for side in reversed(grid.shape[2:]))
    x, y = grid.split(1, 1)
    pixels = [xy for dy in (-down, down) for dx in (-across, across) for xy in (x + dx, y + dy)]
    places = unpack(torch.cat(pixels, 1)).permute(0, 2, 3, 1)
    seen = functional.grid_sample(memory, places, padding_mode="border", align_corners=False)
    colour, replaced = unpack(fill.clamp(-1, 1)).split([3, 1], 1)
    colour = colour.lerp(seen, unpack(trust * (cover / WHOLLY_RECALLED).clamp(max=1)))
    memory = torch.where(unpack(cover) > 0, colour, unpack(reduced)[:, :3])
    return pack(torch.cat([colour, replaced], 1)), memory
