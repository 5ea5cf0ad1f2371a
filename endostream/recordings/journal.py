"""Receipts for a folder's outputs, by which a later run knows what is done.

A receipt is written just before its output takes its name, so no output is ever without one.
Each worker appends to a file of its own, because appending is not atomic on network storage.
"""

import hashlib
import json
import secrets
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from endostream.errors import EndostreamError
from endostream.recordings.jobs import Outcome, Settings, Task

FOLDER = ".endostream"
VERSION = 1


class Journal:
    def __init__(self, source: Path, output: Path, settings: Settings, weights_id: str) -> None:
        self.folder = output / FOLDER
        self._source, self._output = source, output
        matters = replace(settings, overwrite=False, masks=None), bool(settings.masks), weights_id
        self._recipe = hashlib.sha256(repr(matters).encode()).hexdigest()[:16]
        self._file = self.folder / f"{secrets.token_hex(8)}.jsonl"
        self._receipts: dict[str, dict[str, Any]] = {}

    def reloaded(self) -> Self:
        receipts = [receipt for path in self.folder.glob("*.jsonl") for receipt in _read(path)]
        self._receipts = {r["output"]: r for r in sorted(receipts, key=lambda r: r["written"])}
        return self

    def record(self, outcome: Outcome, size: int) -> None:
        assert outcome.output is not None
        receipt = {
            "version": VERSION,
            "written": time.time(),
            "output": outcome.output.relative_to(self._output).as_posix(),
            "size": size,
            "made_from": self._made_from(outcome.source),
            "status": outcome.status,
            "frames": outcome.frames,
            "detail": outcome.detail,
        }
        with self._file.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(receipt)}")

    def began(self, task: Task) -> bool:
        """Whether this input, unchanged, was cleaned with these settings to this name."""
        return self._receipt(task).get("made_from") == self._made_from(task.source)

    def finished(self, task: Task) -> Outcome | None:
        """The earlier outcome, if its output is still there."""
        receipt = self._receipt(task)
        if not (self.began(task) and task.output.is_file()):
            return None
        if task.output.stat().st_size != receipt["size"]:
            return None
        facts = receipt["status"], task.output, receipt["frames"], receipt["detail"]
        return Outcome(task.source, *facts, is_earlier=True)

    def _receipt(self, task: Task) -> dict[str, Any]:
        return self._receipts.get(task.output.relative_to(self._output).as_posix(), {})

    def _made_from(self, source: Path) -> list[object]:
        facts = source.stat()
        name = source.relative_to(self._source).as_posix()
        return [name, facts.st_size, int(facts.st_mtime), self._recipe]


def _read(path: Path) -> list[dict[str, Any]]:
    receipts = []
    for line in path.read_bytes().splitlines():
        try:
            receipt = json.loads(line)
        except ValueError:  # torn by a kill or a full disk, so its output was never named
            continue
        if receipt.get("version") != VERSION:
            raise EndostreamError(f"{path} is from another version of endostream")
        receipts.append(receipt)
    return receipts
