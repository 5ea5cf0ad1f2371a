"""Layers that several blocks share. Every back end fuses each into one step."""

from typing import TypeVar, cast

from torch import nn

Module = TypeVar("Module", bound=nn.Module)


def linear_conv(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, padded: bool = True
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padded * (kernel // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def conv(inputs: int, outputs: int, stride: int = 1, padded: bool = True) -> nn.Sequential:
    return linear_conv(inputs, outputs, 3, stride, padded).append(nn.ReLU(inplace=True))


def fold_normalisation(networks: Module) -> Module:
    """For inference: merge each batch normalisation into the convolution before it."""
    for layers in list(networks.modules()):
        if isinstance(layers, nn.Sequential) and isinstance(layers[1], nn.BatchNorm2d):
            layers[0] = nn.utils.fuse_conv_bn_eval(cast(nn.Conv2d, layers[0]), layers[1])
            del layers[1]
    return networks
