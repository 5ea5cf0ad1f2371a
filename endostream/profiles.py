"""Device profiles: what is known about one camera, kept in a YAML file."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import Field, model_validator

from endostream.documents import Document
from endostream.errors import EndostreamError
from endostream.limits import LONGEST_SIDE

SHIPPED = Path(__file__).with_name("calibration")

PixelFormat = Literal["mjpeg", "yuyv", "uyvy", "nv12", "h264"]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Side = Annotated[int, Field(ge=16, le=LONGEST_SIDE, strict=True)]
Edges = tuple[float, float, float, float]


class Mode(Document):
    """What to ask of a capture device. Whatever is left out is chosen from what it offers."""

    width: Side | None = None
    height: Side | None = None
    fps: Annotated[float, Field(gt=0, le=1000, strict=True)] | None = None
    format: PixelFormat | None = None

    @model_validator(mode="after")
    def _has_both_sides(self) -> "Mode":
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self


class Colour(Document):
    """How the source codes colour. `auto` goes by its tags, and without tags by its size."""

    matrix: Literal["auto", "bt601", "bt709", "bt2020"] = "auto"
    range: Literal["auto", "limited", "full"] = "auto"


class Area(Document):
    """A rectangle, in shares of the frame's width and height."""

    left: Share
    top: Share
    right: Share
    bottom: Share

    @model_validator(mode="after")
    def _is_not_empty(self) -> "Area":
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self

    @property
    def edges(self) -> Edges:
        return self.left, self.top, self.right, self.bottom

    def surroundings(self) -> list[Edges]:
        """The strips of the frame that lie outside this rectangle."""
        strips: list[Edges] = [
            (0, 0, self.left, 1),
            (self.right, 0, 1, 1),
            (0, 0, 1, self.top),
            (0, self.bottom, 1, 1),
        ]
        return [strip for strip in strips if strip[0] < strip[2] and strip[1] < strip[3]]


class Profile(Document):
    version: Literal[1]
    mode: Mode = Mode()
    colour: Colour = Colour()
    scan: Literal["auto", "interlaced", "progressive"] = "auto"
    pixel_aspect: Annotated[float, Field(ge=0.25, le=4, strict=True)] | None = None
    white_level: Annotated[int, Field(ge=128, le=255, strict=True)] = 255
    field_of_view: Area = Area(left=0, top=0, right=1, bottom=1)
    leave_alone: tuple[Area, ...] = ()
    clean_monochrome: bool = False

    @property
    def kept_areas(self) -> list[Edges]:
        """Where the cleaner must change nothing."""
        return [*self.field_of_view.surroundings(), *(area.edges for area in self.leave_alone)]


DEFAULT = Profile(version=1)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_profile(name_or_path: str | None) -> Profile:
    if name_or_path is None:
        return DEFAULT
    if name_or_path in shipped_names():
        return Profile.read(SHIPPED / f"{name_or_path}.yaml")
    if not Path(name_or_path).exists():
        shipped = ", ".join(shipped_names())
        raise EndostreamError(f"profile {name_or_path} is not a file, nor one of: {shipped}")
    return Profile.read(Path(name_or_path))


_COMMENTS = {
    "version": "An endostream profile. Use it with --profile FILE. Every other key is optional.",
    "mode": "What to ask of a camera: width, height, fps, format (mjpeg, yuyv, uyvy, nv12, h264).",
    "colour": "matrix: auto, bt601, bt709 or bt2020. range: auto, limited or full.",
    "scan": "auto, interlaced or progressive.",
    "pixel_aspect": "A pixel's width over its height, where the source gets it wrong.",
    "white_level": "The level, out of 255, at which this camera's glare saturates.",
    "field_of_view": "Nothing outside this is changed. Edges are shares of the width and height.",
    "leave_alone": "Nothing inside these is changed: on-screen text, for example.",
    "clean_monochrome": "Whether to clean grey video too, where white may be fluorescence.",
}


def as_commented_yaml(profile: Profile) -> str:
    def paragraph(key: str, value: object) -> str:
        style = None if isinstance(value, dict | list) else False
        text = yaml.safe_dump({key: value}, sort_keys=False, default_flow_style=style)
        return f"# {_COMMENTS[key]}\n{text}"

    values = profile.model_dump(mode="json", exclude_none=True)
    return "\n".join(paragraph(key, value) for key, value in values.items())
