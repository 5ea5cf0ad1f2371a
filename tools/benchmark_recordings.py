"""Time `endostream clean` through the command, and the player's opening and seeking.

examples:
  python tools/benchmark_recordings.py
  python tools/benchmark_recordings.py stages review --footage case.mp4

The inputs are made once, from the demo or from --footage, and kept in --folder.
"""

import argparse
import itertools
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from endostream.cleaning import Cleaner
from endostream.nets.geometry import Geometry
from endostream.recordings.frames import Decoded, clean_frame
from endostream.recordings.jobs import Settings
from endostream.recordings.opening import open_recording
from endostream.recordings.plan import plan_one
from endostream.recordings.playhead import Playhead
from endostream.recordings.worker import Worker
from endostream.recordings.writers import VideoWriter
from endostream.video.colour import AS_TAGGED, from_rgb, to_rgb
from endostream.video.demo import Demo

HD, UHD = (1920, 1080), (3840, 2160)
SECONDS = 4  # of the short clip
SEEK_TARGET_MS = 300


class Inputs:
    def __init__(self, folder: Path, footage: Path | None) -> None:
        self.folder, self._footage = folder, footage

    def image(self) -> Path:
        return self._made("small.png", lambda path: _save(path, next(self._pictures((640, 480)))))

    def stills(self) -> Path:
        def make(folder: Path) -> None:
            folder.mkdir()
            dice, pictures = random.Random(0), self._pictures((1280, 720))
            for number, picture in zip(range(1000), pictures, strict=False):
                size = dice.randint(320, 1280), dice.randint(240, 960)
                name = f"{number}.{dice.choice(['jpg', 'jpg', 'png'])}"
                _save(folder / name, cv2.resize(picture, size))

        return self._made("stills", make)

    def clip(self, size: tuple[int, int] = HD, rate: int = 30, crf: int = 20) -> Path:
        def make(path: Path) -> None:
            with av.open(path, "w") as container:
                options = {"preset": "veryfast", "crf": str(crf), "g": str(2 * rate)}
                stream = container.add_stream("libx264", rate, options)
                stream.width, stream.height = size
                for picture in itertools.islice(self._pictures(size), SECONDS * rate):
                    container.mux(stream.encode(from_rgb(picture)))
                container.mux(stream.encode(None))

        return self._made(f"{size[1]}p{rate}-crf{crf}.mp4", make)

    def repeated(self, clip: Path, times: int) -> Path:
        def make(path: Path) -> None:
            with av.open(clip) as source, av.open(path, "w") as container:
                stream = container.add_stream_from_template(video := source.streams.video[0])
                length = round(SECONDS / (video.time_base or Fraction(1)))
                for lap in range(times):
                    source.seek(0)
                    for packet in source.demux(video):
                        if packet.pts is not None and packet.dts is not None:
                            packet.pts += lap * length
                            packet.dts += lap * length
                            packet.stream = stream
                            container.mux(packet)

        return self._made(f"{times}x-{clip.name}", make)

    def _made(self, name: str, make: Callable[[Path], None]) -> Path:
        if not (path := self.folder / name).exists():
            make(unfinished := path.with_name(f"{os.getpid()}-{name}"))
            unfinished.rename(path)
        return path

    def _pictures(self, size: tuple[int, int]) -> Iterator[np.ndarray]:
        if self._footage is None:
            yield from map(Demo(*size).frame, itertools.count(0, 1 / 30))
        while self._footage:
            with open_recording(self._footage) as recording:
                yield from (cv2.resize(to_rgb(frame), size) for frame in recording.frames())


def _save(path: Path, picture: np.ndarray) -> None:
    cv2.imwrite(str(path), picture[..., ::-1])


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


now = time.perf_counter


def timed(action: Callable[[], object]) -> float:
    began = now()
    action()
    return now() - began


def through_the_command(title: str, source: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        words = ["-m", "endostream", "clean", str(source), f"{scratch}/out{source.suffix}"]
        began = now()
        command, peak = psutil.Popen([sys.executable, *words], stdout=subprocess.DEVNULL), 0
        while (status := command.poll()) is None:
            peak = max(peak, command.memory_info().rss)
            time.sleep(0.02)
        seconds = now() - began
    if status:
        sys.exit(f"{title}: the command failed")
    pace = f", {count / seconds:.1f} a second" * (count > 1)
    print(f"{title}: {seconds:.1f} s{pace}, {peak / 1e6:.0f} MB at most")


def stills(folder: Path) -> None:
    sizes = {cv2.imread(str(path)).shape[:2] for path in folder.iterdir()}
    engines = {Geometry.of(*size).cells for size in sizes}
    through_the_command(f"1,000 stills, {len(sizes)} sizes, {len(engines)} engines", folder, 1000)


def stages(source: Path) -> None:
    """Each stage alone, on frames held in memory, and then the three together."""
    cleaner, scratch = Cleaner(), Path(tempfile.mkdtemp())
    cleaner.prepare(*reversed(HD))
    with open_recording(source) as recording:
        decode = timed(lambda: sum(1 for f in recording.frames() if Decoded.of(f, AS_TAGGED)))
        raws = [Decoded.of(frame, AS_TAGGED) for frame in recording.frames()]
        clean = timed(lambda: sum(1 for raw in raws if cleaner(raw.rgb, time=raw.frame.time)))
        cleaned = [clean_frame(cleaner, raw, recording.presentation) for raw in raws]
        with VideoWriter(scratch / "alone.mp4", recording, "") as writer:
            encode = timed(lambda: ([writer.write(c.frame()) for c in cleaned], writer.finish()))
    del raws[:], cleaned[:]
    job = plan_one(source, scratch / "together.mp4", Settings())
    whole = timed(lambda: list(Worker(cleaner, Settings()).run([job])))
    shutil.rmtree(scratch)
    alone = f"decode {decode:.2f} + clean {clean:.2f} + encode {encode:.2f}"
    print(f"stages: {alone} = {decode + clean + encode:.2f} s alone, {whole:.2f} s together")


def review(source: Path) -> None:
    """Each seek's time, less that of decoding alone from the frame's keyframe."""
    cleaner, dice, extra = Cleaner(), random.Random(0), []
    cleaner.prepare(*reversed(HD))
    began = now()
    with open_recording(source) as recording:
        playhead = Playhead(recording, cleaner, AS_TAGGED)
        playhead.at(0)
        opening = now() - began
        with open_recording(source) as plain:
            for target in (dice.uniform(0, recording.end) for _ in range(20)):
                decoding = timed(lambda t=target: next(f for f in plain.frames(t) if f.time > t))
                extra.append(1000 * (timed(lambda t=target: playhead.at(t)) - decoding))
    seeks = f"{statistics.median(extra):.0f} ms at the median, {max(extra):.0f} at most"
    print(f"{source.name}: first frame in {opening:.2f} s; seeks {seeks} (target {SEEK_TARGET_MS})")


def cases(inputs: Inputs) -> dict[str, Callable[[], None]]:
    frames = 30 * SECONDS
    return {
        "image": lambda: through_the_command("a 640×480 image", inputs.image(), 1),
        "stills": lambda: stills(inputs.stills()),
        "short": lambda: through_the_command("4 s of 1080p", inputs.clip(), frames),
        "long": lambda: through_the_command(
            "40 s of 1080p", inputs.repeated(inputs.clip(), 10), 10 * frames
        ),
        "4k": lambda: through_the_command("4 s of 4K", inputs.clip(UHD), frames),
        "stages": lambda: stages(inputs.clip()),
        "review": lambda: review(inputs.repeated(inputs.clip(), 10)),
        "review60": lambda: review(inputs.repeated(inputs.clip(rate=60), 10)),
        "two-hours": lambda: review(inputs.repeated(inputs.clip(crf=40), 7200 // SECONDS)),
    }


def main() -> None:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    names = list(cases(Inputs(Path(), None)))
    parser.add_argument("cases", nargs="*", help=f"default: all of {' '.join(names)}")
    parser.add_argument("--footage", type=Path, help="a recording to make the inputs from")
    parser.add_argument("--folder", type=Path, help="default: a temporary one")
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    arguments = parser.parse_args()
    if arguments.cpu_time:
        global now
        now = processor_seconds
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"no such case: {' '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.cases or names:
            cases(Inputs(folder, arguments.footage))[name]()


if __name__ == "__main__":
    main()
