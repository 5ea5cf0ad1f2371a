"""Compile an engine ahead of time, check it against eager PyTorch, and put it in the cache.

A recipe is a YAML file with width, height, and optionally backend and precision.

examples:
  endostream build 1080p
  endostream build 4k-tensorrt --weights runs/mine/weights.safetensors
  endostream build my-tower.yaml
"""

import argparse
from pathlib import Path

SUMMARY = "compile and check an engine"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipes", nargs="*", default=["1080p"], metavar="NAME|FILE", help="default: 1080p"
    )
    parser.add_argument(
        "--weights",
        type=Path,
        default=argparse.SUPPRESS,  # one given before the command's name stands
        metavar="FILE",
        help="default: the shipped ones",
    )


def run(arguments: argparse.Namespace) -> int:
    from endostream.engine.weights import Weights
    from endostream.training.building import build, find_recipe

    weights = Weights.read(arguments.weights)
    for recipe in [find_recipe(name) for name in arguments.recipes]:
        print(build(recipe, weights))
    return 0
