"""Seeking is frame-exact, and shows what playing up to the frame would have shown."""

import random
from fractions import Fraction
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from av.codec.context import Flags
from pydicom import uid

from endostream import Cleaner
from endostream.recordings import playhead
from endostream.recordings.frames import Decoded, clean_frame
from endostream.recordings.opening import open_recording
from endostream.recordings.playhead import Moment, Playhead
from endostream.recordings.survey import Survey
from endostream.recordings.video_file import VideoFile
from endostream.video.colour import AS_TAGGED
from endostream.video.demo import Demo
from tests.recordings.media import Painter, picture, write_dicom, write_video

UNEVEN = np.cumsum([0, *random.Random(0).choices([20, 33, 70, 900], [5, 9, 3, 1], k=99)]).tolist()
VIDEOS = {
    "in.mp4": {"sound": "aac"},
    "open groups.mp4": {"options": {"x264-params": "open-gop=1:b-adapt=0"}},
    "one group.mp4": {"options": {"g": "500", "sc_threshold": "0"}},
    "uneven.mkv": {"times": UNEVEN},
    "live.mkv": {"muxer_options": {"live": "1"}},
    "in.ts": {"sound": "mp2", "options": {"g": "30", "sc_threshold": "0"}},
    "in.mpg": {"codec": "mpeg2video", "options": {"bf": "2", "qmax": "2"}},
    "h264.avi": {},
    "in.wmv": {"codec": "wmv2"},
    "bare.h264": {},
    "interlaced.ts": {"prepare": lambda s: setattr(s, "flags", s.flags | Flags.interlaced_dct)},
}


def make(folder, name):
    if name in VIDEOS:
        return write_video(folder / name, 100, **VIDEOS[name])
    frames = np.stack([picture(index) for index in range(60)])
    if name == "in.dcm":
        return write_dicom(folder / name, frames, uid.JPEGLSLossless, FrameTime=33.333)
    for index, frame in enumerate(frames):
        cv2.imwrite(str(folder / (name % index)), frame)
    return folder / name


def played_through(path, painter=None):
    painter = painter or Painter()
    with open_recording(path) as recording:
        shown = recording.presentation
        return [
            Moment.of(clean_frame(painter, Decoded.of(frame, AS_TAGGED), shown), shown)
            for frame in recording.frames()
        ]


def assert_same(found, expected):
    assert found.time == expected.time
    assert np.array_equal(found.raw, expected.raw)
    assert np.array_equal(found.image, expected.image)


@pytest.mark.parametrize("name", [*VIDEOS, "in.dcm", "%03d.png"])
def test_any_order_of_seeks_and_steps(tmp_path, monkeypatch, name):
    monkeypatch.setattr(playhead, "HELD_BYTES", 100_000)
    path = make(tmp_path, name)
    expected, dice = played_through(path), random.Random(1)
    with open_recording(path) as recording:
        head = Playhead(recording, Painter(), AS_TAGGED)
        for index in dice.sample(range(2, len(expected) - 1), 12):
            before, this, after = expected[index - 1 : index + 2]
            head.at(expected[index - 2].time, may_skip=True)
            assert_same(head.at(dice.choice([this.time, (this.time + after.time) / 2])), this)
            assert_same(head.at(head.time_after(this.time)), after)
            assert_same(head.before(this.time), before)
        assert_same(head.before(expected[0].time), expected[0])
        assert_same(head.at(1e4), expected[-1])
        assert head.time_after(expected[-1].time) is None


def test_the_shipped_cleaner_seeks_as_it_plays(tmp_path):
    demo, cleaner = Demo(224, 128), Cleaner(backend="torch")
    draw = lambda index, *_: demo.frame(index / 25)  # noqa: E731
    path = write_video(tmp_path / "in.mp4", 40, size=(128, 224), draw=draw)
    expected = played_through(path, cleaner)
    with open_recording(path) as recording:
        head = Playhead(recording, cleaner, AS_TAGGED)
        for true in (expected[39], expected[22]):
            found = head.at(true.time)
            assert np.array_equal(found.mask, true.mask)
            assert np.abs(found.image - true.image.astype(int)).max() <= 2
            assert found.glare_share == true.glare_share


def test_a_real_file_without_an_index(shared_data):
    path = shared_data / "formats" / "pal_mpeg2.mxf"
    with open_recording(path) as recording:
        expected = [Decoded.of(frame, AS_TAGGED) for frame in islice(recording.frames(), 60, 61)]
        found = Playhead(recording, Painter(), AS_TAGGED).at(expected[0].frame.time)
    assert np.array_equal(found.raw, expected[0].rgb)


def test_skipping_is_marked_until_the_cleaner_has_caught_up(tmp_path):
    expected = played_through(path := make(tmp_path, "in.mp4"))
    with open_recording(path) as recording:
        head = Playhead(recording, Painter(), AS_TAGGED)
        assert head.at(0, may_skip=True).is_exact
        moments = [head.at(moment.time, may_skip=True) for moment in expected[10:50]]
    assert not moments[0].is_exact
    assert moments[-1].is_exact
    for found, true in zip(moments, expected[10:50], strict=True):
        assert not found.is_exact or np.array_equal(found.image, true.image)


def test_a_turned_anamorphic_frame_is_shown_upright(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    (moment,) = played_through(write_video(tmp_path / "in.mp4", 1, prepare=prepare))
    assert np.abs(moment.raw - np.rot90(picture()).astype(int)).mean() < 10
    assert moment.aspect == 0.5


def test_a_two_hour_file_is_barely_read_to_open_and_seek(tmp_path):
    times = range(0, 7_200_000, 2000)
    path = write_video(tmp_path / "in.mp4", times=times, options={"preset": "ultrafast"})
    sizes = []

    def counting():
        file = Path(path).open("rb", buffering=0)  # noqa: SIM115
        read = file.read
        file.read = lambda size=-1: sizes.append(len(data := read(size))) or data
        return file

    with VideoFile(counting) as recording:
        assert Playhead(recording, Painter(), AS_TAGGED).at(7000.5).time == 7000
    assert 0 < sum(sizes) < path.stat().st_size / 10


@pytest.mark.parametrize("step_ms", [40, 40_000])
def test_the_survey_finds_where_the_glare_is(tmp_path, step_ms):
    def glare_in_the_middle(index, height, width):
        return picture(index) // (1 if 40 <= index < 70 else 2)

    times = range(0, 100 * step_ms, step_ms)
    options = {"sc_threshold": "0"}
    path = write_video(tmp_path / "in.mp4", times=times, draw=glare_in_the_middle, options=options)
    with open_recording(path) as recording:
        survey = Survey(recording, Painter(), AS_TAGGED)
        assert all(survey.steps())
    found = {round(seconds * 1000 / step_ms): share > 0.01 for seconds, share in survey.points()}
    assert len(found) == (100 if step_ms == 40 else 10)
    assert found == {index: 40 <= index < 70 for index in found}
