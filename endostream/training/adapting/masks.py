"""Masks for unlabelled frames: detect where highlights may be, then outline them by NMF."""

import numpy as np

from endostream.training.adapting.nmf import specular_levels
from endostream.training.marks import BrightRegions, grow

_LEAST_LIGHT = 15  # levels


def glare_mask(image: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """NMF alone takes every white thing for glare, and finds none where the tissue is white.

    So it only adds to what was `detected`: there and at sure glints, and a little way around.
    """
    regions = BrightRegions(image)
    possible = grow(detected | regions.glints(), regions.unit)
    return detected | (possible & (specular_levels(image) > _LEAST_LIGHT))
