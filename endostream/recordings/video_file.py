"""A recording in any container that FFmpeg reads from a single local file."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from typing import IO

import av
from av import Packet, VideoFrame
from av.container import InputContainer
from av.stream import Disposition, Stream

from endostream.cleaning import LONGEST_SIDE
from endostream.recordings.damage import Tally
from endostream.recordings.recording import (
    USUAL_RATE,
    FileError,
    Recording,
    cause_of,
    refuse_oversize,
)
from endostream.recordings.truncation import garbled_bytes, missing_bytes
from endostream.video.deinterlace import is_top_first
from endostream.video.encoding import Presentation, display_matrix

# Playlists and scripts, which name other files and hosts, are not among these.
_CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,asf,mxf,flv,ogg,dv,nut,ivf,yuv4mpegpipe,gif,apng,"
    "h264,hevc,mpegvideo,m4v,mjpeg"
)
_SELF_CONTAINED = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
_BOUNDED = {"max_pixels": str((LONGEST_SIDE + 64) ** 2)}  # decoders pad their frames
_BROADCAST = ("mpegts", "mpeg")  # whose clocks start anywhere


class VideoFile(Recording):
    """Given an open file, FFmpeg cannot take a name for a URL or a pattern."""

    def __init__(self, open_file: Callable[[], IO[bytes]], *, anonymous: bool = False) -> None:
        self._open_file = open_file
        self._anonymous = anonymous
        self._held = ExitStack()
        self._is_hurried = False
        with open_file() as file:
            self._cut_bytes = missing_bytes(file)
        try:
            self._describe(next(self.frames(), None))
        except BaseException:
            self._held.close()
            raise

    def __exit__(self, *error: object) -> None:
        self._held.close()

    @property
    def tracks(self) -> list[Stream]:
        return [*self._container.streams.audio, *self._container.streams.subtitles]

    @property
    def described_by(self) -> InputContainer | None:
        return None if self._anonymous else self._container

    def damage(self) -> str | None:
        with self._open_file() as file:
            return self._tally.verdict(garbled_bytes(file))

    def hurry(self) -> None:
        self._is_hurried = True
        self._open()

    def cut_short(self) -> str | None:
        return "the recording is cut short" if self._cut_bytes else None

    def read(self, start: float | None = None) -> Iterator[VideoFrame | Packet]:
        margin = 0.0
        while start is not None and self._can_seek and start - margin > self.start:
            if items := self._read_from_keyframe(start - margin, start):
                return items
            margin = 2 * margin + 0.5
        self._open()
        return self._decode()

    def _open(self) -> None:
        self._held.close()
        file = self._held.enter_context(self._open_file())
        try:
            container = av.open(
                file, "r", None, _BOUNDED, _SELF_CONTAINED, metadata_errors="replace"
            )
        except (av.FFmpegError, OSError):
            if self._cut_bytes:
                raise FileError("cut short before its index; no frame can be read") from None
            raise FileError("not a video, image or DICOM file, or damaged beyond use") from None
        self._container = self._held.enter_context(container)
        self._videos = [
            video
            for video in container.streams.video
            if not video.disposition & Disposition.attached_pic
        ]
        if not self._videos or self._videos[0].codec_context is None:
            raise FileError("holds no video that can be decoded")
        self._video = self._videos[0]
        refuse_oversize(self._video.width, self._video.height)
        if self._is_hurried:  # with frame threads, an error near the end loses the frames after it
            self._video.codec_context.thread_type = "AUTO"
            self._video.codec_context.thread_count = 3
        self._video.codec_context.options = dict(_BOUNDED)
        self._tally = Tally(container, self._video, self._cut_bytes)

    def _describe(self, first: VideoFrame | None) -> None:
        if first is None:
            raise FileError(
                f"no frame can be decoded: it is damaged, or over {LONGEST_SIDE} pixels a side"
            )
        video, container = self._video, self._container
        self.presentation = Presentation(
            time_base=first.time_base or 1 / self._rate,
            rate=self._rate,
            aspect=video.sample_aspect_ratio or video.codec_context.sample_aspect_ratio,
            display_matrix=display_matrix(first),
            interlaced=first.interlaced_frame or video.codec_context.field_order > 1,
            top_first=is_top_first(video.codec_context),
        )
        self.start = first.time
        length = (video.duration or 0) * (video.time_base or 0) or (container.duration or 0) / 1e6
        self.end = self.start + float(length)
        self.frame_count = video.frames or round(length * (video.average_rate or self._rate))
        self._can_seek = video.start_time is not None and self._has_true_seeks()
        if container.format.name in _BROADCAST:
            self.clock_origin = Fraction(container.start_time or 0, av.time_base)
        if len(self._videos) > 1:
            self.notes = [f"only the first of its {len(self._videos)} video tracks is used"]

    def _has_true_seeks(self) -> bool:
        """In MXF without an index, FFmpeg jumps by bit rate and invents the times."""
        for eighth in range(1, 8) if self._container.format.name == "mxf" else ():
            aim = self.start + (self.end - self.start) * eighth / 8
            with suppress(av.FFmpegError):
                self._container.seek(round(aim / self.presentation.time_base), stream=self._video)
                if next(self._container.demux(self._video)).is_keyframe:
                    continue
            return False
        return True

    @property
    def _rate(self) -> Fraction:
        rates = (self._video.guessed_rate, self._video.average_rate)
        return next((rate for rate in rates if rate and rate < 1000), USUAL_RATE)

    def _read_from_keyframe(
        self, aim: float, latest: float
    ) -> Iterator[VideoFrame | Packet] | None:
        """None if seeking to `aim` finds no keyframe by `latest`; MPEG-TS has no index."""
        try:
            self._container.seek(round(aim / self.presentation.time_base), stream=self._video)
        except av.FFmpegError:
            return None
        items = self._decode()
        sound: list[Packet] = []
        for item in items:
            if isinstance(item, Packet):
                sound.append(item)
            elif item.time > latest:
                break
            elif item.key_frame:
                return itertools.chain([item], sound, items)
        return None

    def _decode(self) -> Iterator[VideoFrame | Packet]:
        clock = Clock(self._video.time_base or 1 / self._rate, self._rate)
        wanted = {track.index for track in self.tracks}
        for packet in self._packets():
            if packet.stream is self._video:
                yield from self._frames_in(packet, clock)
            elif packet.stream.index in wanted:
                yield packet
        yield from self._frames_in(None, clock)

    def _packets(self) -> Iterator[Packet]:
        try:
            for packet in self._container.demux():
                if packet.size:
                    self._tally.count_packet(packet)
                    yield packet
        except av.FFmpegError as error:
            self._tally.read_error = cause_of(error)

    def _frames_in(self, packet: Packet | None, clock: "Clock") -> list[VideoFrame]:
        try:
            frames = self._video.decode(packet)
        except MemoryError:
            raise
        except av.FFmpegError:
            self._tally.rejected += 1
            return []
        for frame in frames:
            refuse_oversize(frame.width, frame.height)
            frame.pts = clock.place(self._time_of(frame), frame.duration)
            frame.time_base = clock.time_base
            self._tally.count_frame(frame)
        return frames

    def _time_of(self, frame: VideoFrame) -> int | None:
        """AVI has no presentation times, and FFmpeg's guess for H.264 changes after a seek."""
        decoder = self._video.codec_context
        if self._container.format.name != "avi" or decoder.name not in ("h264", "hevc"):
            return frame.best_effort_timestamp
        return frame.dts and frame.dts - decoder.reorder_depth * max(1, frame.duration)


class Clock:
    """Times that only go forward, though a stream may lack some, repeat some, or start anew."""

    def __init__(self, time_base: Fraction, rate: Fraction) -> None:
        self.time_base = time_base
        self._usual_length = max(1, round(1 / rate / time_base))
        self._last: int | None = None
        self._next = self._offset = 0

    def place(self, time: int | None, length: int | None) -> int:
        time = self._next if time is None else time + self._offset
        if self._last is not None and time <= self._last:
            if (self._last - time) * self.time_base > 0.5:  # two recordings were joined
                self._offset += self._next - time
                time = self._next
            else:
                time = self._last + 1
        self._last, self._next = time, time + (length or self._usual_length)
        return time
