"""What adapting changed: a page to read, and the same figures as JSON."""

import json
from dataclasses import asdict, dataclass
from html import escape
from pathlib import Path

from endostream.files import written_whole
from endostream.recordings.recording import printable
from endostream.training.adapting.exam import MEASURES
from endostream.training.evaluating.metrics import Figures
from endostream.training.sheet import Row, write_sheet

_STYLE = """body { font: 16px/1.5 sans-serif; margin: 2em auto; max-width: 1170px; padding: 0 1em }
img { max-width: 100% } th, td { padding: 0.2em 1.5em 0.2em 0; text-align: left }"""


@dataclass(frozen=True)
class Report:
    start_weights: str
    adapted_weights: str
    kept_aside: list[str]
    before: Figures
    after: Figures
    faults: list[str]

    @property
    def verdict(self) -> str:
        if self.faults:
            return f"The adapted weights are refused: {'; '.join(self.faults)}."
        return "The adapted weights pass: no figure is worse, beyond its tolerance."

    def table(self) -> list[tuple[str, str, str]]:
        return [(name, _shown(self.before[name]), _shown(self.after[name])) for name in MEASURES]

    def write(self, out: Path, sheets: dict[str, list[Row]]) -> None:
        """`sheets` are by heading."""
        cells = "".join(
            f"<tr><td>{name}<td>{before}<td>{after}<td>{MEASURES[name].meaning}"
            for name, before, after in self.table()
        )
        page = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>',
            f"<title>endostream adapt</title><h1>Adaptation report</h1><p><b>{self.verdict}</b>",
            f"<p>Before: {_text(self.start_weights)}. After: {_text(self.adapted_weights)}.",
            f"<table><tr><th>Figure<th>Before<th>After<th>Meaning{cells}</table>",
            "<p>The white things are drawn. Check your own sutures and swabs in endostream review.",
            f"<h2>Kept aside</h2><p>{', '.join(map(_text, self.kept_aside))}",
        ]
        for heading, rows in sheets.items():
            name = f"{heading.lower().replace(' ', '-')}.png"
            write_sheet(out / name, rows)
            page.append(f'<h2>{heading}</h2><img src="{name}" alt="{heading}">')
        facts = json.dumps({"passed": not self.faults, **asdict(self)}, indent=1)
        for name, text in (("report.html", "\n".join(page)), ("report.json", facts)):
            with written_whole(out / name) as partial:
                partial.write_text(text, "utf-8")


def _shown(figure: float | None) -> str:
    return "–" if figure is None else f"{figure:.2f}"


def _text(name: str) -> str:
    return escape(printable(name))
