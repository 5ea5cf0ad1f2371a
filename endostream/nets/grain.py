"""Grain for wide fills, which would otherwise look like plastic beside the tissue."""

import torch
from torch import Tensor, nn

from endostream.nets.cells import Mix
from endostream.nets.filters import enlarge, shrink
from endostream.nets.geometry import MID_GREY

_PATTERN_SIDE = 32  # cells
_ROUGHEST = 6 / MID_GREY  # a greater step is an edge, not grain
_GAIN = 3.2  # enlarging the fill takes most of this back


class Grain(nn.Module):
    """A fixed pattern, so it cannot flicker, as strong as the grain of the tissue nearby."""

    pattern: Tensor

    def __init__(self) -> None:
        super().__init__()
        green = torch.tensor([[0.0, 1, 0, 0]])
        # A cell's two diagonals differ by its grain, and not by its shading.
        self.diagonals = Mix(torch.kron(torch.tensor([[0.5, -0.5, -0.5, 0.5]]), green))
        self.green = Mix(green.repeat(1, 4) / 4)
        seeded = torch.Generator().manual_seed(0)
        noise = torch.randn(4, 1, _PATTERN_SIDE, _PATTERN_SIDE, generator=seeded).clamp(-2, 2)
        pattern = noise * torch.tensor([1.0, 1, 1, 0])[:, None, None]
        self.register_buffer("pattern", pattern.flatten(0, 1)[None], persistent=False)

    def forward(self, reduced: Tensor, fill: Tensor, mask: Tensor) -> Tensor:
        rows, columns = mask.shape[2:]
        mask = mask.float()  # as the filters are, whatever the networks' precision
        roughness = self.diagonals(reduced).abs().clamp(max=_ROUGHEST)
        level = shrink(roughness.float() * (1 - mask), 4, 10) / (shrink(1 - mask, 4, 10) + 1e-3)
        # Thin glare keeps the tissue's own grain, and a glint is too small to show any.
        lost = (3 * (self.green(reduced) - self.green(fill))).clamp(0, 1).float() * mask
        depth = (3 * shrink(lost, 4, 2.5) - 0.6).clamp(0, 1)
        pattern = self.pattern.repeat(1, 1, rows // _PATTERN_SIDE + 1, columns // _PATTERN_SIDE + 1)
        strength = enlarge(_GAIN * level * depth, 4).to(fill.dtype)
        return fill + strength * pattern[..., :rows, :columns]
