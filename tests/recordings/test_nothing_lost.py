"""Bad input, awkward names, and runs that cannot finish."""

import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import tracemalloc
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.recordings.media import Painter, everything_in, picture, play, write_dicom, write_video


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.mp4", None, "No such file"),
        ("in.mp4", b"", "empty"),
        ("in.mp4", b"not video at all\n" * 100, "not a video"),
        ("in.txt", b"FFmpeg would play this as ANSI art\n" * 100, "not a video"),
        ("in.png", b"\x89PNG\r\n\x1a\n" + bytes(50), "not an image"),
        ("in.dcm", bytes(128) + b"DICM" + bytes(50), "damaged DICOM"),
    ],
)
def test_bad_input_gets_one_line(refused, name, content, cause):
    if content is not None:
        Path(name).write_bytes(content)
    line = refused(name, "out.mp4")
    assert name in line
    assert cause in line


def test_a_pipe_is_refused_without_waiting(refused):
    os.mkfifo("in.mp4")
    assert "not an ordinary file" in refused("in.mp4", "out.mp4")


def test_an_unknown_output_format(refused):
    assert ".mp4" in refused(write_video("in.mp4", 2), "out.xyz")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_written_to(refused, link):
    write_video("in.mp4", 2)
    if link:
        link("in.mp4", "link.mp4")
    other = "link.mp4" if link else "./in.mp4"
    assert "is an input" in refused("in.mp4", other, "--overwrite")
    assert "is an input" in refused(other, "in.mp4", "--overwrite")


def test_masks_never_replace_input_frames(refused):
    Path("frames").mkdir()
    for index in range(3):
        cv2.imwrite(f"frames/{index:06d}.png", picture(index))
    assert "is an input" in refused("frames", "out.mp4", "--masks", "frames", "--overwrite")
    assert "is an input" in refused("frames", "frames/%06d.png", "--overwrite")
    assert "of their own" in refused("frames", "out/%06d.png", "--masks", "out")


def test_existing_files_need_overwrite(clean, refused):
    clean(write_video("long.mp4", 5), "out.mp4", "--masks", "masks")
    write_video("short.mp4", 3)
    assert "--overwrite" in refused("short.mp4", "out.mp4")
    assert "--overwrite" in refused("short.mp4", "new.mp4", "--masks", "masks")
    assert clean("short.mp4", "out.mp4", "--masks", "masks", "--overwrite").status == 0
    assert len(play("out.mp4").frames) == len(everything_in(Path("masks"))) == 3


def test_a_file_that_appears_meanwhile_is_kept(clean, monkeypatch):
    monkeypatch.setattr(Painter, "reset", _reset_and(lambda: Path("out.mp4").write_text("mine")))
    assert clean(write_video("in.mp4", 2), "out.mp4").status == 1
    assert Path("out.mp4").read_text() == "mine"


def _reset_and(action, reset=Painter.reset):
    return lambda self: (reset(self), action())


@pytest.mark.parametrize(
    "stem", ["a b", "http:case", "pipe:1", "100%d", "50% %s", "Ærø 手術", os.fsdecode(b"\xe9")]
)
def test_names_are_just_names(clean, stem):
    write_video("made.mp4", 3).rename(f"{stem}.MP4")
    assert clean(f"{stem}.MP4", f"{stem} out.MOV", "--masks", stem).status == 0
    assert len(play(Path(f"{stem} out.MOV").rename("played.mov")).frames) == 3
    assert len(everything_in(Path(stem))) == 3
    Path(f"{stem}.PNG").write_bytes(cv2.imencode(".png", picture())[1])
    assert clean(f"{stem}.PNG", f"{stem} out.JPG").status == 0
    assert Path(f"{stem} out.JPG").read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile '{}'\n",
    ],
)
def test_playlists_open_nothing(refused, name, text):
    write_video("part.ts", 3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("part.ts", f"http://127.0.0.1:{server.getsockname()[1]}/part.ts"):
            Path(name).write_text(text.format(target))
            assert "not a video" in refused(name, "out.mp4")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_nothing(clean, monkeypatch, tmp_path, stop, status):
    def paint(self, frame, time, paint=Painter.__call__):
        if time > 1:
            signal.raise_signal(stop)
        return paint(self, frame, time)

    monkeypatch.setattr(Painter, "__call__", paint)
    threads = threading.active_count()
    try:
        found = clean(write_video("in.mp4", 50), "out.mp4", "--masks", "masks").status
    except SystemExit as ending:
        found = ending.code
    assert found == status
    assert everything_in(tmp_path) == ["in.mp4", "masks"]
    assert threading.active_count() == threads


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.png", "out.jpg", "out.tif"])
def test_a_disk_that_fills_leaves_nothing(clean, tmp_path, name):
    source = write_video("in.mp4", 50 if name[-3:] in ("mp4", "mkv") else 1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        done = clean(source, name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (done.status, done.errors) == (
        1,
        [f"endostream: in.mp4: cannot write {name}: File too large"],
    )
    assert everything_in(tmp_path) == ["in.mp4"]


def test_memory_does_not_grow_with_length(clean):
    peaks = []
    for frames in (30, 30, 300):
        write_video("in.mp4", frames, size=(120, 160), options={"preset": "ultrafast"})
        tracemalloc.start()
        clean("in.mp4", "out.mp4", "--overwrite")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 20 * 120 * 160 * 3


UNDER_A_CAP = """
import resource, sys, psutil
from endostream.cli import main, options
import endostream.recordings.terminal, endostream.recordings.dicom
from tests.recordings.media import Painter
options.cleaner_maker = lambda arguments: Painter
cap = psutil.Process().memory_info().vms + 250_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
print([main(["clean", name, name + ".mp4"]) for name in sys.argv[1:]])
"""


def test_huge_frames_are_refused_under_a_cap_on_memory(tmp_path):
    def claiming(side, header):
        fields = b"IHDR" + side.to_bytes(4) * 2 + header[24:29]
        return header[:12] + fields + zlib.crc32(fields).to_bytes(4) + header[33:]

    small = cv2.imencode(".png", picture())[1].tobytes()
    for side in (10_000, 60_000):
        (tmp_path / f"{side}.png").write_bytes(claiming(side, small))
    write_video(tmp_path / "wide.mp4", 1, size=(64, 8200))
    write_video(tmp_path / "wide.ts", 1, size=(64, 8200))
    write_dicom(tmp_path / "huge.dcm", picture()[None], Rows=30_000, Columns=30_000)
    avi = write_video(tmp_path / "huge.avi", 1, codec="mjpeg", pixel_format="yuvj420p")
    sizes = np.array([64, 96], ">u2").tobytes(), np.array([16_000] * 2, ">u2").tobytes()
    avi.write_bytes(avi.read_bytes().replace(b"\x08" + sizes[0], b"\x08" + sizes[1]))
    names = sorted(map(str, tmp_path.iterdir()))
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *names],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
    )
    assert done.stdout.strip() == str([1] * 6), done.stderr
    assert ["8192 pixels a side" in line for line in done.stderr.splitlines()] == [True] * 6
