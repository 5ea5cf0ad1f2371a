"""Folders: every file accounted for, and a second run that goes on from the first."""

import csv
import itertools
import signal
from pathlib import Path

import cv2
import filelock
import pytest

from endostream.cli import main
from endostream.nets.geometry import Geometry
from tests.recordings.media import Painter, everything_in, picture, play, write_video


@pytest.fixture
def archive(clean):
    Path("in/day 2").mkdir(parents=True)
    for name in ("a.mp4", "day 2/b.mkv", "day 2/c.mov"):
        write_video(f"in/{name}", 12)
    cv2.imwrite("in/photo.jpg", picture())
    return Path("in")


def summary(folder="out"):
    with Path(folder, "endostream-summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["input"]: row for row in csv.DictReader(file)}


def outcomes():
    return {name.removeprefix("./"): row["outcome"] for name, row in summary().items()}


def test_one_bad_file_does_not_stop_the_rest(clean, archive):
    Path("in/0 bad.mp4").write_text("no video")
    Path("in/0 bad.png").write_text("no picture")
    Path("in/gone.mp4").symlink_to("nowhere")
    Path("in/notes.txt").write_text("notes")
    Path("in/loop").symlink_to(".")
    Path("in/cut.mkv").write_bytes(Path("in/day 2/b.mkv").read_bytes()[:-3000])
    expected = {
        **dict.fromkeys(("a.mp4", "day 2/b.mkv", "day 2/c.mov", "photo.jpg"), "cleaned"),
        **dict.fromkeys(("0 bad.mp4", "0 bad.png", "gone.mp4"), "failed"),
        **{"notes.txt": "ignored", "loop": "ignored", "cut.mkv": "damaged"},
    }
    for _ in range(2):  # the second run must not forget the damage
        done = clean("in", "out")
        assert (done.status, len(done.errors)) == (1, 4)
        assert outcomes() == expected
    assert len(play("out/day 2/c.mov").frames) == 12


def test_two_inputs_never_share_an_output(clean):
    Path("in/a.ts.mp4").mkdir(parents=True)
    names = ["a.avi", "a.avi.mp4", "A.avi.mp4", "a.ts", "a.ts.mp4/b.mp4"]
    for length, name in enumerate(names, 1):
        write_video(f"in/{name}", length)
    assert clean("in", "out", "--masks", "masks").status == 0
    outputs = [summary()[f"./{name}"]["output"] for name in names]
    assert len({name.casefold() for name in outputs}) == 5
    assert [len(play(Path("out", name)).frames) for name in outputs] == [1, 2, 3, 4, 5]
    assert [len(everything_in(Path("masks", name))) for name in outputs] == [1, 2, 3, 4, 5]


def test_a_second_run_goes_on_where_the_first_stopped(clean, archive, monkeypatch):
    frames = []

    def paint(self, frame, time, paint=Painter.__call__):
        frames.append(time)
        if len(frames) == 20:
            signal.raise_signal(signal.SIGINT)
        return paint(self, frame, time)

    monkeypatch.setattr(Painter, "__call__", paint)
    assert clean("in", "out", "--masks", "masks").status == 130
    assert list(outcomes().values()) == ["cleaned", "failed", "failed", "cleaned"]
    Path("out/day 2/.partial-0123abcd.mkv").write_text("left by a kill")
    done = clean("in", "out", "--masks", "masks")
    assert (done.status, len(frames)) == (0, 20 + 24)
    assert "2 cleaned, 2 done earlier" in done.out
    assert everything_in(Path("out/day 2")) == ["b.mkv", "c.mov"]
    assert set(outcomes().values()) == {"cleaned"}


def test_a_sequence_goes_on_as_if_it_had_never_stopped(clean):
    Path("in").mkdir()
    for index in range(30):
        cv2.imwrite(f"in/{index:02d}.png", picture(index))
    clean("in", "out")
    whole = Path("out/25.png").read_bytes()
    Path("out/25.png").unlink()
    assert "1 cleaned, 29 done earlier" in clean("in", "out").out
    assert Path("out/25.png").read_bytes() == whole


@pytest.mark.parametrize("change", ["settings", "input", "output"])
def test_an_output_made_otherwise_is_neither_trusted_nor_replaced(clean, archive, change):
    clean("in", "out")
    if change != "settings":
        write_video("in/a.mp4" if change == "input" else "out/a.mp4", 3)
    before = Path("out/a.mp4").read_bytes()
    words = ["in", "out", *["--strength", "0.5"] * (change == "settings")]
    assert clean(*words).status == 1
    assert "--overwrite" in summary()["./a.mp4"]["detail"]
    assert Path("out/a.mp4").read_bytes() == before
    assert clean(*words, "--overwrite").status == 0
    assert "4 done earlier" in clean(*words).out


def test_outputs_inside_the_input_are_not_cleaned_again(clean, archive):
    for _ in range(2):
        assert clean("in", "in/out", "--masks", "in/masks").status == 0
    assert len(summary("in/out")) == 4


def test_no_output_lands_on_an_input(clean, refused, archive):
    assert "must not be the input" in refused("in", "in/../in", "--overwrite")
    Path("in/in").mkdir()
    write_video("in/in/a.mp4", 2)
    before = Path("in/a.mp4").read_bytes()
    assert "is an input" in clean("in", ".", "--overwrite").errors[0]
    assert Path("in/a.mp4").read_bytes() == before


def test_stills_that_share_an_engine_are_cleaned_together(clean, monkeypatch):
    def paint(self, frame, time, paint=Painter.__call__):
        engines.append(Geometry.of(*frame.shape[:2]).cells)
        return paint(self, frame, time)

    engines = []
    monkeypatch.setattr(Painter, "__call__", paint)
    Path("in").mkdir()
    for number in range(12):
        cv2.imwrite(f"in/{number}.png", picture(0, (60, 200, 250)[number % 3] + number, 96))
    clean("in", "out")
    assert [len(list(run)) for _, run in itertools.groupby(engines)] == [4, 4, 4]


def test_names_stay_text_in_a_spreadsheet(clean):
    Path("in").mkdir()
    names = ['=HYPERLINK("x").png', "+1.png", "@a,b\nc.png", "1e5", "2024-01-02", "手術.png"]
    for name in names:
        Path("in", name).write_bytes(cv2.imencode(".png", picture())[1])
    assert clean("in", "out").status == 0
    assert summary().keys() == {f"./{name}" for name in names}
    assert all(row["output"].startswith("./") for row in summary().values())


def test_two_runs_cannot_share_an_output_folder(clean, archive):
    Path("out/.endostream").mkdir(parents=True)
    with filelock.FileLock("out/.endostream/lock"):
        assert "another run" in clean("in", "out").errors[0]


def test_the_shipped_cleaner_end_to_end(tmp_path, capfd):
    (tmp_path / "in").mkdir()
    write_video(tmp_path / "in/colour.mp4", 3)
    cv2.imwrite(str(tmp_path / "in/grey.png"), picture()[..., 2])
    assert main(["clean", str(tmp_path / "in"), str(tmp_path / "out"), "--backend", "torch"]) == 0
    assert len(play(tmp_path / "out/colour.mp4").frames) == 3
    assert "grey.png: 1 frame left unchanged: monochrome" in capfd.readouterr().err
