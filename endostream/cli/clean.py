"""Remove glare from a recording, an image, numbered frames or a whole folder.

examples:
  endostream clean case.mp4 cleaned.mp4
  endostream clean case.dcm cleaned.mkv --lossless --masks masks
  endostream clean frames/%04d.png cleaned.mp4 --fps 25
  endostream clean archive cleaned              # run it again to go on after a stop
  endostream clean archive cleaned --ray auto   # on a running Ray cluster

The exit status is 1 if any file was damaged or could not be cleaned.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from endostream.cli import options
from endostream.errors import EndostreamError
from endostream.signals import handling

if TYPE_CHECKING:
    from endostream.recordings.jobs import Outcome, Settings

SUMMARY = "remove glare from a recording, an image or a folder"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IN", type=Path, help="a file, a folder, or frames like %%04d.png")
    add("output", metavar="OUT", help="the same; a file's suffix chooses its format")
    add("--lossless", action="store_true", help="keep every sample outside the mask exactly")
    add("--masks", type=Path, metavar="DIR", help="also write each frame's mask as a PNG")
    add("--overwrite", action="store_true", help="replace existing outputs (never an input)")
    add_rate_option(parser)
    add("--stills", action="store_true", help="treat a folder's numbered images as unrelated")
    add(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="spread a folder's files over a Ray cluster (default: start one on this machine)",
    )
    options.add_cleaner_options(parser)


def add_rate_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fps", type=rate, help="for frames that have no times (default: 30)")


def rate(text: str) -> Fraction:
    try:
        if 0.01 <= (value := Fraction(text)) <= 10_000:
            return value.limit_denominator(1001)
    except (ValueError, ZeroDivisionError):
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a frame rate, like 25 or 30000/1001")


def run(arguments: argparse.Namespace) -> int:
    from endostream.recordings.recording import naming

    # Unwinding, as Ctrl-C does, removes what is half written.
    with handling(lambda ask: sys.exit(128 + ask), signal.SIGTERM), naming(arguments.source):
        return int(any(outcome.is_bad for outcome in _clean(arguments)))


def _clean(arguments: argparse.Namespace) -> list[Outcome]:
    from endostream.recordings.plan import is_archive
    from endostream.recordings.terminal import clean_archive, clean_one

    source, output = arguments.source, Path(arguments.output)
    arguments.weights = arguments.weights and arguments.weights.absolute()  # for Ray's workers
    make_cleaner, settings = options.cleaner_maker(arguments), _settings(arguments)
    if arguments.output.endswith(os.sep):
        output.mkdir(parents=True, exist_ok=True)
    if is_archive(source, output):
        return clean_archive(source, output, make_cleaner, settings, arguments.ray)
    if arguments.ray:
        raise EndostreamError(f"--ray spreads the files of a folder, which {source} is not")
    return clean_one(source, output, make_cleaner, settings)


def _settings(arguments: argparse.Namespace) -> Settings:
    from endostream.recordings.jobs import Settings
    from endostream.video.colour import Colour

    profile = options.chosen_profile(arguments)
    return Settings(
        lossless=arguments.lossless,
        overwrite=arguments.overwrite,
        masks=arguments.masks and arguments.masks.absolute(),
        rate=arguments.fps,
        join_numbered=not arguments.stills,
        colour=Colour.named(profile.colour.matrix, profile.colour.range),
        cleaner_options=f"{arguments.strength} {profile.model_dump_json()}",
    )
