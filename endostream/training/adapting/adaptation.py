"""From a folder of a site's video to checked weights."""

import hashlib
import json
from pathlib import Path

import numpy as np
import torch

from endostream.cleaning import Cleaner
from endostream.engine.weights import Weights, write_weights
from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.nets.networks import Networks
from endostream.training.adapting.crops import Cropper
from endostream.training.adapting.exam import Exam, faults
from endostream.training.adapting.generating import generate_pairs
from endostream.training.adapting.paper_remover import write_remover
from endostream.training.adapting.recipe import AdaptRecipe
from endostream.training.adapting.report import Report
from endostream.training.adapting.site import Site
from endostream.training.adapting.weak_training import WeakTrainer
from endostream.training.chance import Chance
from endostream.training.checkpoint import claimed
from endostream.training.evaluating.evaluation import Restorer, each_alone
from endostream.training.footage import Footage, training_sources
from endostream.training.marks import Mark
from endostream.training.mixing import Mixer
from endostream.training.pairs import read_pair
from endostream.training.recipe import Labels, Recipe
from endostream.training.sheet import Row, row
from endostream.training.sources import Source
from endostream.training.team import alone, team_size
from endostream.training.trainer import Trainer

_RESULTS = ("weights.safetensors", "paper-remover.safetensors", "report.html", "report.json")
_SHEETS = ("before-and-after.png", "masks.png", "generated-glare.png")
_ROWS_SHOWN = 4


class Adaptation:
    def __init__(self, data: Path, recipe: AdaptRecipe, start: Weights, out: Path) -> None:
        self.data, self.recipe, self.start, self.out = data, recipe, start, out
        self.weights_path = out / "weights.safetensors"

    def run(self, workers: int | None = None) -> tuple[Report, Site]:
        """Mask; learn the site's glare; fine-tune on it; examine. Each part can be resumed."""
        sources = self._sources()
        with claimed(self.out):
            self._own_folder(sources)
            before = _restorer(self.start.path)
            cache = self.out / "footage" / self.start.checksum[:12]  # they help to make the masks
            site = Site.read(self.data, sources, self.recipe, before, cache)
            self._record_inputs(sources)
            generated = self._learn_glare(site.learned)
            write_weights(self._fine_tuned(site.learned, generated, workers), self.weights_path)
            restorers = {"before": before, "after": _restorer(self.weights_path)}
            figures, rows = Exam(site.aside, site.learned).sit(restorers)
            names = self.start.id, Weights.read(self.weights_path).id
            was, now = figures.values()
            report = Report(*names, site.aside_names, was, now, faults(was, now))
            sheets = {"Before and after": rows, "Masks": _mask_rows(site.learned)}
            if generated:
                sheets["Generated glare"] = _generated_rows(generated)
            report.write(self.out, sheets)
        return report, site

    def _sources(self) -> list[Source]:
        if team_size() > 1:
            raise EndostreamError("adapt runs in one process; start it without torchrun")
        sources = training_sources(self.data, Labels(), self.out)
        plan = self.recipe.weak_supervision
        if plan and plan.paired and not all(source.clean for source in sources):
            lone = next(source.name for source in sources if not source.clean)
            raise EndostreamError(f"paired training needs a clean reference for {lone}")
        return sources

    def _learn_glare(self, footage: Footage) -> list[Path]:
        """The generator's pairs. With paired data there is no generator, and no need of one."""
        recipe, plan = self.recipe, self.recipe.weak_supervision
        if plan is None:
            return []
        cropper = Cropper(footage, plan.crop)
        networks = WeakTrainer(plan, cropper, recipe.seed, self.out).run()
        write_remover(networks.removal, plan, self.out / "paper-remover.safetensors")
        if plan.paired:
            return []
        folder = self.out / "generated"
        return generate_pairs(networks, cropper, recipe.generated_megapixels, recipe.seed, folder)

    def _fine_tuned(self, footage: Footage, generated: list[Path], workers: int | None) -> Networks:
        recipe = Recipe(stages=self.recipe.stages, seed=self.recipe.seed)
        folder = self.out / "fine-tuning"
        folder.mkdir(exist_ok=True)
        trainer = Trainer(recipe, self.start.networks(), folder, alone(), workers)
        trainer.run(Mixer(footage, self.recipe.paired_share, generated))
        # A site's video shows few of the things that the starting weights learned to leave.
        for name, tuned in trainer.networks.state_dict().items():
            if tuned.is_floating_point():
                tuned.lerp_(torch.tensor(self.start.arrays[name]).to(tuned), self.recipe.kept_share)
        return trainer.networks

    def _inputs(self, sources: list[Source]) -> dict[str, object]:
        files = repr([(source.name, source.path.stat().st_size) for source in sources])
        return {
            "recipe": self.recipe.model_dump(mode="json"),
            "starting weights": self.start.checksum,
            "footage": hashlib.sha256(files.encode()).hexdigest(),
        }

    def _own_folder(self, sources: list[Source]) -> None:
        """Going on with other inputs could examine the weights on what they had learned."""
        record = self.out / "inputs.json"
        if not record.exists():
            for path in filter(Path.exists, (self.out / name for name in (*_RESULTS, *_SHEETS))):
                raise EndostreamError(f"{path} exists; choose another --out")
            return
        try:
            earlier = dict(json.loads(record.read_bytes()))
        except (ValueError, TypeError):
            raise EndostreamError(f"{record} is damaged; choose another --out") from None
        if other := [key for key, now in self._inputs(sources).items() if earlier.get(key) != now]:
            raise EndostreamError(
                f"{self.out} holds a run that differs in its {other[0]}; choose another --out"
            )

    def _record_inputs(self, sources: list[Source]) -> None:
        with written_whole(self.out / "inputs.json") as partial:
            partial.write_text(json.dumps(self._inputs(sources), indent=1))


def _restorer(weights: Path) -> Restorer:
    """Eager, since an archive's many frame sizes would each need an engine compiled."""
    return each_alone(Cleaner(weights, "torch"))


def _mask_rows(footage: Footage) -> list[Row]:
    rows = []
    for frame in footage.frames[:: -(-len(footage.frames) // _ROWS_SHOWN)]:
        picture = footage.picture(frame)
        image, mask = picture[..., :3], picture[..., 3:] == Mark.GLARE
        caption = f"{frame.source}, frame {frame.index}: input, mask"
        rows.append(row(caption, image, np.where(mask, np.array([0, 255, 0], np.uint8), image)))
    return rows


def _generated_rows(paths: list[Path]) -> list[Row]:
    pairs = (read_pair(Chance(0), [path]) for path in paths[:_ROWS_SHOWN])
    return [row("as recorded, with generated glare", pair.clean, pair.glared) for pair in pairs]
