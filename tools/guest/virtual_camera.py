"""`--output` to v4l2loopback, read back by FFmpeg."""

import statistics
import subprocess
import time
from contextlib import contextmanager

from endostream.errors import EndostreamError
from endostream.live.output import Output
from endostream.video.outlets import open_outlet
from tests.live import readers
from tests.live.fakes import FakeSource, eventually, running
from tests.live.test_command import command
from tests.live.test_outputs import SIZE, scene, shows, state_of

DEVICE = "/dev/video10"


def set_up():
    subprocess.run(["rmmod", "v4l2loopback"], stderr=subprocess.DEVNULL)
    options = ["video_nr=10", "exclusive_caps=1"]
    subprocess.run(["insmod", "/modules/v4l2loopback.ko", *options], check=True)


def reading():
    return readers.reading(readers.ffmpeg(DEVICE, "-f v4l2"), SIZE)


@contextmanager
def feeding(source, size=None):
    output = Output(open_outlet(DEVICE), size)
    with running(source, outputs=[output]) as watched:
        eventually(lambda: output.report()["frames"] or output.error)
        yield watched
    output.thread.join()


def check_a_reader_sees_cleaned_then_raw_then_a_card():
    source = FakeSource(scene)
    with feeding(source) as watched, reading() as (_, frames):
        shows(frames, "cleaned")
        time.sleep(1)
        arrivals, handed = list(frames), [shown.time for shown in watched.seen.copy()]
        first_drawn = watched.seen[-1].frame.image[-1, :, 0].argmax() - len(handed) + 1
        watched.cleaner.fault = "throw"
        shows(frames, "raw")
        source.fault = "unplug"
        shows(frames, "card")
    delays = [at - handed[(image[-1, :, 0] > 100).argmax() - first_drawn] for at, image in arrivals]
    return f"{1000 * statistics.median(delays):.0f} ms of the emulator's time"


def check_a_second_writer_is_refused_and_a_later_one_is_not():
    with feeding(FakeSource(scene)):
        try:
            open_outlet(DEVICE)
            raise AssertionError("it opened")
        except EndostreamError as error:
            assert "another program feeds it" in str(error)
    with feeding(FakeSource(scene)) as watched:
        assert not watched.pipeline.outputs[0].error


def check_a_reader_that_stays_gets_a_blank_after_a_kill_and_then_the_next_run():
    words = "--source", "demo", "--size", "320x180", "--headless", "--output", DEVICE
    with command(*words) as run:
        eventually(lambda: b"YU12" in formats(), 120)
        with reading() as (_, frames):
            eventually(lambda: frames)
            run.kill()
            killed = time.monotonic()
            eventually(lambda: (frames[-1][1] == frames[-1][1][0, 0]).all())
            blank = frames[-1][0] - killed
            with feeding(FakeSource(scene), (640, 360)) as watched:
                assert "holds it at 320x180" in watched.pipeline.outputs[0].error
            with feeding(FakeSource(scene)):
                shows(frames, "cleaned")
            eventually(lambda: state_of(frames[-1][1]) == "card")
    return f"blank after {blank:.2f} s"


def formats():
    time.sleep(0.2)
    words = ["v4l2-ctl", "-d", DEVICE, "--list-formats"]
    return subprocess.run(words, capture_output=True).stdout
