"""Score glare detection and removal on stills whose truth is known.

DIR holds images/, and beside it masks/, or glare-free references in clean/ or diffuse/, or both.
Files are matched by name, whatever their type. SHIQ's NAME_A, _D and _T are read too.

examples:
  endostream evaluate labelled --out scores
  endostream evaluate pairs --out scores --weights site/weights.safetensors
  endostream evaluate pairs --out scores --paper-remover site/paper-remover.safetensors --save
"""

import argparse
from pathlib import Path

from endostream.cli.options import add_cleaner_options, cleaner_maker

SUMMARY = "score weights against true masks or clean references"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DIR", help="a folder, read recursively")
    parser.add_argument("--out", type=Path, required=True, help="for metrics.json and worst.png")
    parser.add_argument("--save", action="store_true", help="keep the results in OUT/cleaned")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    parser.add_argument(
        "--paper-remover",
        type=Path,
        metavar="FILE",
        help="score this remover from `endostream adapt` in place of the live networks",
    )
    add_cleaner_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from endostream.training.evaluating.evaluation import Restorer, each_alone, evaluate

    cleaner = cleaner_maker(arguments)()
    restore: Restorer = each_alone(cleaner)
    about = cleaner.weights_id
    if path := arguments.paper_remover:
        from endostream.training.adapting.paper_remover import PaperRemover

        restore, about = PaperRemover.read(path, restore), path.name
    options = {"save": arguments.save, "overwrite": arguments.overwrite}
    figures = evaluate(arguments.data, restore, arguments.out, about=about, **options)
    for name, value in figures.items():
        print(f"{name:12}{'not defined' if value is None else round(value, 4)}")
    return 0
