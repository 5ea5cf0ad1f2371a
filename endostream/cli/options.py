"""The options that every command which cleans has in common."""

from __future__ import annotations

import argparse
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from endostream.cleaning import Cleaner
    from endostream.profiles import Profile


def add_cleaner_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cleaning")
    group.add_argument(
        "--profile",
        metavar="NAME|FILE",
        help="a device profile: laparoscope, flexible-endoscope, robotic-console, eye-microscope, "
        "or a file from `endostream calibrate`",
    )
    group.add_argument(
        "--strength",
        type=share,
        default=1.0,
        metavar="0..1",
        help="how much of the glare to remove (default: 1)",
    )
    group.add_argument(
        "--backend",
        metavar="NAME",
        help="tensorrt, cuda, openvino or torch (default: the best that this machine has)",
    )
    group.add_argument("--weights", type=Path, metavar="FILE", help="default: the shipped ones")


def chosen_profile(arguments: argparse.Namespace) -> Profile:
    from endostream.profiles import load_profile

    return load_profile(arguments.profile)


def cleaner_maker(arguments: argparse.Namespace) -> Callable[[], Cleaner]:
    """A function that makes a new Cleaner as the options say. It can be pickled."""
    from endostream.cleaning import Cleaner

    profile = chosen_profile(arguments)
    return functools.partial(
        Cleaner,
        arguments.weights,
        arguments.backend,
        strength=arguments.strength,
        white_level=profile.white_level,
        keep=profile.kept_areas,
        clean_monochrome=profile.clean_monochrome,
    )


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)
