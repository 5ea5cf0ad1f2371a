from fractions import Fraction
from threading import Event

import av
import numpy as np
import pytest

from endostream.profiles import Colour, Mode, Profile
from endostream.video.cameras import Offer, choose
from endostream.video.capture import SourceError, without_secrets
from endostream.video.deinterlace import is_combed
from endostream.video.demo import Demo, demo_frames
from endostream.video.sources import open_source

TISSUE = (200, 60, 50)


def frames_of(path, **profile):
    return list(open_source(str(path), Profile(version=1, **profile)).frames(Event()))


def write_y4m(path, planes, header=""):
    rows, columns = planes[0].shape[1:]
    head = f"YUV4MPEG2 W{columns} H{rows} F10:1 C444 {header}\n".encode()
    path.write_bytes(head + b"".join(b"FRAME\n" + frame.tobytes() for frame in planes))
    return path


def coded(rgb, matrix, levels, rows):
    """From the standards' own formulae."""
    kr, kb = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}[matrix]
    r, g, b = np.divide(rgb, 255)
    y = kr * r + (1 - kr - kb) * g + kb * b
    black, luma, chroma = (16, 219, 224) if levels == "limited" else (0, 255, 255)
    u, v = (b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr)
    values = np.round([black + luma * y, 128 + chroma * u, 128 + chroma * v]).astype(np.uint8)
    return np.tile(values[:, None, None], (1, rows, 64))


@pytest.mark.parametrize(
    ("matrix", "levels", "rows", "header", "told"),
    [
        ("bt601", "limited", 480, "", {}),
        ("bt709", "limited", 1080, "", {}),
        ("bt709", "full", 720, "XCOLORRANGE=FULL", {}),
        ("bt601", "full", 1080, "", {"matrix": "bt601", "range": "full"}),
    ],
)
def test_colours_are_right_tagged_or_not(tmp_path, matrix, levels, rows, header, told):
    path = write_y4m(tmp_path / "a.y4m", [coded(TISSUE, matrix, levels, rows)], header)
    (frame,) = frames_of(path, colour=Colour(**told))
    assert frame.image[8, 8].tolist() == pytest.approx(TISSUE, abs=2)


def test_interlaced_video_shows_no_combing_and_keeps_its_pixel_aspect(tmp_path):
    planes = np.full((2, 3, 48, 64), 128, np.uint8)
    for field in range(4):
        planes[field // 2, 0, field % 2 :: 2, : 10 + 12 * field] = 220
    frames = frames_of(write_y4m(tmp_path / "pal.y4m", planes, "It A16:15"))
    assert is_combed(frames[-1].native.to_ndarray(format="rgb24"))
    assert not any(is_combed(frame.image) for frame in frames)
    assert frames[0].aspect == Fraction(16, 15)
    assert frames_of(tmp_path / "pal.y4m", pixel_aspect=1.4222)[0].aspect == Fraction(64, 45)


def test_a_file_plays_once_at_its_own_pace_whatever_its_name(tmp_path):
    path = write_y4m(tmp_path / "a: 100%d é.Y4M", [coded(TISSUE, "bt601", "limited", 48)] * 4)
    frames = frames_of(path)
    assert not frames[0].live and 1 <= len(frames) <= 4  # a busy machine skips some
    assert frames[-1].time - frames[0].time >= 0.1 * (len(frames) - 1) - 1e-6


@pytest.mark.parametrize(
    ("name", "shape", "aspect"),
    [
        ("anamorphic_sar2.mp4", None, 2),
        ("hevc10_iphone_rotated_hlg.mov", (1280, 720, 3), 1),
        ("interlaced_avchd_1080i.mts", None, None),
    ],
)
def test_recorders_files(shared_data, name, shape, aspect):
    frames = open_source(str(shared_data / "formats" / name)).frames(Event())
    frame = next(frames)
    frames.close()
    assert shape in (None, frame.image.shape) and aspect in (None, frame.aspect)
    assert frame.altered == ("anamorphic" not in name)


def test_a_frame_too_large_is_refused(tmp_path):
    path = write_y4m(tmp_path / "wide.y4m", [np.zeros((3, 2, 8200), np.uint8)])
    with pytest.raises(SourceError, match="8200×2"):
        frames_of(path)


def test_a_file_with_only_sound_is_refused(tmp_path):
    with av.open(path := tmp_path / "sound.wav", "w") as container:
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        frame.rate = 8000
        container.mux(container.add_stream("pcm_s16le", 8000, layout="mono").encode(frame))
    with pytest.raises(SourceError, match="holds no video"):
        frames_of(path)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:s3cret@10.0.0.9:554/live", "rtsp://10.0.0.9:554"),
        ("rtsp://admin:s3@cret@cam/live", "rtsp://cam"),
        ("rtsp://admin:s3/cr#et@cam/live", "rtsp://…"),
        ("http://cam/video?user=a&pwd=s3cret", "http://cam"),
        ("http://cam/video?pwd=s3@cret", "http://…"),
        ("rtsp://[::1]:554/user=admin&password=s3cret", "rtsp://[::1]:554"),
        ("rtsp://admin:s3cret", "rtsp://…"),
        ("rtsp:/admin:s3cret@cam", "the source"),
        ("clips/case 12: knot.mp4", "clips/case 12: knot.mp4"),
    ],
)
def test_no_password_is_in_a_sources_name(address, shown):
    assert without_secrets(address) == open_source(address).name == shown


USB2_CARD = [
    Offer("yuyv", 1920, 1080, 5),
    Offer("yuyv", 640, 480, 30),
    Offer("mjpeg", 3840, 2160, 15),
    Offer("mjpeg", 1920, 1080, 29.97),
    Offer("h264", 1920, 1080, 60),
    Offer("mjpeg", 1280, 720, 120),
    Offer("mjpeg", 1280, 720, 60),
]


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        ({}, "mjpeg 1920x1080 at 29.97 fps"),
        ({"format": "yuyv"}, "yuyv 640x480 at 30 fps"),
        ({"fps": 30}, "mjpeg 1920x1080 at 29.97 fps"),
        ({"fps": 60}, "h264 1920x1080 at 60 fps"),
        ({"width": 1280, "height": 720}, "mjpeg 1280x720 at 60 fps"),
        ({"width": 3840, "height": 2160}, "mjpeg 3840x2160 at 15 fps"),
    ],
)
def test_the_best_size_at_full_rate_is_chosen(wanted, chosen):
    assert str(choose(USB2_CARD, Mode(**wanted), "card")) == chosen


def test_a_mode_that_is_not_offered_is_named():
    with pytest.raises(SourceError, match="card has no mode with format nv12"):
        choose(USB2_CARD, Mode(format="nv12"), "card")


@pytest.mark.parametrize("size", [(17, 33), (320, 180), (1281, 721)])
def test_the_demo_is_the_same_each_time_and_moves(size):
    frames, again = demo_frames(*size), demo_frames(*size)
    first = next(frames)
    assert first.shape == (size[1], size[0], 3) and first.dtype == np.uint8
    assert np.array_equal(first, next(again)) and not np.array_equal(first, next(frames))


@pytest.mark.parametrize("time", [0, 7, 3600])
def test_the_demo_has_glare_and_white_things_that_are_not_glare(time):
    demo = Demo(640, 360)
    rise = (demo.frame(time).astype(int) - demo.frame(time, glare=False)).max(-1)
    white = demo.white_things(time)
    assert 0.005 < (rise > 60).mean() < 0.06
    assert white.mean() > 0.01 and (rise[white] > 60).mean() < 0.01
