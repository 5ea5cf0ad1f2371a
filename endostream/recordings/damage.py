"""Evidence, gathered while reading, that a video file is not whole."""

import math

from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer

from endostream.recordings.recording import counted

SLACK_SECONDS = 0.1  # by which the length that a whole file claims may be wrong
_MATROSKA_OVERHEAD = 128  # bytes between two blocks, at the most


class Tally:
    def __init__(self, container: InputContainer, video: VideoStream, cut_bytes: int) -> None:
        self.read_error: str | None = None
        self.rejected = 0
        self._cut_bytes = cut_bytes
        self._kind = container.format.name.split(",")[0]
        self._video = video
        self._start = (container.start_time or 0) / 1e6
        self._claimed_end = _claimed_end(container, video)
        self._indexed = len(video.index_entries) if self._kind in ("mov", "avi") else 0
        self._packets = self._shown_packets = self._frames = self._flawed = self._torn = 0
        self._end = self._frames_end = self._gap_seconds = 0.0
        self._next_byte = self._skipped_bytes = self._gaps = 0
        self._has_fields = False

    def count_packet(self, packet: Packet) -> None:
        self._torn += packet.is_corrupt
        if packet.stream is self._video:
            self._packets += 1
            self._shown_packets += not packet.is_discard
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            self._end = max(self._end, float((time + (packet.duration or 0)) * packet.time_base))
        if self._kind == "matroska" and packet.pos is not None:
            self._note_skipped_bytes(packet.pos, packet.size)

    def count_frame(self, frame: VideoFrame) -> None:
        length = float(
            frame.duration * (frame.time_base or 0) or 1 / (self._video.guessed_rate or 1)
        )
        if self._frames and frame.time - self._frames_end > length / 2:
            self._gap_seconds += frame.time - self._frames_end
            self._gaps += 1
        self._frames_end = frame.time + length
        self._frames += 1
        self._flawed += frame.is_corrupt
        self._has_fields |= frame.interlaced_frame

    def verdict(self, garbled_bytes: int) -> str | None:
        findings = [self._early_end(), self._holes(garbled_bytes), self._lost_frames()]
        if garbled_bytes:
            findings.append(f"{garbled_bytes} bytes are unreadable")
        if self._flawed:
            findings.append(f"{counted(self._flawed, 'frame')} decoded with errors")
        if self._torn:
            findings.append(f"{counted(self._torn, 'packet')} incomplete")
        if self.read_error:
            findings.append(
                f"reading stopped at {self._end - self._start:.2f} s: {self.read_error}"
            )
        return "; ".join(filter(None, findings)) or None

    def _note_skipped_bytes(self, position: int, size: int) -> None:
        """Matroska's reader steps over what it cannot parse, without a word."""
        if self._next_byte and position - self._next_byte > _MATROSKA_OVERHEAD:
            self._skipped_bytes += position - self._next_byte
        self._next_byte = max(self._next_byte, position) + size

    def _early_end(self) -> str | None:
        missing = self._claimed_end - self._end
        slack = max(SLACK_SECONDS, 1.5 * (self._end - self._start) / max(1, self._frames))
        if self._kind == "avi":  # whose length is exact, but counts frames that were dropped
            slack = math.inf if self._indexed == self._packets > 1 else 0.01
        if missing > (0.01 if self._cut_bytes else slack):
            return f"{missing:.2f} s of {self._claimed_end:.2f} s are missing"
        if self._cut_bytes:
            read = self._end - self._start
            return f"cut short after {read:.2f} s, with {self._cut_bytes} bytes or more missing"
        return None

    def _holes(self, garbled_bytes: int) -> str | None:
        """Gaps in time alone prove nothing: the rate may be variable."""
        if self._gap_seconds and (self._skipped_bytes or self._torn or garbled_bytes):
            return f"gaps of {self._gap_seconds:.2f} s in all"
        if self._kind == "asf" and 0 < self._gaps < self._frames / 20:  # which keeps no evidence
            return f"gaps of {self._gap_seconds:.2f} s, unless the recorder dropped those frames"
        return None

    def _lost_frames(self) -> str | None:
        lost = self.rejected
        if self._video.codec_context.name in ("h264", "hevc") and not self._has_fields:
            lost = self._shown_packets - self._frames  # each packet is one frame
        lost += max(0, self._indexed - self._packets)
        return f"{counted(lost, 'frame')} could not be decoded" if lost > 0 else None


def _claimed_end(container: InputContainer, video: VideoStream) -> float:
    """0 where the length is only FFmpeg's guess."""
    kind = container.format.name.split(",")[0]
    if kind == "avi":  # whose duration FFmpeg shortens to match a cut file
        return float(video.frames * (video.time_base or 0))
    if kind in ("mov", "mxf"):
        return float((video.duration or 0) * (video.time_base or 0))
    is_stated = kind in ("matroska", "flv") and video.duration is None
    return (container.duration or 0) / 1e6 if is_stated else 0.0
