"""List the cameras and capture cards on this machine, with their modes.

example:
  endostream devices
"""

from __future__ import annotations

import argparse
import itertools
from typing import TYPE_CHECKING

from endostream.cli import options
from endostream.errors import EndostreamError

if TYPE_CHECKING:
    from endostream.profiles import Mode
    from endostream.video.cameras import Camera

SUMMARY = "list cameras and their modes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_profile_option(parser.add_argument)


def run(arguments: argparse.Namespace) -> int:
    from endostream.video.cameras import list_cameras, trouble

    mode = options.chosen_profile(arguments).mode
    entries = [trouble(e) if isinstance(e, OSError) else describe(e, mode) for e in list_cameras()]
    print("\n\n".join(entries) or "No camera found. `endostream --source demo` needs none.")
    return 0


def describe(camera: Camera, wanted: Mode) -> str:
    from endostream.video.cameras import choose, lasting_name

    lines = [f"{camera.path}: {camera.title}"]
    if (lasting := lasting_name(camera.path)) != camera.path:
        lines.append(f"also {lasting}")
    try:
        lines.append(f"default: {choose(camera.offers, wanted, 'it')}")
    except EndostreamError as error:
        lines.append(str(error))
    by_size = itertools.groupby(camera.offers, lambda o: f"{o.format:5} {o.width}x{o.height}")
    for size, offers in by_size:
        rates = ", ".join(f"{offer.fps:.4g}" for offer in offers if offer.fps)
        lines.append(f"{size:16} {rates} fps" if rates else size)
    return "\n  ".join(lines)
