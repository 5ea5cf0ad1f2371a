"""The one Cleaner that live view, review, batch cleaning and the library all use."""

import logging
import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import DTypeLike

from endostream.cleaning import forms
from endostream.cleaning.forms import Kind, Order
from endostream.cleaning.result import Result
from endostream.cleaning.way import Area, Options, Way
from endostream.engine.backend import Engine, backend_named, blamed_on, candidates
from endostream.engine.weights import Weights
from endostream.errors import BackendError
from endostream.nets.geometry import MEMORY_SECONDS, Geometry

if TYPE_CHECKING:
    from av import VideoFrame
    from torch import Tensor

log = logging.getLogger(__name__)

RUN_UP_SECONDS = 2 * MEMORY_SECONDS  # what is remembered was itself found with a memory

_FRAME_SECONDS = 1 / 30
_SIZES_KEPT = 4


class Cleaner:
    """Removes glare from frames, and remembers the last 200 ms of them.

    One thread at a time may call it; `prepare` may run on any other.

    Args:
        weights: A safetensors file from `endostream train`. By default, the shipped one.
        backend: "tensorrt", "cuda", "openvino" or "torch". By default, the best that works.
        precision: "f32", "bf16" or "f16". By default, the back end's fastest.
        strength: How much of the glare to remove, from 0 to 1. It can be set between frames.
        white_level: The 8-bit level at which the camera's white clips.
        keep: Areas never to change: left, top, right and bottom, as shares of the frame.
        clean_monochrome: Clean grey video too. It may be fluorescence, so by default it stays.
    """

    def __init__(
        self,
        weights: str | Path | None = None,
        backend: str | None = None,
        *,
        precision: str | None = None,
        strength: float = 1.0,
        white_level: int = 255,
        keep: Sequence[Area] = (),
        clean_monochrome: bool = False,
    ) -> None:
        self.strength = strength
        self._options = Options(white_level, tuple(keep), clean_monochrome)
        self._weights = Weights.read(weights)
        self._backends = candidates(backend, precision)
        self._precision = precision
        self._ways: dict[Kind, Way] = {}
        self._preparing = threading.Lock()
        self._way: Way | None = None
        self._time = 0.0
        self._spare: np.ndarray | None = None

    @property
    def backend(self) -> str:
        return self._backends[0]

    @property
    def weights_id(self) -> str:
        return self._weights.id

    @property
    def strength(self) -> float:
        return self._strength

    @strength.setter
    def strength(self, share: float) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"strength must be from 0 to 1, not {share}")
        self._strength = float(share)

    @overload
    def __call__(
        self, frame: np.ndarray, time: float | None = None, *, order: Order = "rgb"
    ) -> Result: ...

    @overload
    def __call__(
        self, frame: "Tensor", time: float | None = None, *, order: Order = "rgb"
    ) -> "Result[Tensor, Tensor]": ...

    @overload
    def __call__(self, frame: "VideoFrame", time: float | None = None) -> "Result[VideoFrame]": ...

    def __call__(
        self, frame: Any, time: float | None = None, *, order: Order = "rgb"
    ) -> Result[Any, Any]:
        """Clean a frame that was captured at `time` seconds. The image has the frame's form.

        A frame is a PyAV frame, or an H×W×3 array or tensor of uint8 or uint16. A fourth channel
        is alpha, and is kept.
        """
        if forms.is_video_frame(frame):
            return self._clean_video_frame(frame, frame.time if time is None else time)
        kind = forms.kind_of(frame, order)
        way, elapsed = self._advance(kind, time)
        if isinstance(frame, np.ndarray):
            return Result(*way.clean(frame, elapsed, self.strength), way.geometry)
        image, findings = way.clean_tensor(frame, elapsed, self.strength)
        return Result(image, findings, way.geometry, forms.onto_device_of(frame))

    def reset(self) -> None:
        """Forget earlier frames."""
        self._way = None

    def prepare(
        self, height: int, width: int, dtype: DTypeLike = np.uint8, order: Order = "rgb"
    ) -> None:
        """Compile or load the engine for such frames now, so that the first of them is quick."""
        self.way(height, width, dtype, order)

    def way(
        self, height: int, width: int, dtype: DTypeLike = np.uint8, order: Order = "rgb"
    ) -> Way:
        """The engine and buffers for such frames, for tools that check or time them."""
        return self._way_for(Kind(height, width, np.dtype(dtype), order), warm=True)

    def _clean_video_frame(self, frame: "VideoFrame", time: float | None) -> "Result[VideoFrame]":
        from endostream.video.compositing import Draft  # PyAV is loaded: the caller has a frame

        draft = Draft(frame, self._spare)
        self._spare = draft.pixels if draft.pixels.flags.owndata else None
        result: Result[Any] = self(draft.pixels, time, order=draft.order)
        return replace(result, image=draft.finished(result.image, *result.mask_cells))

    def _advance(self, kind: Kind, time: float | None) -> tuple[Way, float]:
        """The way for the next frame, and the seconds since the last one that it remembers."""
        if time is not None and not math.isfinite(time):
            raise ValueError(f"time must be a number of seconds, not {time}")
        way = self._way_for(kind, warm=False)
        elapsed = _FRAME_SECONDS if time is None else float(time) - self._time
        if way is not self._way or not 0 < elapsed < MEMORY_SECONDS:
            way.reset()
            elapsed = _FRAME_SECONDS
        self._way, self._time = way, self._time + elapsed if time is None else float(time)
        return way, elapsed

    def _way_for(self, kind: Kind, warm: bool) -> Way:
        if way := self._ways.get(kind):
            return way
        kind.check()
        with self._preparing:
            if kind not in self._ways:
                recent = list(self._ways.items())[1 - _SIZES_KEPT :]
                self._ways = dict([*recent, (kind, self._first_that_works(kind, warm))])
            return self._ways[kind]

    def _first_that_works(self, kind: Kind, warm: bool) -> Way:
        while True:
            try:
                with blamed_on(self.backend):
                    return self._new_way(kind, warm)
            except BackendError as failure:
                if len(self._backends) == 1:
                    raise
                del self._backends[0]
                log.warning("%s; %s takes over", failure, self.backend)

    def _new_way(self, kind: Kind, warm: bool) -> Way:
        geometry = Geometry.of(kind.height, kind.width)
        engine = backend_named(self.backend).load(self._weights, geometry, self._precision)
        if engine.refusal and engine.refusal.exists():
            reason = engine.refusal.read_text("utf-8")
            raise BackendError(f"`endostream build` refused its engine: {reason}")
        options = replace(self._options, order=kind.order)
        return open_way(engine, geometry, kind.dtype, options, warm)


def open_way(
    engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options, warm: bool = False
) -> Way:
    """Each kind of way is imported only when it is needed: one loads torch, the other Numba."""
    way: Way
    if engine.device:
        from endostream.cleaning.device_way import DeviceWay

        way = DeviceWay(engine, geometry, dtype, options)
    else:
        from endostream.cleaning.host_way import HostWay

        way = HostWay(engine, geometry, dtype, options)
    if warm or engine.device:  # a GPU records its graph then
        way.warm_up()
    return way
