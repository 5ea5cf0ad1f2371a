import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tests.installed.environment import Environment

NO_NETWORK = ["unshare", "--map-root-user", "--net"]
TRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-e", "trace=socket,open,openat,creat"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, request):
    return Environment(tmp_path_factory.mktemp("installed"), request.config.getoption("--install"))


@pytest.fixture(scope="module")
def home(tmp_path_factory, engine_cache):
    home = tmp_path_factory.mktemp("home")
    yield home
    for engine in home.glob(".cache/endostream/*.engine"):
        shutil.copy(engine, engine_cache)


@pytest.fixture
def traced(installed, home, tmp_path):
    """Run an installed program under strace, with no network, a fresh home and `CI` unset."""
    if subprocess.run([*NO_NETWORK, *TRACE, "true"], capture_output=True).returncode:
        pytest.skip("needs strace, and leave to make a network namespace")
    log, folder = tmp_path / "trace", tmp_path / "work"
    folder.mkdir()
    path = f"{installed.python.parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "QT_QPA_PLATFORM": "offscreen"}

    def run(*words, status=0):
        command = [*NO_NETWORK, *TRACE, "-o", log, *words]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        calls = log.read_text(errors="replace")
        return SimpleNamespace(
            said=done.stdout + done.stderr,
            sockets=re.findall(r"socket\(AF_(?:INET|PACKET).*", calls),
            written=set(re.findall(r'"(.*)", O_(?:WRONLY|RDWR)', calls)),
        )

    run.folder = folder
    return run
