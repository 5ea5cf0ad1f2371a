"""Where cleaning must hold back, whatever the detector says."""

import torch
from torch import Tensor

from endostream.nets.filters import blur, enlarge, shrink, step
from endostream.nets.geometry import MID_GREY

_BLOWN = 228 / MID_GREY - 1
_LIT = 24 / MID_GREY - 1
_COLOURED = 6 / MID_GREY


def too_wide(colour: Tensor, spoilt: Tensor, widest: Tensor) -> Tensor:
    """Blown-out areas that hold a disc over `widest` cells across, and the glare beside them."""
    red, green, blue = colour.split(1, 1)
    blown = step(torch.minimum(torch.minimum(red, green), blue), _BLOWN)
    sigma = widest / 4 / 5  # a disc of 5 sigmas holds 95.6 % of a Gaussian
    middles = step(blur(shrink(blown, 4, 1.2), sigma), 0.956)
    near = step(blur(middles, 1.6 * sigma), 0)
    return step(enlarge(near, 4), 0.5) * torch.maximum(blown, spoilt)


def is_monochrome(colour: Tensor) -> Tensor:
    """In grey video, bright may be a fluorescent dye's signal. A coloured caption is allowed."""
    red, green, blue = colour.split(1, 1)
    lit = step(torch.maximum(red, green), _LIT)
    coloured = step((red - green).abs() + (blue - green).abs(), _COLOURED)
    return step(((0.03 - coloured) * lit).sum(), 0)
