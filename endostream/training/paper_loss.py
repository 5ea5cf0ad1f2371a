"""The two-stage paper's loss: BCE on the mask M, plus 10 × L2 on the restored picture."""

import torch
from torch import Tensor
from torch.nn import functional

from endostream.nets.blocks import block_mask, detail_input, signed
from endostream.nets.cells import pack
from endostream.nets.dilation import cover_of
from endostream.nets.networks import Networks
from endostream.training.batches import Batch
from endostream.training.losses import fill_of
from endostream.training.marks import Mark
from endostream.training.recipe import Stage

_L2_WEIGHT = 10


def paper_loss(networks: Networks, batch: Batch, factor: int, stage: Stage) -> Tensor:
    reduced = signed(pack(batch["reduced"]).float())
    logits = networks.detector(reduced).float()
    loss = logits.new_zeros(())
    if "detector" in stage.networks:
        loss = loss + _mask_entropy(logits, batch["labels"])
    if stage.networks == ["detector"]:
        return loss
    fill, mask = fill_of(networks, reduced, cover_of(logits[:, 4:]))
    if "detail" in stage.networks:
        glared, clean = signed(batch["glared"].float()), signed(batch["clean"].float())
        change = networks.detail(detail_input(glared, fill, factor)).float()
        error, trusted = pack(glared - clean) + change * block_mask(mask, factor), batch["trusted"]
    else:
        error = reduced.lerp(fill, mask) - signed(pack(batch["reduced_clean"]).float())
        trusted = batch["labels"][:, :1] <= Mark.THING
    squares = (error / 2).unflatten(1, (4, -1))[:, :, :3].square().mean(2)  # on a scale of 0 to 1
    return loss + _L2_WEIGHT * (squares * pack(trusted)).mean()


def _mask_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The paper has one mask, so it is both the glare and the cover, and nothing vetoes it."""
    marks, added, _ = (pack(plane) for plane in labels.split(1, 1))
    glare = (marks == Mark.GLARE) | (added > 0)
    known = glare | ((marks != Mark.UNSURE) & (marks != Mark.HALO))
    truth = torch.cat([glare, glare, torch.zeros_like(glare)], 1).float()
    weights = known.repeat(1, 3, 1, 1) * 1.5  # which makes it the mean over the two masks
    return functional.binary_cross_entropy_with_logits(logits, truth, weights)
