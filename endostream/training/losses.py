"""What each stage minimises. Every network trains on the real output of the ones before it."""

import torch
from torch import Tensor
from torch.nn import functional

from endostream.nets.blocks import block_mask, detail_input, signed
from endostream.nets.cells import pack
from endostream.nets.dilation import RELEASE, TAKE, cover_of
from endostream.nets.geometry import MID_GREY
from endostream.nets.networks import Networks
from endostream.training.batches import Batch
from endostream.training.marks import Mark
from endostream.training.recipe import Stage

_PER_DECIBEL = 0.12
_PATCH = 24  # cells


def stage_loss(networks: Networks, batch: Batch, factor: int, stage: Stage) -> Tensor:
    reduced = signed(pack(batch["reduced"]).float())
    logits = networks.detector(reduced).float()
    if "detector" not in stage.networks:
        return _removal_loss(networks, batch, factor, reduced, logits)
    loss = _detection_loss(logits, batch["labels"], stage.thing_weight)
    if "remover" in stage.networks:  # the cover also learns what makes a good fill
        loss = loss + _PER_DECIBEL * _removal_loss(networks, batch, factor, reduced, logits)
    return loss


def fill_of(
    networks: Networks, reduced: Tensor, cover: Tensor, threshold: Tensor | float = TAKE
) -> tuple[Tensor, Tensor]:
    """The fill, and the cells that it may change."""
    mask = (networks.dilation(cover) > threshold).float()
    return networks.remover(reduced, cover * mask).float(), mask


def _removal_loss(
    networks: Networks, batch: Batch, factor: int, reduced: Tensor, logits: Tensor
) -> Tensor:
    """At full size, if the batch has it."""
    cover = cover_of(logits[:, 4:])
    # In video a cell stays in the mask on weaker evidence than took it in.
    threshold = torch.empty_like(cover[:, :1, :1, :1]).uniform_(RELEASE, 2 * TAKE).clamp(max=TAKE)
    fill, mask = fill_of(networks, reduced, cover, threshold)
    replaced = 2 * functional.mse_loss(fill[:, 3::4] * mask, (2 * cover.detach() - 1) * mask)
    judged = mask * _well_detected(cover, batch["labels"]) * _clear_of_own_glare(batch["labels"])
    if "glared" not in batch:
        clean = signed(pack(batch["reduced_clean"]).float())
        trusted = pack(batch["labels"][:, :1] <= Mark.THING)
        return _restoration_loss(fill - clean, trusted * judged, _PATCH) + replaced
    glared = signed(batch["glared"].float())
    error = networks.detail(detail_input(glared, fill, factor)).float()
    error = error + pack(glared - signed(batch["clean"].float()))
    trusted = pack(batch["trusted"]) * block_mask(judged, factor)
    return _restoration_loss(error, trusted, _PATCH * factor) + replaced


def _well_detected(cover: Tensor, labels: Tensor) -> Tensor:
    """Cells away from the detector's gross errors, which would teach half-hearted fills."""
    marks, added, change = (pack(plane) for plane in labels.split(1, 1))
    wrong = ((marks == Mark.THING) & (change < 6) & (cover > 0.99)) | ((added > 0) & (cover < 0.05))
    return 1 - functional.max_pool2d(wrong.any(1, keepdim=True).float(), 3, 1, 1)


def _clear_of_own_glare(labels: Tensor) -> Tensor:
    """Near the tissue's own glare the truth holds real rims and halos, which must not be learnt."""
    sure = (pack(labels[:, :1]) >= Mark.RIM).any(1, keepdim=True)
    return 1 - functional.max_pool2d(sure.float(), 3, 1, 1)


def _detection_loss(logits: Tensor, labels: Tensor, thing_weight: float) -> Tensor:
    marks, added, change = (pack(plane) for plane in labels.split(1, 1))
    spoilt = ((change.float() - 10) / 24).clamp(0, 1)
    glare = ((marks == Mark.GLARE) | (added > 0)).float()
    cover = torch.maximum((marks >= Mark.RIM).float(), spoilt)
    glare_known = ((marks != Mark.UNSURE) & (marks != Mark.HALO)) | (added > 0)
    # Where nothing is known, lean towards leaving it; a real rim's width is only a guess.
    guessed = (marks > Mark.THING) & (marks < Mark.GLARE) & (spoilt < 0.6)
    cover_known = torch.where(guessed, torch.where(cover > 0.9, 0.3, 0.06), 1)
    thing = ((marks == Mark.THING) & (cover == 0)).float()
    # Amid glare a thing is hardest to keep, and sparing it leaves only the glints that touch it.
    amid = functional.avg_pool2d((added > 0).float().mean(1, keepdim=True), 5, 1, 2)
    stake = thing_weight * thing * (1 + (20 * amid).clamp(max=2))
    weights = 1 - thing + stake
    truth = torch.cat([glare, cover, thing], 1)
    # A thing need only be told from glare. Elsewhere the veto has nothing to stop.
    contested = 0.75 * stake + 2.5 * glare + 0.5 * cover + 0.03 * (marks == Mark.PLAIN)
    # Missing strong glare costs more than missing the edge of a halo.
    cover_weights = cover_known * (weights + 4 * glare + cover)
    weights = torch.cat([glare_known * weights, cover_weights, contested], 1)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, weights)
    # True masks are few and draw their own outline; Dice keeps their say over that outline.
    has_mask = (marks == Mark.NOT_GLARE).flatten(1).any(1)[:, None, None, None]
    found, wanted = logits[:, :4].sigmoid() * has_mask, glare * has_mask
    dice = (2 * (found * wanted).sum() + 100) / (found.sum() + wanted.sum() + 100)
    return 15 * entropy + 0.25 * (1 - dice)


def _restoration_loss(error: Tensor, weights: Tensor, patch: int) -> Tensor:
    """The mean of each patch's error in decibels, so that a wide fill does not drown the glints."""
    squares = error.unflatten(1, (4, -1))[:, :, :3].square().mean(2) * weights
    squares, areas = (
        functional.avg_pool2d(each.mean(1), patch, ceil_mode=True) for each in (squares, weights)
    )
    decibels = 10 * (squares * MID_GREY**2 / (areas + 1e-4) + 6).log10()
    return (decibels * areas).sum() / (areas.sum() + 1e-3)
