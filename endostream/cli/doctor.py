"""Check this machine: back ends, GPU, codecs, cameras, display, permissions and speed.

Each problem comes with its fix, and makes the exit status 1. A note is about something that not
everyone needs.

examples:
  endostream doctor
  endostream doctor --quick
"""

import argparse

from endostream.cli import options

SUMMARY = "check this machine, and say how to mend it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="do not time the cleaner")
    options.add_cleaner_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from endostream.machine.checkup import CHECKS
    from endostream.machine.speed import real_time

    speed = {"Speed": lambda: real_time(options.cleaner_maker(arguments)())}
    problems = 0
    for topic, check in (CHECKS if arguments.quick else CHECKS | speed).items():
        print(topic, flush=True)
        for finding in check():
            problems += finding.verdict == "problem"
            fix = finding.fix and f"\n{'':11}fix: {finding.fix}"
            print(f"  {finding.verdict:8} {finding.text}{fix}", flush=True)
    print(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    return int(problems > 0)
