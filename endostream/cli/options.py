"""The options that every command which cleans has in common."""

from __future__ import annotations

import argparse
import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from endostream.errors import EndostreamError
from endostream.limits import LONGEST_SIDE

if TYPE_CHECKING:
    from endostream.cleaning import Cleaner
    from endostream.profiles import Profile
    from endostream.video.capture import Source


def add_cleaner_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cleaning")
    add_profile_option(group.add_argument)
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


def add_profile_option(add: Callable[..., object]) -> None:
    add(
        "--profile",
        metavar="NAME|FILE",
        help="a device profile: laparoscope, flexible-endoscope, robotic-console, eye-microscope, "
        "or a file from `endostream calibrate`",
    )


def add_source_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    parser.error = functools.partial(_refuse_discreetly, parser)  # type: ignore[method-assign]
    group = parser.add_argument_group("source")
    group.add_argument(
        "--source",
        metavar="SRC",
        help="a camera (0, /dev/video0), a URL, a pipe, - for standard input, a file, or demo",
    )
    group.add_argument("--size", type=size, metavar="WxH", help="default: the best at full rate")
    group.add_argument("--fps", type=positive, help="frames a second")
    group.add_argument(
        "--format", type=str.lower, choices=("mjpeg", "yuyv", "uyvy", "nv12", "h264")
    )
    return group


def _refuse_discreetly(parser: argparse.ArgumentParser, message: str) -> NoReturn:
    """argparse quotes a misplaced URL back, password and all."""
    type(parser).error(parser, re.sub(r"://\S+", "://…", message))


def chosen_source(arguments: argparse.Namespace) -> Source:
    if not arguments.source:
        raise EndostreamError("name a source, such as --source demo; --help tells more")
    from endostream.video.sources import LocalSource, NetworkSource, open_source

    source = open_source(arguments.source, profile_with_mode(arguments))
    sets_mode = arguments.size or arguments.fps or arguments.format
    if sets_mode and isinstance(source, LocalSource | NetworkSource):
        raise EndostreamError(
            f"--size, --fps and --format set a camera's mode, not {source.name}'s"
        )
    return source


def profile_with_mode(arguments: argparse.Namespace) -> Profile:
    """The profile, with what the source options say instead of its own mode."""
    width, height = arguments.size or (None, None)
    mode = {"width": width, "height": height, "fps": arguments.fps, "format": arguments.format}
    given = {key: value for key, value in mode.items() if value is not None}
    profile = chosen_profile(arguments)
    return profile.model_copy(update={"mode": profile.mode.model_copy(update=given)})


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


def size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d+)[xX×](\d+)", text)
    if not sides or not all(16 <= int(side) <= LONGEST_SIDE for side in sides.groups()):
        limits = f"from 16 to {LONGEST_SIDE} a side"
        raise argparse.ArgumentTypeError(f"{text} is not like 1920x1080, {limits}")
    return int(sides[1]), int(sides[2])
