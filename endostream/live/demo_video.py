"""The demo as a file, for a machine with no screen. It is not paced, so every frame is cleaned."""

from fractions import Fraction
from pathlib import Path

import av
from tqdm import trange

from endostream.cleaning import Cleaner
from endostream.errors import EndostreamError
from endostream.files import written_whole
from endostream.live.captions import captioned
from endostream.live.recorder import muxer_for
from endostream.live.shown import Shown, State
from endostream.profiles import Mode
from endostream.video.capture import Captured
from endostream.video.colour import from_rgb
from endostream.video.demo import Demo
from endostream.video.encoding import Encoder, Presentation
from endostream.video.stamp import stamp


def write_demo_video(path: Path, cleaner: Cleaner, mode: Mode, seconds: float) -> None:
    muxer, _ = muxer_for(path)
    if path.exists():
        raise EndostreamError(f"{path} exists, and is never overwritten")
    demo, fps = Demo(mode.width or 960, mode.height or 540), mode.fps or 30
    presentation, encoder = Presentation(rate=Fraction(fps).limit_denominator(1001)), None
    with written_whole(path) as partial, av.open(f"file:{partial}", "w", muxer) as container:
        container.metadata["comment"] = stamp(cleaner.weights_id)
        for number in trange(max(1, round(seconds * fps)), unit="frame", disable=None, leave=False):
            frame = _side_by_side(Captured(demo.frame(number / fps), number / fps), cleaner)
            encoder = encoder or Encoder(container, frame, "high", presentation)
            encoder.write(frame, number / fps)
        assert encoder is not None
        encoder.flush()


def _side_by_side(frame: Captured, cleaner: Cleaner) -> av.VideoFrame:
    result = cleaner(frame.image, time=frame.time)
    shown = Shown(State.CLEANED, frame.time, frame.time, frame, result)
    return from_rgb(captioned(shown, frame.image.shape, beside_raw=True))
