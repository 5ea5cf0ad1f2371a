"""Other people's programs, reading an output on loopback. Each gives RGB frames."""

import shlex
import subprocess
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pyigtl

from tests.live.stream_server import process

REFERENCE_CLIENT = Path("/usr/share/doc/openigtlink-examples/examples/Receiver/ReceiveClient.cxx")
QUICK = "-flags low_delay -threads 1 -probesize 32 -analyzeduration 0"


def ffmpeg(address, options=""):
    output = "-fps_mode passthrough -threads 1 -f rawvideo -pix_fmt rgb24 -flush_packets 1 -"
    return shlex.split(f"ffmpeg -nostdin {QUICK} {options} -i {shlex.quote(address)} {output}")


def gstreamer(pipe):
    steps = "fdsrc blocksize=65536 ! y4mdec ! videoconvert ! video/x-raw,format=RGB"
    return ["sh", "-c", f'exec gst-launch-1.0 -q {steps} ! fdsink sync=false <"$0"', pipe]


@contextmanager
def reading(command, size):
    """Yield the program, and its latest frames, each with the time when it had come whole."""
    frames, (width, height) = deque(maxlen=20), size

    def read():
        while len(data := program.stdout.read(3 * width * height)) == 3 * width * height:
            frames.append((time.monotonic(), np.frombuffer(data, "u1").reshape(height, width, 3)))

    with process(*command, stdout=subprocess.PIPE, pipesize=1 << 20) as program:
        thread = Thread(target=read)
        thread.start()
        try:
            yield program, frames
        finally:
            program.kill()
            thread.join()


@contextmanager
def reading_openigtlink(port):
    frames, stop = deque(maxlen=20), Event()

    def read():
        while not stop.wait(0.002):
            frames.extend((time.monotonic(), m.image[0]) for m in client.get_latest_messages())

    client, thread = pyigtl.OpenIGTLinkClient(port=port), Thread(target=read)
    thread.start()
    try:
        yield client, frames
    finally:
        stop.set()
        thread.join()
        client.stop()


def built_reference_client(folder):
    """OpenIGTLink's own example, on the C++ library that 3D Slicer and PLUS are built on."""
    program = folder / "ReceiveClient"
    words = ["-w", "-I/usr/include/openigtlink", "-lOpenIGTLink", "-o", program]
    subprocess.run(["g++", REFERENCE_CLIENT, *words], check=True)
    return program
