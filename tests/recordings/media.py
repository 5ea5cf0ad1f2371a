"""Making small recordings, and reading back what a player would find in one."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pydicom
from pydicom import encaps, uid

from endostream.video.colour import bit_depth, from_rgb, planes, to_planar, to_rgb

PAINT = (60, 140, 90)


class Painter:
    """A cleaner whose work is known: it paints what is white, or was within the last 0.2 s."""

    weights_id = "painter-1"
    backend = "paint"
    strength = 1.0

    def __init__(self):
        self.reset()

    def reset(self):
        self._recent = []

    def __call__(self, frame, time):
        top, (height, width) = np.iinfo(frame.dtype).max, frame.shape[:2]
        glare = frame[::2, ::2, 2] > 0.8 * top
        self._recent = [
            (then, seen)
            for then, seen in [*self._recent, (time, glare)]
            if 0 <= time - then < 0.19 and seen.shape == glare.shape
        ]
        blocks = np.any([seen for _, seen in self._recent], axis=0)
        mask = np.ascontiguousarray(blocks.repeat(2, 0).repeat(2, 1)[:height, :width])
        image = frame.copy()
        image[mask] = np.array(PAINT) * (top // 255) * self.strength
        return SimpleNamespace(
            image=image,
            mask=mask,
            mask_cells=(blocks, 2),
            unrecovered=np.zeros_like(mask),
            glare_share=float(glare.mean()),
            passed_through=None,
        )


def picture(index=0, height=64, width=96, dtype=np.uint8):
    """Red texture that differs from frame to frame, and a white spot that moves."""
    noise = np.random.default_rng(index).integers(0, 60, (height // 4, width // 4, 3), np.uint8)
    image = cv2.resize(noise, (width, height)) + np.array([150, 40, 40], np.uint8)
    cv2.circle(image, (12 + 3 * index % (width - 24), height // 2), 8, (255, 255, 255), -1)
    return image if dtype == np.uint8 else image.astype(np.uint16) * 256 + 77


def write_video(
    path,
    frames=20,
    *,
    codec="libx264",
    pixel_format="yuv420p",
    size=(64, 96),
    times=None,
    sound=None,
    options=None,
    muxer=None,
    muxer_options=None,
    tags=None,
    prepare=lambda stream: None,
    draw=picture,
):
    """At 25 frames a second, or at `times` in milliseconds. `sound` names an encoder."""
    with av.open(f"file:{path}", "w", muxer, container_options=muxer_options) as container:
        container.metadata.update(tags or {})
        video = container.add_stream(codec, 25, {"g": "10", **(options or {})})
        video.height, video.width, video.pix_fmt = *size, pixel_format
        video.codec_context.time_base = tick = Fraction(1, 1000 if times else 25)
        prepare(video)
        audio = sound and container.add_stream(sound, 48_000, layout="stereo", bit_rate=128_000)
        for index, time in enumerate(times or range(frames)):
            frame = from_rgb(draw(index, *size), pixel_format)
            frame.pts, frame.time_base = time, tick
            container.mux(video.encode(frame))
            if audio:
                container.mux(audio.encode(_tone(index)))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return Path(path)


def _tone(index, samples=1920):
    wave = np.sin(2 * np.pi * 440 / 48_000 * np.arange(index * samples, (index + 1) * samples))
    frame = av.AudioFrame.from_ndarray(np.float32([wave, wave]) / 2, "fltp", "stereo")
    frame.sample_rate, frame.pts, frame.time_base = 48_000, index * samples, Fraction(1, 48_000)
    return frame


def write_dicom(path, pixels, syntax=uid.ExplicitVRLittleEndian, *, wrapped=None, **attributes):
    """`pixels` is frames×H×W×3 or frames×H×W. `wrapped` is a video file's bytes to hold instead."""
    data = pydicom.Dataset()
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID = uid.VideoEndoscopicImageStorage, uid.generate_uid()
    data.PatientName, data.PatientID = "Secretson^Pat", "ID-99887766"
    kind = attributes.pop("kind", "RGB" if pixels.ndim == 4 else "MONOCHROME2")
    bits = attributes.pop("bits", 8 * pixels.itemsize)
    data.set_pixel_data(pixels if len(pixels) > 1 else pixels[0], kind, bits)
    if wrapped is not None:
        data.PixelData = encaps.encapsulate([wrapped], fragments_per_frame=3, has_bot=False)
        data["PixelData"].VR, data["PixelData"].is_undefined_length = "OB", True
    elif syntax.is_compressed:
        data.compress(syntax)
    data.file_meta.TransferSyntaxUID = syntax
    data.update(attributes)
    data.save_as(path, enforce_file_format=True)
    return path


@dataclass
class Played:
    """`looks` holds all that a player needs besides the samples."""

    looks: dict
    comment: str
    frames: list = field(default_factory=list)
    sound_start: float | None = None
    sound_seconds: float = 0.0
    loudness: float = 0.0

    @property
    def times(self):
        return np.array([frame.time for frame in self.frames])

    def rgb(self, index):
        return to_rgb(self.frames[index])


def play(path):
    with av.open(f"file:{path}") as container:
        video, sound = container.streams.video[0], container.streams.audio[:1]
        tags = {key.lower(): text for key, text in container.metadata.items()}
        played = Played({}, tags.get("comment", ""))
        for frame in container.decode(video, *sound):
            if isinstance(frame, av.VideoFrame):
                played.frames.append(frame)
                continue
            if not played.sound_seconds:
                played.sound_start = frame.time or 0.0
            played.sound_seconds += frame.samples / frame.sample_rate
            samples = frame.to_ndarray()
            scale = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
            played.loudness = max(played.loudness, float(samples.std()) / scale)
        first = played.frames[0]
        played.looks = {
            "size": (first.width, first.height),
            "aspect": video.sample_aspect_ratio or video.codec_context.sample_aspect_ratio or 1,
            "rotation": first.rotation,
            "bits": bit_depth(first.format),
            "interlaced": first.interlaced_frame,
            "colour": (first.colorspace, first.color_primaries, first.color_trc),
            "full range": first.color_range == 2,
        }
    return played


def read_mask(folder, index):
    return cv2.imread(str(folder / f"{index:06d}.png"), cv2.IMREAD_UNCHANGED) == 255


def changed_outside(before, after, mask):
    """How many samples differ that stand for any pixel outside the mask."""
    count = 0
    for old, new in zip(planes(to_planar(before)), planes(to_planar(after)), strict=True):
        down, across = (
            -(-whole // part) for whole, part in zip(mask.shape, old.shape, strict=True)
        )
        changed = (old != new).repeat(down, 0).repeat(across, 1)[: len(mask), : mask.shape[1]]
        count += int((changed & ~mask).sum())
    return count


def everything_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
