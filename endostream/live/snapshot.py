"""Lossless stills of one moment: raw, cleaned and the mask."""

import secrets
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np

from endostream.cleaning import Result
from endostream.files import written_whole


def save_snapshot(folder: Path, raw: np.ndarray, result: Result | None) -> Path:
    """Write NAME-raw.png and, with a result, NAME-cleaned.png and NAME-mask.png. Return NAME."""
    name = f"endostream-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    images = {"raw": raw}
    if result is not None:
        images |= {"cleaned": result.image, "mask": result.mask * np.uint8(255)}
    folder.mkdir(parents=True, exist_ok=True)
    for kind, image in images.items():
        write_png(folder / f"{name}-{kind}.png", image)
    return folder / name


def write_png(path: Path, image: np.ndarray) -> None:
    """`image` is RGB or grey."""
    encoded = cv2.imencode(".png", image[..., ::-1] if image.ndim == 3 else image)[1]
    with written_whole(path) as partial:
        partial.write_bytes(encoded.tobytes())
