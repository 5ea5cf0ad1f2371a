"""A run's folder: one run at a time, and a checkpoint that is whole or not there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import filelock
import torch
from torch import Tensor, nn

from endostream.errors import EndostreamError
from endostream.files import written_whole

State = dict[str, Any]

CHECKPOINT_STEPS, CURVE_STEPS = 250, 10


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however it dies."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(out / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise EndostreamError(f"another run is using {out}") from None
    with lock:
        yield


def write_checkpoint(path: Path, state: State) -> None:
    # Given a name, torch reports a full disk as an internal error.
    with written_whole(path) as partial, partial.open("wb") as file:
        torch.save(state, file)


def read_checkpoint(path: Path) -> State | None:
    if not path.exists():
        return None
    with blamed_on_checkpoint(path):
        return dict(torch.load(path, "cpu", weights_only=True))


@contextmanager
def blamed_on_checkpoint(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, LookupError, TypeError, ValueError, EOFError, OSError, UnpicklingError):
        raise EndostreamError(f"{path} is damaged, or holds networks of other sizes") from None


def stop_unless_finite(what: str, *values: Tensor) -> None:
    if not all(value.isfinite().all() for value in values):
        raise EndostreamError(
            f"{what} is not a number, so training stopped and kept its last checkpoint; "
            "try a lower learning_rate"
        )


def stop_unless_sound(networks: nn.Module) -> None:
    """A step can overflow the weights though its loss was a number."""
    stop_unless_finite("a weight", *networks.state_dict().values())
