"""The `endostream` command. Modules here parse arguments, and import what they run late."""

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence

from endostream.cli import live
from endostream.errors import EndostreamError
from endostream.extras import needing

# Each module has SUMMARY, add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = (
    "clean",
    "review",
    "devices",
    "calibrate",
    "doctor",
    "autostart",
    "train",
    "adapt",
    "evaluate",
    "build",
)
_TRAINING = ("train", "adapt", "evaluate")  # which need the train extra


def make_parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser("endostream", description=live.__doc__, formatter_class=layout)
    parser.allow_abbrev = False  # or a command's --out could be short for --output
    live.add_arguments(parser)
    parser.set_defaults(run=live.run)
    commands = parser.add_subparsers(title="other commands", metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"endostream.cli.{name}")
        command = commands.add_parser(
            name, help=module.SUMMARY, description=module.__doc__, formatter_class=layout
        )
        module.add_arguments(command)
        run = needing("train", name)(module.run) if name in _TRAINING else module.run
        command.set_defaults(run=run)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(words)
    logging.basicConfig(format="endostream: %(message)s")
    logging.getLogger("endostream").setLevel(logging.INFO)
    try:
        return int(arguments.run(arguments))
    except (EndostreamError, OSError) as error:
        print(f"endostream: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
