import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

from endostream.cli import main
from endostream.live.output import Output
from endostream.live.shown import Shown, State
from endostream.video.capture import Captured
from endostream.video.outlets import open_outlet
from tests.live import readers
from tests.live.fakes import FILL, FakeCleaner, FakeSource, eventually, running
from tests.live.stream_server import free_port, process
from tests.live.test_command import DEMO, command

SIZE = 320, 180
TISSUE = 200, 60, 50


def scene(number, width=SIZE[0], height=SIZE[1]):
    image = np.full((height, width, 3), TISSUE, np.uint8)
    image[height // 3 : -height // 3, width // 3 : -width // 3] = 255
    image[-4:, : number % width] = 0
    return image


def state_of(image):
    def is_near(pixel, colour):
        return np.abs(pixel.astype(int) - colour).max() < 8

    middle, side = image[len(image) * 5 // 8, [image.shape[1] // 2, -8]]
    if image[len(image) // 2 :].max() < 8 and image[..., 0].max() > 150:
        return "card"
    if is_near(side, TISSUE) and image[:4, :30].mean() < 60:  # under its label
        return "cleaned" if is_near(middle, FILL) else "raw" if is_near(middle, 255) else None
    return None


def shows(frames, state):
    since = time.monotonic() - 0.1
    return eventually(lambda: frames and frames[-1][0] > since and state_of(frames[-1][1]) == state)


def needs(*program):
    if not shutil.which(program[0]) or subprocess.run(program, capture_output=True).returncode:
        pytest.skip(f"needs {' '.join(program)} to work")


def chain(kind, folder):
    """An address for --output, and a way to start its reader."""
    port, pipe = free_port(), folder / "a pipe"
    os.mkfifo(pipe)
    if kind == "igtl":
        return f"igtl://:{port}", lambda: readers.reading_openigtlink(port)
    if kind == "pipe to gstreamer":
        needs("gst-inspect-1.0", "y4mdec")
        return str(pipe), lambda: readers.reading(readers.gstreamer(pipe), SIZE)
    needs("ffmpeg", "-version")
    address = f"udp://127.0.0.1:{port}" if kind == "udp" else str(pipe)
    words = readers.ffmpeg(address, "-localaddr 127.0.0.1" if kind == "udp" else "")
    return address, lambda: readers.reading(words, SIZE)


@pytest.mark.parametrize("kind", ["pipe", "pipe to gstreamer", "udp", "igtl"])
def test_a_real_reader_sees_cleaned_then_raw_then_a_card_and_never_a_held_frame(kind, tmp_path):
    source = FakeSource(scene)
    address, start = chain(kind, tmp_path)
    output = Output(open_outlet(address))
    with start() as (_, frames):
        with running(source, outputs=[output]) as watched:
            shows(frames, "cleaned")
            watched.cleaner.fault = "throw"
            shows(frames, "raw")
            source.fault = "unplug"
            shows(frames, "card")
            source.fault = None
            shows(frames, "raw")
            ended = time.monotonic()
        eventually(lambda: frames[-1][0] > ended and state_of(frames[-1][1]) == "card")


def test_the_reference_library_accepts_the_images_and_their_checksums(tmp_path):
    if not (readers.REFERENCE_CLIENT.exists() and shutil.which("g++")):
        pytest.skip("needs g++, libopenigtlink-dev and openigtlink-examples")
    client, port = readers.built_reference_client(tmp_path), free_port()
    with (
        running(FakeSource(scene), outputs=[Output(open_outlet(f"igtl://:{port}"))]),
        process(client, "127.0.0.1", str(port), stderr=subprocess.PIPE, text=True) as reader,
    ):
        said = " ".join("".join(reader.stderr.readline() for _ in range(12)).split())
    assert "Device Name : endostream" in said and "Dimensions : (320, 180, 1)" in said


def test_a_stopped_reader_holds_up_nothing_and_a_new_one_takes_its_place(tmp_path):
    address, start = chain("pipe", tmp_path)
    output = Output(open_outlet(address))
    with running(FakeSource(scene), outputs=[output]) as watched:
        eventually(lambda: "nothing reads it" in output.warning)
        with start() as (program, frames):
            shows(frames, "cleaned")
            program.send_signal(signal.SIGSTOP)
            eventually(lambda: output.report()["frames_missed"] > 15)
            watched.state(State.CLEANED)
        eventually(lambda: "nothing reads it" in output.warning)
        with start() as (_, frames):
            shows(frames, "cleaned")
            assert not output.warning


def test_a_deaf_client_is_dropped_and_holds_up_no_other():
    port = free_port()
    server = open_outlet(f"igtl://:{port}")
    with (
        running(FakeSource(scene), outputs=[Output(server)]),
        socket.create_connection(("127.0.0.1", port)),
        readers.reading_openigtlink(port) as (_, frames),
    ):
        eventually(lambda: any(client.replaced > 15 for client in list(server.clients)))
        shows(frames, "cleaned")
        eventually(lambda: len(server.clients) == 1)


def test_nothing_is_bound_beyond_loopback():
    outputs = [Output(open_outlet(f"{scheme}://:{free_port()}")) for scheme in ("igtl", "udp")]
    with running(FakeSource(scene), outputs=outputs):
        eventually(lambda: all(output.report()["frames"] for output in outputs))
        bound = {(each.type, each.laddr.ip) for each in psutil.Process().net_connections()}
    assert bound == {(socket.SOCK_STREAM, "127.0.0.1"), (socket.SOCK_DGRAM, "127.0.0.1")}


class Collected(list):
    name = "a list"

    def send(self, image, time, rate):
        self.append(image)

    def close(self):
        pass


@contextmanager
def collecting(*settings):
    output = Output(sent := Collected(), *settings)

    def show(image, lasting=60, **details):
        count, now = len(sent), time.monotonic()
        output.on_shown(Shown(State.RAW, now, now + lasting, Captured(image, now, **details)))
        return eventually(lambda: sent[count:])[0]

    yield output, show, sent
    output.finish()


def test_a_frame_gives_way_to_the_card_even_if_the_pipeline_dies():
    with collecting() as (_, show, sent):
        assert state_of(show(scene(0), lasting=0.3)) == "raw"
        eventually(lambda: len(sent) > 3)
        assert {state_of(image) for image in sent[1:]} == {"card"}


def test_the_size_stays_and_shapes_stay_true():
    with collecting() as (_, show, _):
        assert show(scene(0, 161, 181), aspect=Fraction(2)).shape == (180, 322, 3)
        lit = show(scene(0, 90, 90)).any(axis=2)
        assert lit.shape == (180, 322) and lit[90].sum() == lit[:, 240].sum() == 180


def test_with_a_size_the_card_goes_out_before_the_source_has_come():
    with collecting(SIZE, True) as (output, _, sent):
        output.on_shown(Shown(State.NO_SIGNAL, 0, 0))
        assert state_of(eventually(lambda: sent[:])[0]) == "card"


def test_standard_output_carries_only_video_and_the_run_ends_with_its_reader(tmp_path):
    outputs = "--output", "-", "--report", tmp_path / "report.json"
    with command(*DEMO, "--headless", *outputs, stdout=subprocess.PIPE) as run:
        with av.open(run.stdout) as stream:
            sizes = [(f.width, f.height) for f, _ in zip(stream.decode(), range(5), strict=False)]
        run.stdout.close()
        assert run.wait(30) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert sizes == [SIZE] * 5 and report["ended_by"] == "no reader"


def test_a_window_with_two_outputs_quits_though_one_is_never_read(tmp_path):
    outputs = "--output", "-", "--output", f"udp://:{free_port()}"
    words = *DEMO, *outputs, "--duration", "0.5", "--report", tmp_path / "report.json"
    with command(*words, stdout=subprocess.PIPE) as run:
        assert run.wait(60) == 0
    pipe, udp = json.loads((tmp_path / "report.json").read_text())["outputs"]
    assert pipe["frames"] == 0 < udp["frames"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["out.mp4"], "--record-cleaned writes a file"),
        (["rtmp://user:s3cret@127.0.0.1/a"], "--output takes"),
        (["udp://127.0.0.1"], "give only a host and port"),
        (["udp://127.0.0.1:5000?localaddr=x"], "give only a host and port"),
        (["igtl://127.0.0.1:99999"], "give only a host and port"),
        (["igtl://:TAKEN"], "Address already in use"),
        (["/dev/video63"], "modprobe v4l2loopback"),
        (["/dev/null"], "not a virtual camera"),
        (["udp://:5000", "--output", "udp://:5000"], "is also another output"),
        (["-", "--report", "/dev/stdout"], "is also the report"),
        (["/dev/video63", "--source", "63"], "is also the source"),
    ],
)
def test_a_bad_output_gets_one_line_and_leaves_nothing(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("endostream.cleaning.Cleaner", FakeCleaner)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = [word.replace("TAKEN", str(taken.getsockname()[1])) for word in words]
        assert main([*DEMO, "--headless", "--record", "new.mkv", "--output", *words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and "s3cret" not in line and not any(Path().iterdir())
