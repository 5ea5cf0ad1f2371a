"""Running a compiled OpenVINO model on NumPy arrays.

Pixels are converted here, because inside the graph each conversion costs two transposes. bf16 is
held as uint16: the upper half of a float32.
"""

from typing import Any

import numba
import numpy as np

from endostream.engine.openvino_backend import library
from endostream.nets.geometry import MID_GREY

_compiled = numba.njit(nogil=True, cache=True)


class Request:
    def __init__(self, model: Any) -> None:
        self.request = model.create_infer_request()
        self.pixels = _array(self.request.get_input_tensor(0)).reshape(-1)
        self.shared: dict[int, np.ndarray] = {}
        self.outputs = [_array(tensor) for tensor in self.request.output_tensors]
        self.halves = None
        if self.outputs[0].dtype == np.uint16:
            self.halves = self.outputs[0].reshape(-1)
            self.outputs[0] = np.empty(self.outputs[0].shape, np.float32)

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        for index, array in enumerate(inputs):
            if array.dtype == np.uint8:
                convert = _signed_bf16 if self.pixels.dtype == np.uint16 else _signed_f32
                convert(array.reshape(-1), self.pixels)
            elif array is not self.shared.get(index):
                self.shared[index] = array
                self.request.set_input_tensor(index, library().Tensor(array, shared_memory=True))
        self.request.infer(share_outputs=True)
        if self.halves is not None:
            _widen(self.halves, self.outputs[0].reshape(-1))
        return self.outputs


def _array(tensor: Any) -> np.ndarray:
    return tensor.data.view(np.uint16 if tensor.element_type == library().Type.bf16 else np.float32)


@_compiled
def _signed_f32(levels: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(levels)):
        values[i] = np.float32(levels[i]) * np.float32(1 / MID_GREY) - np.float32(1)


@_compiled
def _signed_bf16(levels: np.ndarray, halves: np.ndarray) -> None:
    for i in range(len(levels)):
        value = np.float32(np.float32(levels[i]) * np.float32(1 / MID_GREY) - np.float32(1))
        halves[i] = value.view(np.uint32) >> np.uint32(16)


@_compiled
def _widen(halves: np.ndarray, values: np.ndarray) -> None:
    words = values.view(np.uint32)
    for i in range(len(halves)):
        words[i] = np.uint32(halves[i]) << np.uint32(16)
