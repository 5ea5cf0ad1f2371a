"""tools/check_in_guest runs the unit under a real systemd."""

import os
import shutil
import signal
import socket
import subprocess

import pytest

from endostream.cli import main
from endostream.machine.autostart import places
from tests.live.test_command import DEMO, command


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("checker", "index"), [("systemd-analyze --user verify", 0), ("desktop-file-validate", 1)]
)
def test_the_systems_own_checkers_accept_the_files(checker, index):
    if not shutil.which(checker.split()[0]):
        pytest.skip(f"needs {checker}")
    assert main(["autostart", "--", "--source", "/dev/video0", "--full-screen"]) == 0
    done = subprocess.run([*checker.split(), places()[index]], capture_output=True, text=True)
    assert done.returncode == 0 and "endostream" not in done.stdout + done.stderr


def test_the_users_words_stay_words_and_stay_private():
    assert main(["autostart", "--", "--source", 'rtsp://a:%h$HOME"\\\nUser=x@127.0.0.1/']) == 0
    unit = places()[0]
    wanted = r'"--source" "rtsp://a:%%h$$HOME\x22\x5c\x0aUser=x@127.0.0.1/" "--wait"'
    assert f"{wanted}\n" in unit.read_text() and unit.stat().st_mode & 0o077 == 0


def test_a_set_up_is_replaced_or_removed_only_when_asked(capsys):
    assert main(["autostart", "--", "--source", "1"]) == 0
    assert main(["autostart", "--", "--source", "2"]) == 1
    assert "--overwrite" in capsys.readouterr().err and '"1"' in places()[0].read_text()
    assert main(["autostart", "--overwrite", "--", "--source", "2"]) == 0
    assert '"2"' in places()[0].read_text()
    assert main(["autostart", "--remove"]) == 0 and not any(path.exists() for path in places())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a source"),
        ([*DEMO, "--record", "case.mkv"], "--record does not suit"),
        ([*DEMO, "--profile", "laproscope"], "nor one of"),
        ([*DEMO, "--weights", "none.safetensors"], "cannot read the weights"),
    ],
)
def test_what_would_fail_at_boot_is_refused_now(capsys, words, cause):
    assert main(["autostart", "--", *words]) == 1
    assert cause in capsys.readouterr().err and not any(path.exists() for path in places())


def test_the_window_tells_systemd_that_it_lives(monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0endostream-test-{os.getpid()}")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@endostream-test-{os.getpid()}")
        with command(*DEMO) as run:
            messages = (systemd.recv(99) for _ in range(100))
            assert b"READY=1\nWATCHDOG=1\nWATCHDOG_USEC=2000000" in messages
            run.send_signal(signal.SIGTERM)
            assert run.wait(30) == 0
