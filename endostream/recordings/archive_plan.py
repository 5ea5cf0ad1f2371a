"""The jobs for a folder: what goes where, and what is done already."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from endostream.nets.geometry import Geometry
from endostream.recordings import journal, numbered
from endostream.recordings.guard import Guard, is_same
from endostream.recordings.jobs import Job, Outcome, Settings, Task
from endostream.recordings.journal import Journal
from endostream.recordings.opening import KNOWN_SUFFIXES, Kind, kind_of
from endostream.recordings.plan import output_name
from endostream.recordings.recording import FileError, NoPictures
from endostream.recordings.stills import opened_image
from endostream.recordings.summary import SUMMARY
from endostream.recordings.worker import failure

SHORTEST_SEQUENCE = 5  # fewer numbered pictures than this are taken for photographs
BATCH = 32  # stills in one job


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    settled: list[Outcome] = field(default_factory=list)  # files that need no work, or allow none


class ArchivePlanner:
    def __init__(self, source: Path, output: Path, settings: Settings, receipts: Journal) -> None:
        self._source, self._output = source, output
        self._settings, self._receipts = settings, receipts
        self._plan = Plan()

    def plan(self) -> Plan:
        folders = list(self._walk())
        self._guard = Guard((path for files, _ in folders for path in files), self._settings)
        for files, subfolders in folders:
            self._plan_folder(files, subfolders)
        return self._plan

    def _walk(self) -> Iterator[tuple[list[Path], list[str]]]:
        """Each folder's files and the names of its folders. Our own outputs are left out."""
        ours = [path for path in (self._output, self._settings.masks) if path]
        for parent, folders, files in os.walk(self._source, onerror=self._note_unreadable):
            here = Path(parent)
            folders[:] = sorted(
                name
                for name in folders
                if name != journal.FOLDER and not any(is_same(here / name, own) for own in ours)
            )
            for link in (here / name for name in folders if (here / name).is_symlink()):
                self._plan.settled.append(Outcome(link, "ignored", detail="a link to a folder"))
            yield [here / name for name in sorted(files)], folders

    def _note_unreadable(self, error: OSError) -> None:
        self._plan.settled.append(failure(Path(error.filename), error))

    def _plan_folder(self, files: list[Path], subfolders: list[str]) -> None:
        found = {path: facts for path in files if (facts := self._identify(path))}
        names = _distinct({path: name for path, (_, name) in found.items()}, subfolders)
        stills = {}
        for path, (kind, _) in found.items():
            task = self._task(path, names[path], kind)
            if task and kind == "still":
                stills[path] = task
            elif task and not task.is_done:
                self._plan.jobs.append(Job("recording", (task,)))
        self._plan_stills(stills)

    def _identify(self, path: Path) -> tuple[Kind, str] | None:
        """The file's kind and its output's name, or None if it is settled here."""
        is_expected = path.suffix.lower() in KNOWN_SUFFIXES
        try:
            if path.name.startswith("."):
                raise NoPictures("a hidden file")
            if not is_expected and not (path.is_file() and path.stat().st_size):
                raise NoPictures("not a recording")
            kind = kind_of(path)
            if not is_expected and kind == "video":
                raise NoPictures("not a recording")
            return kind, output_name(path, kind, self._settings)
        except NoPictures as error:
            self._plan.settled.append(Outcome(path, "ignored", detail=str(error)))
        except Exception as error:
            self._plan.settled.append(failure(path, error))
        return None

    def _task(self, path: Path, name: str, kind: Kind) -> Task | None:
        place = path.parent.relative_to(self._source) / name
        mask_name = f"{name}.png" if kind == "still" else name
        masks = self._settings.masks and self._settings.masks / place.with_name(mask_name)
        task = Task(path, self._output / place, masks)
        try:
            if not self._settings.overwrite and (earlier := self._receipts.finished(task)):
                self._plan.settled.append(earlier)
                return replace(task, is_done=True)
            began = self._receipts.began(task)
            self._guard.check(task, is_recording=kind != "still", owns_masks=began)
        except (FileError, OSError) as error:
            self._plan.settled.append(failure(path, error))
            return None
        return task

    def _plan_stills(self, tasks: dict[Path, Task]) -> None:
        loose = []
        for paths in numbered.series(tasks):
            group = tuple(tasks[path] for path in paths)
            if all(task.is_done for task in group):
                continue
            if self._settings.join_numbered and _is_sequence(paths):
                self._plan.jobs.append(Job("sequence", group))
            else:
                loose += [task for task in group if not task.is_done]
        loose.sort(key=lambda task: _engine_order(task.source))
        for start in range(0, len(loose), BATCH):
            self._plan.jobs.append(Job("stills", tuple(loose[start : start + BATCH])))


def _is_sequence(paths: list[Path]) -> bool:
    """Frames of one size whose numbers run on, but for a few that are lost."""
    span = numbered.number_of(paths[-1]) - numbered.number_of(paths[0]) + 1
    if len(paths) < max(SHORTEST_SEQUENCE, 0.8 * span):
        return False
    first = _size_of(paths[0])
    return all(_size_of(path) == first for path in paths)


def _engine_order(path: Path) -> tuple[int, ...]:
    """Stills that share an engine follow one another, so that each engine is loaded once."""
    size = _size_of(path)
    return *Geometry.of(*size).cells, *size


def _size_of(path: Path) -> tuple[int, int]:
    with suppress(FileError, OSError), opened_image(path) as image:
        return image.height, image.width
    return 1, 1  # the worker will report it


def _distinct(wanted: dict[Path, str], folders: list[str]) -> dict[Path, str]:
    """Names that differ even where case is ignored. Files that keep their names come first."""
    taken = {name.casefold() for name in (*folders, SUMMARY)}
    names = {}
    for path in sorted(wanted, key=lambda path: wanted[path] != path.name):
        name = Path(wanted[path])
        others = (f"{name.stem}~{number}{name.suffix}" for number in itertools.count(2))
        choices = itertools.chain([name.name], others)
        names[path] = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(names[path].casefold())
    return names
