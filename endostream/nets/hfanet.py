"""HFA-Net's detector: an encoder and decoder with S²MLP, DFA and SFF."""

from torch import Tensor, nn

from endostream.nets.ablated import Enlarging
from endostream.nets.dfa import DFA
from endostream.nets.layers import conv
from endostream.nets.s2mlp import S2MLP
from endostream.nets.sff import SFF


class HFANet(nn.Module):
    def __init__(
        self, widths: tuple[int, int, int, int], attention: bool = True, sff: bool = True
    ) -> None:
        super().__init__()
        full, half, quarter, eighth = widths
        fusion = SFF if sff else Enlarging
        self.stem = conv(16, full)
        self.to_half = nn.Sequential(conv(full, half, 2), conv(half, half))
        self.to_quarter = nn.Sequential(conv(half, quarter, 2), conv(quarter, quarter))
        self.dfa = DFA(quarter) if attention else nn.Identity()
        self.to_eighth = nn.Sequential(conv(quarter, eighth, 2), conv(eighth, eighth))
        self.s2mlp = S2MLP(eighth) if attention else nn.Identity()
        self.context = conv(eighth, eighth)
        self.sff_quarter = fusion(eighth, quarter, quarter)
        self.from_quarter = conv(quarter, half)
        self.sff_half = fusion(half, half, half)
        self.from_half = conv(half, full)
        self.sff_full = fusion(full, full, full)
        self.head = nn.Conv2d(full, 12, 3, padding=1)
        nn.init.constant_(self.head.get_parameter("bias"), -3)  # most pixels are not glare

    def forward(self, reduced: Tensor) -> Tensor:
        """Logits for a cell's four pixels: of glare, of cover, and of a real thing.

        The cover is glare with its halo and its rim. `reduced` is cells of RGB and peak
        whiteness, with sides that divide by 8.
        """
        full = self.stem(reduced)
        half = self.to_half(full)
        quarter = self.dfa(self.to_quarter(half))
        fused = self.context(self.s2mlp(self.to_eighth(quarter)))
        fused = self.from_quarter(self.sff_quarter(fused, quarter))
        fused = self.from_half(self.sff_half(fused, half))
        return self.head(self.sff_full(fused, full))
