"""A reviewer's marks and notes, in a YAML file beside the recording."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import Field, model_validator

from endostream.documents import Document
from endostream.files import written_whole

SUFFIX = ".marks.yaml"


class Mark(Document):
    seconds: Annotated[float, Field(ge=0, strict=True)]  # from the first frame
    note: str = ""


class MarksFile(Document):
    version: Literal[1]
    marks: tuple[Mark, ...] = ()

    @model_validator(mode="after")
    def _has_one_mark_a_time(self) -> "MarksFile":
        if len({_key(mark.seconds) for mark in self.marks}) < len(self.marks):
            raise ValueError("two marks have the same seconds")
        return self


class Marks:
    """Changes are saved on top of what the file then holds.

    So a file that cannot be read is never replaced, and another window's marks are kept.
    A change that could not be saved stays in `notes`, and is tried again with the next.
    """

    def __init__(self, recording: Path) -> None:
        recording = recording.absolute()
        self.path = recording.with_name(recording.name + SUFFIX)
        self._saved: dict[float, str] = {}
        self.unsaved: dict[float, str | None] = {}

    @property
    def notes(self) -> dict[float, str]:
        """By seconds from the first frame, in order."""
        merged = sorted({**self._saved, **self.unsaved}.items())
        return {seconds: note for seconds, note in merged if note is not None}

    def load(self) -> None:
        marks = MarksFile.read(self.path).marks if self.path.exists() else ()
        self._saved = {_key(mark.seconds): mark.note for mark in marks}

    def note_at(self, seconds: float) -> str | None:
        return self.notes.get(_key(seconds))

    def put(self, seconds: float, note: str | None) -> None:
        """A note of None removes the mark."""
        self.unsaved[_key(seconds)] = note

    def save(self) -> None:
        self.load()
        marks = [{"seconds": seconds, "note": note} for seconds, note in self.notes.items()]
        is_plain = "".join(self.notes.values()).isprintable()  # else PyYAML must escape them
        text = yaml.safe_dump(
            {"version": 1, "marks": marks}, allow_unicode=is_plain, sort_keys=False
        )
        with written_whole(self.path) as hidden:
            hidden.write_text(text, encoding="utf-8")
        self._saved, self.unsaved = self.notes, {}


def _key(seconds: float) -> float:
    return round(seconds, 6)
