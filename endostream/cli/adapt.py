"""Adapt the weights to a site's own video, with no labels, and build an engine from them.

Some recordings are kept aside, and DIR/report.html compares the weights on them, before and after.
If they got worse, no engine is built. Run the same command again to go on after an interruption.

examples:
  endostream adapt videos --out site
  endostream --source 0 --weights site/weights.safetensors
  endostream adapt videos --out site --recipe paper --engine 4k-tensorrt
"""

import argparse
import logging
from pathlib import Path

from endostream.cli.train import add_run_arguments
from endostream.errors import EndostreamError

SUMMARY = "adapt the weights to your own video, without labels"

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="VIDEOS", help="a folder, read recursively")
    add_run_arguments(parser, "cpu (the default) or paper", "default: the shipped ones")
    parser.add_argument(
        "--paired", action="store_true", help="the paper's variant for stills with clean references"
    )
    parser.add_argument(
        "--engine", metavar="NAME|FILE", help="what to build (default: the footage's usual size)"
    )
    parser.add_argument(
        "--build",
        choices=("if-passed", "always", "never"),
        default="if-passed",
        help="whether to build an engine (default: if-passed)",
    )


def run(arguments: argparse.Namespace) -> int:
    from tqdm.contrib.logging import logging_redirect_tqdm

    from endostream.engine.weights import Weights
    from endostream.training.adapting.adaptation import Adaptation
    from endostream.training.adapting.recipe import SHIPPED_RECIPES, AdaptRecipe
    from endostream.training.building import EngineRecipe, build, find_recipe
    from endostream.training.recipe import recipe_file

    recipe = AdaptRecipe.read(recipe_file(arguments.recipe or "cpu", SHIPPED_RECIPES))
    if arguments.paired:
        if not recipe.weak_supervision:
            raise EndostreamError("--paired needs a recipe that has weak_supervision")
        plan = recipe.weak_supervision.model_copy(update={"paired": True})
        recipe = recipe.model_copy(update={"weak_supervision": plan})
    engine = find_recipe(arguments.engine) if arguments.engine else None
    adaptation = Adaptation(arguments.data, recipe, Weights.read(arguments.weights), arguments.out)
    with logging_redirect_tqdm():
        report, site = adaptation.run(arguments.workers)
    for name, before, after in [("", "before", "after"), *report.table()]:
        print(f"{name:18}{before:>8}{after:>8}")
    print(report.verdict, arguments.out / "report.html", adaptation.weights_path, sep="\n")
    if report.faults and arguments.build == "if-passed":
        log.warning("no engine was built, as the weights were refused; --build always builds one")
    elif arguments.build != "never":
        height, width = (max(side, 64) for side in site.usual_size)
        engine = engine or EngineRecipe(width=width, height=height)
        print(build(engine, Weights.read(adaptation.weights_path)))
    return 0
