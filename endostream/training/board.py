"""Curves and sample pictures for TensorBoard."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

_SAMPLES_SHOWN = 8


class Board:
    """Without a writer it does nothing: of a team, only the leader writes."""

    def __init__(self, writer: SummaryWriter | None) -> None:
        self.writer = writer

    def curves(self, group: str, step: int, values: Mapping[str, float]) -> None:
        if self.writer:
            for name, value in values.items():
                self.writer.add_scalar(f"{group}/{name}", value, step)

    def samples(self, group: str, step: int, rows: Mapping[str, Tensor]) -> None:
        """Each row is a batch of grey or RGB pictures, from −1 to 1."""
        if self.writer:
            grid = torch.cat([_side_by_side(batch.unbind()) for batch in rows.values()], 1)
            self.writer.add_image(f"{group}/{', '.join(rows)}", grid.clamp(-1, 1) / 2 + 0.5, step)
            self.writer.flush()


@contextmanager
def board_in(folder: Path | None, steps_done: int) -> Iterator[Board]:
    """What a killed run drew after its last checkpoint is hidden."""
    if folder is None:
        yield Board(None)
        return
    # An absolute path cannot be taken for the URL of a bucket.
    with SummaryWriter(str(folder.resolve()), purge_step=steps_done + 1) as writer:
        yield Board(writer)


def _side_by_side(pictures: Sequence[Tensor]) -> Tensor:
    return torch.cat(list(pictures[:_SAMPLES_SHOWN]), 2).detach().float().cpu().expand(3, -1, -1)
