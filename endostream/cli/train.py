"""Train the networks on a folder of recordings and stills. No labels are needed.

A still in a folder named images/ takes its true mask from masks/ beside it, if there is one.
Run the same command again to go on from the last checkpoint.

examples:
  endostream train footage --out runs/mine
  endostream train footage --out runs/mine --recipe short.yaml --start-from weights.safetensors
"""

import argparse
from pathlib import Path

SUMMARY = "train the networks on your own footage"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="FOOTAGE", help="a folder, read recursively")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="for the weights, the checkpoint and the decoded training frames",
    )
    parser.add_argument("--recipe", type=Path, help="default: the shipped weights' recipe")
    parser.add_argument("--start-from", type=Path, metavar="WEIGHTS", help="fine-tune these")


def run(arguments: argparse.Namespace) -> int:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from endostream.training.recipe import SHIPPED_RECIPE
    from endostream.training.trainer import train

    recipe = arguments.recipe or SHIPPED_RECIPE
    with logging_redirect_tqdm():
        print(train(arguments.data, recipe, arguments.out, arguments.start_from))
    return 0
