"""Separable filters as matrix products, which are quick on pictures of few channels."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def constant(make: Callable[..., Any]) -> Callable[..., Any]:
    """Keep what `make` returns for each size. An exported graph folds it into a constant itself."""
    kept = functools.cache(torch.inference_mode(False)(make))

    @functools.wraps(make)
    def get(*arguments: Any) -> Any:
        return (make if torch.compiler.is_exporting() else kept)(*arguments)

    return get


def step(values: Tensor, threshold: float) -> Tensor:
    """1 above the threshold, else 0. Unlike a comparison, it fuses with other arithmetic."""
    return ((values - threshold) * 1e9).clamp(0, 1).ceil()


def places(count: int, device: torch.device) -> Tensor:
    return torch.arange(count, dtype=torch.float32, device=device)


@constant
def _offsets(outputs: int, inputs: int, stride: float, device: torch.device) -> Tensor:
    return (places(outputs, device)[:, None] + 0.5) * stride - (places(inputs, device) + 0.5)


def _gaussian(offsets: Tensor, sigma: float | Tensor) -> Tensor:
    # Cut off, because denormal numbers in the tails would slow every product.
    weights = ((offsets / sigma).square().clamp(max=20) * -0.5).exp().sub(1e-4).relu()
    return weights / weights.sum(1, keepdim=True)


@constant
def _fixed(outputs: int, inputs: int, stride: float, sigma: float, device: torch.device) -> Tensor:
    return _gaussian(_offsets(outputs, inputs, stride, device), sigma)


def shrink(picture: Tensor, stride: int, sigma: float) -> Tensor:
    """Blur, and keep every `stride`th sample."""
    down, across = (
        _fixed(n // stride, n, stride, sigma, picture.device) for n in picture.shape[2:]
    )
    return down @ (picture @ across.t())


def enlarge(picture: Tensor, stride: int) -> Tensor:
    down, across = (
        _fixed(n * stride, n, 1 / stride, 0.55, picture.device) for n in picture.shape[2:]
    )
    return (down @ picture) @ across.t()


def blur(picture: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian blur whose width is known only when the graph runs."""
    down, across = (_gaussian(_offsets(n, n, 1, picture.device), sigma) for n in picture.shape[2:])
    return down @ (picture @ across.t())


@constant
def _difference(count: int, device: torch.device) -> Tensor:
    offsets = _offsets(count, count, 1, device)
    taps = torch.where(offsets.abs() < 1.5, offsets * -0.5, 0)
    return taps * (1 - 2 * taps.sum(1, keepdim=True).abs())  # none at the two ends


def gradients(picture: Tensor) -> tuple[Tensor, Tensor]:
    """Central differences, across and down."""
    down, across = (_difference(n, picture.device) for n in picture.shape[2:])
    return picture @ across.t(), down @ picture
