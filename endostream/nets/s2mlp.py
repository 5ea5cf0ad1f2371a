"""S²MLP: spatial shift and split attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_DIRECTIONS = ((1, 0), (1, 2), (0, 1), (2, 1))  # taps of a 3×3 kernel: left, right, up, down


def _shift_kernels(channels: int) -> Tensor:
    """Depthwise kernels that shift two copies by a pixel, a quarter in each direction."""
    kernels = torch.zeros(2, 4, channels // 4, 3, 3)
    for quarter, (row, column) in enumerate(_DIRECTIONS):
        kernels[0, quarter, :, row, column] = 1
        kernels[1, quarter, :, column, row] = 1
    return kernels.reshape(2 * channels, 1, 3, 3)


class S2MLP(nn.Module):
    shifts: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.copies = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(3))
        self.attend = nn.Sequential(
            nn.Conv2d(channels, channels // 2, 1),
            nn.ReLU(),
            nn.Conv2d(channels // 2, 3 * channels, 1),
        )
        self.project = nn.Conv2d(channels, channels, 1)
        # As a convolution, the shift needs no slicing, which compilers turn into copies.
        self.register_buffer("shifts", _shift_kernels(channels), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        channels = features.shape[1]
        still, across, down = (copy(features).relu() for copy in self.copies)
        across = functional.conv2d(across, self.shifts[:channels], padding=1, groups=channels)
        down = functional.conv2d(down, self.shifts[channels:], padding=1, groups=channels)
        pooled = (still + across + down).mean((2, 3), keepdim=True)
        shares = self.attend(pooled).unflatten(1, (3, channels)).softmax(1).unbind(1)
        return features + self.project(shares[0] * still + shares[1] * across + shares[2] * down)
