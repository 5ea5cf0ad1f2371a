"""Whole quadruples, read from files or made by a learned generator."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from endostream.files import written_whole
from endostream.training.chance import Chance


class Pair(NamedTuple):
    glared: np.ndarray
    clean: np.ndarray
    mask: np.ndarray  # the glare that only `glared` has
    marks: np.ndarray  # of the clean picture


def write_pair(path: Path, pair: Pair) -> None:
    with written_whole(path) as partial:
        np.save(partial, np.dstack(pair).astype(np.uint8))


def read_pair(chance: Chance, paths: Sequence[Path]) -> Pair:
    """Any one of them, left on disk."""
    planes = np.load(paths[int(chance.integers(len(paths)))], mmap_mode="r")
    return Pair(planes[..., :3], planes[..., 3:6], planes[..., 6], planes[..., 7])
