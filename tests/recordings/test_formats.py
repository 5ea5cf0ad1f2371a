"""The output plays as the input did."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.codec.context import Flags

from endostream.video.colour import planes, to_planar, to_rgb
from tests.recordings.media import (
    PAINT,
    Painter,
    changed_outside,
    play,
    read_mask,
    write_video,
)

REAL_FILES = """
    anamorphic_sar2.mp4 full_range_bt709.mp4 h264.ts h264_10bit.mp4 hevc10_hlg.mp4
    hevc10_iphone_rotated_hlg.mov hevc10_small.mp4 hevc_neuro.mp4 interlaced_avchd_1080i.mts
    laparoscope_field_1920x540.avi mjpeg_canon.avi mpeg4_mp3.avi pal_mpeg2.mxf rotated_ios9.mov
    vfr_pattern.mp4 vp9_642x642.webm wmv2_one_frame.wmv
""".split()  # noqa: SIM905


def anamorphic_and_turned(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
    stream.set_display_rotation(90)


def interlaced(stream):
    stream.codec_context.flags |= Flags.interlaced_dct


MADE_FILES = {
    "sound.mp4": {"sound": "aac"},
    "variable rate.mkv": {"times": [0, 40, 50, 300, 340, 1900, 1933]},
    "turned.mov": {"prepare": anamorphic_and_turned, "sound": "pcm_s16be"},
    "program stream.mpg": {"codec": "mpeg2video", "sound": "mp2"},
    "transport stream.ts": {"sound": "ac3"},
    "windows.wmv": {"codec": "wmv2", "sound": "wmav2"},
    "interlaced.mp4": {"prepare": interlaced},
    "4:2:2 10-bit.mov": {"codec": "prores", "pixel_format": "yuv422p10le"},
    "jpeg.avi": {"codec": "mjpeg", "pixel_format": "yuvj420p", "sound": "pcm_s16le"},
    "packed.avi": {"codec": "rawvideo", "pixel_format": "yuyv422"},
    "odd.mkv": {"codec": "ffv1", "size": (65, 97)},
    "odd jpeg.mkv": {"codec": "mjpeg", "pixel_format": "yuvj420p", "size": (65, 97)},
    "coarse chroma.mkv": {"codec": "ffv1", "pixel_format": "yuv411p"},
}


def assert_plays_alike(source, output):
    assert output.looks == source.looks
    assert len(output.frames) == len(source.frames)
    assert output.times - output.times[0] == pytest.approx(source.times - source.times[0], abs=1e-3)
    assert output.sound_seconds == pytest.approx(source.sound_seconds, abs=0.05)
    assert output.loudness == pytest.approx(source.loudness, rel=0.2, abs=0.005)
    if source.sound_seconds:
        lead = source.sound_start - source.times[0]
        assert output.sound_start - output.times[0] == pytest.approx(lead, abs=0.03)
    assert "endostream" in output.comment
    assert "painter-1" in output.comment


def luma_db(before, after, where):
    old, new = (planes(to_planar(frame))[0][where].astype(float) for frame in (before, after))
    peak = (1 << before.format.components[0].bits) - 1
    return 10 * np.log10(peak**2 / max(np.mean((old - new) ** 2), 1e-9))


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_recorders_files(clean, shared_data, name):
    done = clean(shared_data / "formats" / name, "out.mp4", "--masks", "masks")
    assert (done.status, done.errors) == (0, [])
    source, output = play(shared_data / "formats" / name), play("out.mp4")
    assert_plays_alike(source, output)
    last = len(source.frames) - 1
    assert luma_db(source.frames[last], output.frames[last], ~read_mask(Path("masks"), last)) > 38


@pytest.mark.parametrize("options", [["out.mp4"], ["out.mkv", "--lossless"]], ids=["mp4", "exact"])
@pytest.mark.parametrize("name", MADE_FILES)
def test_made_files(clean, name, options):
    source = play(write_video(name, **MADE_FILES[name]))
    done = clean(name, *options, "--masks", "masks")
    assert (done.status, done.errors) == (0, [])
    output = play(options[0])
    assert_plays_alike(source, output)
    assert len(list(Path("masks").iterdir())) == len(source.frames)
    assert np.abs(output.rgb(0)[32, 12] - np.array(PAINT)).max() < 12
    for index, pair in enumerate(zip(source.frames, output.frames, strict=True)):
        mask = read_mask(Path("masks"), index)
        assert 0 < mask.mean() < 0.2
        assert "--lossless" not in options or changed_outside(*pair, mask) == 0
        assert luma_db(*pair, ~mask) > 38


@pytest.mark.parametrize(
    ("codec", "pixel_format"), [("png", "rgb24"), ("png", "rgba"), ("png", "rgb48be")]
)
def test_lossless_rgb_stays_rgb(clean, codec, pixel_format):
    source = play(write_video("in.mov", 3, codec=codec, pixel_format=pixel_format))
    assert clean("in.mov", "out.mkv", "--lossless", "--masks", "masks").status == 0
    output = play("out.mkv")
    assert changed_outside(source.frames[2], output.frames[2], read_mask(Path("masks"), 2)) == 0
    assert np.abs(output.rgb(0)[32, 12] - np.array(PAINT)).max() <= 1


@pytest.mark.parametrize("suffix", ["mov", "mkv", "webm", "ts", "avi"])
@pytest.mark.parametrize("sound", ["aac", "pcm_s24le", "libopus"])
def test_sound_is_copied_or_converted(clean, suffix, sound):
    source = play(write_video("in.mkv", sound=sound))
    assert clean("in.mkv", f"out.{suffix}").status == 0
    output = play(f"out.{suffix}")
    assert len(output.frames) == 20
    assert output.sound_seconds == pytest.approx(source.sound_seconds, abs=0.05)
    assert output.loudness == pytest.approx(source.loudness, rel=0.1)
    assert b"painter-1" in Path(f"out.{suffix}").read_bytes()


@pytest.mark.parametrize("top_first", [True, False])
def test_fields_are_cleaned_apart_and_in_order(clean, monkeypatch, top_first):
    def bright_top_field(index, height, width):
        return np.tile(np.uint8([[[150] * 3], [[50] * 3]]), (height // 2, width, 1))

    def paint(self, frame, time, paint=Painter.__call__):
        seen.append((frame.shape, round(frame.mean() / 50), pytest.approx(time)))
        return paint(self, frame, time)

    def ordered(stream):
        stream.codec_context.field_order = 2 if top_first else 3

    seen = []
    monkeypatch.setattr(Painter, "__call__", paint)
    write_video("in.mkv", 30, codec="ffv1", prepare=ordered, draw=bright_top_field)
    assert clean("in.mkv", "out.mp4").status == 0
    levels = ([3, 1] if top_first else [1, 3]) * 30
    assert seen == [((32, 96, 3), level, 0.02 * n) for n, level in enumerate(levels)]
    with av.open("out.mp4") as container:
        graph = av.filter.Graph()
        source = graph.add_buffer(container.streams.video[0])
        graph.link_nodes(source, graph.add("separatefields"), graph.add("buffersink")).configure()
        for frame in [*container.decode(video=0), None]:
            graph.vpush(frame)
        assert [round(to_rgb(graph.vpull()).mean() / 50) for _ in levels] == levels


def test_reordered_frames_in_an_avi_get_even_times(clean):
    clean(write_video("in.avi", sound="mp2"), "out.mp4")
    assert play("out.mp4").times == pytest.approx(np.arange(20) / 25, abs=0.011)


def test_titles_survive(clean):
    write_video("in.mkv", 2, tags={"title": "Fall 7 – Gallenblase", "comment": "day one"})
    clean("in.mkv", "out.mp4")
    with av.open("out.mp4") as container:
        assert container.metadata["title"] == "Fall 7 – Gallenblase"
        assert container.metadata["comment"].endswith("\nday one")


def test_recordings_joined_end_to_end_play_on(clean):
    part = write_video("part.ts", 25, sound="mp2").read_bytes()
    Path("in.ts").write_bytes(part * 2)
    clean("in.ts", "out.mp4")
    output = play("out.mp4")
    assert np.diff(output.times) == pytest.approx([0.04] * 49)
    assert output.sound_seconds == pytest.approx(2, abs=0.1)


def test_a_change_of_size_is_reported_and_never_called_lossless(clean, refused):
    parts = [write_video("in.ts", 5, size=size).read_bytes() for size in ((64, 96), (96, 128))]
    Path("in.ts").write_bytes(b"".join(parts))
    assert "changes from 96×64" in refused("in.ts", "out.mkv", "--lossless")
    assert "scaled to fit" in clean("in.ts", "out.mkv").errors[0]
    assert len(play("out.mkv").frames) == 10
