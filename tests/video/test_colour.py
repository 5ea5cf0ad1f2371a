import av
import numpy as np
import pytest

from endostream.video.colour import Colour, from_rgb, planes, tag, to_rgb

LUMA_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
COLOURS = [(200, 60, 50), (255, 255, 255), (0, 0, 0), (255, 0, 0), (10, 250, 240)]


def standard_yuv(rgb, matrix, levels):
    """Eight-bit samples from the standards' own formulae."""
    (red, green, blue), (kr, kb) = np.array(rgb) / 255, LUMA_WEIGHTS[matrix]
    y = kr * red + (1 - kr - kb) * green + kb * blue
    u, v = (blue - y) / (2 - 2 * kb), (red - y) / (2 - 2 * kr)
    if levels == "full":
        return np.clip([255 * y, 128 + 255 * u, 128 + 255 * v], 0, 255)
    return np.array([16 + 219 * y, 128 + 224 * u, 128 + 224 * v])


def untagged(yuv, width, height, pixel_format="yuv420p"):
    frame = av.VideoFrame(width, height, "yuv444p")
    for plane, value in zip(planes(frame), yuv, strict=True):
        plane[:] = round(value)
    return frame.reformat(format=pixel_format)


def error(image, rgb):
    return np.abs(image / (np.iinfo(image.dtype).max / 255) - rgb).max()


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuyv422", "uyvy422", "nv12", "yuv444p"])
@pytest.mark.parametrize("levels", ["limited", "full"])
@pytest.mark.parametrize("matrix", LUMA_WEIGHTS)
def test_tags_and_overrides_choose_the_matrix_and_range(matrix, levels, pixel_format):
    for rgb in COLOURS:
        frame = untagged(standard_yuv(rgb, matrix, levels), 64, 48, pixel_format)
        assert error(to_rgb(frame, Colour(matrix, levels)), rgb) <= 4
        tag(frame, Colour(matrix, levels))
        assert error(to_rgb(frame), rgb) <= 4


@pytest.mark.parametrize(
    ("width", "height", "matrix"),
    [(720, 576, "bt601"), (1280, 720, "bt709"), (1920, 540, "bt709")],
)
def test_untagged_video_is_read_as_players_read_it(width, height, matrix):
    frame = untagged(standard_yuv(COLOURS[0], matrix, "limited"), width, height)
    assert error(to_rgb(frame), COLOURS[0]) <= 3


@pytest.mark.parametrize("matrix", LUMA_WEIGHTS)
def test_rgb_becomes_the_standards_samples(matrix):
    frame = from_rgb(np.full((48, 64, 3), COLOURS[0], np.uint8), colour=Colour(matrix))
    samples = [plane[5, 5] for plane in planes(frame)]
    assert np.abs(samples - standard_yuv(COLOURS[0], matrix, "limited")).max() <= 1


@pytest.mark.parametrize("pixel_format", ["yuv420p10le", "yuv422p10le", "yuv444p12le", "gbrp16le"])
@pytest.mark.parametrize("size", [(48, 64), (49, 65)])
@pytest.mark.parametrize("levels", ["limited", "full"])
def test_deep_frames_of_any_size_come_back(pixel_format, size, levels):
    for rgb in COLOURS:
        image = np.full((*size, 3), rgb, np.uint16) * 257
        back = to_rgb(from_rgb(image, pixel_format, Colour("bt2020", levels)), deep=True)
        assert back.dtype == np.uint16
        assert error(back, rgb) <= 2
