"""Everything that a weights file holds."""

from torch import nn

from endostream.nets.ablated import CoarseRemover
from endostream.nets.config import Config
from endostream.nets.detail import DetailNet
from endostream.nets.dilation import Dilation
from endostream.nets.hfanet import HFANet
from endostream.nets.remover import Remover


class Networks(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.detector = HFANet(config.detector_widths, config.attention, config.sff)
        self.dilation = Dilation() if config.dilation else Dilation(ring=0)
        self.remover = (
            Remover(config.lama_widths, config.fourier_blocks) if config.lama else CoarseRemover()
        )
        self.detail = DetailNet(config.detail_widths)
