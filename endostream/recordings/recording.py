"""What every kind of recording offers: timed frames, and an account of what was missing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path

from av import Packet, VideoFrame
from av.container import InputContainer
from av.stream import Stream

from endostream.cleaning import LONGEST_SIDE
from endostream.errors import EndostreamError, cause_of
from endostream.video.encoding import Presentation

USUAL_RATE = Fraction(30)  # for frames that come without times


class FileError(EndostreamError):
    """Why a file cannot be read or written. Whoever reports it puts the input's name first."""


class NoPictures(FileError):
    """A sound file of its kind that is no recording, such as a DICOM report."""


class Recording(AbstractContextManager["Recording"], ABC):
    """Times are seconds on the file's own clock. One thread reads at a time."""

    presentation: Presentation
    start: float  # of the first frame
    end: float  # of the last frame's showing, as the file claims; `start` if it does not
    frame_count: int  # as the file claims, or 0
    clock_origin = Fraction(0)  # the time that players call zero
    notes: Sequence[str] = ()  # what the user should know about the output

    @abstractmethod
    def read(self, start: float | None = None) -> Iterator[VideoFrame | Packet]:
        """Frames in order and the packets of `tracks`, from `start` or earlier."""

    @abstractmethod
    def damage(self) -> str | None:
        """What a whole `read` found to be missing."""

    def hurry(self) -> None:
        """Decode on several threads from now on, at the risk of a damaged file's last frames."""
        return

    def cut_short(self) -> str | None:
        """A warning that needs no reading: the file stops before it should."""
        return None

    @property
    def tracks(self) -> list[Stream]:
        """Sound and subtitles."""
        return []

    @property
    def described_by(self) -> InputContainer | None:
        """The container whose titles, dates and chapters may be passed on."""
        return None

    def frames(self, start: float | None = None) -> Iterator[VideoFrame]:
        return (item for item in self.read(start) if isinstance(item, VideoFrame))

    def __exit__(self, *error: object) -> None:
        """Release the file, if one is held."""


def refuse_oversize(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise FileError(f"{width}×{height} is too large: the limit is {LONGEST_SIDE} pixels a side")


@contextmanager
def naming(source: Path | None) -> Iterator[None]:
    """Put the file's name before the cause of an error."""
    try:
        yield
    except (FileError, OSError) as error:
        name = getattr(error, "filename", None) or source
        raise EndostreamError(printable(f"{name}: {cause_of(error)}")) from None


def printable(text: str) -> str:
    """File names may hold line breaks, escape codes, and bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
