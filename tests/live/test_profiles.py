import pickle

import cv2
import numpy as np
import pytest

from endostream.cli import main, make_parser
from endostream.cli.options import cleaner_maker
from endostream.errors import EndostreamError
from endostream.live.calibration import calibrate
from endostream.profiles import DEFAULT, as_commented_yaml, load_profile, shipped_names
from endostream.video.capture import Captured, SourceError
from endostream.video.colour import Colour, from_rgb, to_rgb
from endostream.video.demo import Demo

PROFILE = """\
# Théâtre 3
version: 1
mode: {width: 1920, height: 1080, fps: 50}
white_level: 235
field_of_view: {left: 0.25, top: 0, right: 1, bottom: 1}
leave_alone:
- {left: 0, top: 0.9, right: 0.5, bottom: 1}
"""


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "theatre.yaml").write_bytes(text.encode(encoding))
    return load_profile(str(path))


def test_the_shipped_profiles_load_by_name_and_can_be_written_again(tmp_path):
    names = ["eye-microscope", "flexible-endoscope", "laparoscope", "robotic-console"]
    assert shipped_names() == names
    for profile in map(load_profile, names):
        assert read(tmp_path, as_commented_yaml(profile)) == profile


def test_a_profile_reaches_the_cleaner(tmp_path):
    read(tmp_path, PROFILE)
    arguments = make_parser().parse_args(["--profile", str(tmp_path / "theatre.yaml")])
    settings = pickle.loads(pickle.dumps(cleaner_maker(arguments))).keywords
    assert settings["white_level"] == 235
    assert settings["keep"] == [(0, 0, 0.25, 1), (0, 0.9, 0.5, 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_is_the_same(tmp_path, encoding):
    assert read(tmp_path, PROFILE.replace("\n", "\r\n"), encoding) == read(tmp_path, PROFILE)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("white_level", "white_levle", "line 4: white_levle: unknown key"),
        ("235", "300", "line 4: white_level: .* 255"),
        ("version: 1", "version: 2", "line 2: version"),
        ("version: 1", "", "version: Field required"),
        ("height: 1080, ", "", "line 3: mode: .*both width and height"),
        ("top: 0.9", "top: 90", "line 7: leave_alone.0.top"),
        ("left: 0.25", "left: 1", "line 5: field_of_view: .*less than right"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, right, wrong, message):
    with pytest.raises(EndostreamError, match=message):
        read(tmp_path, PROFILE.replace(right, wrong))


class Scope:
    """A round field that saturates at 235, a caption over it, and full range said to be limited."""

    name = "scope"

    def __init__(self, speed=1.0, brightness=1):
        self._speed, self._brightness = speed, brightness

    def frames(self, stop):
        demo, field = Demo(640, 360), np.zeros((360, 640, 1), np.uint8)
        cv2.circle(field, (320, 180), 200, self._brightness, cv2.FILLED)
        for moment in np.arange(0, 4, 0.25):
            image = np.minimum(demo.frame(moment * self._speed), 235) * field
            if self._brightness:
                cv2.putText(image, "CO2 12 mmHg", (240, 330), 0, 0.55, (255, 255, 255), 1)
            native = from_rgb(image, "yuv444p", Colour("bt601", "full"))
            native.color_range = 0
            yield Captured(to_rgb(native), moment, native=native)


def test_calibration_finds_range_white_level_field_and_text():
    findings = calibrate(Scope(), 3, DEFAULT)
    profile = findings.profile
    assert (profile.colour.range, profile.colour.matrix) == ("full", "bt601")
    assert profile.white_level == pytest.approx(235, abs=3) and not findings.doubts
    assert profile.field_of_view.edges == pytest.approx((120 / 640, 0, 520 / 640, 1), abs=0.01)
    (text,) = profile.leave_alone
    assert 0.3 < text.left < 240 / 640 and 335 / 640 < text.right < 0.65
    assert 0.85 < text.top < 318 / 360 and 330 / 360 < text.bottom < 0.95


def test_calibration_does_not_take_still_glare_for_text_and_says_so():
    findings = calibrate(Scope(speed=0), 3, DEFAULT)
    assert not findings.profile.leave_alone and "hardly moved" in findings.doubts[0]


def test_calibration_refuses_a_dark_picture():
    with pytest.raises(SourceError, match="is dark"):
        calibrate(Scope(brightness=0), 3, DEFAULT)


def test_the_command_writes_a_profile_and_a_picture_and_keeps_earlier_ones(tmp_path, capsys):
    output = tmp_path / "demo.yaml"
    words = ["calibrate", "--source", "demo", "--size", "320x180", "--duration", "1", "--headless"]
    assert main([*words, "--output", str(output)]) == 0
    assert load_profile(str(output)).mode.width == 320 and output.read_text().startswith("#")
    assert cv2.imread(str(tmp_path / "demo.png"))[90, 0].tolist() == [60, 255, 0]
    assert main([*words, "--output", str(output)]) == 1
    assert "--overwrite" in capsys.readouterr().err
