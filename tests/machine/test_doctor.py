import re
from pathlib import Path

import pytest

from endostream.cli import main
from endostream.machine import checkup, speed
from endostream.video.cameras import Camera, Offer
from tests.live.fakes import FakeCleaner


def test_a_sound_machine_passes_and_hears_of_every_topic(capsys):
    assert main(["doctor", "--quick"]) == 0
    said = capsys.readouterr().out
    assert re.findall(r"^\w[\w ]+$", said, re.M) == list(checkup.CHECKS)
    assert "the default" in said and "writes libx264" in said and "monitor 1:" in said


def test_each_problem_comes_with_its_fix(monkeypatch, tmp_path, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ENDOSTREAM_CACHE", str(tmp_path / "file" / "engines"))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-plug-in")
    monkeypatch.setattr(checkup, "_ENCODERS", ("libx264", "no-such-codec"))
    devices = [
        Camera(Path("/dev/video0"), "card", [Offer("yuyv", 1920, 1080, 5)]),
        OSError(13, "Permission denied", "/dev/video2"),
    ]
    monkeypatch.setattr(checkup.cameras, "list_cameras", lambda: devices)
    assert main(["doctor", "--quick"]) == 1
    problems = re.findall(r"problem +(.*)\n +fix: (.*)", capsys.readouterr().out)
    wanted = [
        ("writes no no-such-codec", "pip install"),
        ("at 5 fps", "USB 3"),
        ("cannot open a window", "apt install libegl1"),
        ("/dev/video2: Permission denied", "usermod -aG video"),
        ("engines cannot be kept", "ENDOSTREAM_CACHE"),
    ]
    for (text, fix), (cause, cure) in zip(problems, wanted, strict=True):
        assert cause in text and cure in fix


def test_a_gpu_that_cannot_be_used_is_a_problem(tmp_path, monkeypatch):
    monkeypatch.setattr(checkup, "obstacle", lambda _: "there is no NVIDIA driver")
    assert [finding.verdict for finding in checkup.gpu(tmp_path)] == ["note"]
    (tmp_path / "card").mkdir()
    (tmp_path / "card/vendor").write_text("0x10de\n")
    (tmp_path / "card/class").write_text("0x030000\n")
    (finding,) = checkup.gpu(tmp_path)
    assert finding.verdict == "problem" and "nvidia-smi" in finding.fix


@pytest.mark.parametrize(
    ("milliseconds", "verdicts"),
    [
        ((14, 12, 15, 25, 30), ["ok 30 fps is 1920×1080", "ok 60 fps is 854×480"]),
        ((20, 22, 29, 45, 90), ["ok 30 fps is 854×480", "note 60 fps"]),
        ((200,), ["problem 30 fps"]),
    ],
)
def test_the_largest_size_leaves_time_to_decode_and_paint(monkeypatch, milliseconds, verdicts):
    costs = iter(milliseconds)
    monkeypatch.setattr(speed, "frame_time", lambda *_: next(costs) / 1000)
    findings = list(speed.real_time(FakeCleaner()))[len(milliseconds) :]
    assert [f"{each.verdict} {each.text.partition(' at ')[2]}" for each in findings] == verdicts


def test_the_time_of_a_frame_is_measured():
    cleaner = FakeCleaner()
    cleaner.fault = "slow"
    assert speed.frame_time(cleaner, 64, 48) >= 0.06
