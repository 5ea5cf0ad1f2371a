"""Step through a recording, raw beside cleaned. Mark moments, and export stills and clips.

examples:
  endostream review case.mp4
  endostream review frames/%04d.png --fps 25
  endostream review                # then drop a file on the window

In the window, H lists the keys.
"""

import argparse
from pathlib import Path

from endostream.cli import options
from endostream.cli.clean import add_rate_option

SUMMARY = "step through a recording, raw beside cleaned"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="FILE", type=Path, nargs="?", help="a recording, an image or frames"
    )
    add_rate_option(parser)
    options.add_cleaner_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from endostream.recordings.player import Subject
    from endostream.recordings.recording import naming
    from endostream.ui.review_window import review
    from endostream.video.colour import Colour

    coding = options.chosen_profile(arguments).colour
    colour = Colour.named(coding.matrix, coding.range)
    make_cleaner = options.cleaner_maker(arguments)
    terms = Subject(Path(), make_cleaner, colour, arguments.fps, arguments.strength)
    with naming(arguments.source):
        review(terms, arguments.source)
    return 0
