"""Where cleaned frames go: into a video file, or into pictures."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import tifffile
from av import Packet, VideoFrame
from PIL import Image
from PIL.ExifTags import Base as Tag

from endostream.recordings import numbered
from endostream.recordings.orientation import UPRIGHT, orientation_of
from endostream.recordings.recording import FileError, Recording, counted
from endostream.recordings.stills import TIFF_SUFFIXES, Still, write_still, write_tiff_page
from endostream.recordings.tracks import CopiedTrack, carry
from endostream.video.colour import to_pixels
from endostream.video.encoding import Encoder, Presentation, Quality

MUXERS = {
    **dict.fromkeys((".mp4", ".m4v"), "mp4"),
    **dict.fromkeys((".ts", ".mts", ".m2ts"), "mpegts"),
    **{".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"},
}
# Tags that describe how the source was coded.
_STALE_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "software")


class Writer(ExitStack):
    """`finish` completes the output; leaving the block only releases it."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []
        self.losses: list[str] = []

    def write(self, item: VideoFrame | Packet) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        self.close()


class VideoWriter(Writer):
    """Writes frames as `recording` presents them, with its sound, titles and chapters."""

    def __init__(
        self,
        path: Path,
        recording: Recording,
        stamp: str,
        *,
        lossless: bool = False,
        presentation: Presentation | None = None,
        origin: Fraction | None = None,
    ) -> None:
        super().__init__()
        self._muxer = MUXERS[path.suffix.lower()]
        self._recording, self._stamp, self._lossless = recording, stamp, lossless
        self._presentation = _suited(presentation or recording.presentation, self._muxer)
        self._origin = Fraction(0) if self._muxer == "mpegts" else recording.clock_origin
        self._origin = self._origin if origin is None else origin
        self._is_excerpt = origin is not None
        path.touch()  # FFmpeg would fail only later, and not name the file
        self._container = av.open(f"file:{path.absolute()}", "w", self._muxer)
        self.callback(self._abandon)
        self._encoder: Encoder | None = None
        self._tracks: dict[int, CopiedTrack] = {}
        self._early: list[Packet] = []

    def write(self, item: VideoFrame | Packet) -> None:
        if isinstance(item, VideoFrame):
            self._write_frame(item)
        elif self._encoder is None:
            self._early.append(item)
        elif track := self._tracks.get(item.stream.index):
            track.write(item)

    def finish(self) -> None:
        for track in self._tracks.values():
            track.flush()
        if self._encoder is not None:
            self._encoder.flush()
        self._container.close()
        if faults := sum(track.faults for track in self._tracks.values()):
            self.losses.append(f"{counted(faults, 'packet')} of sound could not be read")

    def _abandon(self) -> None:
        with suppress(av.FFmpegError):  # which would hide the error that got us here
            self._container.close()

    def _write_frame(self, frame: VideoFrame) -> None:
        shape = f"{frame.width}×{frame.height} {frame.format.name}"
        if self._encoder is None:
            self._encoder, self._shape = self._start(frame), shape
            while self._early:
                self.write(self._early.pop(0))
        elif shape != self._shape:
            self._note_change(shape)
        self._encoder.write(frame, (frame.pts or 0) * (frame.time_base or 0) - self._origin)

    def _note_change(self, shape: str) -> None:
        change = f"it changes from {self._shape} to {shape}"
        if self._lossless:
            raise FileError(f"{change}, which lossless video cannot; write frames, like %06d.png")
        if (note := f"{change}; those frames are scaled to fit") not in self.notes:
            self.notes.append(note)

    def _start(self, first: VideoFrame) -> Encoder:
        quality: Quality = "lossless" if self._lossless else "high"
        encoder = Encoder(self._container, first, quality, self._presentation)
        for source in self._recording.tracks:
            if track := carry(self._container, source, self._origin):
                self._tracks[source.index] = track
                track.stream.disposition = source.disposition
                if self._recording.described_by:
                    kept = source.metadata.keys() & {"language", "title"}
                    track.stream.metadata.update({key: source.metadata[key] for key in kept})
            elif source.type == "audio":
                self.losses.append("a sound track that cannot be decoded is missing")
            else:
                self.notes.append("a subtitle track does not fit this kind of file")
        self._describe()
        return encoder

    def _describe(self) -> None:
        tags = self._container.metadata
        if source := self._recording.described_by:
            for key, text in source.metadata.items():
                if key.lower() not in _STALE_TAGS:
                    tags["comment" if key.lower() == "comment" else key] = text
            if not self._is_excerpt:
                self._container.set_chapters(source.chapters())
        tags["comment"] = "\n".join(filter(None, (self._stamp, tags.get("comment"))))
        if self._muxer == "mpegts":  # which has no comment
            tags["service_name"] = self._stamp


def _suited(presentation: Presentation, muxer: str) -> Presentation:
    """AVI counts time in frames, and MP4's durations overflow on a very fine clock."""
    if presentation.display_matrix and muxer in ("avi", "mpegts"):
        raise FileError("this kind of file cannot hold its rotation; write .mp4 or .mkv")
    if muxer == "avi":
        return replace(presentation, time_base=1 / presentation.rate)
    if presentation.time_base.denominator > 1_000_000:
        return replace(presentation, time_base=Fraction(1, 90_000))
    return presentation


class PictureWriter(Writer):
    """Writes one image, the pages of a TIFF, or with `is_pattern` a numbered file a frame."""

    def __init__(self, path: Path, recording: Recording, stamp: str, *, is_pattern: bool) -> None:
        super().__init__()
        self._path, self._stamp, self._is_pattern = path, stamp, is_pattern
        self._count = 0
        self._exif = Image.Exif()
        if (orientation := orientation_of(recording.presentation.display_matrix)) != UPRIGHT:
            self._exif[Tag.Orientation] = orientation
        self._tiff = None
        if not is_pattern and path.suffix.lower() in TIFF_SUFFIXES:
            self._tiff = self.enter_context(
                tifffile.TiffWriter(path, bigtiff=recording.frame_count > 100)
            )
        if recording.tracks:
            self.notes.append("pictures cannot carry its sound")

    def write(self, item: VideoFrame | Packet) -> None:
        if isinstance(item, Packet):
            return
        still = Still(to_pixels(item), self._exif)
        if self._tiff is not None:
            write_tiff_page(self._tiff, still, self._stamp)
        elif self._is_pattern:
            write_still(numbered.name_at(self._path, self._count), still, self._stamp)
        elif self._count:
            raise FileError("has more than one frame; write a video, or frames like %06d.png")
        else:
            write_still(self._path, still, self._stamp)
        self._count += 1


def write_mask(path: Path, mask: np.ndarray) -> None:
    """White where pixels may have been invented."""
    path.write_bytes(cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255))[1].data)


@contextmanager
def numbered_whole(pattern: Path) -> Iterator[Path]:
    """Yield a hidden pattern to write to. Its files replace the pattern's if the block succeeds."""
    pattern.parent.mkdir(parents=True, exist_ok=True)
    hidden = Path(tempfile.mkdtemp(prefix=".partial-", dir=pattern.parent))
    try:
        yield hidden / pattern.name
        for stale in numbered.files_matching(pattern):
            stale.unlink()
        for path in hidden.iterdir():
            path.replace(pattern.with_name(path.name))
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
