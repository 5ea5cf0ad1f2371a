"""Lay the learned generator's glare on the site's own tissue, which gives pairs to learn from."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from endostream.training.adapting.crops import (
    Cropper,
    as_batch,
    as_pictures,
    without_pieces_touching,
)
from endostream.training.adapting.networks import WeakNetworks, within
from endostream.training.chance import Chance
from endostream.training.marks import blur, whiteness
from endostream.training.pairs import Pair, write_pair

_TILES_AT_ONCE = 32


def generate_pairs(
    networks: WeakNetworks, cropper: Cropper, megapixels: float, seed: int, folder: Path
) -> list[Path]:
    footage = cropper.footage
    folder.mkdir(exist_ok=True)
    chance = Chance(seed)
    paths: list[Path] = []
    with tqdm(desc="Generating glare", total=round(megapixels * 1e6), disable=None) as progress:
        made = 0
        while made < megapixels * 1e6:
            picture = footage.picture(footage.frames[chance.integers(len(footage.frames))])
            paths.append(folder / f"{len(paths)}.npy")
            if not paths[-1].exists():
                pair = generated_pair(networks, cropper, Chance(seed, len(paths)), picture)
                write_pair(paths[-1], pair)
            made += picture[..., 0].size
            progress.update(picture[..., 0].size)
    return paths


def generated_pair(
    networks: WeakNetworks, cropper: Cropper, chance: Chance, picture: np.ndarray
) -> Pair:
    """G normalises over its whole input, so it is given tiles of the size that it learned on."""
    side, clean = cropper.side, picture[..., :3]
    edge = np.pad(np.zeros((side - 2, side - 2), bool), 1, constant_values=True)
    top, left = (chance.integers(length % side + 1) for length in picture.shape[:2])
    tiles = []
    for y in range(top, len(picture) - side + 1, side):
        for x in range(left, picture.shape[1] - side + 1, side):
            box = np.s_[y : y + side, x : x + side]
            mask = without_pieces_touching(cropper.borrowed_mask(chance, picture[box]), edge)
            if mask.any():
                tiles.append((box, mask))
    glared = clean.astype(np.float32)
    device = next(networks.parameters()).device
    for start in range(0, len(tiles), _TILES_AT_ONCE):
        some = tiles[start : start + _TILES_AT_ONCE]
        masks = as_batch([mask for _, mask in some], device)
        free = within(as_batch([clean[box] for box, _ in some], device), masks)
        fakes = as_pictures(networks.add_highlight(free, masks))
        for (box, mask), fake in zip(some, fakes, strict=True):
            # A seam at the mask's edge would be easier to learn than the glare.
            feather = np.clip(2.5 * blur(mask.astype(np.float32), 1) - 1.5, 0, 1) * mask
            glared[box] += feather[..., None] * (fake - glared[box])
    before = whiteness(clean.astype(np.float32))
    added = whiteness(glared) - before > 0.33 * np.maximum(255 - before, 60)
    return Pair(glared.round(), clean, added, picture[..., 3])
