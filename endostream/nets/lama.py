"""A compact LaMa: residual blocks of fast Fourier convolutions."""

import math

import torch
from torch import Tensor, nn

from endostream.nets.filters import constant, places
from endostream.nets.layers import conv, linear_conv
from endostream.nets.sff import SFF


def _waves(length: int, frequencies: int, device: torch.device) -> tuple[Tensor, Tensor]:
    angle = places(length, device)[:, None] * places(frequencies, device) * (2 * math.pi) / length
    scale = torch.ones(length, device=device).sum().rsqrt()  # orthonormal: fp16 cannot overflow
    return angle.cos() * scale, angle.sin() * scale


@constant
def fourier_bases(
    height: int, width: int, device: torch.device, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """The real 2-D DFT as two matrices, because TensorRT has no FFT."""
    cos, sin = _waves(width, width // 2 + 1, device)
    across = torch.stack([cos, -sin])
    cos, sin = _waves(height, height, device)
    down = torch.cat([torch.cat([cos, sin], 1), torch.cat([-sin, cos], 1)])
    return across.to(dtype), down.to(dtype)


def to_spectrum(features: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Each channel's real and imaginary parts, as two channels."""
    rows = (features[:, :, None] @ across).flatten(2, 3)
    return (down @ rows).unflatten(2, (2, -1)).flatten(1, 2)


def from_spectrum(spectrum: Tensor, across: Tensor, down: Tensor) -> Tensor:
    rows = down.t() @ spectrum.unflatten(1, (-1, 2)).flatten(2, 3)
    return (rows.unflatten(2, (2, -1)) @ across.transpose(1, 2)).sum(2)


class FourierBlock(nn.Module):
    """A local branch, and a spectral one that sees the whole frame."""

    def __init__(self, channels: int, spectral: int) -> None:
        super().__init__()
        self.local = conv(channels, channels)
        self.narrow = nn.Conv2d(channels, spectral, 1)
        # Without a bias the branch scales with its input, so it carries over between sizes.
        self.spectral = nn.Conv2d(2 * spectral, 2 * spectral, 1, bias=False)
        self.from_local = nn.Conv2d(channels, channels, 1)
        self.from_spectral = nn.Conv2d(spectral, channels, 1, bias=False)

    def forward(self, features: Tensor, across: Tensor, down: Tensor) -> Tensor:
        spectrum = self.spectral(to_spectrum(self.narrow(features), across, down)).relu()
        far = from_spectrum(spectrum, across, down)
        return features + self.from_local(self.local(features)) + self.from_spectral(far)


class LaMa(nn.Module):
    def __init__(self, widths: tuple[int, int, int], blocks: int) -> None:
        super().__init__()
        full, half, quarter = widths
        self.from_specular = linear_conv(16, full, 3)
        self.from_fill = nn.Conv2d(16, full, 1, bias=False)
        self.from_cover = nn.Conv2d(4, full, 3, padding=1, bias=False)
        self.to_half = conv(full, half, 2)
        self.to_quarter = conv(half, quarter, 2)
        self.blocks = nn.ModuleList(FourierBlock(quarter, 8) for _ in range(blocks))
        self.sff_half = SFF(quarter, half, half)
        self.from_half = conv(half, half)
        self.sff_full = SFF(half, full, full)
        self.from_full = conv(full, full)
        self.correction = nn.Conv2d(full, 16, 3, padding=1)
        self.kept = nn.Conv2d(full, 16, 1)
        nn.init.zeros_(self.correction.weight)

    def forward(self, fill: Tensor, specular: Tensor, cover: Tensor) -> Tensor:
        """Correct PMConv's fill, and give back the tissue that shows through thin glare."""
        full = (self.from_specular(specular) + self.from_fill(fill) + self.from_cover(cover)).relu()
        half = self.to_half(full)
        quarter = self.to_quarter(half)
        bases = fourier_bases(*quarter.shape[2:], quarter.device, quarter.dtype)
        for block in self.blocks:
            quarter = block(quarter, *bases)
        half = self.from_half(self.sff_half(quarter, half))
        full = self.from_full(self.sff_full(half, full))
        return fill + self.correction(full) / 8 + self.kept(full).sigmoid() * specular
