"""Cleaning a folder, so that a run can stop anywhere and the next go on from there."""

import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import filelock

from endostream.cleaning import Cleaner
from endostream.errors import cause_of
from endostream.recordings.archive_plan import ArchivePlanner
from endostream.recordings.guard import is_same
from endostream.recordings.jobs import Job, Outcome, Settings
from endostream.recordings.journal import FOLDER, Journal
from endostream.recordings.plan import keep_masks_apart
from endostream.recordings.recording import FileError
from endostream.recordings.summary import SUMMARY, write_summary
from endostream.recordings.worker import Worker

_LEFTOVER = re.compile(r"\.partial-\w{8}(\.\w+)?")


class WorkerMaker:
    """Makes a worker for an archive, in this process or, pickled, in another."""

    def __init__(
        self, make_cleaner: Callable[[], Cleaner], source: Path, output: Path, settings: Settings
    ) -> None:
        self._make_cleaner = make_cleaner
        self._journal_terms = source, output, settings
        self.settings = settings

    def journal(self, cleaner: Cleaner | None = None) -> Journal:
        return Journal(*self._journal_terms, (cleaner or self._make_cleaner()).weights_id)

    def __call__(self) -> Worker:
        cleaner = self._make_cleaner()
        return Worker(cleaner, self.settings, self.journal(cleaner))


class Archive(ExitStack):
    """Holds the output folder for one run. Leaving the block writes the summary."""

    def __init__(
        self, source: Path, output: Path, make_cleaner: Callable[[], Cleaner], settings: Settings
    ) -> None:
        super().__init__()
        if is_same(source, output):
            raise FileError("the output folder must not be the input folder")
        keep_masks_apart(settings, source)
        keep_masks_apart(settings, output)
        self._source, self._output = source, output
        self.make_worker = WorkerMaker(make_cleaner, source, output, settings)
        journal = self.make_worker.journal()
        with ExitStack() as undo:
            undo.enter_context(self._lock())
            plan = ArchivePlanner(source, output, settings, journal.reloaded()).plan()
            self.push(undo.pop_all())
        self.jobs, self.outcomes = plan.jobs, plan.settled
        self._sweep()
        self.callback(self._summarise)
        self.callback(self._sweep)

    def _lock(self) -> filelock.AcquireReturnProxy:
        (self._output / FOLDER).mkdir(parents=True, exist_ok=True)
        try:
            return filelock.FileLock(self._output / FOLDER / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise FileError(f"another run is writing to {self._output}") from None

    def _summarise(self) -> None:
        reached = {outcome.source for outcome in self.outcomes}
        waiting = [
            Outcome(task.source, "failed", detail="the run stopped first")
            for job in self.jobs
            for task in job.tasks
            if task.source not in reached
        ]
        try:
            write_summary([*self.outcomes, *waiting], self._source, self._output)
        except OSError as error:
            raise FileError(f"cannot write {self._output / SUMMARY}: {cause_of(error)}") from None

    def _sweep(self) -> None:
        """Remove what killed workers left half written."""
        for folder in {folder for job in self.jobs for folder in _folders_of(job)}:
            for path in folder.glob(".partial-*"):
                if _LEFTOVER.fullmatch(path.name):
                    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _folders_of(job: Job) -> list[Path]:
    task = job.tasks[0]
    masks = task.masks if job.kind == "recording" or not task.masks else task.masks.parent
    return [task.output.parent, *([masks] if masks else [])]
