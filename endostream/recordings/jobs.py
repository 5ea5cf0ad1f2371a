"""What is to be cleaned, how, and what came of it."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from endostream.video.colour import AS_TAGGED, Colour

MASK_NAMES = "%06d.png"

Status = Literal["cleaned", "damaged", "failed", "ignored"]


@dataclass(frozen=True)
class Settings:
    lossless: bool = False
    overwrite: bool = False
    masks: Path | None = None
    rate: Fraction | None = None  # for frames that have no times
    join_numbered: bool = True  # whether a folder's numbered frames are one sequence
    colour: Colour = AS_TAGGED
    cleaner_options: str = ""  # any text that changes when the cleaner's options do


@dataclass(frozen=True)
class Task:
    source: Path
    output: Path
    masks: Path | None = None  # a still's file, or a recording's folder
    is_pattern: bool = False  # whether the output's name stands for numbered files
    is_done: bool = False  # such a frame of a sequence is only a run-up for later ones


@dataclass(frozen=True)
class Job:
    """One recording, a batch of unrelated stills, or the frames of a sequence in order."""

    kind: Literal["recording", "stills", "sequence"]
    tasks: tuple[Task, ...]


@dataclass(frozen=True)
class Outcome:
    source: Path
    status: Status
    output: Path | None = None
    frames: int = 0
    detail: str = ""
    is_earlier: bool = False  # whether an earlier run did the work

    @property
    def is_bad(self) -> bool:
        return self.status in ("damaged", "failed")
