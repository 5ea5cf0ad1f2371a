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
    images = {"raw": raw[..., ::-1]}
    if result is not None:
        images |= {"cleaned": result.image[..., ::-1], "mask": result.mask * np.uint8(255)}
    folder.mkdir(parents=True, exist_ok=True)
    for kind, image in images.items():
        with written_whole(folder / f"{name}-{kind}.png") as partial:
            partial.write_bytes(cv2.imencode(".png", image)[1].tobytes())
    return folder / name
