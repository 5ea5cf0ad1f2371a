"""Muon for the convolutions, and AdamW for the rest."""

import math

import torch
from torch import Tensor, nn


class Optimiser:
    def __init__(self, parameters: list[nn.Parameter], peak_rate: float, steps: int) -> None:
        self.peak_rate, self.steps = peak_rate, steps
        self.kernels = [p for p in parameters if p.ndim == 4 and min(p.shape[:2]) >= 8]
        # Muon takes only matrices. These share the kernels' memory.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        rest = [p for p in parameters if all(p is not kernel for kernel in self.kernels)]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, foreach=True),
        ]

    def step(self, number: int) -> None:
        """Take the step of this number, from 1: the rate warms up, holds, and decays to nothing."""
        warming = number / math.ceil(0.02 * self.steps)
        cooling = (self.steps + 1 - number) / (0.7 * self.steps)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.peak_rate * min(warming, 1, cooling)
            part.step()

    def state(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def restore(self, state: list[dict]) -> None:
        for part, saved in zip(self.parts, state, strict=True):
            part.load_state_dict(saved)


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
