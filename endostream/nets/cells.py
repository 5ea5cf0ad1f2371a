"""Cells: 2×2 pixels, stacked as channels.

Compilers run 16-channel convolutions near the processor's peak, and pooling or resizing of
3-channel pictures ten times slower. So the networks hold pictures as cells, and move values
between a cell's pixels with fixed 1×1 convolutions. A cell's channels run pixel by pixel.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def pack(picture: Tensor) -> Tensor:
    pixels = picture.permute(0, 2, 3, 1).unflatten(1, (-1, 2)).unflatten(3, (-1, 2))
    return pixels.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


def unpack(cells: Tensor) -> Tensor:
    pixels = cells.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1)).transpose(2, 3)
    return pixels.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


class Mix(nn.Module):
    """A fixed affine map of channels."""

    kernel: Tensor
    bias: Tensor

    def __init__(self, matrix: Tensor, bias: Tensor | float = 0) -> None:
        super().__init__()
        self.register_buffer("kernel", matrix[:, :, None, None].contiguous(), persistent=False)
        self.register_buffer("bias", torch.zeros(len(matrix)) + bias, persistent=False)

    def forward(self, cells: Tensor) -> Tensor:
        return functional.conv2d(cells, self.kernel, self.bias)


def for_each_pixel(matrix: Tensor) -> Tensor:
    """The map of a cell's channels that applies `matrix` to each pixel's."""
    return torch.kron(torch.eye(4), matrix)


def cell_mean(channels: int) -> Tensor:
    """The map that averages the first `channels` of a cell's four-channel pixels."""
    return torch.eye(channels, 4).repeat(1, 4) / 4
