import pytest
from hypothesis import given
from hypothesis import strategies as st

from endostream.errors import EndostreamError
from endostream.recordings.marks import Marks


def loaded(recording):
    marks = Marks(recording)
    marks.load()
    return marks


@given(st.one_of(st.text(), st.sampled_from(["no", "1.50", "<b>x</b>", "a: b", "\x85", " é "])))
def test_any_note_comes_back(tmp_path_factory, note):
    recording = tmp_path_factory.mktemp("marks") / "case.mp4"
    marks = Marks(recording)
    marks.put(1 / 30, note)
    marks.save()
    assert loaded(recording).note_at(1 / 30) == note


def test_two_windows_keep_each_others_marks(tmp_path):
    first, second = loaded(tmp_path / "case.mp4"), loaded(tmp_path / "case.mp4")
    for marks, seconds, note in (
        (first, 2, "b"),
        (second, 1, "a"),
        (first, 3, ""),
        (second, 2, None),
    ):
        marks.put(seconds, note)
        marks.save()
    assert loaded(tmp_path / "case.mp4").notes == {1: "a", 3: ""}
    assert [path.name for path in tmp_path.iterdir()] == ["case.mp4.marks.yaml"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 2\nmarks: []\n", "line 1: version"),
        ("version: 1\nmarks:\n- seconds: soon\n", "line 3"),
        ("version: 1\nmarks: [{seconds: 1}, {seconds: 1.0}]\n", "same seconds"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_replaced(tmp_path, text, cause):
    marks = Marks(tmp_path / "case.mp4")
    marks.path.write_text(text)
    marks.put(5, "kept")
    with pytest.raises(EndostreamError, match=cause):
        marks.save()
    assert marks.path.read_text() == text
    marks.path.unlink()
    marks.save()
    assert loaded(tmp_path / "case.mp4").notes == {5: "kept"}
