"""Watch a source for a few seconds, and write a profile of it.

Meanwhile move the scope over something wet, with the usual text on the screen. The findings are
shown in a window; with no screen, they are drawn on one frame and saved beside the profile.

example:
  endostream calibrate --source /dev/video0 --output theatre-3.yaml
  endostream --source /dev/video0 --profile theatre-3.yaml
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from endostream.cli import options
from endostream.desktop import has_screen
from endostream.errors import EndostreamError
from endostream.files import written_whole

SUMMARY = "make a device profile"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_source_options(parser)
    add = parser.add_argument
    options.add_profile_option(add)
    add("--output", "-o", type=Path, default="profile.yaml", metavar="FILE", help="%(default)s")
    add("--duration", type=options.positive, default=5, metavar="SECONDS", help="%(default)s")
    add("--headless", action="store_true", help="save the picture instead of showing it")
    add("--overwrite", action="store_true", help="replace an earlier profile and its picture")


def run(arguments: argparse.Namespace) -> int:
    from endostream.live.calibration import calibrate, illustrated
    from endostream.live.snapshot import write_png
    from endostream.profiles import as_commented_yaml

    source, output = options.chosen_source(arguments), arguments.output
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise EndostreamError(f"{output}: a profile's name ends in .yaml")
    picture = None if has_screen() and not arguments.headless else output.with_suffix(".png")
    _check_outputs([path for path in (output, picture) if path], arguments.overwrite)
    findings = calibrate(source, arguments.duration, options.chosen_profile(arguments))
    text = as_commented_yaml(findings.profile) + "".join(f"\n# {d}\n" for d in findings.doubts)
    with written_whole(output) as partial:
        partial.write_text(text, encoding="utf-8")
    print(f"{text}\nwrote {output}")
    legend = "field of view in green, text to leave alone in yellow"
    if picture:
        write_png(picture, illustrated(findings))
        print(f"wrote {picture}: {legend}")
    else:
        from endostream.ui.still import show_still

        show_still(illustrated(findings), legend)
    return 0


def _check_outputs(paths: list[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not overwrite:
            raise EndostreamError(f"{path} exists; name another --output, or add --overwrite")
        if not os.access(path.parent, os.W_OK):
            raise EndostreamError(f"{path} cannot be written there")
