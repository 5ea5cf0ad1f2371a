"""Training in real processes: in a team, and killed."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from endostream.engine.weights import Weights
from tests.training.material import record_videos

TRAIN = ["train", "videos", "--out", "run", "--recipe", "recipe.yaml"]


def prepare(folder, *stages):
    record_videos(folder / "videos")
    lines = [
        f"- {{trains: {name}, steps: {steps}, batch: 2, crop: 32}}\n" for name, steps in stages
    ]
    (folder / "recipe.yaml").write_text("stages:\n" + "".join(lines))


def test_two_processes_learn_one_set_of_weights_from_their_own_crops(tmp_path):
    prepare(tmp_path, ("detector", 3), ("remover", 2))
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *place]
    member = Path(__file__).with_name("team_member.py")
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    words = [*torchrun, member, *TRAIN, "--workers", "0"]
    subprocess.run(words, cwd=tmp_path, env=loopback, check=True, timeout=300)
    first, second = (json.loads((tmp_path / f"rank{n}.json").read_text()) for n in range(2))
    assert len(first["fed"]) == 5
    assert not set(first["fed"]) & set(second["fed"])
    assert first["ended"] == second["ended"]
    assert Weights.read(tmp_path / "run/weights.safetensors").arrays


def test_a_killed_run_goes_on(tmp_path, command, monkeypatch):
    prepare(tmp_path, ("detail", 2), ("detector", 40))
    monkeypatch.chdir(tmp_path)
    words = [sys.executable, "-m", "endostream", *TRAIN, "--workers", "1"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert any("step 2 of 2" in line for line in run.stderr)
            assert "another run is using" in command(*TRAIN)[1]
        finally:
            run.kill()
    status, said = command(*TRAIN, "--workers", 0)
    assert (status, "step 2 of 2" in said, "step 40 of 40" in said) == (0, False, True)
