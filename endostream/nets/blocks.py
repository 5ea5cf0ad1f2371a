"""Blocks: 2×2 full-size pixels, which the detail network reads and the mask is made of."""

import torch
from torch import Tensor
from torch.nn import functional

from endostream.nets.cells import pack, unpack
from endostream.nets.geometry import HALO, MID_GREY


def signed(levels: Tensor) -> Tensor:
    """From 0..255 to the networks' −1..1."""
    return levels / MID_GREY - 1


def detail_input(picture: Tensor, fill: Tensor, factor: int) -> Tensor:
    """Join each block of a picture with even sides to the fill, enlarged and with a halo."""
    blocks = pack(picture)
    rows, columns = blocks.shape[2:]
    enlarged = functional.interpolate(
        unpack(fill.clamp(-1, 1)), scale_factor=factor / 2, mode="bilinear"
    )
    joined = torch.cat([blocks, enlarged[:, :, :rows, :columns]], 1)
    return functional.pad(joined, (HALO,) * 4, mode="replicate")


def block_mask(cells: Tensor, factor: int) -> Tensor:
    """A cell is `factor` blocks on a side."""
    return functional.interpolate(cells, scale_factor=float(factor))
