"""What every caller may rely on, whatever the weights."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from endostream import BackendError, Cleaner, FrameError
from tests.cleaning.scenes import HEIGHT, WIDTH, changed, glared, rms, tissue


@settings(max_examples=10)
@given(st.integers(1, 128), st.integers(1, 128))
@example(1, 1)
@example(479, 839)
@example(719, 1279)
def test_any_size_changes_only_whole_blocks_inside_the_mask(shared_cleaner, height, width):
    frame = glared(1, height, width)
    result = shared_cleaner(frame)
    assert (result.image.shape, result.image.dtype) == (frame.shape, frame.dtype)
    for mask in (result.mask, result.glare, result.unrecovered):
        assert (mask.shape, mask.dtype) == ((height, width), bool)
    assert not (changed(result.image, frame) & ~result.mask).any()
    assert not (result.glare & ~result.mask & ~result.unrecovered).any()
    blocks = result.mask[::2, ::2].repeat(2, 0).repeat(2, 1)
    assert np.array_equal(result.mask, blocks[:height, :width])


def test_the_result_is_the_callers_and_the_frame_is_untouched(cleaner):
    frame = glared()
    wanted = cleaner(frame.copy())
    wanted = wanted.image.copy(), wanted.mask.copy(), wanted.glare.copy()
    cleaner.reset()
    result = cleaner(frame)
    cleaner(glared(2))
    assert np.array_equal(frame, glared())
    assert all(map(np.array_equal, (result.image, result.mask, result.glare), wanted))


def test_sixteen_bits_give_the_same_picture_and_keep_their_low_bits(cleaner):
    shallow = cleaner(glared())
    deep = glared().astype(np.uint16) * 257 - 7
    result = cleaner(deep)
    assert result.image.dtype == np.uint16
    assert np.array_equal(result.image[~result.mask], deep[~result.mask])
    assert rms(result.image / 257, shallow.image, shallow.mask) < 1


def test_strength_scales_the_change(cleaner):
    frame, images = glared(), {}
    for cleaner.strength in (0, 0.5, 1):
        cleaner.reset()
        images[cleaner.strength] = cleaner(frame).image.astype(int)
    assert np.array_equal(images[0], frame)
    assert changed(images[1], frame, 50).any()
    assert np.abs(2 * images[0.5] - images[1] - frame).max() <= 2


def test_kept_areas_never_change():
    frame = glared()
    result = Cleaner(keep=[(0, 0.3, 0.5, 1)])(frame)
    assert not result.mask[144:, :420].any()
    assert not changed(result.image, frame)[144:, :420].any()
    assert changed(result.image, frame, 50)[144:, 424:].any()


def test_a_low_white_level_is_cleaned_as_full_white_is(cleaner):
    wanted = cleaner(glared())
    dim = (glared() * (180 / 255)).round().astype(np.uint8)
    assert rms(Cleaner(white_level=180)(dim).image * (255 / 180), wanted.image, wanted.mask) < 3


def test_two_cleaners_on_two_threads_give_what_one_gives():
    def run(seed):
        cleaner = Cleaner()
        return np.stack([cleaner(np.roll(glared(seed), step, 1)).image for step in range(4)])

    with ThreadPoolExecutor(2) as threads:
        assert all(map(np.array_equal, list(threads.map(run, (1, 2))), map(run, (1, 2))))


def test_past_the_cap_on_tiles_glare_still_goes():
    cleaner, frame = Cleaner(backend="openvino"), glared()
    cleaner.way(HEIGHT, WIDTH).most_detailed = 0
    result = cleaner(frame)
    assert not (changed(result.image, frame) & ~result.mask).any()
    assert rms(result.image, tissue()) < rms(frame, tissue()) / 4


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.zeros((8, 8), np.uint8), r"not \(8, 8\)"),
        (np.zeros((3, 8, 8), np.uint8), r"not \(3, 8, 8\)"),
        (np.zeros((8, 8, 3), np.float32), "not float32"),
        (np.zeros((0, 8, 3), np.uint8), "not 8×0"),
        (np.zeros((2, 8193, 3), np.uint8), "not 8193×2"),
        ("frame.png", "not str"),
    ],
)
def test_what_is_no_frame_is_refused_by_its_cause(cleaner, frame, cause):
    with pytest.raises(FrameError, match=cause):
        cleaner(frame)


@pytest.mark.parametrize(
    "options", [{"strength": 1.5}, {"white_level": 20}, {"keep": [(10, 10, 200, 50)]}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Cleaner(**options)


@pytest.mark.parametrize("backend", ["openvino", "torch"])
@pytest.mark.parametrize("graph", ["detect", "remove", "detail"])
def test_nan_from_an_engine_is_an_error_and_not_a_picture(backend, graph):
    cleaner = Cleaner(backend=backend)
    way = cleaner.way(HEIGHT, WIDTH)
    sound = way.graphs[graph]
    way.graphs[graph] = lambda *inputs: [each * np.nan for each in sound(*inputs)]
    for lane in getattr(way, "lanes", []):
        lane.detail = way.graphs["detail"] if graph == "detail" else lane.detail
    with pytest.raises(BackendError, match="not a number"):
        cleaner(glared())
