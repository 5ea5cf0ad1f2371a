"""Mask dilation: from the detector's logits to the cells that may change."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Evidence at which a cell is taken into the mask, and below which it is let go.
TAKE, RELEASE = 0.5, 0.1


def cover_of(logits: Tensor) -> Tensor:
    """How spoilt each pixel is, from the logits of cover and of a real thing."""
    return cover_unless(*logits.chunk(2, 1))


def cover_unless(cover: Tensor, thing: Tensor) -> Tensor:
    """Likely glare counts wholly, as half a fill helps nobody. A likely thing vetoes it."""
    return (3 * cover.sigmoid() - 0.4).clamp(0, 1) * (3.1 - 4 * thing.sigmoid()).clamp(0, 1)


class Dilation(nn.Module):
    kernel: Tensor

    def __init__(self, ring: float = 0.5) -> None:
        super().__init__()
        pixels = torch.zeros(6, 6)
        pixels[1:5, 1:5] = ring
        pixels[2:4, 2:4] = 1
        kernel = pixels.view(3, 2, 3, 2).permute(1, 3, 0, 2).reshape(1, 4, 3, 3)
        self.register_buffer("kernel", kernel, persistent=False)

    def forward(self, cover: Tensor) -> Tensor:
        """Evidence for each cell: the cover of its own pixels, and of the ring around it."""
        return functional.conv2d(cover, self.kernel, padding=1)
