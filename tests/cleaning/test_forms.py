"""Whatever form a frame takes, it is cleaned as the plain one is, and is never written to."""

from fractions import Fraction

import av
import numpy as np
import pytest
import torch

from endostream import Cleaner, FrameError
from endostream.video.colour import Colour, from_rgb, planes, to_pixels, to_planar
from tests.cleaning.scenes import changed, glared, rms

RGB = glared(3, 287, 383)
ALPHA = np.random.default_rng(0).integers(0, 256, RGB.shape[:2], np.uint8)
RGBA, BGR = np.dstack([RGB, ALPHA]), RGB[..., ::-1].copy()
BGRA = np.dstack([BGR, ALPHA])
ARRAYS = {
    "bgr": (BGR, "bgr"),
    "rgba": (RGBA, "rgb"),
    "bgra": (BGRA, "bgra"),
    "read-only": (np.frombuffer(RGB.tobytes(), np.uint8).reshape(RGB.shape), "rgb"),
    "reversed channels": (BGR[..., ::-1], "rgb"),
    "without its alpha": (BGRA[..., :3], "bgr"),
    "cropped": (np.hstack([BGR, BGR])[:, 383:], "bgr"),
    "turned": (RGB[::-1, ::-1].copy()[::-1, ::-1], "rgb"),
    "planar": (RGB.transpose(2, 0, 1).copy().transpose(1, 2, 0), "rgb"),
    "by columns": (RGB.swapaxes(0, 1).copy().swapaxes(0, 1), "rgb"),
}


@pytest.fixture(scope="module", params=["openvino", "torch"])
def either_way(request):
    """A cleaner on the CPU's way or the GPU's, and its result for the plain frame."""
    cleaner = Cleaner(backend=request.param)
    plain = cleaner(RGB)
    assert changed(plain.image, RGB, 50).any()
    return cleaner, plain


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_cleaned_as_the_plain_one_and_keeps_its_alpha(either_way, name):
    (cleaner, plain), (frame, order) = either_way, ARRAYS[name]
    before = frame.copy()
    cleaner.reset()
    result = cleaner(frame, order=order)
    colours = result.image[..., 2::-1] if order.startswith("bgr") else result.image[..., :3]
    assert np.array_equal(colours, plain.image) and np.array_equal(result.mask, plain.mask)
    assert np.array_equal(result.image[..., 3:], frame[..., 3:]) and np.array_equal(frame, before)
    assert result.image.flags.c_contiguous and result.image.flags.writeable


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("array", [ARRAYS["planar"][0], RGBA * np.uint16(257)], ids=["8", "16"])
def test_a_tensor_gives_tensors_on_its_own_device(either_way, array, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    cleaner = Cleaner() if device == "cuda" else either_way[0]
    frame = torch.from_numpy(array.copy("K")).to(device)
    cleaner.reset()
    wanted = cleaner(array)
    cleaner.reset()
    result = cleaner(frame)
    cleaner(torch.zeros_like(frame))
    assert (result.image.dtype, result.mask.dtype) == (frame.dtype, torch.bool)
    for name in ("image", "mask", "glare", "unrecovered"):
        assert getattr(result, name).device == frame.device
        assert np.array_equal(getattr(result, name).cpu(), getattr(wanted, name))
    assert np.array_equal(frame.cpu(), array)


def samples(frame):
    return [plane.copy() for plane in planes(to_planar(frame))]


@pytest.mark.parametrize(
    ("layout", "colour"),
    [
        ("yuv420p", Colour("bt709", "limited")),
        ("yuvj422p", Colour("bt601", "full")),
        ("yuv420p10le", Colour("bt2020", "limited")),
        *[(name, Colour()) for name in ("nv12", "yuyv422", "yuv411p", "bgra", "rgb48le")],
    ],
)
def test_a_pyav_frame_comes_back_in_its_format_and_exact_outside_the_mask(cleaner, layout, colour):
    frame = from_rgb(glared(3, 288, 384), layout, colour)
    frame.pts, frame.time_base = 7, Fraction(1, 25)
    before, wanted = samples(frame), cleaner(to_pixels(frame))
    cleaner.reset()
    result = cleaner(frame)
    for name in ("pts", "time_base", "colorspace", "color_range"):
        assert getattr(result.image, name) == getattr(frame, name)
    assert result.image.format.name == layout
    assert all(map(np.array_equal, samples(frame), before))
    for ours, theirs in zip(samples(result.image), before, strict=True):
        spread = (ours != theirs).repeat(288 // len(ours), 0).repeat(384 // ours.shape[1], 1)
        assert not (spread & ~result.mask).any()
    unit, cleaned = 257 if wanted.image.dtype == np.uint16 else 1, to_pixels(result.image)
    assert rms(cleaned, wanted.image, wanted.mask) < 3 * unit
    assert rms(to_pixels(frame), wanted.image, wanted.mask) > 15 * unit


def test_a_deep_pyav_result_is_the_callers_to_keep(cleaner):
    first, second = (from_rgb(glared(seed, 288, 384), "yuv420p10le") for seed in (3, 4))
    result = cleaner(first)
    before = samples(result.image)
    assert rms(to_pixels(cleaner(second).image), to_pixels(result.image)) > 5 * 257
    assert all(map(np.array_equal, samples(result.image), before))


def test_a_pyav_frame_brings_its_own_time(cleaner):
    frame = av.VideoFrame.from_ndarray(RGB)
    frame.pts, frame.time_base = 150, Fraction(1, 25)
    cleaner(frame)
    assert cleaner._time == 6


@pytest.mark.parametrize(
    ("frame", "order", "cause"),
    [
        (torch.zeros(8, 8, 3, dtype=torch.bfloat16), "rgb", "not bfloat16"),
        (torch.zeros(3, 8, 8, dtype=torch.uint8), "rgb", "move the channels last"),
        (av.VideoFrame(), "rgb", "must hold a picture"),
        (RGB, "yuv", "order must be one of rgb, bgr"),
        (RGB, "rgba", "three channels is not rgba"),
    ],
)
def test_a_wrong_form_is_refused_by_its_cause(cleaner, frame, order, cause):
    with pytest.raises(FrameError, match=cause):
        cleaner(frame, order=order)
