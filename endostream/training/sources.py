"""The files in a folder of footage: which belong together, and which come from one recording."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from endostream.errors import EndostreamError
from endostream.recordings.opening import KNOWN_SUFFIXES
from endostream.recordings.recording import printable
from endostream.recordings.stills import STILL_SUFFIXES

_MASK_SUFFIXES = (*STILL_SUFFIXES, ".gif", ".webp", ".pbm", ".pgm", ".ppm")
_FOLDERS = {"images": "image", "masks": "mask", "clean": "clean", "diffuse": "clean"}
_SHIQ_ENDINGS = {"_a": "image", "_t": "mask", "_d": "clean", "_s": "specular"}


@dataclass(frozen=True)
class Source:
    """A recording or a still. A still may come with its true mask and its glare-free twin."""

    path: Path
    name: str  # within the folder
    mask: Path | None = None
    clean: Path | None = None

    @property
    def is_still(self) -> bool:
        return self.path.suffix.lower() in STILL_SUFFIXES

    @property
    def recording(self) -> str:
        """Stills whose names differ only in a final number are frames of one recording."""
        return re.sub(r"\d*\.\w+$", "*", self.name) if self.is_still else self.name


@dataclass(frozen=True)
class Listing:
    sources: list[Source]
    strays: list[str]  # masks and references that belong to no image


def list_footage(folder: Path, skip: Path | None = None) -> Listing:
    """Everything under `folder`, but for what lies under `skip`."""
    if not folder.is_dir():
        raise EndostreamError(f"{folder} is not a folder")
    files = _files(folder, skip)
    stems = {path.with_suffix("").as_posix().casefold() for path in files}
    groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in files:
        key, role = _place(path, stems)
        if path.suffix.lower() in (_MASK_SUFFIXES if role == "mask" else KNOWN_SUFFIXES):
            groups[key][role].append(path)
    sources, strays = [], []
    for group in groups.values():
        if not group["image"]:
            strays += [path.as_posix() for paths in group.values() for path in paths]
            continue
        mask, clean = (_only(folder, group[role]) for role in ("mask", "clean"))
        if mask or clean:
            _only(folder, group["image"])
        sources += [Source(folder / p, p.as_posix(), mask, clean) for p in group["image"]]
    if not sources:
        raise EndostreamError(f"{folder} holds no video or images")
    return Listing(sorted(sources, key=lambda source: source.path), strays)


def split(sources: list[Source], share: float, seed: int) -> tuple[list[Source], list[Source]]:
    """Those to train on, and about `share` of the recordings aside. A lone one is not split."""
    recordings = sorted({source.recording for source in sources})
    count = min(max(round(share * len(recordings)), share > 0), len(recordings) - 1)
    aside = {
        recordings[i] for i in np.random.default_rng(seed).permutation(len(recordings))[:count]
    }
    return (
        [source for source in sources if source.recording not in aside],
        [source for source in sources if source.recording in aside],
    )


def _files(folder: Path, skip: Path | None, within: tuple[Path, ...] = ()) -> list[Path]:
    """Relative paths, through links but not round their loops, less hidden files."""
    real = folder.resolve()
    if real in within or (within and skip and real == skip.resolve()):
        return []
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            found += [path.name / inner for inner in _files(path, skip, (*within, real))]
        else:
            found.append(Path(path.name))
    return found


def _place(path: Path, stems: set[str]) -> tuple[str, str]:
    """What the files of one picture have in common, and this file's role among them."""
    stem = path.with_suffix("").as_posix().casefold()
    if path.suffix.lower() not in _MASK_SUFFIXES:
        return path.as_posix(), "image"  # a recording has no partners
    endings = {ending for ending in _SHIQ_ENDINGS if stem[:-2] + ending in stems}
    if stem[-2:] in endings and endings > {"_a", "_d"}:
        return stem[:-1], _SHIQ_ENDINGS[stem[-2:]]
    parts = stem.split("/")
    for depth in reversed(range(len(parts) - 1)):
        if role := _FOLDERS.get(parts[depth]):
            above = "".join(f"{part}/" for part in parts[:depth])
            name = "/".join(parts[depth + 1 :])
            if role == "mask" and f"{above}images/{name}" not in stems:
                name = re.sub(r"[-_ .]mask$", "", name)
            return f"{above}images/{name}", role
    return stem, "image"


def _only(folder: Path, paths: list[Path]) -> Path | None:
    if len(paths) > 1:
        raise EndostreamError(printable(f"{paths[0]} and {paths[1]} share a name; keep one"))
    return folder / paths[0] if paths else None
