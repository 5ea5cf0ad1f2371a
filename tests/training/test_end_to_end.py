import json

from endostream.engine.weights import SHIPPED, Weights
from tests.training.material import SHORT_ADAPTATION, record_videos, save_truths


def test_from_a_folder_of_video_to_a_live_engine(command, tmp_path, monkeypatch):
    def run(line):
        status, said = command(*line.split())
        assert status == 0, said
        return said

    monkeypatch.chdir(tmp_path)
    record_videos(tmp_path / "videos")
    save_truths(tmp_path / "truths")
    (tmp_path / "start").write_bytes(SHIPPED.read_bytes())
    (tmp_path / "train.yaml").write_text("stages:" + SHORT_ADAPTATION.split("stages:")[1])
    (tmp_path / "adapt.yaml").write_text(SHORT_ADAPTATION)
    (tmp_path / "engine.yaml").write_text("{width: 320, height: 180}")
    own, site = "own/weights.safetensors", "site/weights.safetensors"

    run("train videos --out own --recipe train.yaml --start-from start --workers 0")
    run(f"adapt videos --out site --recipe adapt.yaml --start-from {own} --workers 0 --build never")
    run(f"evaluate truths --out scores --weights {site} --backend torch")
    assert "engine for 320×180" in run(f"build engine.yaml --weights {site}")
    light = "--size 320x180 --fps 10 --compile-first"  # so that a busy machine keeps up
    run(f"--source demo --weights {site} {light} --headless --duration 2 --report live.json")

    adapted, scores, live = (
        json.loads((tmp_path / name).read_text())
        for name in ("site/report.json", "scores/metrics.json", "live.json")
    )
    assert adapted["start_weights"] == Weights.read(own).id != Weights.read(site).id
    assert adapted["adapted_weights"] == scores["scored"] == Weights.read(site).id
    assert scores["psnr"] > scores["input_psnr"] + 6
    assert live["frames_cleaned"] > 0
