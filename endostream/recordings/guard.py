"""The checks, made before any work, that no input and no existing file will be written over."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from endostream.recordings import numbered
from endostream.recordings.jobs import MASK_NAMES, Settings, Task
from endostream.recordings.recording import FileError
from endostream.recordings.stills import JPEG_SUFFIXES, STILL_SUFFIXES
from endostream.recordings.writers import MUXERS


class Guard:
    """Knows the inputs by device and inode, so that no link gets round it."""

    def __init__(self, inputs: Iterable[Path], settings: Settings) -> None:
        self._inputs = {_identity(path) for path in inputs} - {None}
        self._settings = settings

    def check(self, task: Task, *, is_recording: bool, owns_masks: bool = False) -> None:
        outputs = numbered.files_matching(task.output) if task.is_pattern else [task.output]
        for path in outputs:
            self._check_name(path, self._settings.overwrite)
        if task.masks:
            masks = (
                numbered.files_matching(task.masks / MASK_NAMES) if is_recording else [task.masks]
            )
            for path in masks:
                self._check_name(path, self._settings.overwrite or owns_masks)
        self._check_format(task.output.suffix.lower())

    def _check_name(self, path: Path, may_replace: bool) -> None:
        if _identity(path) in self._inputs:
            raise FileError(f"{path} is an input, which is never written to")
        if path.exists() and not path.is_file():
            raise FileError(f"{path} is not an ordinary file")
        if os.path.lexists(path) and not may_replace:
            raise FileError(f"{path} exists already; --overwrite replaces it")

    def _check_format(self, suffix: str) -> None:
        if suffix not in (*MUXERS, *STILL_SUFFIXES):
            known = " ".join((*MUXERS, *STILL_SUFFIXES))
            raise FileError(f"the output's name must end in one of: {known}")
        if self._settings.lossless and suffix in JPEG_SUFFIXES:
            raise FileError("JPEG cannot be lossless; write .png or .tif")


def is_same(a: Path, b: Path) -> bool:
    return a.resolve() == b.resolve() or _identity(a) == _identity(b) is not None


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        facts = path.stat()
        return facts.st_dev, facts.st_ino
    return None
