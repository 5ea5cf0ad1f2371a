import json

import cv2
import numpy as np
import pytest
from PIL import Image

from endostream import Cleaner
from endostream.training.evaluating import metrics
from endostream.training.pictures import read_mask
from tests.training.material import save, save_truths, triple


@pytest.fixture
def folder(tmp_path):
    return save_truths(tmp_path / "truths")


@pytest.fixture
def evaluate(command, folder, tmp_path):
    def run(*more):
        return command("evaluate", folder, "--out", tmp_path / "out", "--backend", "torch", *more)

    return run


def test_detection_figures_follow_their_definitions():
    true_negative, false, missed, found = counts = np.array([9, 2, 1, 4]) * 10**9
    assert metrics.detection_figures(counts) == pytest.approx(
        {
            "precision": found / (found + false),
            "recall": found / (found + missed),
            "iou": 4 / 7,
            "dice": 8 / 11,
            "accuracy": (found + true_negative) / counts.sum(),
            "mcc": (4 * 9 - 2 * 1) / (6 * 5 * 11 * 10) ** 0.5,
            "ber": (2 / 11 + 1 / 5) / 2,
        }
    )


def test_figures_with_no_glare_are_not_defined():
    figures = metrics.detection_figures(np.array([50, 0, 0, 0]))
    assert (figures["dice"], figures["iou"], figures["ber"]) == (None, None, None)
    assert figures["accuracy"] == 1


def test_detection_is_pooled_and_psnr_averaged(evaluate, folder, tmp_path):
    truths = [triple(0)[2] > 0, np.zeros_like(triple(1)[2], bool)]  # a mean of Dice would halve
    save(folder / "masks/b.png", truths[1].view("u1"))
    status, said = evaluate("--save")
    written = json.loads((tmp_path / "out/metrics.json").read_text())
    results = [Cleaner(backend="torch")(triple(seed)[0]) for seed in range(2)]
    found, truth = np.array([result.glare for result in results]), np.array(truths)
    decibels = [cv2.PSNR(result.image, triple(seed)[1]) for seed, result in enumerate(results)]
    assert status == 0
    assert written["dice"] == pytest.approx(2 * (found & truth).sum() / (found.sum() + truth.sum()))
    assert written["psnr"] == pytest.approx(np.mean(decibels))
    assert written["ssim"] > written["input_ssim"]
    assert str(round(written["mcc"], 4)) in said
    assert cv2.imread(str(tmp_path / "out/worst.png")).any()
    kept = cv2.imread(str(tmp_path / "out/cleaned/images/a.png.png"), cv2.IMREAD_COLOR_RGB)
    assert np.array_equal(kept, results[0].image)


def _red(mask):
    return np.dstack([mask // 2, 0 * mask, 0 * mask])


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        (".png", lambda mask: mask // 255),
        (".png", lambda mask: mask > 0),
        (".png", lambda mask: (mask // 255).astype(np.uint16)),
        (".png", _red),
        (".png", lambda mask: np.dstack([_red(mask), 255 + 0 * mask])),
        (".png", lambda mask: np.dstack([255 + 0 * mask] * 3 + [mask])),
        (".png", lambda mask: np.dstack([0 * mask] * 3 + [mask])),
        (".tif", lambda mask: (mask / 255).astype(np.float32)),
        (".jpg", lambda mask: mask),
        (".bmp", lambda mask: mask),
        (".gif", lambda mask: mask),
    ],
)
def test_a_mask_is_the_same_however_it_is_saved(tmp_path, suffix, form):
    picture, _, mask = triple(0)
    Image.fromarray(form(mask)).save(tmp_path / f"mask{suffix}")
    assert np.array_equal(read_mask(tmp_path / f"mask{suffix}", picture), mask > 0)


def test_unmatched_files_are_named_and_the_rest_scored(evaluate, folder, tmp_path):
    (folder / "masks/a.png").rename(folder / "masks/A_mask.PNG")
    (folder / "masks/b.png").rename(folder / "masks/c.png")
    status, said = evaluate()
    assert status == 0
    assert "masks/c.png belongs to no image" in said
    assert "images/b.png has no mask" in said
    cases = json.loads((tmp_path / "out/metrics.json").read_text())["cases"]
    assert [name for name in cases if "found" in cases[name]] == ["images/a.png"]


def test_earlier_results_are_kept(evaluate, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/metrics.json").write_text("mine")
    assert "metrics.json exists" in evaluate()[1]
    assert (tmp_path / "out/metrics.json").read_text() == "mine"
    assert evaluate("--overwrite")[0] == 0


def test_files_that_cannot_be_scored_are_named(evaluate, folder):
    assert "not a paper-remover" in evaluate("--paper-remover", folder / "masks/a.png")[1]
    save(folder / "masks/a.png", np.zeros((10, 20), np.uint8))
    assert "a.png: it is 20×10, and its image 160×128" in evaluate()[1]
    save(folder / "masks/a.tif", triple(0)[2])
    assert "masks/a.png and masks/a.tif share a name" in evaluate()[1]
    for path in [*folder.glob("masks/*"), *folder.glob("clean/*")]:
        path.unlink()
    status, said = evaluate()
    assert (status, "no still in" in said) == (1, True)
