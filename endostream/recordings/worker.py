"""Carrying jobs out with one cleaner. Each output appears whole, or not at all."""

import errno
import math
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from av import Packet

from endostream.cleaning import RUN_UP_SECONDS, Cleaner, Result
from endostream.errors import cause_of
from endostream.files import written_whole
from endostream.recordings import numbered
from endostream.recordings.frames import Cleaned, clean_into
from endostream.recordings.jobs import MASK_NAMES, Job, Outcome, Settings, Task
from endostream.recordings.journal import Journal
from endostream.recordings.opening import open_recording
from endostream.recordings.overlap import overlapped
from endostream.recordings.recording import USUAL_RATE, FileError, Recording, counted
from endostream.recordings.stills import Still, read_still, write_still
from endostream.recordings.writers import (
    MUXERS,
    PictureWriter,
    VideoWriter,
    Writer,
    numbered_whole,
    write_mask,
)
from endostream.video.stamp import stamp

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Told after each frame of a recording how many are done, and how many are expected (or 0).
Progress = Callable[[Task, int, int], None]


@dataclass
class _Picture:
    """A still on its way through the stages. A fault travels with it, and stops no other."""

    task: Task
    index: int
    still: Still | None = None
    result: Result | None = None
    fault: Exception | None = None


class Worker:
    def __init__(
        self, cleaner: Cleaner, settings: Settings, journal: Journal | None = None
    ) -> None:
        self._cleaner, self._settings, self._journal = cleaner, settings, journal
        self._stamp = stamp(cleaner.weights_id)

    def run(
        self, jobs: Iterable[Job], progress: Progress = lambda *_: None
    ) -> Generator[Outcome, None, None]:
        """One outcome for each task that is not done yet."""
        for job in jobs:
            self._cleaner.reset()
            if job.kind == "recording":
                yield self._try_recording(job.tasks[0], progress)
            else:
                yield from self._clean_stills(job)

    def _try_recording(self, task: Task, progress: Progress) -> Outcome:
        try:
            with open_recording(task.source, self._settings.rate) as recording:
                return self._clean_recording(task, recording, progress)
        except Exception as error:  # whatever one file does, the next is still to be tried
            return _failure_of(task, error)

    def _clean_recording(self, task: Task, recording: Recording, progress: Progress) -> Outcome:
        with ExitStack() as publishing:
            whole = numbered_whole if task.is_pattern else _written_in_folder
            hidden = publishing.enter_context(whole(task.output))
            masks = task.masks and publishing.enter_context(numbered_whole(task.masks / MASK_NAMES))
            with self._writer(task, hidden, recording) as writer:
                reasons = self._pass_frames(recording, writer, masks, partial(progress, task))
                writer.finish()
            damage = "; ".join(filter(None, (recording.damage(), *writer.losses)))
            if not reasons:
                raise FileError(damage or "has no frames")
            notes = [damage, *recording.notes, *writer.notes, *_left_unchanged(reasons)]
            outcome = Outcome(
                task.source,
                "damaged" if damage else "cleaned",
                task.output,
                reasons.total(),
                "; ".join(dict.fromkeys(filter(None, notes))),
            )
            return self._approved(task, outcome, hidden)

    def _writer(self, task: Task, path: Path, recording: Recording) -> Writer:
        if path.suffix.lower() in MUXERS:
            return VideoWriter(path, recording, self._stamp, lossless=self._settings.lossless)
        return PictureWriter(path, recording, self._stamp, is_pattern=task.is_pattern)

    def _pass_frames(
        self,
        recording: Recording,
        writer: Writer,
        masks: Path | None,
        progress: Callable[[int, int], None],
    ) -> Counter[str | None]:
        """Count the frames by the reason, if any, why the cleaner passed them through."""
        reasons: Counter[str | None] = Counter()

        def write(item: Cleaned | Packet) -> None:
            if isinstance(item, Packet):
                return writer.write(item)
            if masks:
                write_mask(numbered.name_at(masks, reasons.total()), item.mask())
            writer.write(item.frame())
            reasons[item.passed_through] += 1
            return progress(reasons.total(), recording.frame_count)

        clean_into(recording, recording.read(), self._cleaner, self._settings.colour, write)
        return reasons

    def _clean_stills(self, job: Job) -> Iterator[Outcome]:
        rate = self._settings.rate or USUAL_RATE
        run_up = math.ceil(RUN_UP_SECONDS * rate) if job.kind == "sequence" else 0
        needed = (
            _Picture(task, index)
            for index, task in enumerate(job.tasks)
            if not all(later.is_done for later in job.tasks[index : index + run_up + 1])
        )

        def clean(picture: _Picture) -> _Picture:
            if job.kind == "stills":
                self._cleaner.reset()
            try:
                if picture.still:
                    time = float(picture.index / rate)
                    picture.result = self._cleaner(picture.still.rgb, time=time)
            except Exception as error:
                picture.fault = error
            return picture

        with overlapped(map(_read, needed), clean, self._write_still) as outcomes:
            yield from filter(None, outcomes)

    def _write_still(self, picture: _Picture) -> Outcome | None:
        task, still, result = picture.task, picture.still, picture.result
        if task.is_done:
            return None
        if still is None or result is None:
            return failure(task.source, picture.fault or FileError())
        try:
            with ExitStack() as publishing:
                hidden = publishing.enter_context(_written_in_folder(task.output))
                write_still(hidden, still.with_rgb(result.image), self._stamp)
                if task.masks:
                    write_mask(
                        publishing.enter_context(_written_in_folder(task.masks)), result.mask
                    )
                note = "".join(_left_unchanged(Counter([result.passed_through])))
                outcome = Outcome(task.source, "cleaned", task.output, 1, note)
                return self._approved(task, outcome, hidden)
        except Exception as error:
            return _failure_of(task, error)

    def _approved(self, task: Task, outcome: Outcome, hidden: Path) -> Outcome:
        """The last step before an output takes its name, which may have been taken meanwhile."""
        if os.path.lexists(task.output) and not self._settings.overwrite:
            is_retry = self._journal is not None and self._journal.reloaded().finished(task)
            if not is_retry:
                raise FileError(f"{task.output} appeared meanwhile, and was left alone")
        if self._journal is not None:
            self._journal.record(outcome, hidden.stat().st_size)
        return outcome


def failure(source: Path, error: BaseException) -> Outcome:
    return Outcome(source, "failed", detail=cause_of(error))


def _failure_of(task: Task, error: Exception) -> Outcome:
    """Say so if the fault lies with the output, whose hidden name would mean nothing."""
    if isinstance(error, OSError) and (error.errno in _FULL or ".partial-" in str(error.filename)):
        error = FileError(f"cannot write {task.output}: {cause_of(error)}")
    return failure(task.source, error)


def _read(picture: _Picture) -> _Picture:
    try:
        picture.still = read_still(picture.task.source)
    except Exception as error:
        picture.fault = error
    return picture


def _written_in_folder(path: Path) -> AbstractContextManager[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return written_whole(path)


def _left_unchanged(reasons: Counter[str | None]) -> list[str]:
    return [
        f"{counted(count, 'frame')} left unchanged: {reason}"
        for reason, count in reasons.items()
        if reason
    ]
