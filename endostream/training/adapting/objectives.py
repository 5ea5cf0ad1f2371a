"""The paper's losses (equations 3 to 9), and its variant for paired data (figure 5)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from endostream.training.adapting.crops import PairedCrops, UnpairedCrops
from endostream.training.adapting.networks import WeakNetworks, within


class Contest(NamedTuple):
    """What a discriminator must tell apart."""

    judge: nn.Module
    real: Tensor
    fake: Tensor


class Outcome(NamedTuple):
    losses: dict[str, Tensor]  # named as in a recipe's loss_weights
    contests: list[Contest]
    pictures: dict[str, Tensor]


def unpaired(networks: WeakNetworks, crops: UnpairedCrops[Tensor]) -> Outcome:
    highlight = within(crops.glared, crops.glare_mask)  # I_h
    free = within(crops.tissue, crops.free_mask)  # I_f
    fake = networks.add_highlight(free, crops.free_mask)
    freed, whole = networks.removal(crops.tissue, fake, crops.free_mask)
    contests = [
        Contest(networks.judge_highlight, highlight, fake),
        Contest(networks.judge_free, free, freed),
    ]
    same = networks.add_highlight(highlight, crops.glare_mask)
    losses = {
        "adversarial": _adversarial_loss(contests),
        "cycle": functional.l1_loss(freed, free),
        "identity": functional.l1_loss(same, highlight),
        "pixel": functional.l1_loss(whole, crops.tissue),
    }
    generated = crops.tissue.lerp(fake, crops.free_mask)
    pictures = {"real": crops.glared, "tissue": crops.tissue, "generated": generated}
    return Outcome(losses, contests, pictures | {"reconstructed": whole})


def paired(networks: WeakNetworks, crops: PairedCrops[Tensor]) -> Outcome:
    """There is no G: R and C are given real glare, and held to the true picture."""
    free = within(crops.clean, crops.mask)
    freed, whole = networks.removal(crops.glared, within(crops.glared, crops.mask), crops.mask)
    contests = [Contest(networks.judge_free, free, freed)]
    losses = {
        "adversarial": _adversarial_loss(contests),
        "cycle": functional.l1_loss(freed, free),
        "pixel": functional.l1_loss(whole, crops.clean),
    }
    pictures = {"real": crops.glared, "reconstructed": whole, "clean": crops.clean}
    return Outcome(losses, contests, pictures)


def discriminator_loss(contests: list[Contest]) -> Tensor:
    errors = [
        _surprise(judge(real), 1) + _surprise(judge(fake.detach()), 0)
        for judge, real, fake in contests
    ]
    return torch.stack(errors).sum() / 2


def _adversarial_loss(contests: list[Contest]) -> Tensor:
    return torch.stack([_surprise(judge(fake), 1) for judge, _, fake in contests]).sum()


def _surprise(logits: Tensor, truth: float) -> Tensor:
    logits = logits.float()
    return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, truth))
