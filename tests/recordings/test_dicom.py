from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.pixels import apply_color_lut

from endostream.video.colour import planes, to_rgb
from tests.recordings.media import Painter, picture, play, write_dicom, write_video

FRAMES = np.stack([picture(index) for index in range(4)])


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEGLSLossless,
    ],
    ids=lambda syntax: syntax.keyword,
)
def test_frames_keep_their_samples_times_and_aspect(clean, syntax):
    write_dicom("IM0001", FRAMES, syntax, FrameTimeVector=[0, 40, 100, 40], PixelAspectRatio=[3, 4])
    done = clean("IM0001", "out.mp4", "--lossless")
    assert (done.status, done.errors) == (0, [])
    output, painter = play("out.mp4"), Painter()
    assert output.times == pytest.approx([0, 0.04, 0.14, 0.18])
    assert output.looks["aspect"] == Fraction(4, 3)
    for index, time in enumerate(output.times):
        assert np.array_equal(output.rgb(index), painter(FRAMES[index], time).image)


@pytest.mark.parametrize(
    ("name", "count", "bits", "step"),
    [
        ("jpeg_cine_30f", 30, 8, 0.033333),
        ("mono_10f", 10, 12, 1 / 30),
        ("rgb16_2f", 2, 16, 1 / 30),
        ("rgb_2f", 2, 8, 1 / 30),
        ("rle_palette_10f", 10, 8, 0.076),
    ],
)
def test_real_files(clean, shared_data, name, count, bits, step):
    path = shared_data / "formats" / f"dicom_{name}.dcm"
    for words in (["out.mp4"], ["out.mkv", "--lossless", "--masks", "masks"]):
        assert clean(path, *words).status == 0
        output = play(words[0])
        assert output.looks["bits"] == bits
        assert output.times == pytest.approx(np.arange(count) * step, abs=1e-3)
    data = pydicom.dcmread(path)
    expected = data.pixel_array[0]
    if "palette" in name:
        expected = apply_color_lut(expected, data) >> 8
    first = output.frames[0]
    found = planes(first)[0] if "mono" in name else to_rgb(first, deep=True)
    outside = cv2.imread("masks/000000.png", cv2.IMREAD_UNCHANGED) == 0
    assert np.array_equal(found[outside], expected[outside])


def wrap(path, name="video.mp4", syntax=uid.MPEG4HP41, **options):
    tags = {"title": "Secretson^Pat", "comment": "ID-99887766", "service_name": "Secretson"}
    video = write_video(name, 20, tags=tags, **options)
    data = video.read_bytes()
    video.unlink()
    return write_dicom(path, FRAMES, syntax, wrapped=data, NumberOfFrames=20)


@pytest.mark.parametrize(
    "kind",
    [
        {"sound": "aac"},
        {"name": "video.ts", "sound": "ac3"},
        {"name": "video.mpg", "syntax": uid.MPEG2MPML, "codec": "mpeg2video"},
        {"name": "video.m2v", "syntax": uid.MPEG2MPML, "codec": "mpeg2video"},
        {"name": "video.h264"},
    ],
    ids=str,
)
def test_wrapped_video_comes_out(clean, kind):
    done = clean(wrap("in.dcm", **kind), "out.mp4")
    assert (done.status, done.errors) == (0, [])
    output = play("out.mp4")
    assert np.diff(output.times) == pytest.approx([0.04] * 19, abs=1e-4)
    assert output.sound_seconds == pytest.approx(0.8 * ("sound" in kind), abs=0.05)


def test_no_patient_name_or_number_leaks(clean, caplog):
    Path("in").mkdir()
    wrap("in/wrapped.dcm")
    write_dicom("in/frames.dcm", FRAMES, BurnedInAnnotation="YES")
    data = write_dicom(Path("in/one.dcm"), FRAMES[:1]).read_bytes()
    Path("in/cut.dcm").write_bytes(data[: data.index(b"ID-99887766") + 20])
    done = clean("in", "out")
    assert sorted(path.name for path in Path("out").glob("*.dcm.*")) == [
        "frames.dcm.mp4",
        "one.dcm.png",
        "wrapped.dcm.mp4",
    ]
    assert "may name the patient" in "".join(done.errors)
    written = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    everything = written + f"{done}{caplog.text}".encode()
    assert b"Secretson" not in everything
    assert b"99887766" not in everything


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_a_cut_file_gives_its_whole_frames(clean, syntax):
    data = write_dicom(Path("in.dcm"), FRAMES, syntax).read_bytes()
    Path("in.dcm").write_bytes(data[: int(0.65 * len(data))])
    done = clean("in.dcm", "out.mp4")
    assert done.status == 1
    assert "2 of 4 frames" in done.errors[0]
    assert len(play("out.mp4").frames) == 2


def test_cut_wrapped_video_gives_what_it_has(clean):
    data = wrap(Path("in.dcm"), "video.ts").read_bytes()
    Path("in.dcm").write_bytes(data[: int(0.6 * len(data))])
    assert clean("in.dcm", "out.mp4").status == 1
    assert 5 < len(play("out.mp4").frames) < 20


def test_inverted_grey_comes_out_as_it_is_shown(clean):
    write_dicom("in.dcm", np.full((1, 16, 16), 200, np.uint8), kind="MONOCHROME1")
    assert clean("in.dcm", "out.png").status == 0
    assert (cv2.imread("out.png", cv2.IMREAD_UNCHANGED) == 55).all()
