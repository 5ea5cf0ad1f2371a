import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from endostream.recordings.cluster import worker_needs
from tests.recordings.media import picture, write_video


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {p.relative_to(folder): p.read_bytes() for p in files if ".endostream" not in p.parts}


def test_two_workers_equal_the_local_run_though_one_is_killed(clean, tmp_path):
    source, notes = tmp_path / "in", tmp_path / "notes"
    source.mkdir(), notes.mkdir()
    for number in range(5):
        write_video(source / f"{number}.mp4", 20 + number, sound="aac")
    cv2.imwrite(str(source / "still.png"), picture())
    (source / "bad.mp4").write_text("no video")
    assert clean(source, "local").status == 1

    script = [sys.executable, "-m", "tests.recordings.on_a_cluster"]
    done = subprocess.run(
        [*script, source, tmp_path / "spread", notes],
        cwd=Path(__file__).parents[2],
        env={
            **os.environ,
            "HOME": str(tmp_path),
            "RAY_worker_niceness": "0",
        },  # or load starves them
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert "6 cleaned, 1 failed" in done.stdout, done.stderr
    assert contents(tmp_path / "spread") == contents(tmp_path / "local")
    assert (notes / "killed").exists()
    cleaners = [path.name.split() for path in notes.glob("worker *")]
    assert 2 <= len(cleaners) == len({pid for _, pid, _ in cleaners})  # one each

    report = json.loads((notes / "report.json").read_text())
    assert {address.removeprefix("::ffff:") for address in report["addresses"]} - {"::1"} == {
        "127.0.0.1"
    }
    assert "0" in report["usage"]
    assert not any("dashboard/dashboard.py" in command for command in report["commands"])


@pytest.mark.parametrize(
    ("nodes", "needs"),
    [
        ([{"CPU": 2}], {"num_cpus": 1}),
        ([{}, {"CPU": 64}], {"num_cpus": 4}),
        ([{"CPU": 8}, {"CPU": 8, "GPU": 2}], {"num_gpus": 1, "num_cpus": 0}),
    ],
)
def test_workers_go_to_gpus_where_there_are_some(nodes, needs):
    assert worker_needs(nodes) == needs


def test_an_address_that_does_not_answer_is_named_at_once(clean, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    Path("in").mkdir()
    write_video("in/a.mp4", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert clean("in", "out", "--ray", address).errors == [
            f"endostream: no Ray cluster at {address}: Connection refused"
        ]


def test_a_missing_ray_is_named(clean, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr("os.environ", dict(os.environ))
    Path("in").mkdir()
    write_video("in/a.mp4", 1)
    assert "--ray needs ray, from the ray extra" in clean("in", "out", "--ray").errors[0]
