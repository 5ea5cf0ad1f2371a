"""What the shipped weights remove, and what they leave."""

import cv2
import numpy as np
import pytest

from endostream import Cleaner
from endostream.video.demo import Demo
from tests.cleaning.scenes import changed, glared, rms, scattered, tissue, with_glints


@pytest.mark.parametrize("size", [(288, 384), (480, 840), (720, 1280), (1080, 1920)])
def test_glints_go(cleaner, size):
    frame, truth = glared(0, *size), tissue(0, *size)
    result, glare = cleaner(frame), changed(frame, truth, 90)
    assert result.glare[glare].mean() > 0.9
    assert rms(result.image, truth, glare) < 12 < 100 < rms(frame, truth, glare)


def test_tissue_without_glare_is_untouched(cleaner):
    assert np.array_equal(cleaner(tissue()).image, tissue())


def test_the_demos_glare_goes_and_its_white_things_stay(cleaner):
    demo = Demo(1280, 720)
    frame, truth, things = demo.frame(1), demo.frame(1, glare=False), demo.white_things(1)
    image = cleaner(frame).image
    assert rms(image, truth) < rms(frame, truth) / 3
    assert changed(image, frame, 12)[things & ~changed(frame, truth, 4)].mean() < 0.05


def draw_caption(frame):
    cv2.putText(frame, "Flow 20 l/min  14:05", (200, 240), 0, 0.9, (255, 255, 255), 2)


def draw_suture(frame):
    cv2.ellipse(frame, (420, 560), (520, 380), 0, 180, 360, (225, 220, 215), 5, cv2.LINE_AA)


def draw_fluorescence(frame):
    glow = cv2.GaussianBlur(cv2.circle(frame * 0, (400, 240), 50, (255,) * 3, -1), (0, 0), 12) / 255
    frame[:] = frame + glow * (np.array([40, 255, 60]) - frame)


def draw_aiming_beam(frame):
    glow = cv2.GaussianBlur(cv2.circle(frame * 0, (400, 240), 9, (255,) * 3, -1), (0, 0), 4) / 255
    frame[:] = frame + glow * (np.array([60, 255, 70]) - frame)


@pytest.mark.parametrize("draw", [draw_caption, draw_suture, draw_fluorescence, draw_aiming_beam])
def test_what_is_bright_but_real_stays(cleaner, draw):
    frame = tissue()
    draw(frame)
    assert changed(cleaner(frame).image, frame, 12)[changed(frame, tissue(), 40)].mean() < 0.05


@pytest.mark.parametrize("draw", [draw_caption, draw_suture])
def test_it_stays_amid_dense_glints_too(cleaner, draw):
    frame, alone = with_glints(tissue(), scattered(500), radius=3), tissue()
    draw(frame)
    draw(alone)
    assert changed(cleaner(frame).image, frame, 12)[changed(alone, tissue(), 120)].mean() < 0.1


@pytest.mark.parametrize("white", [222, 255])
def test_a_blown_out_white_tip_on_a_dark_shaft_stays(cleaner, white):
    frame = cv2.line(tissue(), (560, 240), (900, 180), (50, 50, 55), 90)
    tip = (
        cv2.fillConvexPoly(frame * 0, np.array([[540, 198], [556, 286], [380, 275]]), (1,) * 3) > 0
    )
    frame = cv2.GaussianBlur(np.where(tip, np.uint8(white), frame), (0, 0), 1.2)
    assert changed(cleaner(frame).image, frame, 12)[tip[..., 0]].mean() < 0.05


def test_a_blown_out_face_of_a_steel_instrument_stays(cleaner):
    frame = cv2.line(tissue(), (330, 280), (900, 120), (85, 88, 90), 120)
    face = cv2.ellipse(frame * 0, (420, 255), (105, 46), -16, 0, 360, (1,) * 3, -1) > 0
    frame[face] = 238
    for rivet in ((370, 268), (480, 235)):
        cv2.circle(frame, rivet, 11, (50, 50, 52), 4)
    frame = cv2.GaussianBlur(frame, (0, 0), 1)
    assert changed(cleaner(frame).image, frame, 12)[face[..., 0]].mean() < 0.05


def test_a_fill_at_the_black_border_is_not_dark(cleaner):
    view = cv2.circle(np.zeros((480, 840), np.float32), (420, 240), 330, 1, -1)
    view = cv2.GaussianBlur(view, (0, 0), 1.5)[..., None]
    edge = [420 + 240j + 322 * np.exp(1j * turn) for turn in (0, 0.4, -0.4, 2.7, 3.1, 3.6)]
    frame = with_glints(tissue(), [(round(z.real), round(z.imag)) for z in edge], radius=12)
    frame, truth = ((each * view).astype(np.uint8) for each in (frame, tissue()))
    error = cleaner(frame).image.astype(int) - truth
    assert abs(error[changed(frame, truth, 60)].mean()) < 8


def test_the_dark_rims_of_an_analogue_scope_are_not_spread_into_blotches(cleaner, shared_data):
    darkening = []
    for path in sorted(shared_data.glob("test/labelled/images/s14_*"))[::3]:
        glare = cv2.imread(str(path.parents[1] / "masks" / path.name), 0) > 0
        distance = cv2.distanceTransform((~glare).view(np.uint8), cv2.DIST_L2, 5)
        cleaner.reset()
        grey = cleaner(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)).image.mean(axis=2)
        away = (distance > 6) & (grey > 30)
        total, weight = (cv2.GaussianBlur(1.0 * x, (0, 0), 6) for x in (grey * away, away))
        darkening.append(np.median((total / (weight + 1e-6) - grey)[distance <= 1]))
    assert np.mean(darkening) < 3


def grain_of(picture, where):
    green = picture[..., 1].astype(np.float32)
    return (green - cv2.GaussianBlur(green, (0, 0), 1.5))[where].std()


@pytest.mark.parametrize("noise", [0, 3])
def test_a_wide_fill_has_the_grain_of_the_tissue_around_it(cleaner, noise):
    speckle = np.random.default_rng(0).normal(0, noise, (288, 384, 1))
    truth = np.add(speckle, (170, 75, 65)).round().astype(np.uint8)
    cluster = np.random.default_rng(0).normal((190, 140), 9, (90, 2)).astype(int).tolist()
    frame = with_glints(truth, cluster, radius=2)
    middle = cv2.erode(changed(frame, truth, 150).view(np.uint8), np.ones((5, 5))) > 0
    assert middle.sum() > 300
    assert grain_of(cleaner(frame).image, middle) == pytest.approx(noise, abs=1)


def test_monochrome_passes_through_and_says_so_unless_asked(cleaner):
    grey = glared()[..., [1, 1, 1]]
    result = cleaner(grey)
    assert result.passed_through == "monochrome"
    assert np.array_equal(result.image, grey)
    asked = Cleaner(clean_monochrome=True)(grey)
    assert asked.passed_through is None
    assert changed(asked.image, grey, 50).any()
    assert cleaner(glared()).passed_through is None


@pytest.mark.parametrize(("across", "stays_raw"), [(0.18, False), (0.27, True), (0.8, True)])
def test_a_blown_area_over_a_quarter_of_the_height_stays_raw(cleaner, across, stays_raw):
    frame = cv2.circle(tissue(), (420, 240), round(across * 240), (255, 255, 255), -1)
    result, blown = cleaner(frame), frame.min(axis=2) == 255
    if stays_raw:
        assert result.unrecovered[blown].mean() > 0.95
        assert not changed(result.image, frame)[result.unrecovered].any()
    else:
        assert not result.unrecovered.any()
