"""The two stages of removal: PMConv, then LaMa."""

from torch import Tensor, nn

from endostream.nets.lama import LaMa
from endostream.nets.pmconv import PMConv


class Remover(nn.Module):
    def __init__(self, widths: tuple[int, int, int], blocks: int) -> None:
        super().__init__()
        self.pmconv = PMConv()
        self.lama = LaMa(widths, blocks)

    def forward(self, reduced: Tensor, cover: Tensor) -> Tensor:
        """The glare-free picture, as cells of RGB and of how much was replaced.

        The paper's D = I(1−M) + (I−S)M is `reduced − cover × specular`. LaMa is given its terms.
        """
        fill = self.pmconv(reduced, cover)
        return self.lama(fill, reduced - fill, cover)
