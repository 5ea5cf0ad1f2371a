"""The forms that a frame may take. Neither torch nor PyAV is loaded to recognise its own."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np

from endostream.errors import FrameError
from endostream.limits import LONGEST_SIDE

if TYPE_CHECKING:
    from torch import Tensor

Order = Literal["rgb", "bgr", "rgba", "bgra"]

_TYPES = {name: np.dtype(name) for name in ("uint8", "uint16")}


class Kind(NamedTuple):
    """Frames of one kind share buffers, and a memory."""

    height: int
    width: int
    dtype: np.dtype
    order: str

    def check(self) -> None:
        if self.order not in get_args(Order):
            raise FrameError(f"order must be one of {', '.join(get_args(Order))}, not {self.order}")
        if self.dtype not in _TYPES.values():
            raise _wrong_type(self.dtype)
        if not (0 < self.height <= LONGEST_SIDE and 0 < self.width <= LONGEST_SIDE):
            size = f"{self.width}×{self.height}"
            raise FrameError(f"a frame's sides must be 1 to {LONGEST_SIDE} pixels, not {size}")


def kind_of(frame: Any, order: str) -> Kind:
    if not (isinstance(frame, np.ndarray) or _is_instance(frame, "torch", "Tensor")):
        forms = "a NumPy array, a torch tensor or a PyAV frame"
        raise FrameError(f"a frame must be {forms}, not {type(frame).__name__}")
    shape, type_name = tuple(frame.shape), str(frame.dtype).removeprefix("torch.")
    if len(shape) != 3 or shape[2] not in (3, 4):
        advice = "; move the channels last" if len(shape) == 3 and shape[0] in (3, 4) else ""
        raise FrameError(f"a frame's shape must be height × width × 3 or 4, not {shape}{advice}")
    if type_name not in _TYPES:
        raise _wrong_type(type_name)
    if shape[2] == 3 and order in ("rgba", "bgra"):
        raise FrameError(f"a frame of three channels is not {order}")
    has_unnamed_alpha = shape[2] == 4 and order in ("rgb", "bgr")
    return Kind(shape[0], shape[1], _TYPES[type_name], f"{order}a" if has_unnamed_alpha else order)


def is_video_frame(frame: object) -> bool:
    return _is_instance(frame, "av", "VideoFrame")


def onto_device_of(frame: "Tensor") -> Callable[[np.ndarray], "Tensor"]:
    import torch

    return partial(torch.as_tensor, device=frame.device)


def _is_instance(frame: object, module: str, name: str) -> bool:
    return isinstance(frame, getattr(sys.modules.get(module), name, ()))


def _wrong_type(dtype: object) -> FrameError:
    return FrameError(f"a frame's type must be uint8 or uint16, not {dtype}")
