"""What a path holds, judged by its content."""

import stat
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Literal

from endostream.recordings import numbered
from endostream.recordings.recording import USUAL_RATE, FileError, Recording
from endostream.recordings.stills import STILL_SUFFIXES, opened_image
from endostream.recordings.video_file import VideoFile

Kind = Literal["still", "pages", "dicom", "video"]

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".mxf"),
    *(".ts", ".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".vob", ".mod", ".tod", ".m2v", ".flv"),
    *(".ogv", ".dv", ".nut", ".y4m", ".h264", ".264", ".h265", ".hevc", ".mjpg", ".mjpeg", ".gif"),
)
KNOWN_SUFFIXES = (*VIDEO_SUFFIXES, *STILL_SUFFIXES, ".dcm", ".dicom")

_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"BM", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def kind_of(path: Path) -> Kind:
    """What is neither DICOM nor an image is for FFmpeg to judge."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise FileError("not an ordinary file")
    with path.open("rb") as file:
        head = file.read(132)
    if not head:
        raise FileError("the file is empty")
    if head[128:] == b"DICM":
        return "dicom"
    if not head.startswith(_IMAGE_STARTS) or path.suffix.lower() in (".mjpg", ".mjpeg"):
        return "video"
    with opened_image(path) as image:
        if image.format in ("TIFF", "PNG") and getattr(image, "is_animated", False):
            return "pages" if image.format == "TIFF" else "video"
    return "still"


def files_of(source: Path) -> list[Path]:
    """The files of one recording: a file, a pattern's matches, or a folder's numbered frames."""
    if source.is_dir():
        images = (path for path in source.iterdir() if path.suffix.lower() in STILL_SUFFIXES)
        groups = numbered.series(path for path in images if not path.name.startswith("."))
        if len(groups) != 1:
            raise FileError("not one series of numbered frames; name one, like frame_%04d.png")
        return groups[0]
    if source.exists() or not numbered.is_pattern(source):
        return [source]
    if not (files := numbered.files_matching(source)):
        raise FileError("no file has this name or fits this pattern")
    return files


def open_recording(source: Path, rate: Fraction | None = None) -> Recording:
    """`rate` is for frames that have no times of their own."""
    files: Sequence[Path] = files_of(source)
    kind = kind_of(files[0]) if len(files) == 1 else "still"
    if kind == "dicom":
        from endostream.recordings.dicom import open_dicom  # pydicom is slow to import

        return open_dicom(files[0], rate)
    if kind == "video":
        return VideoFile(lambda: files[0].open("rb"))
    if kind == "pages":
        return numbered.TiffPages(files[0], rate or USUAL_RATE)
    return numbered.ImageFiles(files, rate or USUAL_RATE)
