"""The two papers' metrics, from scikit-learn and scikit-image."""

import math
import warnings

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from sklearn import metrics

Figures = dict[str, float | None]  # None where a figure is not defined

HIGHEST_PSNR = 100.0  # for a perfect picture: JSON has no infinity
_SSIM_WINDOW = 11


def confusion(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Pixels that are true negatives, false positives, false negatives and true positives."""
    return np.bincount((2 * truth + found).ravel(), minlength=4)


def detection_figures(counts: np.ndarray) -> Figures:
    """Each kind of pixel is one sample, weighted by its count."""
    truth, found, weights = [0, 0, 1, 1], [0, 1, 0, 1], {"sample_weight": counts.astype(float)}
    undefined = {"zero_division": np.nan, **weights}
    with warnings.catch_warnings(action="ignore"):
        recalls = metrics.recall_score(truth, found, average=None, **undefined)
        figures = {
            "precision": metrics.precision_score(truth, found, **undefined),
            "recall": recalls[1],
            "iou": metrics.jaccard_score(truth, found, **weights) if counts[1:].any() else np.nan,
            "dice": metrics.f1_score(truth, found, **undefined),
            "accuracy": metrics.accuracy_score(truth, found, **weights),
            "mcc": metrics.matthews_corrcoef(truth, found, **weights),
            "ber": 1 - recalls.mean(),
        }
    return {name: None if math.isnan(value) else float(value) for name, value in figures.items()}


def psnr(picture: np.ndarray, clean: np.ndarray) -> float:
    with np.errstate(divide="ignore"):
        return min(float(peak_signal_noise_ratio(clean, picture, data_range=255)), HIGHEST_PSNR)


def ssim(picture: np.ndarray, clean: np.ndarray) -> float | None:
    """With the Gaussian window of Wang et al."""
    if min(clean.shape[:2]) < _SSIM_WINDOW:
        return None
    window = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return float(structural_similarity(clean, picture, channel_axis=2, data_range=255, **window))


def mean_of(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
