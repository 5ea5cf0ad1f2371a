"""The full-size detail network."""

import torch
from torch import Tensor, nn

from endostream.nets.cells import Mix
from endostream.nets.geometry import HALO
from endostream.nets.layers import conv


class DetailNet(nn.Module):
    """Says how much of the frame's own detail to keep over the enlarged fill.

    It does not pad, so tiles give the same result as a whole frame.
    """

    def __init__(self, widths: tuple[int, int]) -> None:
        super().__init__()
        first, width = widths
        self.body = nn.Sequential(conv(16, first, padded=False), conv(first, width, padded=False))
        self.removed = nn.Conv2d(width, 12, 1)
        self.correction = nn.Conv2d(width, 12, 1)
        gaps = torch.cat([-torch.eye(12), torch.eye(3, 4).repeat(4, 1)], 1)
        # Differences are what matters, and they are far smaller than the colours.
        self.gaps_and_fill = Mix(torch.cat([gaps, torch.eye(16)[12:] / 4]))
        nn.init.zeros_(self.correction.weight)

    def forward(self, blocks: Tensor) -> Tensor:
        """What to add to each pixel. A block is 2×2 RGB pixels, then the fill's four channels."""
        blocks = self.gaps_and_fill(blocks)
        features, gap = self.body(blocks), blocks[:, :12, HALO:-HALO, HALO:-HALO]
        return self.correction(features) / 8 + self.removed(features).sigmoid() * gap
