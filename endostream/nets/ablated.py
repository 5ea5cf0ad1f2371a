"""What stands in for SFF and LaMa when the paper's ablation takes them out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from endostream.nets.cells import Mix, for_each_pixel
from endostream.nets.layers import linear_conv
from endostream.nets.pmconv import PMConv


class Enlarging(nn.Module):
    """SFF's step from coarse to fine, without the encoder's features."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = linear_conv(coarse, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return functional.interpolate(self.coarse(coarse).relu(), scale_factor=2.0)


class CoarseRemover(nn.Module):
    """The first stage alone: D = I(1−M) + (I−S)M, where I−S is PMConv's fill."""

    def __init__(self) -> None:
        super().__init__()
        self.pmconv = PMConv()
        self.for_each_channel = Mix(for_each_pixel(torch.ones(4, 1)))

    def forward(self, reduced: Tensor, cover: Tensor) -> Tensor:
        specular = reduced - self.pmconv(reduced, cover)
        return reduced - self.for_each_channel(cover) * specular
