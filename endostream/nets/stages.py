"""The four graphs that a back end compiles.

Cells and blocks go in and out as N×H×W×C, the layout in which convolutions are quickest. Pictures
of few channels go as N×C×H×W, in which arithmetic is.
"""

import torch
from torch import Tensor, nn

from endostream.nets import limits
from endostream.nets.cells import Mix, cell_mean
from endostream.nets.dilation import cover_unless
from endostream.nets.grain import Grain
from endostream.nets.networks import Networks
from endostream.nets.smoother import State, smooth


def _channels_first(cells: Tensor) -> Tensor:
    return cells.permute(0, 3, 1, 2)


def _channels_last(cells: Tensor) -> Tensor:
    return cells.permute(0, 2, 3, 1)


class Detect(nn.Module):
    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.detector, self.dilation = networks.detector, networks.dilation
        self.glare_logits, self.cover_logits, self.thing_logits = map(Mix, torch.eye(12).split(4))
        self.colour, self.mean = Mix(cell_mean(3)), Mix(torch.full((1, 4), 0.25))

    def forward(self, reduced: Tensor) -> tuple[Tensor, ...]:
        """Each pixel's glare logit and cover; each cell's colour, cover and dilated evidence."""
        reduced = _channels_first(reduced)
        logits = self.detector(reduced)
        glare = self.glare_logits(logits)
        cover = cover_unless(self.cover_logits(logits), self.thing_logits(logits))
        cells = self.colour(reduced), self.mean(cover), self.dilation(cover)
        return _channels_last(glare), _channels_last(cover), *cells


class Smooth(nn.Module):
    """Smooths the mask, and holds it to the limits. Always float32, as it works with positions."""

    def forward(
        self,
        colour: Tensor,
        cover: Tensor,
        evidence: Tensor,
        allowed: Tensor,
        settings: Tensor,
        tissue: Tensor,
        freshness: Tensor,
        hold: Tensor,
    ) -> tuple[Tensor, ...]:
        elapsed, widest, spares_monochrome = settings.unbind()
        before = State(tissue, freshness, hold)
        mask, grid, trust, state = smooth(colour, cover, evidence, before, elapsed)
        unrecovered = limits.too_wide(colour, mask, widest)
        monochrome = limits.is_monochrome(colour) * spares_monochrome
        found = mask * allowed * (1 - monochrome)
        # The sum is NaN if anything is, which the thresholds would otherwise hide.
        status = torch.stack([monochrome, evidence.sum()])
        return found * (1 - unrecovered), found, unrecovered, status, grid, trust, *state


class Remove(nn.Module):
    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.remover, self.grain = networks.remover, Grain()
        self.repeat = Mix(torch.ones(4, 1))

    def forward(self, reduced: Tensor, cover: Tensor, mask: Tensor) -> tuple[Tensor]:
        cover = self.repeat(mask) * _channels_first(cover)
        reduced = _channels_first(reduced)
        fill = self.grain(reduced, self.remover(reduced, cover), mask)
        return (_channels_last(fill),)


class Detail(nn.Module):
    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.detail = networks.detail

    def forward(self, blocks: Tensor) -> tuple[Tensor]:
        return (_channels_last(self.detail(_channels_first(blocks))),)


def stages(networks: Networks) -> dict[str, nn.Module]:
    return {
        "detect": Detect(networks).eval(),
        "smooth": Smooth().eval(),
        "remove": Remove(networks).eval(),
        "detail": Detail(networks).eval(),
    }
