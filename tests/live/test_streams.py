"""Real streams from another process, which is stopped, killed and started again."""

import os
import shutil
import signal
import socket
import time
from contextlib import ExitStack, contextmanager

import pytest

from endostream.live.shown import State
from endostream.video.sources import open_source
from tests.live.fakes import eventually, running
from tests.live.stream_server import SIZES, age, free_port, process, serving

STALL = 1.2

MEDIAMTX = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
- {{user: theatre, pass: s3cret, permissions: [{{action: publish}}, {{action: read}}]}}
paths: {{scope: }}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(params=["http", "udp", "tcp", "rtsp", "fifo"])
def camera(request, tmp_path):
    """Its address, and a way to switch it on."""
    port, kind = free_port(), request.param
    if kind == "fifo":
        os.mkfifo(path := tmp_path / "camera")
        return str(path), lambda: serving("y4m", path)
    if kind != "rtsp":
        address = f"{kind}://127.0.0.1:{port}"
        return address, lambda: serving("mjpeg" if kind == "http" else "h264", address)
    if not shutil.which("mediamtx"):
        pytest.skip("needs the RTSP server mediamtx")
    address = f"rtsp://theatre:s3cret@127.0.0.1:{port}/scope"
    (settings := tmp_path / "mediamtx.yml").write_text(MEDIAMTX.format(port=port))

    @contextmanager
    def switch_on():
        with ExitStack() as stack:
            stack.enter_context(process("mediamtx", settings, cwd=tmp_path))
            eventually(lambda: is_listening(port))
            yield stack.enter_context(serving("h264", address))

    return address, switch_on


def test_a_stream_survives_a_stall_and_a_killed_server_and_plays_no_backlog(camera):
    address, switch_on = camera
    with running(open_source(address), wait=True) as watched:
        with switch_on() as server:
            watched.picture()
            server.send_signal(signal.SIGSTOP)
            watched.state(State.NO_SIGNAL)
            time.sleep(STALL)
            server.send_signal(signal.SIGCONT)
            assert age(watched.picture()) < STALL / 2
        watched.next(lambda _: watched.pipeline.report()["disconnections"])
        with switch_on():
            watched.picture()
    assert watched.report["stalls"] >= 2
    assert "s3cret" not in str([watched.report, [shown.reason for shown in watched.seen]])


@pytest.mark.parametrize(("scheme", "kind"), [("http", "mjpeg"), ("tcp", "h264")])
def test_a_stream_that_changes_size_or_freezes(scheme, kind):
    address = f"{scheme}://127.0.0.1:{free_port()}"
    with serving(kind, address) as server, running(open_source(address), wait=True) as watched:
        assert watched.picture().frame.image.shape[1::-1] == SIZES[0]
        server.send_signal(signal.SIGUSR1)
        watched.next(lambda shown: shown.frame and shown.frame.image.shape[1::-1] == SIZES[1])
        server.send_signal(signal.SIGUSR2)
        watched.state(State.FROZEN)
    assert watched.report["size_changes"] == 1 and watched.report["freezes"] >= 1
