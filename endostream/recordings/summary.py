"""The table of what became of each file in a folder."""

import csv
from collections.abc import Iterable
from pathlib import Path

from endostream.files import written_whole
from endostream.recordings.jobs import Outcome

SUMMARY = "endostream-summary.csv"


def write_summary(outcomes: Iterable[Outcome], source: Path, output: Path) -> None:
    """The byte order mark tells spreadsheets that this is UTF-8."""
    with (
        written_whole(output / SUMMARY) as path,
        path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(("input", "outcome", "output", "frames", "detail"))
        for each in sorted(outcomes, key=lambda outcome: outcome.source):
            names = _as_text(each.source, source), _as_text(each.output, output)
            is_word = each.detail[:1].isalnum() or not each.detail
            detail = each.detail if is_word else f"({each.detail})"
            table.writerow((names[0], each.status, names[1], each.frames, detail))


def _as_text(path: Path | None, root: Path) -> str:
    """After "./" a name is still a path, and no spreadsheet takes it for a formula or a date."""
    return "" if path is None else f"./{path.relative_to(root).as_posix()}"
