"""Train the paper's networks jointly, with checkpoints."""

import logging
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from endostream.training.adapting import objectives
from endostream.training.adapting.crops import Cropper, PairedCrops, UnpairedCrops, as_batch
from endostream.training.adapting.networks import WeakNetworks
from endostream.training.adapting.objectives import Outcome
from endostream.training.adapting.recipe import WeakSupervision
from endostream.training.board import board_in
from endostream.training.chance import Chance
from endostream.training.checkpoint import (
    CHECKPOINT_STEPS,
    CURVE_STEPS,
    blamed_on_checkpoint,
    read_checkpoint,
    stop_unless_finite,
    stop_unless_sound,
    write_checkpoint,
)
from endostream.training.team import alone

log = logging.getLogger(__name__)

_NAME = "weak supervision"


class WeakTrainer:
    def __init__(self, plan: WeakSupervision, cropper: Cropper, seed: int, out: Path) -> None:
        self.plan, self.cropper, self.seed, self.out = plan, cropper, seed, out
        self.team = alone()
        torch.manual_seed(seed)
        self.networks = networks = WeakNetworks(plan.width, plan.blocks)
        networks.to(self.team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.judges = nn.ModuleList([networks.judge_highlight, networks.judge_free])
        self.optimisers = [
            torch.optim.Adam(part.parameters(), betas=(0.5, 0.999), fused=True)
            for part in (nn.ModuleList([networks.generate, networks.removal]), self.judges)
        ]
        self.checkpoint_path = out / "weak-checkpoint.pt"

    def run(self) -> WeakNetworks:
        done = self._resume()
        steps = self.plan.steps_for(len(self.cropper.with_glare))
        with board_in(self.out / "tensorboard" / "weak", done) as board:
            for step in tqdm(range(done + 1, steps + 1), _NAME, steps, initial=done, disable=None):
                for optimiser in self.optimisers:  # level for half the run, then down to nothing
                    share = min(1, 2 * (steps + 1 - step) / steps)
                    optimiser.param_groups[0]["lr"] = share * self.plan.learning_rate
                losses, pictures = self._step(Chance(self.seed, step))
                if step % CURVE_STEPS == 0 or step == steps:
                    board.curves(_NAME, step, losses)
                if step % CHECKPOINT_STEPS == 0 or step == steps:
                    board.samples(_NAME, step, pictures)
                    self._save(step)
                    told = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
                    log.info("%s, step %d of %d: %s", _NAME, step, steps, told)
        return self.networks.eval().requires_grad_(False)

    def _step(self, chance: Chance) -> tuple[dict[str, float], dict[str, Tensor]]:
        translators, judges = self.optimisers
        self.judges.requires_grad_(False)
        with self.team.mixed_precision():
            losses, contests, pictures = self._outcome(chance)
        weights = dict(self.plan.loss_weights)
        _descend(translators, torch.stack([weights[n] * loss for n, loss in losses.items()]).sum())
        self.judges.requires_grad_()
        with self.team.mixed_precision():
            losses["discriminators"] = objectives.discriminator_loss(contests)
        _descend(judges, losses["discriminators"])
        return {name: loss.item() for name, loss in losses.items()}, pictures

    def _outcome(self, chance: Chance) -> Outcome:
        cut = self.cropper.paired if self.plan.paired else self.cropper.unpaired
        crops = [cut(chance) for _ in range(self.plan.batch)]
        batches = [as_batch(part, self.team.device) for part in zip(*crops, strict=True)]
        if self.plan.paired:
            return objectives.paired(self.networks, PairedCrops(*batches))
        return objectives.unpaired(self.networks, UnpairedCrops(*batches))

    def _save(self, step: int) -> None:
        stop_unless_sound(self.networks)
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        state = {"step": step, "networks": self.networks.state_dict(), "optimisers": optimisers}
        write_checkpoint(self.checkpoint_path, state)

    def _resume(self) -> int:
        if (state := read_checkpoint(self.checkpoint_path)) is None:
            return 0
        with blamed_on_checkpoint(self.checkpoint_path):
            self.networks.load_state_dict(state["networks"])
            for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
            log.info("going on from step %d of the %s", state["step"], _NAME)
        return int(state["step"])


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    stop_unless_finite(f"the {_NAME}'s loss", loss)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
