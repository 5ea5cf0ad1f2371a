"""SFF: scale-feature fusion."""

from torch import Tensor, nn
from torch.nn import functional

from endostream.nets.layers import linear_conv


class SFF(nn.Module):
    """One step from coarse to fine: enlarge, concatenate with the encoder's features, convolve.

    A 1×1 convolution of a concatenation is the sum of one for each part. Written so, nothing is
    copied, and the coarse part is convolved while it is still small.
    """

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(coarse, outputs, 1, bias=False)
        self.fine = linear_conv(fine, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        enlarged = functional.interpolate(self.coarse(coarse), scale_factor=2.0)
        return (self.fine(fine) + enlarged).relu()
