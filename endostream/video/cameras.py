"""What V4L2 devices are here, and what they offer. Capturing is PyAV's job."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from linuxpy.ioctl import ioctl
from linuxpy.video import device as v4l2
from linuxpy.video import raw

from endostream.profiles import Mode, PixelFormat
from endostream.video.capture import SourceError

CAPTURE = v4l2.BufferType.VIDEO_CAPTURE
FULL_RATE = 24.9  # frames a second
MOST_RATE = 60.1  # more costs time and shows nothing more
JOIN_GROUP = "run `sudo usermod -aG video $USER`, and log in again"

# Best first: plain frames need no decoding, and H.264 adds delay in the camera.
FORMATS: dict[PixelFormat, tuple[str, str]] = {
    "yuyv": ("YUYV", "yuyv422"),
    "uyvy": ("UYVY", "uyvy422"),
    "nv12": ("NV12", "nv12"),
    "mjpeg": ("MJPG", "mjpeg"),
    "h264": ("H264", "h264"),
}
_BY_CODE = {int.from_bytes(code.encode(), "little"): name for name, (code, _) in FORMATS.items()}


@dataclass(frozen=True)
class Offer:
    format: PixelFormat
    width: int
    height: int
    fps: float | None  # None where the signal sets it
    any_size: bool = False  # the card scales; this size is the signal's own

    def __str__(self) -> str:
        rate = f" at {self.fps:.4g} fps" if self.fps else ""
        return f"{self.format} {self.width}x{self.height}{rate}"


@dataclass(frozen=True)
class Camera:
    path: Path
    title: str
    offers: list[Offer]


def list_cameras(folder: Path = Path("/dev")) -> Iterator[Camera | OSError]:
    """Each camera, or why its node could not be opened."""
    for path in sorted(folder.glob("video*"), key=lambda path: (len(path.name), path.name)):
        try:
            with open_node(path) as node:
                if is_camera(node):
                    title = v4l2.read_capabilities(node).card.decode(errors="replace")
                    yield Camera(path, title, offers_of(node))
        except OSError as error:
            yield OSError(error.errno, error.strerror, str(path))


def open_node(path: Path) -> Any:
    return v4l2.IO.open(path, rw=True)


def lasting_name(path: Path) -> Path:
    """A name that means the same camera after it is plugged in again, where there is one."""
    links = sorted(Path("/dev/v4l/by-id").glob("*"))
    same = (link for link in links if not path.is_symlink() and link.resolve() == path.resolve())
    return next(same, path)


def trouble(error: OSError) -> str:
    advice = f"; {JOIN_GROUP}" if error.errno == errno.EACCES else ""
    return f"{error.filename}: {error.strerror}{advice}"


def is_camera(node: Any) -> bool:
    return can(node, v4l2.Capability.VIDEO_CAPTURE)


def can(node: Any, ability: int) -> bool:
    """A UVC camera's metadata node claims capture too, except in `device_caps`."""
    try:
        return bool(v4l2.read_capabilities(node).device_caps & ability)
    except OSError as error:
        if error.errno in (errno.ENOTTY, errno.EINVAL):
            return False
        raise


def offers_of(node: Any) -> list[Offer]:
    codes = [int(known.pixel_format) for known in v4l2.iter_read_formats(node, CAPTURE)]
    return [offer for code in codes if code in _BY_CODE for offer in _offers_in(node, code)]


def _offers_in(node: Any, code: int) -> Iterator[Offer]:
    sizes = v4l2.iter_read_frame_sizes(node, code)
    fixed = [size.info for size in sizes if size.type == v4l2.FrameSizeType.DISCRETE]
    for size in fixed or [v4l2.get_raw_format(node, CAPTURE).fmt.pix]:
        for rates in v4l2.iter_read_frame_intervals(node, code, size.width, size.height):
            fps = float(max(rates.min_fps, rates.max_fps)) or None
            yield Offer(_BY_CODE[code], size.width, size.height, fps, any_size=not fixed)


def choose(offers: Sequence[Offer], wanted: Mode, name: str) -> Offer:
    """Among those that fit, the largest picture at full frame rate."""
    fitting = [offer for offer in offers if _fits(offer, wanted)]
    if not offers:
        raise SourceError(f"{name} offers none of the formats {', '.join(FORMATS)}")
    if not fitting:
        asked = ", ".join(f"{key} {value}" for key, value in wanted if value is not None)
        raise SourceError(f"{name} has no mode with {asked}; `endostream devices` lists its modes")
    best = max(fitting, key=_merit)
    size = wanted.width or best.width, wanted.height or best.height
    return Offer(best.format, *size, best.fps or wanted.fps, best.any_size)


def _fits(offer: Offer, wanted: Mode) -> bool:
    size = wanted.width, wanted.height
    return (
        wanted.format in (None, offer.format)
        and (offer.any_size or size in ((None, None), (offer.width, offer.height)))
        and (wanted.fps is None or offer.fps is None or abs(offer.fps / wanted.fps - 1) < 0.005)
    )


def _merit(offer: Offer) -> tuple[float, ...]:
    fps = offer.fps or FULL_RATE
    return (
        min(fps, FULL_RATE),
        offer.width * offer.height,
        offer.format != "h264",
        round(fps) if fps <= MOST_RATE else -fps,
        -list(FORMATS).index(offer.format),
    )


def follow_signal(node: Any) -> None:
    """An HDMI or SDI card must be told to take up the timings that it sees at its input."""
    timings = raw.v4l2_dv_timings()
    with suppress(OSError):  # other devices have no timings
        ioctl(node, raw.IOC.QUERY_DV_TIMINGS, timings)
        ioctl(node, raw.IOC.S_DV_TIMINGS, timings)


def has_signal(node: Any) -> bool:
    absent = v4l2.InputStatus.NO_POWER | v4l2.InputStatus.NO_SIGNAL
    current = raw.v4l2_input(index=v4l2.get_input(node))
    ioctl(node, raw.IOC.ENUMINPUT, current)
    return not current.status & absent
