import cv2
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from endostream import Cleaner, EndostreamError
from endostream.engine.weights import SHIPPED, Weights
from endostream.nets.networks import Networks
from endostream.training import trainer
from endostream.training.chance import Chance
from endostream.training.footage import Footage
from endostream.training.marks import BrightRegions, Mark, mark_labelled
from endostream.training.quadruples import Synthesiser
from endostream.training.recipe import SHIPPED_RECIPE, SHIPPED_RECIPES, Labels, Recipe
from tests.cleaning.scenes import glared, tissue, with_glints
from tests.training.material import record, save, triple

STAGES = ("detector", "remover", "detail", "remover and detail")


@pytest.fixture
def footage(tmp_path):
    folder = tmp_path / "footage"
    frame, _, mask = triple(1, (288, 384))
    save(folder / "images" / "a.png", frame)
    save(folder / "masks" / "a.png", mask)
    record(folder / "clip.mkv", [glared(seed, 288, 384) for seed in range(3)])
    return folder


@pytest.fixture
def train(footage, tmp_path, command):
    def run(out="run", stages=STAGES, steps=3, more="", head=""):
        lines = [f"- {{trains: {s}, steps: {steps}, batch: 2, crop: 32{more}}}\n" for s in stages]
        (tmp_path / "recipe.yaml").write_text(head + "stages:\n" + "".join(lines))
        words = [footage, "--out", tmp_path / out, "--recipe", tmp_path / "recipe.yaml"]
        return command("train", *words, "--workers", 0)

    return run


def test_training_is_seeded_and_ends_in_weights_that_clean(train, tmp_path):
    assert train("one")[0] == train("two")[0] == 0
    one, two = (tmp_path / name / "weights.safetensors" for name in ("one", "two"))
    assert Weights.read(one).checksum == Weights.read(two).checksum
    assert Cleaner(one, "torch")(glared(0, 64, 64)).image.shape == (64, 64, 3)


def test_a_stage_changes_its_own_network_only(train, tmp_path):
    train(stages=STAGES[:1])
    before = Weights.read(tmp_path / "run/weights.safetensors").arrays
    train(stages=STAGES[:2])
    after = Weights.read(tmp_path / "run/weights.safetensors").arrays
    assert {k.split(".")[0] for k in after if (after[k] != before[k]).any()} == {"remover"}


def test_an_interrupted_run_goes_on_from_its_checkpoint(train, monkeypatch):
    def loss(*arguments):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return sound(*arguments)

    sound, steps = trainer.stage_loss, []
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(trainer, "stage_loss", loss)
    assert train(stages=STAGES[:1], steps=7)[0] == 130
    assert train(stages=STAGES[:1], steps=7)[0] == 0
    assert len(steps) == 5 + 3
    status, error = train(stages=STAGES[:1], steps=9)
    assert (status, "a recipe with other stages" in error) == (1, True)


def test_a_loss_of_nan_stops_and_keeps_the_checkpoint(train, tmp_path, monkeypatch):
    train(stages=STAGES[:1])
    kept = (tmp_path / "run/checkpoint.pt").read_bytes()
    sound = trainer.stage_loss
    monkeypatch.setattr(trainer, "stage_loss", lambda *arguments: sound(*arguments) * torch.nan)
    status, error = train()
    assert (status, "not a number" in error) == (1, True)
    assert (tmp_path / "run/checkpoint.pt").read_bytes() == kept


def test_the_papers_recipe_trains_all_at_once_and_draws_its_curves(command, footage, tmp_path):
    recipe = SHIPPED_RECIPES["two-stage-paper"].read_text("utf-8")
    (tmp_path / "paper.yaml").write_text(
        recipe.replace("epochs: 100", "epochs: 8, crop: 32"), "utf-8"
    )
    words = "--recipe", tmp_path / "paper.yaml", "--start-from", SHIPPED, "--workers", 0
    assert command("train", footage, "--out", tmp_path / "run", *words)[0] == 0
    before, after = (
        Weights.read(p).arrays for p in (SHIPPED, tmp_path / "run/weights.safetensors")
    )
    learned = {k for k in after if k.endswith("weight") and (after[k] != before[k]).any()}
    assert {name.split(".")[0] for name in learned} == {"detector", "remover", "detail"}
    drawn = EventAccumulator(str(tmp_path / "run/tensorboard/1 all")).Reload()
    assert drawn.Scalars("all/validation loss")[0].step in (1, 3)  # frames of one recording
    assert drawn.Tags()["images"] == ["all/input, glare, filled, clean"]


def test_each_net_of_the_ablation_adds_its_part_and_is_trained_alike():
    recipes = [Recipe.read(SHIPPED_RECIPES[f"net{number}"]) for number in range(1, 6)]
    nets = [Networks(recipe.networks) for recipe in recipes]
    parts = [{type(part).__name__ for part in net.modules()} for net in nets]
    for part, first in {"PMConv": 1, "S2MLP": 2, "DFA": 2, "SFF": 3, "LaMa": 4}.items():
        assert [part in each for each in parts] == [number >= first for number in range(1, 6)]
    assert [net.dilation.kernel.sum() > 4 for net in nets] == [False] * 4 + [True]
    assert all(recipe.stages == recipes[0].stages for recipe in recipes)


def test_all_networks_train_together_on_footage_with_masks(train):
    assert train(stages=["all"], more=", real_share: 0.5")[0] == 0


def test_the_barest_net_trains_and_cleans(train, tmp_path):
    bare = "networks: {attention: false, sff: false, lama: false, dilation: false}\n"
    assert train(head=bare, more=", loss: paper")[0] == 0
    cleaner = Cleaner(tmp_path / "run/weights.safetensors", "torch")
    assert cleaner(glared(0, 64, 64)).image.shape == (64, 64, 3)


def test_footage_that_cannot_teach_is_named(train, footage):
    for path in [*footage.rglob("*.*")]:
        path.unlink()
    assert "holds no video or images" in train()[1]
    save(footage / "plain.png", tissue())
    assert "shows no glare" in train()[1]
    (footage / "notes.mp4").write_text("not video")
    assert "notes.mp4: not a video" in train()[1]


def test_quadruples_add_up(footage, tmp_path):
    frames = Footage(footage, Recipe.read(SHIPPED_RECIPE), Labels(), tmp_path / "cache")
    masked = 0
    for seed in range(20):
        crop = Synthesiser(frames).synthetic(Chance(seed), 128, 2, glare_share=1)
        rest = crop.glared.astype(float) - crop.clean - crop.specular
        assert np.abs(rest).mean() < 5  # compression is all that lies between
        assert (crop.specular[crop.mask].max(axis=1) > 15).all()
        masked += crop.mask.any()
    assert masked > 12


def test_true_masks_and_labels_become_marks(footage, tmp_path):
    frame = cv2.rectangle(
        with_glints(tissue(3, 288, 384), [(30, 30)], 2), (100, 100), (160, 130), (250, 250, 250), -1
    )
    save(footage / "swab.png", frame)
    labels = Labels(things={"swab.png": [(0, 130, 115)]})
    prepared = Footage(footage, Recipe.read(SHIPPED_RECIPE), labels, tmp_path / "cache")
    marks = {each.source: prepared.picture(each)[..., 3] for each in prepared.frames}
    assert (marks["swab.png"][100:130, 100:160] == Mark.THING).all()
    assert (marks["swab.png"] == Mark.GLARE).any()
    truth = cv2.imread(str(footage / "masks/a.png"))[..., 0] > 0
    assert np.array_equal(marks["images/a.png"] == Mark.GLARE, truth)


def test_the_dark_ring_around_a_true_mask_is_its_rim():
    frame, mask = tissue(0, 270, 384), np.zeros((270, 384), np.uint8)
    cv2.circle(frame, (100, 100), 6, (90, 30, 15), -1)
    for x in (100, 200):
        cv2.circle(mask, (x, 100), 3, 1, -1)
    frame[mask > 0] = 255
    marks = mark_labelled(BrightRegions(frame), mask > 0)
    assert (marks[100, 106], marks[100, 206]) == (Mark.RIM, Mark.NOT_GLARE)


def test_a_label_outside_its_frame_is_named(footage, tmp_path):
    labels = Labels(glare={"clip.mkv": [(1, 500, 10)]})
    with pytest.raises(EndostreamError, match=r"clip\.mkv, frame 1, lies outside"):
        Footage(footage, Recipe.read(SHIPPED_RECIPE), labels, tmp_path / "cache")


@pytest.mark.parametrize(
    ("networks", "cause"),
    [("{detail_widths: [16, 7]}", "multiple of 4"), ("{blocks: 1}", "networks.blocks")],
)
def test_networks_that_cannot_be_built_are_named(tmp_path, networks, cause):
    (tmp_path / "r").write_text(f"stages: [{{trains: detail, steps: 1}}]\nnetworks: {networks}")
    with pytest.raises(EndostreamError, match=f"line 2: .*{cause}"):
        Recipe.read(tmp_path / "r")


def test_refining_draws_on_the_same_footage_as_the_default():
    default, refine = (Recipe.read(SHIPPED_RECIPES[name]) for name in ("default", "refine"))
    assert refine.model_copy(update={"stages": default.stages}) == default


def test_a_run_that_stops_between_stages_ends_as_an_unbroken_one(train, tmp_path):
    train("whole", STAGES[::3])
    train("parts", STAGES[:1])
    train("parts", STAGES[::3])
    whole, parts = (Weights.read(tmp_path / n / "weights.safetensors") for n in ("whole", "parts"))
    assert whole.checksum == parts.checksum


def test_the_shipped_labels_name_training_footage_only(shared_data):
    labels = Labels.read(SHIPPED_RECIPE.parent / Recipe.read(SHIPPED_RECIPE).labels)
    names = [*labels.things, *labels.glare, *labels.overlays]
    assert len(names) > 100
    assert all((shared_data / "train" / name).is_file() for name in names)
