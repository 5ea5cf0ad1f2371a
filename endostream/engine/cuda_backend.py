"""PyTorch on an NVIDIA GPU, for machines without TensorRT."""

import ctypes
import sys

from endostream.engine.backend import Engine
from endostream.engine.torch_backend import eager
from endostream.engine.weights import Weights
from endostream.nets.geometry import Geometry

PRECISIONS = ("f16", "f32")


def obstacle() -> str | None:
    try:  # first, so that a machine without a GPU never waits for torch to load
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver"
    import torch

    return None if torch.cuda.is_available() else "this build of torch finds no NVIDIA GPU"


def load(weights: Weights, geometry: Geometry, precision: str | None) -> Engine:
    return eager(weights, precision or "f16", "cuda")
