"""Run a recipe's stages in order, with checkpoints."""

import logging
import pickle
import time
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from endostream.engine.weights import Weights, write_weights
from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.nets.networks import Networks
from endostream.training.batches import Batch, batches
from endostream.training.chance import Chance
from endostream.training.footage import Footage
from endostream.training.losses import stage_loss
from endostream.training.optimiser import Optimiser
from endostream.training.quadruples import Synthesiser
from endostream.training.recipe import Labels, Recipe, Stage

log = logging.getLogger(__name__)

CHECKPOINT_STEPS = 250


def train(data: Path, recipe_path: Path, out: Path, start_from: Path | None = None) -> Path:
    """Train, or go on from the checkpoint in `out`. Returns the weights file."""
    recipe = Recipe.read(recipe_path)
    labels = Labels.read(recipe_path.parent / recipe.labels) if recipe.labels else Labels()
    torch.manual_seed(recipe.seed)
    networks = Weights.read(start_from).networks() if start_from else Networks(recipe.networks)
    trainer = Trainer(recipe, networks, out)
    synthesiser = Synthesiser(Footage(data, recipe, labels, out / "footage"))
    for index in range(trainer.stage, len(recipe.stages)):
        trainer.run_stage(index, synthesiser)
    write_weights(trainer.networks, trainer.weights_path)
    return trainer.weights_path


class Trainer:
    def __init__(self, recipe: Recipe, networks: Networks, out: Path) -> None:
        self.recipe = recipe
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.networks = networks.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.checkpoint_path = out / "checkpoint.pt"
        self.weights_path = out / "weights.safetensors"
        self.stage = self.step = 0
        self.optimiser_state: list[dict] | None = None
        if self.checkpoint_path.exists():
            self._resume()
        elif self.weights_path.exists():
            raise EndostreamError(f"{self.weights_path} exists, with no checkpoint to go on from")

    def run_stage(self, index: int, synthesiser: Synthesiser) -> None:
        stage = self.recipe.stages[index]
        optimiser = self._optimiser(stage)
        chance = Chance(self.recipe.seed, index, self.step)
        torch.manual_seed(chance.integers(2**32))
        source = batches(synthesiser, stage, chance)
        steps = range(self.step + 1, stage.steps + 1)
        losses, started = [], time.monotonic()
        for step in tqdm(steps, stage.trains, stage.steps, initial=self.step, disable=None):
            losses.append(self._find_gradients(stage, *next(source)))
            optimiser.step(step)
            if step % CHECKPOINT_STEPS == 0 or step == stage.steps:
                done = step == stage.steps
                self.stage, self.step = (index + 1, 0) if done else (index, step)
                self.optimiser_state = None if done else optimiser.state()
                self._save()
                mean, elapsed = sum(losses) / len(losses), time.monotonic() - started
                log.info("%s, step %d: loss %.4f, %.0f s", stage.trains, step, mean, elapsed)
                losses.clear()

    def _optimiser(self, stage: Stage) -> Optimiser:
        self.networks.eval().requires_grad_(False)
        trained = nn.ModuleList(map(self.networks.get_submodule, stage.trains.split(" and ")))
        parameters = list(trained.train().requires_grad_().parameters())
        optimiser = Optimiser(parameters, stage.learning_rate, stage.steps)
        if self.optimiser_state:
            optimiser.restore(self.optimiser_state)
        return optimiser

    def _find_gradients(self, stage: Stage, batch: Batch, factor: int) -> float:
        batch = {name: tensor.to(self.device) for name, tensor in batch.items()}
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_has_bf16(self.device)):
            loss = stage_loss(self.networks, batch, factor, stage)
        self.networks.zero_grad()
        loss.backward()
        size = nn.utils.clip_grad_norm_(self.networks.parameters(), 5, foreach=True)
        if not (loss + size).isfinite():
            raise EndostreamError(
                f"the {stage.trains} stage's loss is not a number, so training stopped and kept "
                "its last checkpoint; try a lower learning_rate"
            )
        return loss.item()

    def _save(self) -> None:
        state = {
            "recipe": self.recipe.model_dump(),
            "place": (self.stage, self.step),
            "networks": self.networks.state_dict(),
            "optimiser": self.optimiser_state,
        }
        with written_whole(self.checkpoint_path) as partial:
            torch.save(state, partial)
        write_weights(self.networks, self.weights_path)

    def _resume(self) -> None:
        try:
            state = torch.load(self.checkpoint_path, self.device, weights_only=True)
            self.networks.load_state_dict(state["networks"])
        except (RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError):
            raise EndostreamError(
                f"{self.checkpoint_path} is damaged, or holds networks of other sizes"
            ) from None
        self.stage, self.step = state["place"]
        self.optimiser_state = state["optimiser"]
        begun = self.stage + bool(self.step)
        if state["recipe"]["stages"][:begun] != self.recipe.model_dump()["stages"][:begun]:
            raise EndostreamError(
                f"{self.checkpoint_path} is from a recipe with other stages; choose another --out"
            )
        log.info("going on from step %d of stage %d", self.step, self.stage + 1)


def _has_bf16(device: torch.device) -> bool:
    """Without the hardware for it, bf16 is many times slower than f32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
