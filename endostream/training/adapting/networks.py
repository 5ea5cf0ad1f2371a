"""The paper's networks: generation G, removal R, reconstruction C, and two PatchGANs.

Pictures run from −1 to 1, and masks from 0 to 1.
"""

import torch
from torch import Tensor, nn

_REACH = 0.98  # keeps black and white off the flat ends of tanh


def within(picture: Tensor, mask: Tensor) -> Tensor:
    """The picture, black outside the mask."""
    return (picture + 1) * mask - 1


def _normalised(convolution: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(convolution, nn.InstanceNorm2d(convolution.out_channels))


def _reflecting(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        first, second = (_normalised(_reflecting(channels, channels, 3)) for _ in range(2))
        self.body = nn.Sequential(first, nn.ReLU(), second)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


class Translator(nn.Module):
    """The form that G, R and C share: three convolutions down, residual blocks, and three up."""

    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        down = [
            _reflecting(inputs, width, 7),
            nn.Conv2d(width, 2 * width, 3, 2, 1),
            nn.Conv2d(2 * width, 4 * width, 3, 2, 1),
        ]
        up = [nn.ConvTranspose2d(n * width, n * width // 2, 3, 2, 1, 1) for n in (4, 2)]
        self.body = nn.Sequential(
            *(_normalised(layer).append(nn.ReLU()) for layer in down),
            *(ResidualBlock(4 * width) for _ in range(blocks)),
            *(_normalised(layer).append(nn.ReLU()) for layer in up),
            _reflecting(width, 3, 7),
        )

    def forward(self, picture: Tensor) -> Tensor:
        colours = (_REACH * picture[:, :3].clamp(-1, 1)).atanh()
        return (colours + self.body(picture)).tanh() / _REACH


def patch_gan(width: int) -> nn.Sequential:
    """A logit of being real for each patch of 70×70 pixels."""
    layers = nn.Sequential(nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2))
    for times, stride in ((1, 2), (2, 2), (4, 1)):
        convolution = nn.Conv2d(times * width, 2 * times * width, 4, stride, 1)
        layers.append(_normalised(convolution).append(nn.LeakyReLU(0.2)))
    return layers.append(nn.Conv2d(8 * width, 1, 4, 1, 1))


class Removal(nn.Module):
    """R and C, which are all that the paper keeps for testing."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.remove = Translator(3, width, blocks)
        self.reconstruct = Translator(4, width, blocks)

    def forward(self, picture: Tensor, highlight: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The highlight's region freed of it, and the whole picture made from that (equation 7)."""
        freed = within(self.remove(highlight), mask)
        return freed, self.reconstruct(torch.cat([picture.lerp(freed, mask), mask], 1))


class WeakNetworks(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.generate = Translator(3, width, blocks)
        self.removal = Removal(width, blocks)
        self.judge_highlight, self.judge_free = patch_gan(width), patch_gan(width)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.normal_(layer.weight, 0, 0.02)
                nn.init.zeros_(layer.get_parameter("bias"))

    def add_highlight(self, region: Tensor, mask: Tensor) -> Tensor:
        return within(self.generate(region), mask)
