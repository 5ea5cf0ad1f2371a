"""Glare masks by sparse non-negative matrix factorisation (the paper's equation 2).

A window's pixels are factorised as [diffuse colour, light colour] × [k_d, k_s]. The light is
white, both colours have unit L2 norm, and k_s is kept sparse by its L1 norm.
"""

import cv2
import numpy as np

_LIGHT = np.full(3, 3**-0.5, np.float32)
_SPARSITY = 1.5  # the weight of the L1 norm, in levels
_WINDOW, _WINDOWS_DOWN = 24, 6  # samples along a window's side; windows in a frame's height
_ROUNDS = 12


def specular_levels(image: np.ndarray) -> np.ndarray:
    """How many levels of white light each pixel holds: k_s."""
    height, width = image.shape[:2]
    down, across = _WINDOWS_DOWN, max(1, round(_WINDOWS_DOWN * width / height))
    small = cv2.resize(image, (across * _WINDOW, down * _WINDOW), interpolation=cv2.INTER_NEAREST)
    windows = small.reshape(down, _WINDOW, across, _WINDOW, 3).swapaxes(1, 2)
    colours = diffuse_colours(windows.reshape(down, across, -1, 3).astype(np.float32))
    _, specular = coefficients(
        image.astype(np.float32), _unit(cv2.resize(colours, (width, height)))
    )
    return specular * _LIGHT[0]


def diffuse_colours(windows: np.ndarray) -> np.ndarray:
    """The colour of each window of pixels, by alternating non-negative least squares."""
    colours = _unit(windows.mean(-2, keepdims=True))
    for _ in range(_ROUNDS):
        diffuse, specular = (k[..., None] for k in coefficients(windows, colours))
        rest = windows - specular * _LIGHT
        colours = _unit(np.maximum((rest * diffuse).sum(-2, keepdims=True), 0))
    return colours[..., 0, :]


def coefficients(pixels: np.ndarray, colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """k_d and k_s for the given diffuse colours. With two unknowns, the minimum has a formula."""
    likeness = colours @ _LIGHT
    along_colour = np.einsum("...c,...c->...", pixels, colours)
    along_light = np.maximum(pixels @ _LIGHT - _SPARSITY, 0)
    specular = (along_light - likeness * along_colour) / np.maximum(1 - likeness**2, 1e-4)
    specular = np.clip(specular, 0, along_light)
    return np.maximum(along_colour - likeness * specular, 0), specular


def _unit(colours: np.ndarray) -> np.ndarray:
    return colours / np.maximum(np.linalg.norm(colours, axis=-1, keepdims=True), 1e-6)
