"""List the cameras and capture cards on this machine, with their modes.

example:
  endostream devices
"""

from __future__ import annotations

import argparse
import errno
import itertools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from endostream.video.cameras import Camera

SUMMARY = "list cameras and their modes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    from endostream.video.cameras import list_cameras

    entries = [_trouble(e) if isinstance(e, OSError) else describe(e) for e in list_cameras()]
    print("\n\n".join(entries) or "No camera found. `endostream --source demo` needs none.")
    return 0


def describe(camera: Camera) -> str:
    from endostream.profiles import Mode
    from endostream.video.cameras import FORMATS, choose, lasting_name

    lines = [f"{camera.path}: {camera.title}"]
    if (lasting := lasting_name(camera.path)) != camera.path:
        lines.append(f"also {lasting}")
    if camera.offers:
        lines.append(f"default: {choose(camera.offers, Mode(), camera.title)}")
    else:
        lines.append(f"offers none of the formats {', '.join(FORMATS)}")
    by_size = itertools.groupby(camera.offers, lambda o: f"{o.format:5} {o.width}x{o.height}")
    for size, offers in by_size:
        rates = ", ".join(f"{offer.fps:.4g}" for offer in offers if offer.fps)
        lines.append(f"{size:16} {rates} fps" if rates else size)
    return "\n  ".join(lines)


def _trouble(error: OSError) -> str:
    advice = "; join the group `video`" if error.errno == errno.EACCES else ""
    return f"{error.filename}: {error.strerror}{advice}"
