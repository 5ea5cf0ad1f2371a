"""The package as a user installs it. `--install wheel` or `--install git` leaves all to pip."""

import json
import re
import subprocess

import av
import cv2

from tests.cleaning.scenes import changed, glared
from tests.installed.environment import ROOT

# Compiled code and engines, the graphs on their way there, and the system's own scratch.
NO_FRAMES = (
    r"/__pycache__|/\.cache/endostream/.*\.engine$|/(detect|smooth|remove|detail)\.(xml|bin)$"
    r"|^/dev/|^/proc/|^/tmp/\w{8}$"
)


def unasked(run, *asked):
    paths = (path for path in run.written if not re.search(NO_FRAMES, path))
    return {path for path in paths if not path.startswith(asked)}


def test_the_trace_would_notice_a_socket_and_a_file(traced):
    run = traced("python", "-c", "import socket; socket.socket(); open('frame.png', 'w')")
    assert len(run.sockets) == 1 and unasked(run) == {"frame.png"}


def test_every_file_of_the_package_is_installed(installed):
    listing = subprocess.check_output(["git", "ls-files", "endostream"], cwd=ROOT, text=True)
    assert "endostream/py.typed" in listing
    assert [name for name in listing.splitlines() if not (installed.site / name).exists()] == []


def test_build_checks_a_shipped_recipe_in_private(traced):
    run = traced("endostream", "build", "720p")
    assert "built the" in run.said and (run.sockets, unasked(run)) == ([], set())


def test_the_demo_runs_in_a_window_with_a_shipped_profile_in_private(traced):
    words = "--source demo --profile robotic-console --compile-first --duration 1 --report a.json"
    run = traced("endostream", *words.split())
    report = json.loads((traced.folder / "a.json").read_text())
    assert report["frames_in"] > 0 and not report["cleaner_errors"]
    assert run.sockets == [] and [path[-5:] for path in unasked(run)] == [".json"]
    assert [path.name for path in traced.folder.iterdir()] == ["a.json"]


def test_clean_removes_glare_in_private(traced):
    frame = glared(0, 720, 1280)
    cv2.imwrite(traced.folder / "0.png", frame[..., ::-1])
    run = traced("endostream", "clean", "%d.png", "out/a.mkv", "--lossless")
    with av.open(traced.folder / "out/a.mkv") as video:
        assert changed(next(video.decode()).to_ndarray(format="rgb24"), frame, 50).any()
    assert (run.sockets, unasked(run, "out/", f"{traced.folder}/out")) == ([], set())


def test_a_missing_extra_is_named_and_then_training_is_private(traced, installed):
    (traced.folder / "footage").mkdir()
    cv2.imwrite(traced.folder / "footage/a.png", glared(0, 288, 384)[..., ::-1])
    stage = "{trains: detector, steps: 2, batch: 2, crop: 32}"
    (traced.folder / "short.yaml").write_text(f"stages: [{stage}]")
    refusal = traced("endostream", "clean", "footage", "out", "--ray", status=1).said
    assert "[ray] @ " in refusal
    assert "[tensorrt] @ " in traced("endostream", "build", "4k-tensorrt", status=1).said
    words = "endostream", "train", "footage", "--out", "run", "--recipe", "short.yaml"
    (line,) = traced(*words, status=1).said.splitlines()
    assert "[train] @ " in line

    installed.add_extra("train", line.partition(" extra: ")[2])
    run = traced(*words)
    assert (traced.folder / "run/weights.safetensors").exists()
    assert (run.sockets, unasked(run, "run/", f"{traced.folder}/run")) == ([], set())
