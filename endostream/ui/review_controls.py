"""What the player can be told to do: each action's keys, and its button if it has one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from endostream.recordings.player import Player
from endostream.ui.keys import Keys
from endostream.ui.zoom import STEP

if TYPE_CHECKING:
    from endostream.ui.review_window import ReviewWindow

JUMP_SECONDS = 5

Action = Callable[[Player], object]


class Controls(QWidget):
    def __init__(self, window: ReviewWindow) -> None:
        super().__init__()
        self._window = window
        self._keys = Keys(window, window.picture)
        self._row = QHBoxLayout(self)
        self.buttons: dict[str, QPushButton] = {}
        self._keys.bind(["Ctrl+O"], "Open a recording", window.ask_for_file)
        self._add_button("Open", "Open a recording (Ctrl+O)", window.ask_for_file)
        for add_group in (
            self._add_playing,
            self._add_zooming,
            self._add_marking,
            self._add_export,
        ):
            self._row.addStretch()
            add_group(window)
        self._keys.bind_strength(
            lambda: window.player.subject.strength if window.player else 1,
            lambda strength: self._do(lambda player: player.set_strength(strength)),
        )

    def show_state(self, player: Player) -> None:
        self.buttons["Play"].setText("Pause" if player.is_playing else "Play")

    def _add_playing(self, window: ReviewWindow) -> None:
        add = partial(self._add, repeats=True)
        add("Left", "One frame back", lambda player: player.step(-1), "Back")
        self._add("Space", "Play or pause", lambda p: p.play(not p.is_playing), "Play")
        add("Right", "One frame forward", lambda player: player.step(1), "Forward")
        self._add("Down", "Slower", lambda player: window.change_speed(player, -1), "Slower")
        self._add("Up", "Faster", lambda player: window.change_speed(player, 1), "Faster")
        add("J", f"{JUMP_SECONDS} s back", lambda _: window.seek(window.seconds - JUMP_SECONDS))
        add("L", f"{JUMP_SECONDS} s forward", lambda _: window.seek(window.seconds + JUMP_SECONDS))
        self._add("Home", "First frame", lambda _: window.seek(0))
        self._add("End", "Last frame", lambda player: player.seek(player.end))

    def _add_zooming(self, window: ReviewWindow) -> None:
        add, zoom = partial(self._add, repeats=True), window.zoom
        add("Z", "Zoom in; or turn the wheel, and drag to pan", lambda _: zoom.by(STEP**2))
        add("X", "Zoom out", lambda _: zoom.by(STEP**-2))
        self._add("0", "Whole picture", lambda _: zoom.reset(), "Fit")

    def _add_marking(self, window: ReviewWindow) -> None:
        add, marks = self._add, window.marks
        add("M", "Mark this frame, or edit its note", self._mark, "Mark")
        add("Del", "Remove this frame's mark", lambda _: marks.remove(window.seconds))
        add("PgUp", "Previous mark", lambda _: marks.choose_next(window.seconds, -1))
        add("PgDown", "Next mark", lambda _: marks.choose_next(window.seconds, 1))

    def _add_export(self, window: ReviewWindow) -> None:
        add, clip = self._add, window.export_clip
        add("[", "Start the range here", lambda _: window.set_range(start=True), "From")
        add("]", "End the range here", lambda _: window.set_range(start=False), "To")
        add("E", "Export the range, cleaned", lambda player: clip(player, False), "Clip")
        add("Shift+E", "Export the range, side by side", lambda p: clip(p, True), "Clip, both")
        add("S", "Export this frame, cleaned", partial(self._still, False), "Still")
        add("Shift+S", "Export this frame, side by side", partial(self._still, True), "Still, both")
        add("Ctrl+.", "Cancel the export", lambda _: window.exporter.cancel())

    def _mark(self, player: Player) -> None:
        player.play(False)
        self._window.marks.edit_note(self._window.seconds)

    def _still(self, beside_raw: bool, player: Player) -> None:
        player.play(False)
        self._window.exporter.still(player, beside_raw)

    def _add(
        self, key: str, what: str, action: Action, label: str = "", repeats: bool = False
    ) -> None:
        self._keys.bind([key], what, lambda: self._do(action), repeats)
        if label:
            self._add_button(label, f"{what} ({key})", lambda: self._do(action), repeats)

    def _add_button(
        self, label: str, tip: str, action: Callable[[], None], repeats: bool = False
    ) -> None:
        self.buttons[label] = button = QPushButton(label)
        button.setToolTip(tip)
        button.setAutoRepeat(repeats)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # or Space would press it
        button.setMinimumWidth(button.fontMetrics().horizontalAdvance(f"  {label}  "))
        button.clicked.connect(lambda: action())
        self._row.addWidget(button)

    def _do(self, action: Action) -> None:
        if self._window.player:
            action(self._window.player)
            self._window.update_status()
