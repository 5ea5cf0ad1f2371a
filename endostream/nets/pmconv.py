"""PMConv: partial mask convolution."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from endostream.nets.cells import Mix, cell_mean, for_each_pixel

OCTAVES = 3


class PMConv(nn.Module):
    """A convolution over glare-free pixels, renormalised by how much of its window they fill.

    The window spans the whole frame: a learned 3×3 of cells, then a pyramid with a learned weight
    for each octave. Near tissue counts most, and the middle of wide glare still gets a colour.
    """

    halving: Tensor

    def __init__(self) -> None:
        super().__init__()
        fourth = torch.tensor([0.0, 0, 0, 1])
        self.colour_and_one = Mix(for_each_pixel(torch.diag(1 - fourth)), fourth.repeat(4))
        self.free = Mix(for_each_pixel(-torch.ones(4, 1)), 1)
        # The black around the scope's view is no tissue either.
        self.lit = Mix(for_each_pixel(torch.tensor([12.0, 0, 0, 0]).repeat(4, 1)), 10.5)
        self.mean = Mix(cell_mean(4))
        offsets = torch.tensor([-0.75, 0.25, 1.25]) ** 2
        self.window = nn.Parameter(-1.5 * (offsets[:, None] + offsets))  # for the top left pixel
        self.falloff = nn.Parameter(torch.tensor([-2.5] + [-1.0] * (OCTAVES + 1)))
        tent = torch.tensor([1.0, 3, 3, 1]) / 8
        halving = torch.eye(4)[:, :, None, None] * torch.outer(tent, tent)
        self.register_buffer("halving", halving, persistent=False)

    def forward(self, reduced: Tensor, cover: Tensor) -> Tensor:
        """The colour that the tissue around each pixel suggests for it, as cells of RGB and 1."""
        weighted = self.colour_and_one(reduced) * self.free(cover)
        weighted = self.lit(reduced).clamp(1 / 16, 1) * weighted
        sums = self._spread(self.mean(weighted))
        colours, weights = (functional.conv2d(sums, k, padding=1) for k in self._kernels())
        return colours / weights.clamp(min=1e-6)

    def _spread(self, sums: Tensor) -> Tensor:
        falloff = self.falloff.sigmoid().clamp(min=0.05)  # fp16 must not underflow
        levels = [sums]
        for _ in range(OCTAVES):
            levels.append(functional.conv2d(levels[-1], self.halving, stride=2, padding=1))
        far = functional.avg_pool2d(levels[-1], 7, 1, 3)
        far = far + falloff[-1] * far.mean((2, 3), keepdim=True)
        total = levels[-1] + falloff[-2] * far
        for octave in reversed(range(OCTAVES)):
            # The last step is the dear one, and the window smooths it afterwards.
            mode = "bilinear" if octave else "nearest"
            wider = functional.interpolate(falloff[octave] * total, scale_factor=2.0, mode=mode)
            total = levels[octave] + wider
        return total

    def _kernels(self) -> tuple[Tensor, Tensor]:
        corner = self.window.flatten().softmax(0).view(3, 3)
        windows = torch.stack([corner, corner.flip(1), corner.flip(0), corner.flip(0, 1)])
        same = torch.eye(4, dtype=corner.dtype, device=corner.device)[:, :, None, None]
        colours = windows[:, None, None] * same
        return colours.flatten(0, 1), colours[:, 3:].expand(-1, 4, -1, -1, -1).flatten(0, 1)
