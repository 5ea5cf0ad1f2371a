"""From the paths that the user names to the job for one recording, image or sequence."""

from pathlib import Path

from endostream.recordings import numbered
from endostream.recordings.guard import Guard, is_same
from endostream.recordings.jobs import MASK_NAMES, Job, Settings, Task
from endostream.recordings.opening import Kind, files_of, kind_of
from endostream.recordings.recording import FileError
from endostream.recordings.stills import JPEG_SUFFIXES, TIFF_SUFFIXES
from endostream.recordings.writers import MUXERS

_KEPT_VIDEO = (".mp4", ".m4v", ".mov", ".mkv", ".webm")


def is_archive(source: Path, output: Path) -> bool:
    """A folder is cleaned file by file, unless the output makes it the frames of one video."""
    is_one_output = output.suffix.lower() in MUXERS or numbered.is_pattern(output)
    return source.is_dir() and (output.is_dir() or not is_one_output)


def plan_one(source: Path, output: Path, settings: Settings) -> Job:
    """The job for a single recording, image or sequence."""
    files = files_of(source)
    is_sequence = files != [source]
    kind = "still" if is_sequence else kind_of(source)
    if kind == "still" and output.suffix.lower() not in MUXERS:
        tasks = [
            _still_task(file, index, output, settings, is_sequence)
            for index, file in enumerate(files)
        ]
        job = Job("sequence" if is_sequence else "stills", tuple(tasks))
    elif output.is_dir():
        name = output_name(source, kind, settings)
        job = Job("recording", (Task(source, output / name, settings.masks),))
    else:
        job = Job("recording", (Task(source, output, settings.masks, numbered.is_pattern(output)),))
    guard = Guard(files, settings)
    for task in job.tasks:
        guard.check(task, is_recording=job.kind == "recording")
        if task.output.suffix.lower() == ".png" and task.output.stem.strip("%d").isdigit():
            keep_masks_apart(settings, task.output.parent)
    return job


def _still_task(file: Path, index: int, output: Path, settings: Settings, is_frame: bool) -> Task:
    if output.is_dir() or (is_frame and not output.suffix):
        output = output / output_name(file, "still", settings)
    elif is_frame and numbered.is_pattern(output):
        output = numbered.name_at(output, numbered.number_of(file))
    elif is_frame:
        raise FileError("has more than one frame; write a video, a folder, or frames like %06d.png")
    return Task(file, output, settings.masks and settings.masks / (MASK_NAMES % index))


def keep_masks_apart(settings: Settings, folder: Path) -> None:
    if settings.masks and is_same(settings.masks, folder):
        raise FileError("the masks need a folder of their own")


def output_name(source: Path, kind: Kind, settings: Settings) -> str:
    """The input's name, with a suffix added if its own format will not serve."""
    if kind == "dicom":
        from endostream.recordings.dicom import ordinary_suffix  # pydicom is slow to import

        return source.name + ordinary_suffix(source)
    stills = (".png", *TIFF_SUFFIXES, *(() if settings.lossless else JPEG_SUFFIXES))
    kept = {"still": stills, "pages": TIFF_SUFFIXES, "video": _KEPT_VIDEO}[kind]
    return source.name + ("" if source.suffix.lower() in kept else kept[0])
