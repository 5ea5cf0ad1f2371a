"""Dense motion by Lucas and Kanade's method, from the tissue alone: glare has no weight in it."""

import torch
from torch import Tensor
from torch.nn import functional

from endostream.nets.filters import constant, enlarge, gradients, places, shrink

Weighted = tuple[Tensor, Tensor]  # grey times its weight, and that weight

_GRID = 4  # samples between the points at which motion is solved
_DAMPING = 1e-3


def motion(now: Weighted, before: Weighted) -> Tensor:
    """Where each cell was before, as a grid for `warp`. Found at half size, coarse to fine."""
    now, before = _shrunk(now, 2, 1.2), _shrunk(before, 2, 1.2)
    flow = _solve(_shrunk(now, 2, 1.4), _shrunk(before, 2, 1.4), stride=2, window=3)
    grid = _grid(flow, _GRID)
    flow = flow + _solve(now, (warp(before[0], grid), warp(before[1], grid)), stride=1, window=3.5)
    return _grid(flow, 2 * _GRID)


def warp(picture: Tensor, grid: Tensor) -> Tensor:
    return functional.grid_sample(picture, grid, align_corners=False)


def _shrunk(picture: Weighted, stride: int, sigma: float) -> Weighted:
    return shrink(picture[0], stride, sigma), shrink(picture[1], stride, sigma)


def _grid(flow: Tensor, stride: int) -> Tensor:
    rows, columns = flow.shape[2:]
    sample_size = _centres(rows * _GRID, columns * _GRID, flow.device)[1]
    centres = _centres(rows * stride, columns * stride, flow.device)[0]
    return (enlarge(flow * sample_size, stride) + centres).permute(0, 2, 3, 1)


@constant
def _centres(rows: int, columns: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each sample's x and y, from −1 to 1, and the distance between samples."""
    y, x = ((places(n, device) * 2 + 1) / n - 1 for n in (rows, columns))
    centres = torch.stack([x + 0 * y[:, None], y[:, None] + 0 * x])[None]
    return centres, centres[:, :, 1:2, 1:2] - centres[:, :, :1, :1]


def _solve(now: Weighted, before: Weighted, stride: int, window: float) -> Tensor:
    grey_now, grey_before = (grey / (weight + 1e-3) for grey, weight in (now, before))
    weight = (now[1] * before[1]).square()
    slopes = torch.cat(gradients(grey_now + grey_before), 1) * (weight * (0.5 / stride))
    across, down = slopes.split(1, 1)
    products = [slopes.square(), across * down, slopes * ((grey_now - grey_before) * weight)]
    xx, yy, xy, xt, yt = shrink(torch.cat(products, 1), _GRID // stride, window).split(1, 1)
    xx, yy = xx + _DAMPING, yy + _DAMPING
    flow = torch.cat([yy * xt - xy * yt, xx * yt - xy * xt], 1) / (xx * yy - xy * xy + 1e-14)
    return flow.clamp(-2 * stride, 2 * stride)
