"""`endostream autostart` under systemd's user manager, with an offscreen window."""

import configparser
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

from endostream.cli import main as endostream
from endostream.machine.autostart import places
from tests.live.fakes import eventually

ODD_NAME = '/tmp/%h $HOME "é" \\ ;\nx'


def systemctl(*words):
    time.sleep(1)
    done = subprocess.run(["systemctl", "--user", *words], capture_output=True, text=True)
    return done.stdout.strip()


def state(name):
    return systemctl("show", "--value", "-p", name, "endostream")


def set_up():
    subprocess.run(["mount", "-t", "cgroup2", "none", "/sys/fs/cgroup"], check=True)
    Path("/run/systemd/system").mkdir(parents=True)
    os.environ.update(XDG_RUNTIME_DIR="/run", QT_QPA_PLATFORM="offscreen")
    subprocess.Popen(["/usr/lib/systemd/systemd", "--user", "--log-target=null"])
    eventually(lambda: systemctl("is-system-running") in ("running", "degraded"))


def launch(section):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(places()[1])
    subprocess.run(shlex.split(entry[section]["Exec"]), check=True, stderr=subprocess.DEVNULL)


def running_after(earlier):
    """The process that follows `earlier`, once it has cleaned a frame."""
    eventually(lambda: state("MainPID") not in ("0", str(earlier)), 120)
    eventually(lambda: (state("ActiveState"), state("WatchdogUSec")) == ("active", "2s"), 120)
    return int(state("MainPID"))


def check_the_entry_starts_the_unit_which_outlives_a_crash_and_a_hang():
    words = ["--source", "demo", "--size", "64x48", "--snapshots", ODD_NAME]
    assert endostream(["autostart", "--", *words]) == 0
    unit = places()[0]
    unit.write_text(unit.read_text().replace('"-P" "-m" "endostream"', "-m tests.live.command"))
    os.environ["DISPLAY"] = ":7"
    launch("Desktop Entry")
    first = running_after(None)
    assert Path(f"/proc/{first}/cmdline").read_text().split("\0")[3:-2] == words
    assert "DISPLAY=:7" in Path(f"/proc/{first}/environ").read_text().split("\0")
    time.sleep(4)
    assert int(state("MainPID")) == first, "a sound display was restarted"
    os.kill(first, signal.SIGKILL)
    second = running_after(first)
    os.kill(second, signal.SIGSTOP)
    hung = time.monotonic()
    eventually(lambda: not Path(f"/proc/{second}").exists())
    took = time.monotonic() - hung
    running_after(second)
    launch("Desktop Action stop")
    assert (state("ActiveState"), state("Result")) == ("inactive", "success")
    return f"a hung window was killed after {took:.1f} s"
