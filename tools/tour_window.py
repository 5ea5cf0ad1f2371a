"""Drive the real window by keys on a virtual screen, and save a picture of each view and fault.

    .venv/bin/python -m tools.tour_window FOLDER [--scale 2]

Needs xvfb, xdotool, openbox, x11-utils, x11-xserver-utils and libxss1.
The source is the demo, and a threshold whose faults can be switched on stands in for the cleaner.
"""

import argparse
import ctypes
import logging
import os
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from PIL import ImageGrab

from endostream.live.recorder import Recorder
from endostream.live.shown import State
from endostream.ui.application import application, find_screen
from endostream.ui.live_window import WindowSettings, run_in_window
from endostream.ui.picture import View
from endostream.video.demo import Demo
from tests.live.fakes import FakeCleaner, FakeSource, Watched, eventually
from tests.live.stream_server import process

SECOND_MONITOR = 1920, 0, 3840, 1080
BLANK_SECONDS = 7


def run(words):
    subprocess.run(words.split(), check=True, stdout=subprocess.DEVNULL)


def start_screen(stack):
    words = "Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "3840x1080x24"
    server = stack.enter_context(process(*words, stdout=subprocess.PIPE, text=True))
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    run("xrandr --setmonitor desk 1920/508x1080/286+0+0 screen")
    run("xrandr --setmonitor theatre 1920/508x1080/286+1920+0 none")
    run(f"xset s {BLANK_SECONDS}")
    stack.enter_context(process("openbox"))
    time.sleep(1)


def is_blanked():
    xlib, saver = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXss.so.1")
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    display, info = ctypes.c_void_p(xlib.XOpenDisplay(None)), (ctypes.c_long * 8)()
    saver.XScreenSaverQueryInfo(display, xlib.XDefaultRootWindow(display), info)
    xlib.XCloseDisplay(display)
    return info[1] & 0xFF == 1


class Tour:
    def __init__(self, watched, folder):
        self.watched, self.folder = watched, folder

    def shoot(self, name):
        time.sleep(0.35)
        ImageGrab.grab(SECOND_MONITOR).save(self.folder / f"{name}.png", compress_level=1)
        print(f"{name}: {self.window.status.text} | {self.window.message.text}")

    def run(self):
        try:
            self.watched.picture()
            (self.window,) = [w for w in application().topLevelWidgets() if w.isVisible()]
            eventually(self.window.isActiveWindow)
            assert self.window.screen().name() == "theatre"
            self.shoot("starting")
            self.watched.cleaner.fault = None
            for part in (self.views, self.pedal, self.monitors, self.faults):
                part()
            assert not is_blanked()
            run("xdotool key ctrl+q")
            eventually(lambda: self.watched.pipeline.ended_by == "quit", seconds=1)
        finally:
            self.watched.pipeline.stop()

    def cleaned(self):
        self.watched.state(State.CLEANED, seconds=40)

    def views(self):
        for number, view in enumerate(View, 1):
            self.cleaned()
            run(f"xdotool key {number}")
            if view is View.WIPE:
                run("xdotool mousemove 2880 500 mousedown 1 mousemove 3000 500 mouseup 1")
            self.shoot(view.value)
            assert self.window.picture.view is view
        assert self.window.picture.wipe > 0.55
        self.cleaned()
        run("xdotool key 2 o minus h s")
        self.shoot("outline-keys-snapshot")
        run("xdotool key o plus Escape 1")

    def pedal(self):
        picture = self.window.picture
        run("xdotool keydown b")
        time.sleep(1.2)  # X is repeating the key by now
        self.shoot("pedal-held")
        assert picture.raw_only
        run("xdotool keyup b")
        eventually(lambda: not picture.raw_only, seconds=2)
        with process("xev", stdout=subprocess.DEVNULL):
            eventually(lambda: not self.window.isActiveWindow())
            self.shoot("focus-lost")
            run("xdotool key space sleep 0.3")
            assert picture.raw_only == self.window.settings.grab_keys
        eventually(self.window.isActiveWindow)
        picture.raw_only = False

    def monitors(self):
        for name in ("desk", "theatre"):
            run("xdotool key m sleep 1")
            assert self.window.screen().name() == name and self.window.isFullScreen()

    def faults(self):
        watched = self.watched
        for fault in ("stall", "unplug", "freeze"):
            watched.pipeline.source.fault = fault
            time.sleep(0.8 if fault == "freeze" else 0.3)
            self.shoot(fault)
            assert self.window.picture.content.title == (
                "FROZEN" if fault == "freeze" else "NO SIGNAL"
            )
        watched.pipeline.source.fault = None
        for fault in ("throw", "slow", "hang"):
            self.cleaned()
            watched.cleaner.fault = fault
            watched.state(State.RAW)
            self.shoot(f"cleaner-{fault}")
            watched.cleaner.fault = None
        (recorder,) = watched.pipeline.recorders
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (recorder.paths[0].stat().st_size, limits[1]))
        eventually(lambda: not recorder.thread.is_alive())
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        self.shoot("disk-full")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", default="1", help="of a high-DPI screen")
    parser.add_argument("--grab-keys", action="store_true")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="  %(message)s")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.environ["QT_SCALE_FACTOR"] = arguments.scale
    demo, cleaner = Demo(640, 360), FakeCleaner()
    cleaner.fault = "compiling"
    with ExitStack() as stack:
        start_screen(stack)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        source = FakeSource(lambda number: demo.frame(number / 30))
        watched = Watched(source, cleaner, recorders=[Recorder(scratch / "raw.mkv")])
        monitor = find_screen("theatre")
        settings = WindowSettings(monitor=monitor, snapshots=scratch, grab_keys=arguments.grab_keys)
        tour = stack.enter_context(ThreadPoolExecutor(1)).submit(
            Tour(watched, arguments.folder).run
        )
        run_in_window(watched.pipeline, settings)
        tour.result()
    print("the tour passed")


if __name__ == "__main__":
    main()
