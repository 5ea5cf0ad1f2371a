"""Make batches in worker processes, so that the networks need not wait for them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from endostream.training.batches import Batch, batches
from endostream.training.chance import Chance
from endostream.training.quadruples import Synthesiser
from endostream.training.recipe import Stage
from endostream.training.team import Team


class Stream(IterableDataset):
    """Each worker of each process draws from a seeded stream of its own."""

    def __init__(self, synthesiser: Synthesiser, stage: Stage, seeds: tuple[int, ...]) -> None:
        self.synthesiser, self.stage, self.seeds = synthesiser, stage, seeds

    def __iter__(self) -> Iterator[tuple[Batch, int]]:
        if worker := get_worker_info():
            cv2.setNumThreads(1)
        return batches(
            self.synthesiser, self.stage, Chance(*self.seeds, worker.id if worker else 0)
        )


def usual_workers(team: Team) -> int:
    """A GPU leaves the cores to synthesis. On a CPU, synthesis is about a third of the work."""
    spare = team.cores - 1
    return spare if team.device.type == "cuda" else min(spare, math.ceil(team.cores / 3))


@contextmanager
def loaded(stream: Stream, team: Team, workers: int) -> Iterator[Iterator[tuple[Batch, int]]]:
    loader = DataLoader(
        stream,
        batch_size=None,
        num_workers=workers,
        # A forked worker would inherit OpenCV's and torch's thread pools, without their threads.
        multiprocessing_context="spawn" if workers else None,
        prefetch_factor=4 if workers else None,
        pin_memory=team.device.type == "cuda",
    )
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, team.cores - workers)))
    try:
        yield iter(loader)
    finally:
        torch.set_num_threads(threads)
