"""A damaged recording gives what it has, and is never passed off as whole."""

import re
from pathlib import Path

import av
import pytest

from tests.recordings.media import play, write_video

CUT_READABLY = {
    "index first.mp4": {"muxer_options": {"movflags": "faststart"}},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "in.mkv": {},
    "live.mkv": {"muxer_options": {"live": "1"}},
    "in.avi": {"codec": "mpeg4", "options": {"qmax": "2"}},
    "in.ts": {},
    "in.mpg": {"codec": "mpeg2video"},
    "in.wmv": {"codec": "wmv2", "options": {"qmax": "2"}},
    "in.flv": {},
}


def decodable(path):
    count = 0
    with av.open(str(path)) as container:
        for packet in container.demux(video=0):
            try:
                count += len(packet.decode())
            except av.InvalidDataError:
                continue
    return count


@pytest.mark.parametrize("share", [0.6, 0.93])
@pytest.mark.parametrize("name", CUT_READABLY)
def test_a_cut_file(clean, name, share):
    path = write_video(name, 50, **CUT_READABLY[name])
    assert clean(name, "whole.mp4").status == 0
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    done = clean(name, "out.mp4")
    assert done.status == 1
    assert re.search(r"damaged.*\d", done.errors[0])
    assert len(play("out.mp4").frames) == decodable(path) > 10


def test_it_says_how_much_is_missing(clean):
    data = write_video("in.mkv", 50, options={"bf": "0"}).read_bytes()
    Path("in.mkv").write_bytes(data[: len(data) // 2])
    (line,) = clean("in.mkv", "out.mp4").errors
    missing = 2 - len(play("out.mp4").frames) / 25
    assert f"{missing:.2f} s of 2.00 s are missing" in line


def test_an_mp4_that_lost_its_index(refused):
    data = write_video("in.mp4").read_bytes()
    Path("in.mp4").write_bytes(data[: len(data) // 2])
    assert "cut short before its index" in refused("in.mp4", "out.mp4")


def test_a_spoilt_fragment_hides_the_rest(clean):
    data = write_video("in.mp4", 50, **CUT_READABLY["fragmented.mp4"]).read_bytes()
    middle = data.index(b"moof", len(data) // 2)
    Path("in.mp4").write_bytes(data[: middle - 4] + b"\x7f" * 8 + data[middle + 4 :])
    assert "bytes are unreadable" in clean("in.mp4", "out.mp4").errors[0]


@pytest.mark.parametrize("name", ["index first.mp4", "in.mkv", "in.avi", "in.ts", "in.wmv"])
def test_a_hole_in_the_middle(clean, name):
    data = bytearray(write_video(name, 100, **CUT_READABLY[name]).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4096] = bytes(4096)
    Path(name).write_bytes(data)
    done = clean(name, "out.mp4")
    assert done.status == 1
    assert "damaged" in done.errors[0]
    assert 70 < len(play("out.mp4").frames) == decodable(name)
