import json

import cv2
import numpy as np
import pytest
import torch

from endostream.engine.weights import Weights
from endostream.training.adapting import objectives, weak_training
from endostream.training.adapting.crops import Cropper
from endostream.training.adapting.exam import MEASURES, Exam, faults
from endostream.training.adapting.masks import glare_mask
from endostream.training.adapting.networks import ResidualBlock, WeakNetworks
from endostream.training.adapting.nmf import specular_levels
from endostream.training.adapting.recipe import SHIPPED_RECIPES, AdaptRecipe
from endostream.training.chance import Chance
from endostream.training.evaluating.evaluation import Restored
from endostream.training.footage import Footage
from endostream.training.recipe import SHIPPED_RECIPE, Labels, Recipe
from tests.cleaning.scenes import glared, tissue, with_glints
from tests.training.material import SHORT_ADAPTATION, record, record_videos, save_truths


@pytest.fixture
def videos(tmp_path):
    return record_videos(tmp_path / "videos", ("<b>monday", "<b>tuesday"))


@pytest.fixture
def footage(videos, tmp_path):
    return Footage(videos, Recipe.read(SHIPPED_RECIPE), Labels(), tmp_path / "cache")


@pytest.fixture
def adapt(command, videos, tmp_path):
    def run(*more, data=videos, out="site", recipe=SHORT_ADAPTATION):
        (tmp_path / "recipe.yaml").write_text(recipe)
        (tmp_path / "engine.yaml").write_text("{width: 64, height: 64, backend: torch}")
        files = ["--recipe", tmp_path / "recipe.yaml", "--engine", tmp_path / "engine.yaml"]
        return command("adapt", data, "--out", tmp_path / out, "--workers", 0, *files, *more)

    return run


def test_nmf_tells_white_light_from_bright_tissue():
    clean = tissue(0, 288, 384)
    clean[150:] = clean[150:] * 1.2
    picture = clean.copy()
    picture[50:54, 50:54] += 60
    picture[200:204, 200:204] = clean[200:204, 200:204] * 1.1
    levels = specular_levels(picture)
    assert levels[50:54, 50:54].mean() == pytest.approx(60, abs=15)
    levels[50:54, 50:54] = 0
    assert levels.max() < 25  # the mottle is itself a little whiter


def test_masks_hold_glints_and_no_swab():
    picture = with_glints(tissue(0, 288, 384), [(40, 40)], 3)
    cv2.rectangle(picture, (200, 100), (230, 130), (245, 245, 245), -1)
    mask = glare_mask(picture, np.zeros((288, 384), bool))
    assert mask[38:43, 38:43].all()
    assert not mask[60:].any()


def test_free_crops_hold_no_glare(footage):
    crops = [Cropper(footage, 48).unpaired(Chance(seed)) for seed in range(10)]
    assert all(crop.glared[crop.glare_mask].min(axis=1).max() > 200 for crop in crops)
    assert all(crop.tissue[crop.free_mask].min(axis=1).max() < 130 for crop in crops)


def test_the_papers_recipe_has_its_sizes_and_schedule():
    plan = AdaptRecipe.read(SHIPPED_RECIPES["paper"]).weak_supervision
    with torch.device("meta"):
        generator = WeakNetworks(plan.width, plan.blocks).generate
    blocks = [part for part in generator.body if isinstance(part, ResidualBlock)]
    assert [block.body[0][0].out_channels for block in blocks] == [256] * 9
    assert list(dict(plan.loss_weights).values()) == [1, 1, 20, 10]
    assert plan.steps_for(8000) == 800_000


def test_the_exam_tells_a_cleaner_that_erases_white_things(footage):
    def erase(picture):
        white = cv2.dilate((picture.min(axis=2) > 115).view("u1"), np.ones((3, 3)))
        return Restored(cv2.inpaint(picture, white, 2, cv2.INPAINT_TELEA), white > 0)

    restorers = {"before": lambda picture: Restored(picture, picture[..., 0] < 0), "after": erase}
    figures, _ = Exam(footage, footage).sit(restorers)
    before, after = figures.values()
    assert after["restored_db"] > before["restored_db"] + 6
    assert (before["glare_left_%"], before["white_damaged_%"]) == (100, 0)
    assert [fault.split()[0] for fault in faults(before, after)] == ["white_damaged_%"]
    assert {fault.split()[0] for fault in faults(after, before)} == {"restored_db", "glare_left_%"}
    assert "could not be measured" in faults(before, dict.fromkeys(MEASURES))[0]


def test_worse_weights_are_refused_and_build_no_engine(adapt, tmp_path):
    ruinous = (
        "kept_share: 0\nstages: [{trains: detail, steps: 2, batch: 2, crop: 32, learning_rate: 1}]"
    )
    status, said = adapt(recipe=ruinous)
    assert (status, "refused: restored_db is worse" in said, "built the" in said) == (
        0,
        True,
        False,
    )
    report = json.loads((tmp_path / "site/report.json").read_text())
    assert (report["passed"], len(report["kept_aside"])) == (False, 1)
    page = (tmp_path / "site/report.html").read_text("utf-8")
    assert f"&lt;b&gt;{report['kept_aside'][0][3:]}" in page
    assert "built the torch" in adapt("--build", "always", recipe=ruinous)[1]
    assert "differs in its recipe" in adapt()[1]


def test_nan_keeps_the_checkpoint_and_the_run_goes_on_to_the_same_end(adapt, tmp_path, monkeypatch):
    def third_fails(*arguments):
        calls.append(1)
        outcome = sound(*arguments)
        outcome.losses["cycle"] *= torch.nan if len(calls) == 3 else 1
        return outcome

    adapt(out="undisturbed")
    sound, calls = objectives.unpaired, []
    monkeypatch.setattr(weak_training, "CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(objectives, "unpaired", third_fails)
    status, said = adapt()
    assert (status, "not a number" in said) == (1, True)
    assert "going on from step 2" in adapt()[1]
    one, two = (tmp_path / "site", tmp_path / "undisturbed")
    assert len({(run / "paper-remover.safetensors").read_bytes() for run in (one, two)}) == 1
    assert Weights.read(one / "weights.safetensors") == Weights.read(two / "weights.safetensors")


def test_the_paired_variant_learns_to_remove_glare(adapt, command, tmp_path):
    assert "needs a clean reference" in adapt("--paired")[1]
    pairs = save_truths(tmp_path / "pairs", "abc")
    longer = SHORT_ADAPTATION.replace("steps: 4", "steps: 60, learning_rate: 0.01")
    assert adapt("--paired", "--build", "never", data=pairs, recipe=longer)[0] == 0
    remover = ["--paper-remover", tmp_path / "site/paper-remover.safetensors"]
    command("evaluate", pairs, "--out", tmp_path / "scores", "--backend", "torch", *remover)
    figures = json.loads((tmp_path / "scores/metrics.json").read_text())
    assert figures["psnr"] > figures["input_psnr"] + 5


def test_footage_that_cannot_teach_is_named(adapt, tmp_path):
    folder = tmp_path / "little"
    folder.mkdir()
    assert "holds no video or images" in adapt(data=folder)[1]
    record(folder / "plain.mkv", [tissue(0, 128, 128)] * 2)
    assert "shows no glare" in adapt(data=folder)[1]
    record(folder / "plain.mkv", [glared(0, 128, 128)])
    assert "none can be kept aside" in adapt(data=folder)[1]


def test_weights_in_the_folder_are_not_replaced(adapt, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/weights.safetensors").write_text("mine")
    assert "weights.safetensors exists" in adapt()[1]
    assert (tmp_path / "site/weights.safetensors").read_text() == "mine"
