import numpy as np

from endostream.recordings.video_file import VideoFile
from endostream.training.chance import Chance
from endostream.training.footage import Footage
from endostream.training.mixing import Mixer
from endostream.training.pictures import read_frames
from endostream.training.recipe import SHIPPED_RECIPE, Labels, Recipe
from endostream.training.sources import Source, list_footage, split
from tests.training.material import record, save, triple


def test_a_split_never_parts_a_recording(tmp_path):
    names = [f"case{case}_{frame:03}.png" for case in range(6) for frame in range(5)]
    sources = [Source(tmp_path / name, name) for name in (*names, "op1.mp4", "op2.mp4")]
    for seed in range(10):
        parts = split(sources, 0.25, seed)
        learned, aside = ({source.name.split("_")[0] for source in part} for part in parts)
        assert (len(learned), len(aside), learned & aside) == (6, 2, set())
    assert split(sources[:5], 0.25, 0) == (sources[:5], [])


def test_shiq_quadruples_are_learned_from_as_they_are(tmp_path):
    picture, clean, mask = triple(0)
    for ending, part in zip("ADTS", (picture, clean, mask, picture - clean), strict=True):
        save(tmp_path / f"train/00001_{ending}.png", part)
    footage = Footage(tmp_path / "train", Recipe.read(SHIPPED_RECIPE), Labels(), tmp_path / "cache")
    assert [frame.source for frame in footage.frames] == ["00001_A.png"]
    crop = Mixer(footage, share=1).synthetic(Chance(0), 96, 1, glare_share=1)
    assert crop.glared[crop.mask].min(axis=1).mean() > 200
    assert crop.clean[crop.mask].min(axis=1).max() < 110


def test_lettered_recordings_are_no_quadruple(tmp_path):
    names = ["clean/op.mp4", "op_A.mp4", "op_D.mp4", "op_T.mp4", "view_A.png", "view_D.png"]
    (tmp_path / "clean").mkdir()
    for name in names:
        (tmp_path / name).touch()
    assert [each.name for each in list_footage(tmp_path).sources] == names


def test_a_run_inside_the_footage_is_not_footage(tmp_path):
    for name in ("a.png", "run/masks.png", "._a.png"):
        save(tmp_path / name, triple(0)[0])
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [each.name for each in list_footage(tmp_path, tmp_path / "run").sources] == ["a.png"]


def test_a_long_recording_is_not_decoded_whole(tmp_path, monkeypatch):
    def counting(*arguments):
        decoded.append(1)
        return sound(*arguments)

    frames = [np.full((16, 16, 3), (n // 256, n % 256, 0), np.uint8) for n in range(1300)]
    record(tmp_path / "long.mkv", frames)
    sound, decoded = VideoFile._frames_in, []
    monkeypatch.setattr(VideoFile, "_frames_in", counting)
    taken = dict(read_frames(Source(tmp_path / "long.mkv", "long.mkv"), 4, set()))
    assert list(taken) == [0, 433, 866, 1299]
    assert all(np.array_equal(picture, frames[index]) for index, picture in taken.items())
    assert len(decoded) < 100
