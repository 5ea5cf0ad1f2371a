"""Compiled engines on disk. One that is stale, cut short or foreign is rebuilt, never loaded."""

import hashlib
import json
import logging
import os
import zipfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

import platformdirs

from endostream.engine.weights import Weights
from endostream.files import written_whole

log = logging.getLogger(__name__)

Parts = dict[str, bytes]


def folder() -> Path:
    return Path(os.environ.get("ENDOSTREAM_CACHE") or platformdirs.user_cache_dir("endostream"))


def key_for(weights: Weights, *libraries: str, **facts: object) -> str:
    """Everything that an engine depends on."""
    versions = {name: version(name) for name in ("torch", *libraries)}
    return json.dumps({"weights": weights.checksum, "code": _code(), **versions, **facts})


def path_for(key: str, suffix: str = ".engine") -> Path:
    return folder() / (hashlib.sha256(key.encode()).hexdigest()[:24] + suffix)


def cached(key: str, build: Callable[[], Parts]) -> Parts:
    path = path_for(key)
    try:
        parts = read_parts(path)
        if parts.pop("key") == key.encode():
            return parts
    except Exception as error:  # a damaged archive can raise nearly anything
        if path.exists():
            log.warning("building %s again, as it cannot be read: %s", path, error)
    parts = build()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as partial:
            write_parts(partial, parts | {"key": key.encode()})
    except OSError as error:
        log.warning("the engine will be built at every start: %s: %s", path.parent, error.strerror)
    return parts


def read_parts(file: Path | BinaryIO) -> Parts:
    with zipfile.ZipFile(file) as archive:  # which checks each part's CRC
        return {name: archive.read(name) for name in archive.namelist()}


def write_parts(file: Path | BinaryIO, parts: Parts) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


@cache
def _code() -> str:
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("nets/*.py"), *package.glob("engine/*.py")])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
