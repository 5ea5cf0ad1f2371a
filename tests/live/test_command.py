import json
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import av
import pytest

from endostream.cli import main
from endostream.live.recorder import Recorder
from tests.live.fakes import FakeCleaner, FakeSource, eventually, running
from tests.live.stream_server import free_port, process, serving

DEMO = ["--source", "demo", "--size", "320x180"]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)  # or its thread outlives the test
    monkeypatch.setattr("endostream.cleaning.Cleaner", FakeCleaner)


def command(*words, fault="", **options):
    words = sys.executable, "-m", "tests.live.command", *map(str, words)
    return process(*words, env={**os.environ, "FAULT": fault}, **options)


def frames_in(path):
    count = 0
    with suppress(av.FFmpegError), av.open(path) as container:
        for _ in container.decode(video=0):
            count += 1
    return count


def test_a_run_ends_with_a_report_and_says_where_its_videos_are(tmp_path, caplog):
    run = ["--headless", "--compile-first", "--duration", "0.4", "--report", "report.json"]
    assert main([*DEMO, *run, "--record", "raw.mkv", "--record-side-by-side", "both.mp4"]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    fates = [report[f"frames_{fate}"] for fate in ("cleaned", "raw", "frozen", "dropped")]
    assert report["frames_in"] == sum(fates) > 0 and report["backend"] == "fake"
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p99"]
    for recording in report["recordings"]:
        eventually(lambda r=recording: frames_in(r["files"][0]) >= max(1, r["frames"]))
    assert str(tmp_path / "both.mp4") in caplog.text


def test_the_demo_video_is_cleaned_from_its_first_frame_to_its_last(tmp_path, capsys):
    words = ["--write-demo", "demo.mp4", "--size", "320x180", "--duration", "0.2"]
    assert main(words) == 0 and str(tmp_path / "demo.mp4") in capsys.readouterr().out
    with av.open("demo.mp4") as container:
        white = [
            frame.to_ndarray(format="rgb24")[30:].min(-1) > 240 for frame in container.decode()
        ]
    assert len(white) == 6 and all(w[:, :320].sum() > 10 + 10 * w[:, 320:].sum() for w in white)
    assert main(words) == 1 and "never overwritten" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a source"),
        (["--source", "/dev/video63"], "/dev/video63: No such file"),
        (["--source", "63"], "/dev/video63: No such file"),
        (["--source", "/dev/null"], "not a camera"),
        (["--source", "missing.mp4"], "missing.mp4: No such file"),
        (["--source", "empty.mp4"], "empty.mp4 is empty"),
        (["--source", "notes.mp4"], "notes.mp4: not video"),
        (["--source", "notes.txt"], "text, not video"),
        (["--source", "."], "Is a directory"),
        (["--source", "ftp://user:s3cret@127.0.0.1/a"], "a URL must be one of"),
        (["--source", "notes.mp4", "--fps", "30"], "set a camera's mode"),
        ([*DEMO, "--profile", "laproscope"], "nor one of: eye-microscope"),
        ([*DEMO, "--record-cleaned", "notes.mp4"], "never overwritten"),
        ([*DEMO, "--record-cleaned", "out.gif"], "must end in .mkv"),
        ([*DEMO, "--record-cleaned", "nowhere/out.mkv"], "No such file"),
        ([*DEMO, "--report", "notes.mp4"], "is not a report"),
        ([*DEMO, "--report", "new.mkv"], "both a recording and the report"),
        ([*DEMO, "--report", "nowhere/report.json"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tmp_path, capsys, caplog, words, cause):
    files = {"empty.mp4": "", "notes.mp4": "notes\n" * 999, "notes.txt": "notes\n" * 999}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert main([*words, "--headless", "--record", "new.mkv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and "s3cret" not in line and not caplog.text
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_password_is_in_no_error_report_or_file(tmp_path, capfd, caplog):
    address = f"http://theatre:s3cret@127.0.0.1:{free_port()}/video?token=s3cret"
    run = ["--source", address, "--headless", "--report", "report.json", "--duration", "0.2"]
    assert main(run) == 1
    with pytest.raises(SystemExit):
        main([address])
    with serving("mjpeg", address):
        assert main([*run, "--wait", "--record", "a.mkv", "--record-cleaned", "b.mp4"]) == 0
    said = "".join(capfd.readouterr()) + caplog.text
    assert "Connection refused" in said and "s3cret" not in said
    assert [b"s3cret" in path.read_bytes() for path in tmp_path.iterdir()] == [False] * 3


def test_a_playlist_opens_no_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        (tmp_path / "list.m3u8").write_text(playlist)
        assert main(["--source", "list.m3u8", "--headless"]) == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_recording_poured_into_standard_input_plays_to_its_end(tmp_path):
    frames = b"".join(b"FRAME\n" + bytes([20 * number]) * 256 for number in range(5))
    report = tmp_path / "report.json"
    with command("--source", "-", "--headless", "--report", report, stdin=subprocess.PIPE) as run:
        run.communicate(b"YUV4MPEG2 W16 H16 F10:1 Cmono\n" + frames, timeout=60)
    counts = json.loads(report.read_text())
    assert run.returncode == 0 and counts["ended_by"] == "end of source"
    assert counts["frames_starting"] + counts["frames_in"] >= 3


@pytest.mark.parametrize(
    ("ending", "fault", "window"),
    [("SIGTERM", "hang", []), ("SIGINT", "compiling", ["--headless"])],
)
def test_a_signal_ends_the_run_during_a_stall_with_files_closed(tmp_path, ending, fault, window):
    video, report = tmp_path / "raw.mkv", tmp_path / "report.json"
    words = "--source", "-", "--wait", "--record", video, "--report", report, *window
    with (
        serving("y4m", "pipe:1", stdout=subprocess.PIPE) as server,
        command(*words, fault=fault, stdin=server.stdout) as run,
    ):
        eventually(lambda: video.exists() and frames_in(video))
        server.send_signal(signal.SIGSTOP)
        run.send_signal(getattr(signal, ending))
        assert run.wait(30) == 0
    counts = json.loads(report.read_text())
    assert counts["ended_by"] == ending and frames_in(video) >= counts["recordings"][0]["frames"]


def test_recordings_play_after_kill_9(tmp_path):
    videos = tmp_path / "raw.mkv", tmp_path / "cleaned.mp4"
    with command(*DEMO, "--headless", "--record", videos[0], "--record-cleaned", videos[1]):
        eventually(lambda: all(video.exists() and frames_in(video) >= 10 for video in videos))
    assert all(frames_in(video) >= 10 for video in videos)


@pytest.mark.parametrize("name", ["raw.mkv", "raw.mp4"])
def test_a_full_disk_stops_only_the_recording(tmp_path, name):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    recorder = Recorder(tmp_path / name)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        with running(FakeSource(), recorders=[recorder]) as watched:
            eventually(lambda: not recorder.thread.is_alive())
            watched.picture()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert recorder.warning == "RECORDING STOPPED: File too large"
    assert watched.report["recording_errors"] == 1 and frames_in(tmp_path / name) >= 5


@pytest.mark.parametrize("platform", ["", "no-such-plug-in"])
def test_no_screen_is_one_line(monkeypatch, platform):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    with command(*DEMO, stderr=subprocess.PIPE, text=True) as run:
        (line,) = run.communicate(timeout=60)[1].splitlines()
    assert run.returncode == 1 and "screen" in line
