import cv2
import numpy as np
import pytest

from endostream.video.deinterlace import COMBED_FRAMES, Deinterlacer, is_combed


def scene(shift, height=96):
    texture = np.random.default_rng(0).integers(0, 255, (12, 40, 3), np.uint8)
    return cv2.resize(texture, (400, height))[:, shift : shift + 128].copy()


def woven(step, top_first=True, height=96):
    """A frame whose later field shows `scene(16 * step + 8)`."""
    frame = scene(16 * step + 8, height)
    earlier = slice(0 if top_first else 1, None, 2)
    frame[earlier] = scene(16 * step, height)[earlier]
    return frame


@pytest.mark.parametrize("height", [96, 97])
@pytest.mark.parametrize("top_first", [True, False])
def test_moving_video_shows_its_later_field_at_once(top_first, height):
    deinterlace = Deinterlacer()
    for step in range(3):
        image = deinterlace(woven(step, top_first, height), True, top_first)
        assert np.abs(image - scene(16 * step + 8, height).astype(int)).mean() < 1


def test_combing_without_a_flag_is_noticed():
    deinterlace = Deinterlacer()
    images = [deinterlace(woven(step)) for step in range(COMBED_FRAMES)]
    assert is_combed(images[0])
    assert not is_combed(images[-1])


def test_progressive_video_is_left_alone():
    deinterlace = Deinterlacer()
    for step in range(6):
        frame = scene(8 * step)
        assert deinterlace(frame) is frame


def test_a_still_thread_one_row_thick_survives():
    frame = scene(0)
    frame[40] = 255
    deinterlace = Deinterlacer("interlaced")
    deinterlace(frame)
    assert (deinterlace(frame)[40] == 255).all()
