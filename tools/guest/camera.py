"""Capture, from the kernel's virtual camera, vivid."""

import contextlib
import io
import subprocess
import time
from pathlib import Path
from threading import Event

import numpy as np

from endostream.cli import main as endostream
from endostream.live.shown import State
from endostream.profiles import DEFAULT, Mode
from endostream.video.capture import SourceError
from endostream.video.deinterlace import is_combed
from endostream.video.sources import open_source
from tests.live.fakes import Watched, running

SMALL = {"width": 320, "height": 180}
TELEVISION, HDMI = 1, 2
# The first five of the driver's 75 % bars: grey, yellow, cyan, green, magenta.
BARS = 191 * np.array([(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1)])


def control(*words):
    subprocess.run(["v4l2-ctl", "-d", "/dev/video0", *words], check=True, stdout=subprocess.DEVNULL)


def set_up():
    """A webcam, an S-Video and an HDMI input on one node, and a metadata node beside it."""
    subprocess.run(["rmmod", "vivid"], stderr=subprocess.DEVNULL)
    options = ["n_devs=1", "node_types=0x20001", "num_inputs=3", "input_types=0x38"]
    subprocess.run(["insmod", "/modules/vivid.ko", *options, "ccs_cap_mode=0"], check=True)


def camera(address="0", **mode):
    return open_source(address, DEFAULT.model_copy(update={"mode": Mode(**mode)}))


def first_frame(**mode):
    with running(camera(**mode)) as watched:
        return watched.picture().frame


def refusal(source):
    try:
        Watched(source, duration=1).pipeline.run()
    except SourceError as error:
        return str(error)
    raise AssertionError("it opened")


def colour_error(image):
    columns = (np.arange(5) + 0.5) * image.shape[1] / 8
    return int(np.abs(image[len(image) * 7 // 8, columns.astype(int)] - BARS).max())


def check_devices_lists_the_camera_but_not_its_metadata_node():
    with contextlib.redirect_stdout(io.StringIO()) as listing:
        endostream(["devices"])
    assert Path("/dev/video1").exists() and "video1" not in listing.getvalue()
    assert "default: yuyv 640x480 at 25 fps" in listing.getvalue(), listing.getvalue()
    assert "not a camera" in refusal(camera("1"))


def check_the_default_mode_and_overrides():
    assert first_frame().image.shape == (480, 640, 3)
    assert abs(first_frame(**SMALL, fps=10).interval - 0.1) < 0.01
    assert "no mode with" in refusal(camera(width=123, height=456))


def check_colours_in_each_format_matrix_and_range():
    errors = {}
    for layout, encoding, levels in [
        ("yuyv", 1, 2),
        ("uyvy", 2, 2),
        ("nv12", 1, 1),
        ("yuyv", 2, 1),
    ]:
        control(f"--set-ctrl=y_cbcr_encoding={encoding},quantization={levels}")
        errors[layout, encoding, levels] = colour_error(first_frame(**SMALL, format=layout).image)
    assert max(errors.values()) <= 4, errors
    return f"worst error {max(errors.values())} of 255"


def check_a_link_names_a_camera_and_a_second_user_is_told_it_is_busy():
    link = Path("/dev/v4l/by-id/usb-vivid-video-index0")
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    with running(camera(str(link), **SMALL)) as watched:
        watched.picture()
        assert "busy" in refusal(camera(**SMALL))


def check_a_stall_gives_the_card_and_heals():
    with running(camera(**SMALL, fps=30)) as watched:
        watched.state(State.CLEANED)
        control("--set-ctrl=percentage_of_dropped_buffers=100")
        card = watched.state(State.NO_SIGNAL)
        pictures = [shown for shown in watched.seen.copy() if shown.frame]
        delay = min(s.time for s in watched.seen.copy() if s.time > pictures[-1].time)
        delay -= pictures[-1].frame.time
        time.sleep(3)
        control("--set-ctrl=percentage_of_dropped_buffers=0")
        assert watched.picture().frame.time > card.time + 3
    assert delay < 0.25 and watched.report["stalls"] == 1, (delay, watched.report)
    return f"card {1000 * delay:.0f} ms after the last frame"


def check_quitting_during_a_stall():
    with running(camera(**SMALL)) as watched:
        watched.picture()
        control("--set-ctrl=percentage_of_dropped_buffers=100")
        watched.state(State.NO_SIGNAL)
        asked = time.monotonic()
    took = time.monotonic() - asked
    assert took < 1 and not watched.pipeline.is_stuck
    return f"{1000 * took:.0f} ms"


def check_a_pause_of_ours_plays_no_backlog():
    frames = camera(**SMALL, fps=30).frames(Event())
    before = next(frames).native.pts
    time.sleep(2)
    after = next(frames)
    frames.close()
    assert after.native.pts - before > 2e6 and after.skipped > 10
    return f"{after.skipped} queued frames passed over"


def check_a_fatal_stream_error_reconnects():
    with running(camera(**SMALL)) as watched:
        watched.picture()
        control("--set-ctrl=inject_fatal_streaming_error=1")
        watched.next(lambda _: watched.pipeline.report()["disconnections"])
        watched.picture()


def check_unplugging_and_plugging_in_again():
    with running(camera(**SMALL)) as watched:
        watched.picture()
        with Path("/dev/video0").open("rb"):  # vivid stays unplugged until its last user leaves
            with contextlib.suppress(subprocess.CalledProcessError):
                control("--set-ctrl=disconnect=1")
            watched.next(lambda shown: "unplugged" in shown.reason)
            time.sleep(1)
        watched.picture()
    assert watched.report["disconnections"] == 1


def check_a_repeated_frame_is_frozen():
    with running(camera(**SMALL)) as watched:
        watched.picture()
        control("--set-ctrl=osd_text_mode=2")
        watched.state(State.FROZEN)


def check_hdmi_follows_a_change_and_a_loss_of_signal():
    control(f"--set-input={HDMI}")
    control("--set-ctrl=dv_timings_signal_mode=4,dv_timings=0")
    with running(camera()) as watched:
        before = watched.picture().frame.image.shape
        control("--set-ctrl=dv_timings=4")
        changed = time.monotonic()
        after = watched.next(lambda shown: shown.frame and shown.frame.image.shape != before)
        control("--set-ctrl=dv_timings_signal_mode=1")
        watched.next(lambda shown: "no signal at its input" in shown.reason)
    return f"{before[:2]} to {after.frame.image.shape[:2]} in {after.time - changed:.2f} s"


def check_pal_is_deinterlaced_and_has_its_pixel_aspect():
    control(f"--set-input={TELEVISION}")
    control("--set-standard=pal")
    control("--set-ctrl=horizontal_movement=6")
    frame = first_frame()
    assert frame.image.shape == (576, 720, 3) and abs(frame.aspect - 59 / 54) < 0.01
    assert is_combed(frame.native.to_ndarray(format="rgb24")) and not is_combed(frame.image)
