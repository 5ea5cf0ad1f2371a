"""Our optimiser and the two-stage paper's, each with its schedule."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from endostream.training.recipe import Stage


class Optimiser(ABC):
    parts: list[torch.optim.Optimizer]

    def __init__(self, peak_rate: float, steps: int) -> None:
        self.peak_rate, self.steps = peak_rate, steps

    @abstractmethod
    def rate(self, number: int) -> float:
        """The learning rate at the step of this number, from 1."""

    def step(self, number: int) -> None:
        for part in self.parts:
            part.param_groups[0]["lr"] = self.rate(number)
            part.step()

    def state(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def restore(self, state: list[dict]) -> None:
        for part, saved in zip(self.parts, state, strict=True):
            part.load_state_dict(saved)


class Muon(Optimiser):
    """Muon for the convolutions, and AdamW for the rest."""

    def __init__(self, parameters: list[nn.Parameter], peak_rate: float, steps: int) -> None:
        super().__init__(peak_rate, steps)
        self.kernels = [p for p in parameters if p.ndim == 4 and min(p.shape[:2]) >= 8]
        # Muon takes only matrices. These share the kernels' memory.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        rest = [p for p in parameters if all(p is not kernel for kernel in self.kernels)]
        self.parts = [torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, foreach=True)]
        if self.matrices:  # PMConv alone has none
            muon = torch.optim.Muon(
                self.matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"
            )
            self.parts.insert(0, muon)

    def rate(self, number: int) -> float:
        """It warms up, holds, and decays to nothing."""
        warming = number / math.ceil(0.02 * self.steps)
        cooling = (self.steps + 1 - number) / (0.7 * self.steps)
        return self.peak_rate * min(warming, 1, cooling)

    def step(self, number: int) -> None:
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        super().step(number)


class Adam(Optimiser):
    def __init__(self, parameters: list[nn.Parameter], peak_rate: float, steps: int) -> None:
        super().__init__(peak_rate, steps)
        self.parts = [torch.optim.Adam(parameters, foreach=True)]

    def rate(self, number: int) -> float:
        """The paper says only that it decays periodically: here it halves each quarter."""
        return self.peak_rate / 2 ** (4 * (number - 1) // self.steps)


def optimiser_for(stage: Stage, parameters: list[nn.Parameter], steps: int) -> Optimiser:
    kind = Adam if stage.optimiser == "adam" else Muon
    return kind(parameters, stage.learning_rate, steps)


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
