"""Run a recipe's stages in order, with checkpoints."""

import logging
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn
from tqdm import tqdm

from endostream.engine.weights import Weights, write_weights
from endostream.errors import EndostreamError
from endostream.nets.blocks import signed
from endostream.nets.cells import pack, unpack
from endostream.nets.dilation import cover_of
from endostream.nets.networks import Networks
from endostream.training.batches import Batch, batches
from endostream.training.board import Board, board_in
from endostream.training.chance import Chance
from endostream.training.checkpoint import (
    CHECKPOINT_STEPS,
    CURVE_STEPS,
    blamed_on_checkpoint,
    claimed,
    read_checkpoint,
    stop_unless_finite,
    stop_unless_sound,
    write_checkpoint,
)
from endostream.training.footage import Footage, refuse_without_glare, training_sources
from endostream.training.loading import Stream, loaded, usual_workers
from endostream.training.losses import fill_of, stage_loss
from endostream.training.mixing import Mixer
from endostream.training.optimiser import Optimiser, optimiser_for
from endostream.training.paper_loss import paper_loss
from endostream.training.quadruples import Synthesiser
from endostream.training.recipe import Labels, Recipe, Stage
from endostream.training.sources import split
from endostream.training.team import Team, as_launched, joined

log = logging.getLogger(__name__)

_VALIDATION_BATCHES = 8


def train(
    data: Path,
    recipe_path: Path,
    out: Path,
    start_from: Path | None = None,
    workers: int | None = None,
) -> Path:
    """Train, or go on from the checkpoint in `out`. Returns the weights file."""
    recipe = Recipe.read(recipe_path)
    labels = Labels.read(recipe_path.parent / recipe.labels) if recipe.labels else Labels()
    torch.manual_seed(recipe.seed)
    networks = Weights.read(start_from).networks() if start_from else Networks(recipe.networks)
    learned, aside = split(training_sources(data, labels, out), recipe.hold_out, recipe.seed)
    team = as_launched()
    with claimed(out) if team.leads else nullcontext():
        # Before joining: reading hours of video would outlast the team's patience for a step.
        footage = Footage(data, recipe, labels, out / "footage", learned)
        refuse_without_glare(footage, data)
        held = Footage(data, recipe, labels, out / "footage", aside) if aside else None
        validation = Mixer(held, recipe.paired_share) if held and held.shows_glare else None
        if recipe.hold_out and not validation:
            log.warning("nothing is validated: that needs a second recording, with glare")
        with joined(team):
            trainer = Trainer(recipe, networks, out, team, workers)
            trainer.run(Mixer(footage, recipe.paired_share), validation)
    return trainer.weights_path


class Objective(nn.Module):
    """A stage's loss as a module, which is what DistributedDataParallel wraps.

    Do not compile it: on a CPU, torch 2.13 then silently gets the deep layers' gradients wrong.
    """

    def __init__(self, networks: Networks, stage: Stage, team: Team) -> None:
        super().__init__()
        self.networks, self.stage, self.team = networks, stage, team

    def forward(self, batch: Batch, factor: int) -> Tensor:
        batch = {name: part.to(self.team.device, non_blocking=True) for name, part in batch.items()}
        loss = paper_loss if self.stage.loss == "paper" else stage_loss
        with self.team.mixed_precision():
            return loss(self.networks, batch, factor, self.stage)


class Trainer:
    def __init__(
        self, recipe: Recipe, networks: Networks, out: Path, team: Team, workers: int | None
    ) -> None:
        self.recipe, self.out, self.team = recipe, out, team
        self.workers = usual_workers(team) if workers is None else workers
        self.networks = networks.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.checkpoint_path = out / "checkpoint.pt"
        self.weights_path = out / "weights.safetensors"
        self.stage = self.step = 0
        self.optimiser_state: list[dict] | None = None
        if state := team.leaders(read_checkpoint(self.checkpoint_path) if team.leads else None):
            self._resume(state)
        elif team.leads and self.weights_path.exists():
            raise EndostreamError(f"{self.weights_path} exists, with no checkpoint to go on from")

    def run(self, synthesiser: Synthesiser, validation: Synthesiser | None = None) -> None:
        for index in range(self.stage, len(self.recipe.stages)):
            stage = self.recipe.stages[index]
            folder = self.out / "tensorboard" / f"{index + 1} {stage.trains}"
            seeds = self.recipe.seed, index, self.step, self.team.rank
            torch.manual_seed(Chance(*seeds).integers(2**32))
            steps = stage.steps_for(len(synthesiser.footage.frames) / self.team.size)
            with (
                board_in(folder if self.team.leads else None, self.step) as board,
                loaded(Stream(synthesiser, stage, seeds), self.team, self.workers) as source,
            ):
                self._run_stage(stage, steps, source, validation, board)
        if self.team.leads:
            write_weights(self.networks, self.weights_path)

    def _run_stage(
        self,
        stage: Stage,
        steps: int,
        source: Iterator[tuple[Batch, int]],
        validation: Synthesiser | None,
        board: Board,
    ) -> None:
        optimiser = self._optimiser(stage, steps)
        objective = self.team.in_step(Objective(self.networks, stage, self.team))
        losses, waited, started = [], 0.0, time.monotonic()
        numbers, quiet = range(self.step + 1, steps + 1), None if self.team.leads else True
        for step in tqdm(numbers, stage.trains, steps, initial=self.step, disable=quiet):
            asked = time.monotonic()
            batch, factor = next(source)
            waited += time.monotonic() - asked
            losses.append(self._find_gradients(stage, objective(batch, factor)))
            optimiser.step(step)
            if step % CURVE_STEPS == 0 or step == steps:
                curves = {"loss": fmean(losses[-CURVE_STEPS:]), "rate": optimiser.rate(step)}
                board.curves(stage.trains, step, curves)
            if step % CHECKPOINT_STEPS and step < steps:
                continue
            done = step == steps
            self.stage, self.step = (self.stage + 1, 0) if done else (self.stage, step)
            self.optimiser_state = None if done else optimiser.state()
            stop_unless_sound(self.networks)
            if self.team.leads:
                self._save()
                seconds = time.monotonic() - started
                figures = {"mean loss": fmean(losses), "share waiting for data": waited / seconds}
                figures |= self._review(stage, step, batch, validation, board)
                board.curves(stage.trains, step, figures)
                told = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
                log.info("%s, step %d of %d: %s, %.0f s", stage.trains, step, steps, told, seconds)
            losses, waited, started = [], 0.0, time.monotonic()

    def _optimiser(self, stage: Stage, steps: int) -> Optimiser:
        self.networks.eval().requires_grad_(False)
        parameters = list(self._trained(stage).train().requires_grad_().parameters())
        optimiser = optimiser_for(stage, parameters, steps)
        if self.optimiser_state:
            optimiser.restore(self.optimiser_state)
        return optimiser

    def _trained(self, stage: Stage) -> nn.Module:
        return nn.ModuleList(map(self.networks.get_submodule, stage.networks))

    def _find_gradients(self, stage: Stage, loss: Tensor) -> float:
        self.networks.zero_grad()
        loss.backward()
        size = nn.utils.clip_grad_norm_(self.networks.parameters(), 5, foreach=True)
        loss = self.team.mean(loss)  # so that all stop together
        stop_unless_finite(f"the {stage.trains} stage's loss", loss + size)
        return loss.item()

    @torch.no_grad()
    def _review(
        self, stage: Stage, step: int, batch: Batch, validation: Synthesiser | None, board: Board
    ) -> dict[str, float]:
        """Show what becomes of a batch, and find the loss on the same held-out crops each time."""
        self.networks.eval()
        board.samples(stage.trains, step, _samples(self.networks, batch, stage, self.team))
        figures = {}
        if validation:
            objective = Objective(self.networks, stage, self.team)
            crops = batches(validation, stage.model_copy(update={"reuse": 1}), Chance(0))
            losses = [objective(*each).item() for each in islice(crops, _VALIDATION_BATCHES)]
            figures["validation loss"] = fmean(losses)
        self._trained(stage).train()
        return figures

    def _save(self) -> None:
        state = {
            "recipe": self.recipe.model_dump(),
            "place": (self.stage, self.step),
            "networks": self.networks.state_dict(),
            "optimiser": self.optimiser_state,
        }
        write_checkpoint(self.checkpoint_path, state)
        write_weights(self.networks, self.weights_path)

    def _resume(self, state: dict) -> None:
        with blamed_on_checkpoint(self.checkpoint_path):
            self.networks.load_state_dict(state["networks"])
            self.stage, self.step = state["place"]
            self.optimiser_state = state["optimiser"]
            before = Recipe.model_validate(state["recipe"])
        begun = self.stage + bool(self.step)
        if len({(r.seed, r.hold_out, *r.stages[:begun]) for r in (before, self.recipe)}) > 1:
            raise EndostreamError(
                f"{self.checkpoint_path} is from a recipe with other stages, seed or hold_out; "
                "choose another --out"
            )
        if self.team.leads and self.stage < len(self.recipe.stages):
            log.info("going on from step %d of stage %d", self.step, self.stage + 1)


def _samples(networks: Networks, batch: Batch, stage: Stage, team: Team) -> dict[str, Tensor]:
    reduced = signed(pack(batch["reduced"].to(team.device)).float())
    logits = networks.detector(reduced)
    rows = {"input": unpack(reduced)[:, :3], "glare": 2 * unpack(logits[:, :4].sigmoid()) - 1}
    if stage.networks != ["detector"]:
        fill, mask = fill_of(networks, reduced, cover_of(logits[:, 4:]))
        rows["filled"] = unpack(reduced.lerp(fill, mask))[:, :3]
        rows["clean"] = signed(batch["reduced_clean"][:, :3].float())
    return rows
