"""Train the networks on a folder of recordings and stills. No labels are needed.

A still in a folder named images/ takes its true mask from masks/ beside it, and its glare-free
twin from clean/, if they are there. Run the same command again to go on from the last checkpoint.

examples:
  endostream train footage --out runs/mine
  endostream train footage --out runs/mine --recipe short.yaml --start-from weights.safetensors
  torchrun --standalone --nproc-per-node 4 -m endostream train footage --out runs/mine
  tensorboard --logdir runs/mine
"""

import argparse
from pathlib import Path

SUMMARY = "train the networks on your own footage"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="FOOTAGE", help="a folder, read recursively")
    add_run_arguments(
        parser,
        "default, refine, two-stage-paper, or net1 to net5",
        "fine-tune these (default: none)",
    )


def add_run_arguments(parser: argparse.ArgumentParser, recipes: str, start: str) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="for the weights, checkpoints, curves and the decoded training frames",
    )
    parser.add_argument("--recipe", metavar="NAME|FILE", help=f"a YAML file, or {recipes}")
    parser.add_argument(
        "--start-from",
        "--weights",
        dest="weights",
        type=Path,
        default=argparse.SUPPRESS,  # one given before the command's name stands
        metavar="WEIGHTS",
        help=start,
    )
    parser.add_argument(
        "--workers",
        type=count,
        metavar="N",
        help="processes that make examples (default: by the number of cores)",
    )


def count(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is below 0")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from endostream.training.recipe import SHIPPED_RECIPES, recipe_file
    from endostream.training.trainer import train

    recipe = recipe_file(arguments.recipe or "default", SHIPPED_RECIPES)
    with logging_redirect_tqdm():
        print(train(arguments.data, recipe, arguments.out, arguments.weights, arguments.workers))
    return 0
