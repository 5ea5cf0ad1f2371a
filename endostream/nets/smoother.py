"""What earlier frames add: a steady mask, and tissue that glare has only just hidden."""

from typing import NamedTuple

import torch
from torch import Tensor

from endostream.nets.dilation import RELEASE, TAKE
from endostream.nets.filters import enlarge, shrink, step
from endostream.nets.geometry import MEMORY_SECONDS, MID_GREY
from endostream.nets.motion import motion, warp

_CHANGED = 14 / MID_GREY  # surroundings that differ by this RMS are no longer the same
_MOST_TRUST = 0.92  # in tissue that was just seen; like the next, for each 1/30 s
_STEADYING = 0.3  # trust in the last frame's fill, which is a second guess at the same tissue
_CUT = 0.25  # the share of the lit picture that must still match


class State(NamedTuple):
    tissue: Tensor  # RGB times freshness
    freshness: Tensor  # 1 where tissue was just seen, falling to 0 over MEMORY_SECONDS
    hold: Tensor  # the same, for sure glare


def smooth(
    colour: Tensor, cover: Tensor, evidence: Tensor, state: State, elapsed: Tensor
) -> tuple[Tensor, Tensor, Tensor, State]:
    """The mask, where each cell lay in the last frame, the trust in that, and the next state."""
    ageing = elapsed / MEMORY_SECONDS
    free = (1 - 2 * cover).relu()
    # Vessels show best in green.
    grid = motion((colour[:, 1:2] * free, free), (state.tissue[:, 1:2], state.freshness))
    tissue, freshness, hold = (warp(part, grid) for part in state)
    remembered = tissue / (freshness + 1e-4)
    match, same_scene = _compare(colour, remembered, free * freshness)

    # New glare is taken at once. It is let go when it has gone, or has long been doubtful.
    hold = torch.maximum(step(evidence, TAKE), hold * same_scene - ageing)
    mask = step(hold, 0.01) * step(evidence, RELEASE)

    freshness = torch.minimum((freshness - ageing).relu(), 2 * match)
    trust = _STEADYING + (_MOST_TRUST - _STEADYING) * (2 * freshness).clamp(max=1)
    trust = trust ** (30 * elapsed) * (1.5 * match).clamp(max=1) * mask
    kept = freshness * (1 - free)
    state = State(colour * free + remembered * kept, free + kept, hold)
    return mask, grid, trust, state


def _compare(now: Tensor, before: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """How well the tissue around each cell still matches, and whether the scene does at all."""
    red, green, blue = (now - before).square().split(1, 1)
    squares, support = (shrink(x, 4, 2.5) for x in ((red + green + blue) * weight, weight))
    match = (1 - (squares / (3 * support + 1e-4)).sqrt() / _CHANGED).relu()
    match = match * (20 * support).clamp(max=1)  # with no surroundings, nothing is vouched for
    lit = step(shrink(now[:, :1], 4, 2.5), -0.75) * support
    same_scene = step(((step(match, 0) - _CUT) * lit).sum(), 0)
    return enlarge(match * same_scene, 4), same_scene
