"""Remove glare from live endoscope or microscope video. Research software, not a medical device.

examples:
  endostream --source demo
  endostream --write-demo demo.mp4
  endostream --source /dev/video0 --full-screen 2 --wait --record case.mkv
  endostream --source rtsp://camera/stream --profile laparoscope
  endostream --source clip.mp4 --headless --report report.json
  endostream --source /dev/video0 --output udp://127.0.0.1:5000 --output igtl://
"""

from __future__ import annotations

import argparse
import atexit
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from endostream.cli import options
from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.signals import handling

if TYPE_CHECKING:
    from endostream.live.output import Output
    from endostream.live.pipeline import Pipeline
    from endostream.live.recorder import Content, Recorder

log = logging.getLogger(__name__)

Writer = TypeVar("Writer", "Recorder", "Output")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = options.add_source_options(parser)
    source.add_argument(
        "--wait", action="store_true", help="wait for a source that is not there yet"
    )
    options.add_cleaner_options(parser)
    _add_window_options(parser.add_argument_group("window").add_argument)
    _add_output_options(parser.add_argument_group("outputs").add_argument)
    _add_run_options(parser.add_argument_group("running and recording").add_argument)


def _add_window_options(add: Callable[..., object]) -> None:
    add("--headless", action="store_true", help="run with no window")
    add("--view", choices=("side-by-side", "cleaned", "inset", "wipe"), default="side-by-side")
    add("--full-screen", nargs="?", const="1", metavar="MONITOR", help="by number from 1, or name")
    add("--pedal-key", metavar="KEY", help="one more key that shows raw, such as F13 or PgDown")
    add("--grab-keys", action="store_true", help="take all keys, even without the focus (X11)")
    add("--snapshots", type=Path, default=Path(), metavar="DIR", help="default: this folder")


def _add_output_options(add: Callable[..., object]) -> None:
    add(
        "--output",
        dest="outputs",
        action="append",
        default=[],
        metavar="TO",
        help="also send the cleaned video to a virtual camera (/dev/video10), udp://HOST:PORT, "
        "igtl://[HOST][:PORT], a named pipe, or - for standard output; give it again for more",
    )
    add("--output-size", type=options.size, metavar="WxH", help="default: the first frame's")


def _add_run_options(add: Callable[..., object]) -> None:
    add("--duration", type=options.positive, metavar="SECONDS", help="counted from the first frame")
    add("--compile-first", action="store_true", help="show nothing until the engine is ready")
    add("--report", type=Path, metavar="FILE", help="write counts and latencies as JSON")
    add("--record", type=Path, metavar="FILE", help="save the raw video: .mkv, .mp4, .mov or .ts")
    add("--record-cleaned", type=Path, metavar="FILE", help="save the cleaned video")
    add("--record-side-by-side", type=Path, metavar="FILE", help="save both in one picture")
    add("--write-demo", type=Path, metavar="FILE", help="write the demo as a video, and exit")


def run(arguments: argparse.Namespace) -> int:
    return _write_demo(arguments) if arguments.write_demo else _run_live(arguments)


def _write_demo(arguments: argparse.Namespace) -> int:
    from endostream.live.demo_video import write_demo_video

    if arguments.source not in (None, "demo"):
        raise EndostreamError("--write-demo takes no other source; see --record-side-by-side")
    cleaner, mode = options.cleaner_maker(arguments)(), options.profile_with_mode(arguments).mode
    write_demo_video(arguments.write_demo, cleaner, mode, arguments.duration or 8)
    print(f"wrote {arguments.write_demo.absolute()}")
    return 0


def _run_live(arguments: argparse.Namespace) -> int:
    source = options.chosen_source(arguments)
    from endostream.live.pipeline import Pipeline
    from endostream.video.stamp import stamp

    _check_report_path(arguments)
    _check_outputs(arguments)
    show = Pipeline.run if arguments.headless else _window_runner(arguments)
    cleaner, status = options.cleaner_maker(arguments)(), 1
    with _writers(arguments, stamp(cleaner.weights_id)) as (recorders, outputs):
        pipeline = Pipeline(
            source,
            cleaner,
            recorders=recorders,
            outputs=outputs,
            duration=arguments.duration,
            wait=arguments.wait,
            compile_first=arguments.compile_first,
        )
        try:
            with _in_charge(pipeline):
                show(pipeline)
            status = _sum_up(pipeline.report())
        finally:
            if pipeline.is_stuck:
                atexit.register(_leave_if_stuck, pipeline, status)
            _write_report(arguments.report, pipeline.report())
    return status


def _leave_if_stuck(pipeline: Pipeline, status: int) -> None:
    """Tearing Python down under a thread that is still inside a library can crash or hang."""
    if pipeline.is_stuck:
        sys.stdout.flush()
        os._exit(status)


def _window_runner(arguments: argparse.Namespace) -> Callable[[Pipeline], object]:
    from endostream.ui.application import application, find_screen
    from endostream.ui.live_window import RAW_KEYS, WindowSettings, run_in_window
    from endostream.ui.picture import View

    application()
    settings = WindowSettings(
        view=View(arguments.view),
        monitor=find_screen(arguments.full_screen) if arguments.full_screen else None,
        raw_keys=(*RAW_KEYS, arguments.pedal_key) if arguments.pedal_key else RAW_KEYS,
        grab_keys=arguments.grab_keys,
        snapshots=arguments.snapshots,
    )
    return lambda pipeline: run_in_window(pipeline, settings)


def _recordings(arguments: argparse.Namespace) -> dict[Content, Path]:
    asked: dict[Content, Path | None] = {
        "raw": arguments.record,
        "cleaned": arguments.record_cleaned,
        "side-by-side": arguments.record_side_by_side,
    }
    return {content: path for content, path in asked.items() if path}


@contextmanager
def _writers(
    arguments: argparse.Namespace, note: str
) -> Iterator[tuple[list[Recorder], list[Output]]]:
    """If the run never starts, none of them leaves an empty file or an open port behind."""
    from endostream.live.output import Output
    from endostream.live.recorder import Recorder
    from endostream.video.outlets import open_outlet

    def started(writer: Writer) -> Writer:
        on_failure.callback(writer.thread.join, 1)
        on_failure.callback(writer.finish)
        return writer

    files, size = _recordings(arguments).items(), arguments.output_size
    with ExitStack() as on_failure:
        recorders = [started(Recorder(path, content, note)) for content, path in files]
        outlets = map(open_outlet, arguments.outputs)
        yield recorders, [started(Output(each, size, arguments.wait)) for each in outlets]
        on_failure.pop_all()


@contextmanager
def _in_charge(pipeline: Pipeline) -> Iterator[None]:
    """Signals end the run in good order, and a compiling thread must share the GIL promptly."""
    endings = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    with handling(lambda ask: pipeline.stop(ask.name), *endings), ExitStack() as restore:
        restore.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(0.001)
        yield


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Two writers would garble one stream, and an output into the source would loop."""
    from endostream.video.capture import without_secrets

    def place(address: object, dash: str = "/dev/stdout") -> str:
        return os.path.realpath(dash if address == "-" else str(address))

    source = arguments.source
    source = f"/dev/video{source}" if source.isdecimal() else source
    taken = {place(source, "/dev/stdin"): "the source", place(arguments.report): "the report"}
    for address in arguments.outputs:
        if other := taken.get(place(address)):
            raise EndostreamError(f"--output {without_secrets(address)} is also {other}")
        taken[place(address)] = "another output"


def _check_report_path(arguments: argparse.Namespace) -> None:
    """Now, and not after six hours."""
    if (path := arguments.report) is None:
        return
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise EndostreamError(f"{path}: the report cannot be written there")
    if path.resolve() in (video.resolve() for video in _recordings(arguments).values()):
        raise EndostreamError(f"{path} cannot be both a recording and the report")
    if path.is_file():
        with path.open("rb") as old:
            if old.read(1) not in (b"", b"{"):
                raise EndostreamError(f"{path} exists and is not a report")


def _write_report(path: Path | None, report: dict[str, Any]) -> None:
    text = json.dumps(report, indent=2) + "\n"
    if path and (path.is_symlink() or path.is_char_device() or path.is_fifo()):
        path.write_text(text)  # such as /dev/stdout, which must not be replaced
    elif path:
        with written_whole(path) as partial:
            partial.write_text(text)


def _sum_up(report: dict[str, Any]) -> int:
    if report["frames_in"]:
        log.info(
            "cleaned %(frames_cleaned)d of %(frames_in)d frames on %(backend)s; "
            "%(frames_raw)d raw, %(frames_dropped)d dropped, %(stalls)d stalls",
            report,
        )
    elif report["frames_starting"] and not report["last_cleaner_error"]:
        log.info("it ended before the engine was ready; --compile-first waits for that")
    for recording in report["recordings"]:
        for name in recording["files"]:
            log.info("wrote %s", Path(name).absolute())
    never_cleaned = report["last_cleaner_error"] and not report["frames_cleaned"]
    return 1 if never_cleaned or report["recording_errors"] else 0
