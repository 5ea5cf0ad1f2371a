"""Measure the delay that each --output adds, up to when a real reader holds the whole picture.

    python -m tools.benchmark_outputs
    python -m tools.benchmark_outputs --size 1280x720 --fps 60

The clock starts where the window would get the frame. No cleaner runs. It needs ffmpeg, g++,
libopenigtlink-dev and openigtlink-examples; for GStreamer, gstreamer1.0-tools and -plugins-bad.
"""

import argparse
import itertools
import logging
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import numpy as np

from endostream.cli.options import size
from endostream.live.output import Output
from endostream.live.shown import Shown, State
from endostream.video.capture import Captured
from endostream.video.demo import demo_frames
from endostream.video.outlets import open_outlet
from tests.live import readers
from tests.live.stream_server import free_port, process

BITS, SETTLING, MEASURED = 8, 45, 90  # frames


def play(output: Output, clip: list[np.ndarray], fps: float) -> Iterator[float]:
    """Hand frames over at their pace, each with its number as a bar code; yield each moment."""
    start = time.monotonic()
    for number, image in zip(range(SETTLING + MEASURED), itertools.cycle(clip + clip[::-1])):
        for bit, bar in enumerate(np.array_split(image[-32:], BITS, axis=1)):
            bar[:] = 255 * (number >> bit & 1)
        time.sleep(max(0, start + number / fps - time.monotonic()))
        now = time.monotonic()
        output.on_shown(Shown(State.RAW, now, now + 1, Captured(image, now, 1 / fps)))
        yield now


def number_in(image: np.ndarray) -> int:
    middles = ((np.arange(BITS) + 0.5) * image.shape[1] / BITS).astype(int)
    return int((image[-16, middles, 1] > 128) @ (1 << np.arange(BITS)))


@contextmanager
def opened(address: str) -> Iterator[Output]:
    output = Output(open_outlet(address))
    yield output
    output.finish()
    output.thread.join()


def delays_to_program(address: str, words: list[str], clip: list, fps: float) -> list[float]:
    handed, delays = [], []
    with opened(address) as output, readers.reading(words, clip[0].shape[1::-1]) as (_, frames):
        for moment in play(output, clip, fps):
            handed.append(moment)
            while frames:
                arrival, image = frames.popleft()
                if SETTLING <= (number := number_in(image)) < len(handed):
                    delays.append(arrival - handed[number])
    return delays


def delays_to_reference_client(folder: Path, clip: list, fps: float) -> list[float]:
    """It prints each message's time, and later, if the checksum holds, the image's name."""
    client, port, delays = readers.built_reference_client(folder), free_port(), []

    def read() -> None:
        for line in reader.stderr:
            if line.startswith("Time stamp"):
                stamp = float(line.split()[-1])
            elif line.startswith("Device Name"):
                delays.append(time.time() - stamp)

    with (
        opened(f"igtl://:{port}") as output,
        process(client, "127.0.0.1", str(port), stderr=subprocess.PIPE, text=True) as reader,
    ):
        Thread(target=read, daemon=True).start()
        list(play(output, clip, fps))
    return delays[-MEASURED:]


def say(name: str, delays: list[float]) -> None:
    median, high = 1000 * np.percentile(delays or [np.nan], (50, 95))
    print(f"{name:38} median {median:5.1f} ms, 95 % within {high:5.1f} ms, {len(delays)} frames")


def main() -> None:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--size", type=size, default=(1920, 1080), metavar="WxH")
    parser.add_argument("--fps", type=float, default=30)
    arguments = parser.parse_args()
    logging.disable()
    video = list(itertools.islice(demo_frames(*arguments.size), 20)), arguments.fps
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(pipe := f"{folder}/pipe")
        say("pipe, FFmpeg", delays_to_program(pipe, readers.ffmpeg(pipe), *video))
        if shutil.which("gst-launch-1.0"):
            say("pipe, GStreamer", delays_to_program(pipe, readers.gstreamer(pipe), *video))
        url = f"udp://127.0.0.1:{free_port()}"
        for flags in ("", "-fflags +noparse+nofillin"):
            words = readers.ffmpeg(url, f"-localaddr 127.0.0.1 {flags}")
            say(f"UDP, FFmpeg {flags}", delays_to_program(url, words, *video))
        say("OpenIGTLink, its C++ library", delays_to_reference_client(Path(folder), *video))


if __name__ == "__main__":
    main()
