"""Start a theatre display at each login, and restart it whenever it ends or hangs.

The options after -- are those of live video; --wait is added. This writes a systemd user unit and
a desktop entry. To start at boot, also set the desktop to log this user in by itself.

examples:
  endostream autostart -- --source /dev/video0 --profile laparoscope --full-screen
  endostream autostart --remove
"""

import argparse

from endostream.cli import live, options
from endostream.errors import EndostreamError

SUMMARY = "start a theatre display at login, and keep it running"

_ONE_OFF = ("headless", "write_demo", "duration", "record", "record_cleaned", "record_side_by_side")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="-- OPTION", help="see `endostream --help`")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier set-up")
    parser.add_argument("--remove", action="store_true", help="undo it")


def run(arguments: argparse.Namespace) -> int:
    from endostream.machine import autostart

    if arguments.remove:
        print("".join(f"removed {path}\n" for path in autostart.remove()), end="")
        print("If it is running, stop it with: systemctl --user stop endostream")
        return 0
    _check(arguments.words)
    autostart.install([*arguments.words, "--wait"], arguments.overwrite)
    print("".join(f"wrote {path}\n" for path in autostart.places()), end="")
    print("It starts at the next login, or now from the desktop's menu.")
    return 0


def _check(words: list[str]) -> None:
    """Now, and not at the next boot, where nobody reads the message."""
    parser = argparse.ArgumentParser("endostream autostart --", add_help=False)
    live.add_arguments(parser)
    chosen = parser.parse_args(words)
    for name in _ONE_OFF:
        if getattr(chosen, name):
            option = f"--{name.replace('_', '-')}"
            raise EndostreamError(f"{option} does not suit a display that restarts by itself")
    options.chosen_source(chosen)
    options.cleaner_maker(chosen)()
