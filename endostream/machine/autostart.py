"""Starting a theatre display at login: a desktop entry starts a systemd unit, which restarts it.

The entry is needed because only the desktop knows its screen, and not every desktop tells systemd.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template

import platformdirs

from endostream.errors import EndostreamError
from endostream.files import written_whole

_UNIT = Path(__file__).with_name("endostream.service")
_ENTRY = Path(__file__).with_name("endostream.desktop")


def places() -> tuple[Path, Path, Path]:
    """Of the unit, of the entry that runs at login, and of its twin in the menu."""
    settings = platformdirs.user_config_path()
    return (
        settings / "systemd" / "user" / _UNIT.name,
        settings / "autostart" / _ENTRY.name,
        platformdirs.user_data_path() / "applications" / _ENTRY.name,
    )


def install(options: Sequence[str], overwrite: bool) -> None:
    unit = unit_text([sys.executable, "-P", "-m", "endostream", *options], Path.cwd())
    entry = _ENTRY.read_text("utf-8")
    if not overwrite and (taken := [path for path in places() if path.exists()]):
        raise EndostreamError(f"{taken[0]} exists; add --overwrite to replace it")
    for path, text in zip(places(), (unit, entry, entry), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as partial:
            partial.touch(0o600)  # a camera's URL may hold a password
            partial.write_text(text, "utf-8")


def remove() -> list[Path]:
    found = [path for path in places() if path.exists()]
    for path in found:
        path.unlink()
    return found


def unit_text(command: Sequence[str], folder: Path) -> str:
    place = str(folder)
    if not place.isprintable() or place.endswith((" ", "\\")):
        raise EndostreamError(f"systemd cannot start in {place!r}; run this from another folder")
    words = " ".join(map(_quoted, command))
    return Template(_UNIT.read_text("utf-8")).substitute(
        command=words, folder=place.replace("%", "%%")
    )


def _quoted(word: str) -> str:
    """One word of ExecStart, in which systemd then expands nothing."""
    plain = (
        each
        if each.isprintable() and each not in '\\"'
        else "".join(f"\\x{byte:02x}" for byte in os.fsencode(each))
        for each in word.replace("%", "%%").replace("$", "$$")
    )
    return f'"{"".join(plain)}"'
