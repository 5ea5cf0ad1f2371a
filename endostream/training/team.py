"""The processes that train together under torchrun, each on its device. Alone, a team of one."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

from endostream.errors import EndostreamError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    on_this_machine: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def cores(self) -> int:
        """This process's share of the machine."""
        return max(1, len(os.sched_getaffinity(0)) // self.on_this_machine)

    def mixed_precision(self) -> AbstractContextManager:
        """bf16, where the hardware has it. Without, it is many times slower than f32."""
        if self.device.type == "cuda":
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            has_bf16 = torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bf16)

    def in_step(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the team."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)

    def mean(self, value: Tensor) -> Tensor:
        value = value.detach().clone()
        if self.size > 1:
            distributed.all_reduce(value)
        return value / self.size

    def leaders(self, value: Value) -> Value:
        """The leader's value, for everyone: machines need not share a disk."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]


def alone() -> Team:
    return Team(torch.device("cuda" if torch.cuda.is_available() else "cpu"))


def team_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def joined(team: Team) -> Iterator[None]:
    if team.size == 1:
        yield
        return
    distributed.init_process_group("nccl" if team.device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def as_launched() -> Team:
    """This process's place, from the variables that torchrun sets."""
    if team_size() == 1:
        return alone()
    try:
        rank, place, neighbours = (
            int(os.environ[name]) for name in ("RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        )
    except KeyError as missing:
        raise EndostreamError(f"WORLD_SIZE is set but {missing} is not; use torchrun") from None
    device = alone().device
    if device.type == "cuda":
        if neighbours > torch.cuda.device_count():
            raise EndostreamError(f"{neighbours} processes need as many GPUs on this machine")
        device = torch.device("cuda", place)
        torch.cuda.set_device(device)
    return Team(device, rank, team_size(), neighbours)
