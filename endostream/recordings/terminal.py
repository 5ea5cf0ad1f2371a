"""Running `endostream clean` in a terminal: a progress bar, what went wrong, and a total."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from endostream.cleaning import Cleaner
from endostream.recordings.archive import Archive
from endostream.recordings.jobs import Job, Outcome, Settings, Task
from endostream.recordings.plan import plan_one
from endostream.recordings.recording import counted, printable
from endostream.recordings.summary import SUMMARY
from endostream.recordings.worker import Worker


class Bar:
    """Counts one job's frames; for an archive, where lengths are unknown, bytes of input."""

    def __init__(self, jobs: Sequence[Job], by_bytes: bool) -> None:
        tasks = [task for job in jobs for task in job.tasks if not task.is_done]
        self._by_bytes = by_bytes
        self._sizes = {task.source: _size(task.source) if by_bytes else 1 for task in tasks}
        self._finished = 0
        self._bar = tqdm(
            total=sum(self._sizes.values()),
            unit="B" if by_bytes else " frames",
            unit_scale=by_bytes,
            leave=False,
            smoothing=0.1,
            # In a log, a line now and then is enough, and a short job needs none.
            delay=0.2 if sys.stderr.isatty() else 2,
            mininterval=0.2 if sys.stderr.isatty() else 2,
        )

    def frame(self, task: Task, done: int, expected: int) -> None:
        if self._by_bytes:
            self._move(self._finished + self._sizes[task.source] * done // max(done + 1, expected))
        else:
            self._bar.total = max(done, expected) if expected else None
            self._move(done)

    def follow(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            self._finished += self._sizes[outcome.source]
            self._move(max(self._finished, self._bar.n))
            self.tell(outcome)
            yield outcome

    def tell(self, outcome: Outcome) -> None:
        if outcome.detail and outcome.status != "ignored":
            damaged = "damaged, so the output is not whole: " * (outcome.status == "damaged")
            line = printable(f"endostream: {outcome.source}: {damaged}{outcome.detail}")
            if self._bar.last_print_t > self._bar.start_t:  # it has been drawn
                self._bar.clear()
            print(line, file=sys.stderr)

    def close(self) -> None:
        self._bar.close()

    def _move(self, position: float) -> None:
        self._bar.update(position - self._bar.n)


def clean_one(
    source: Path, output: Path, make_cleaner: Callable[[], Cleaner], settings: Settings
) -> list[Outcome]:
    job = plan_one(source, output, settings)
    worker = Worker(make_cleaner(), settings)
    with (
        closing(Bar([job], by_bytes=False)) as bar,
        closing(worker.run([job], bar.frame)) as running,
    ):
        outcomes = list(bar.follow(running))
    if frames := sum(outcome.frames for outcome in outcomes):
        place = outcomes[0].output if len(outcomes) == 1 else output
        print(printable(f"Wrote {counted(frames, 'frame')} to {place}"))
    return outcomes


def clean_archive(
    source: Path,
    output: Path,
    make_cleaner: Callable[[], Cleaner],
    settings: Settings,
    ray_address: str | None = None,
) -> list[Outcome]:
    if ray_address is not None:
        from endostream.recordings.cluster import run_on_ray  # Ray is an extra

        source, output = source.absolute(), output.absolute()
    with (
        Archive(source, output, make_cleaner, settings) as archive,
        closing(Bar(archive.jobs, by_bytes=True)) as bar,
    ):
        for outcome in archive.outcomes:
            if outcome.is_bad:
                bar.tell(outcome)
        if ray_address is None:
            running = archive.make_worker().run(archive.jobs, bar.frame)
        else:
            running = run_on_ray(ray_address, archive.jobs, archive.make_worker)
        with closing(running):
            archive.outcomes.extend(bar.follow(running))
    print(printable(f"{_totals(archive.outcomes)}; see {output / SUMMARY}"))
    return archive.outcomes


def _totals(outcomes: Iterable[Outcome]) -> str:
    counts = Counter(
        "done earlier" if outcome.is_earlier and not outcome.is_bad else outcome.status
        for outcome in outcomes
    )
    return ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "No files"


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
