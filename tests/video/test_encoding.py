import av
import numpy as np
import pytest

from endostream.errors import EndostreamError
from endostream.video.colour import Colour, from_rgb, to_rgb
from endostream.video.encoding import Encoder

RED = (200, 60, 50)


def round_trip(path, frames, times, quality="high"):
    with av.open(path, "w") as container:
        encoder = Encoder(container, frames[0], quality)
        for frame, time in zip(frames, times, strict=True):
            encoder.write(frame, time)
        encoder.flush()
    with av.open(path) as container:
        return list(container.decode(video=0))


@pytest.mark.parametrize("quality", ["live", "high", "lossless"])
@pytest.mark.parametrize("size", [(720, 1280), (48, 64), (49, 65)])
def test_colours_and_times_come_back(tmp_path, quality, size):
    frames = [from_rgb(np.full((*size, 3), RED, np.uint8)) for _ in range(3)]
    found = round_trip(tmp_path / "out.mkv", frames, [0, 0.013, 0.5], quality)
    assert [frame.time for frame in found] == pytest.approx([0, 0.013, 0.5])
    assert to_rgb(found[2]).shape == (*size, 3)
    assert np.abs(to_rgb(found[2]) - np.array(RED)).max() <= 4


def test_frames_with_one_time_are_all_kept(tmp_path):
    frames = [from_rgb(np.zeros((48, 64, 3), np.uint8)) for _ in range(3)]
    assert len(round_trip(tmp_path / "out.mp4", frames, [0, 0, 0])) == 3


def test_live_quality_holds_no_frame_back(tmp_path):
    frame = from_rgb(np.zeros((48, 64, 3), np.uint8))
    with av.open(tmp_path / "out.mkv", "w") as container:
        assert len(Encoder(container, frame, "live").stream.encode(frame)) == 1


@pytest.mark.parametrize("quality", ["high", "lossless"])
def test_untagged_grey_keeps_its_level(tmp_path, quality):
    frame = av.VideoFrame.from_ndarray(np.full((48, 64), 40, np.uint8), "gray")
    (found,) = round_trip(tmp_path / "out.mkv", [frame], [0], quality)
    assert np.abs(to_rgb(found) - 40.0).max() <= 1


def test_an_odd_lossless_mp4_keeps_its_colour_tags(tmp_path):
    frame = from_rgb(np.zeros((49, 65, 3), np.uint8), colour=Colour("bt709", "full"))
    (found,) = round_trip(tmp_path / "out.mp4", [frame], [0], "lossless")
    assert Colour().of(found) == ("bt709", "full")


def test_depth_is_never_lost_to_suit_a_container(tmp_path):
    frame = from_rgb(np.zeros((48, 64, 3), np.uint16), "gbrp16le")
    with pytest.raises(EndostreamError, match=r"write \.mkv"):
        round_trip(tmp_path / "out.ts", [frame], [0])
