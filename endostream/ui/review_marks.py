"""The player's list of marks."""

from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QInputDialog, QListWidget, QMessageBox

from endostream.errors import EndostreamError, cause_of
from endostream.recordings.marks import Marks
from endostream.ui.timeline import clock_text

_SAME = 1e-5  # seconds; marks are stored rounded


class MarkList(QListWidget):
    """Times are seconds from the first frame."""

    chosen = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self._marks: Marks | None = None
        self.times: list[float] = []
        self.warning = ""
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWordWrap(True)
        self.setSpacing(4)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(16 * self.fontMetrics().height())
        self.clicked.connect(lambda index: self.chosen.emit(self.times[index.row()]))
        self.hide()

    def load(self, recording: Path) -> None:
        self._marks, self.warning = Marks(recording), ""
        try:
            self._marks.load()
        except (EndostreamError, OSError) as error:
            self.warning = f"The marks cannot be read: {cause_of(error)}"
        self._fill(self._marks)

    def edit_note(self, seconds: float) -> None:
        """Ask for the note of a new mark, or of the one that is there."""
        if self._marks is not None:
            note, title = self._marks.note_at(seconds) or "", f"Mark at {clock_text(seconds)}"
            note, is_accepted = QInputDialog.getText(self.window(), title, "Note:", text=note)
            if is_accepted:
                self._put(self._marks, seconds, note)

    def remove(self, seconds: float) -> None:
        if self._marks is not None and self._marks.note_at(seconds) is not None:
            self._put(self._marks, seconds, None)

    def choose_next(self, seconds: float, direction: int) -> None:
        beyond = [time for time in self.times if (time - seconds) * direction > _SAME]
        if beyond:
            self.chosen.emit(beyond[0 if direction > 0 else -1])

    def follow(self, seconds: float) -> None:
        rows = (row for row, time in enumerate(self.times) if abs(time - seconds) < _SAME)
        self.setCurrentRow(next(rows, -1))

    def may_leave(self) -> bool:
        """Marks that could not be saved are given up only if the user says so."""
        if self._marks is None or not self._marks.unsaved or self._save(self._marks):
            return True
        buttons = QMessageBox.StandardButton
        question = "Some marks could not be saved beside the recording. Discard them?"
        choices = buttons.Discard | buttons.Cancel
        return (
            QMessageBox.warning(self, "Marks", question, choices, buttons.Cancel) == buttons.Discard
        )

    def _put(self, marks: Marks, seconds: float, note: str | None) -> None:
        marks.put(seconds, note)
        self._save(marks)
        self._fill(marks)

    def _save(self, marks: Marks) -> bool:
        try:
            marks.save()
            self.warning = ""
        except (EndostreamError, OSError) as error:
            self.warning = f"The marks are not saved: {cause_of(error)}"
        return not self.warning

    def _fill(self, marks: Marks) -> None:
        self.times = list(marks.notes)
        self.clear()
        self.addItems(f"{clock_text(seconds)}  {note}" for seconds, note in marks.notes.items())
        self.setVisible(bool(self.times))
