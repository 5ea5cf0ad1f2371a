"""DICOM pictures and video. Only the attributes that describe pixels and timing are read."""

import bisect
import io
import itertools
import logging
import os
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from av import VideoFrame
from pydicom import encaps, uid
from pydicom.pixels import apply_color_lut, get_decoder, iter_pixels

from endostream.recordings.recording import (
    USUAL_RATE,
    FileError,
    NoPictures,
    Recording,
    counted,
    refuse_oversize,
)
from endostream.recordings.video_file import VideoFile
from endostream.video.colour import from_pixels
from endostream.video.encoding import Presentation

# pydicom's complaints quote the values that they are about, which may name the patient.
logging.getLogger("pydicom").propagate = False
warnings.filterwarnings("ignore", module="pydicom")

_TIME_BASE = Fraction(1, 1_000_000)
_PIXEL_DATA_HEADER = 12  # bytes: tag, type and length


def read_header(path: Path) -> tuple[pydicom.Dataset, int]:
    """The attributes, and the place in the file where the pixels start."""
    with path.open("rb") as file:
        try:
            header = pydicom.dcmread(file, stop_before_pixels=True)
            size = int(header.get("Columns") or 0), int(header.get("Rows") or 0)
            _frame_count(header), header.file_meta.TransferSyntaxUID
        except Exception:  # of many kinds, and not to be quoted
            raise FileError("damaged DICOM header") from None
        if not all(size):
            is_image = "Image Storage" in getattr(
                header.get("SOPClassUID"), "name", "Image Storage"
            )
            is_image &= "DirectoryRecordSequence" not in header
            raise FileError("damaged DICOM header") if is_image else NoPictures("has no pictures")
        refuse_oversize(*size)
        return header, file.tell() + _PIXEL_DATA_HEADER


def ordinary_suffix(path: Path) -> str:
    """The kind of file that suits this one's pictures."""
    header, _ = read_header(path)
    if _wraps_video(header):
        return ".mp4"
    if _frame_count(header) == 1:
        return ".png"
    return ".mp4" if header.get("BitsStored", 8) <= 8 else ".mkv"


def open_dicom(path: Path, rate: Fraction | None) -> Recording:
    header, pixels_at = read_header(path)
    recording = (
        WrappedVideo(path, pixels_at, _frame_count(header))
        if _wraps_video(header)
        else DicomFrames(path, header, rate)
    )
    if header.get("BurnedInAnnotation") == "YES":
        recording.notes = [*recording.notes, "text in the picture itself may name the patient"]
    return recording


def _wraps_video(header: pydicom.Dataset) -> bool:
    return header.file_meta.TransferSyntaxUID in uid.MPEGTransferSyntaxes


def _frame_count(header: pydicom.Dataset) -> int:
    return max(1, int(header.get("NumberOfFrames") or 1))


class DicomFrames(Recording):
    """Frames stored one by one: plain, JPEG, JPEG-LS, JPEG 2000 or RLE."""

    def __init__(self, path: Path, header: pydicom.Dataset, rate: Fraction | None) -> None:
        self._path, self._header = path, header
        self._refuse_undecodable()
        self.frame_count = _frame_count(header)
        self._steps = _frame_steps(header, rate)
        self._times = [0.0, *itertools.accumulate(self._steps)]
        usual = Fraction(1 / np.median(self._steps)).limit_denominator(1001)
        self.presentation = Presentation(_TIME_BASE, usual, _pixel_aspect(header))
        self.start, self.end = 0.0, self._time_of(self.frame_count)
        self._read = 0

    def read(self, start: float | None = None) -> Iterator[VideoFrame]:
        self._read = 0
        later = bisect.bisect_right(range(self.frame_count), start or 0, key=self._time_of)
        for index, samples in self._arrays(max(0, later - 1)):
            frame = self._frame(samples)
            times = [round(self._time_of(i) / _TIME_BASE) for i in (index, index + 1)]
            frame.pts, frame.duration, frame.time_base = times[0], times[1] - times[0], _TIME_BASE
            self._read += 1
            yield frame

    def damage(self) -> str | None:
        lost, whole = self.frame_count - self._read, counted(self.frame_count, "frame")
        return f"{lost} of {whole} could not be decoded" if lost > 0 else None

    def _time_of(self, index: int) -> float:
        listed = min(index, len(self._steps))
        return self._times[listed] + (index - listed) * self._steps[-1]

    def _refuse_undecodable(self) -> None:
        syntax = self._header.file_meta.TransferSyntaxUID
        try:
            is_available = get_decoder(syntax).is_available
        except NotImplementedError:
            raise FileError("its DICOM transfer syntax is not supported") from None
        if not is_available:
            raise FileError(f"{syntax.name} needs a decoder: pip install pylibjpeg[libjpeg]")
        if self._header.get("BitsAllocated") not in (8, 16):
            raise FileError("only DICOM of 8 or 16 bits is supported")

    def _arrays(self, index: int) -> Iterator[tuple[int, np.ndarray]]:
        """Frames by number. Bad ones are stepped over, until so many fail that the file is over."""
        is_deflated = self._header.file_meta.TransferSyntaxUID.is_deflated
        source = pydicom.dcmread(self._path) if is_deflated else self._path
        failures = 0
        while index < self.frame_count and failures < 100:
            try:
                rest = range(index, self.frame_count) if index else None
                for samples in iter_pixels(source, indices=rest):
                    yield index, samples
                    index, failures = index + 1, 0
                return
            except MemoryError:
                raise
            except Exception:  # each decoder has its own kinds
                index, failures = index + 1, failures + 1

    def _frame(self, samples: np.ndarray) -> VideoFrame:
        kind, bits = self._header.PhotometricInterpretation, int(self._header.BitsStored)
        if kind == "PALETTE COLOR":
            return from_pixels(_through_palette(samples, self._header))
        if samples.dtype.kind == "i":
            samples = samples.astype(np.int32) + (1 << bits - 1)
        if kind == "MONOCHROME1":  # in which 0 is white
            samples = (1 << bits) - 1 - samples
        depth = next(depth for depth in (8, 10, 12, 16) if depth >= bits)
        samples = samples.astype(np.uint8 if depth == 8 else np.uint16)
        return from_pixels(samples << depth - bits, depth)


def _through_palette(indices: np.ndarray, header: pydicom.Dataset) -> np.ndarray:
    """Most 16-bit palettes hold 8-bit colours, which ordinary video can carry."""
    palette = apply_color_lut(np.arange(1 << header.BitsStored, dtype=np.uint16), header)
    if palette.dtype == np.uint16:
        high, low = np.divmod(palette, 256)
        if (low == 0).all() or (low == high).all():
            palette = high.astype(np.uint8)
    return palette[indices, :3]


def _numbers(header: pydicom.Dataset, keyword: str) -> list[float]:
    try:
        return np.array(header.get(keyword) or [], float).ravel().tolist()
    except (ValueError, TypeError):
        return []


def _frame_steps(header: pydicom.Dataset, rate: Fraction | None) -> list[float]:
    """Seconds from each frame to the next. The last serves for all that follow."""
    rates = _numbers(header, "CineRate") + _numbers(header, "RecommendedDisplayFrameRate")
    for steps in (
        [ms / 1000 for ms in _numbers(header, "FrameTimeVector")[1:]],
        [ms / 1000 for ms in _numbers(header, "FrameTime")],
        [1 / each for each in rates if each][:1],
    ):
        if steps and all(1e-4 < step < 1000 for step in steps):
            return steps
    return [float(1 / (rate or USUAL_RATE))]


def _pixel_aspect(header: pydicom.Dataset) -> Fraction | None:
    sides = _numbers(header, "PixelAspectRatio") or _numbers(header, "PixelSpacing")
    if len(sides) != 2 or not all(0 < side < np.inf for side in sides):
        return None
    return Fraction(sides[1] / sides[0]).limit_denominator(1000)


class WrappedVideo(VideoFile):
    """An MPEG-2, H.264 or HEVC file that is stored as the pixels."""

    def __init__(self, path: Path, pixels_at: int, frame_count: int) -> None:
        super().__init__(lambda: io.BufferedReader(_Fragments(path, pixels_at)), anonymous=True)
        self.frame_count = max(self.frame_count, frame_count)
        with _Fragments(path, pixels_at) as fragments:
            self._cut_bytes = fragments.missing_bytes


class _Fragments(io.RawIOBase):
    """The fragments of encapsulated pixel data, read in place as one file."""

    def __init__(self, path: Path, pixels_at: int) -> None:
        self._file = path.open("rb")
        self._position = 0
        try:
            self._file.seek(pixels_at)
            encaps.parse_basic_offsets(self._file)
            self._starts = [item + 8 for item in encaps.parse_fragments(self._file)[1]]
            lengths = [self._length_before(start) for start in self._starts]
            self.missing_bytes = max(0, self._starts[-1] + lengths[-1] - path.stat().st_size)
        except Exception:
            self.close()
            raise FileError("damaged DICOM: its video cannot be found") from None
        lengths[-1] -= self.missing_bytes
        self._edges = [0, *itertools.accumulate(lengths)]

    def _length_before(self, start: int) -> int:
        self._file.seek(start - 4)
        return int.from_bytes(self._file.read(4), "little")

    def readinto(self, buffer: Any) -> int:
        fragment = bisect.bisect_right(self._edges, self._position) - 1
        if fragment >= len(self._starts):
            return 0
        self._file.seek(self._starts[fragment] + self._position - self._edges[fragment])
        count = self._file.readinto(
            memoryview(buffer)[: self._edges[fragment + 1] - self._position]
        )
        self._position += count
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._edges[-1])[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()
