"""The frame's way in torch: whole frames, static shapes, and on a GPU one CUDA graph."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from endostream.cleaning.result import Findings
from endostream.cleaning.way import Options, Way
from endostream.engine.backend import Engine
from endostream.nets.blocks import block_mask, detail_input, signed
from endostream.nets.cells import pack, unpack
from endostream.nets.geometry import MID_GREY, Geometry


class DeviceWay(Way[Tensor]):
    def __init__(
        self, engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options
    ) -> None:
        self.device = torch.device(engine.device or "cpu")
        super().__init__(engine, geometry, dtype, options)
        self.on_gpu = self.device.type == "cuda"
        self.precision = torch.float16 if engine.precision == "f16" else torch.float32
        blank = torch.from_numpy(np.zeros((geometry.height, geometry.width, 3), dtype))
        self.staging = blank.pin_memory() if self.on_gpu else blank
        self.frame = self.staging.to(self.device)
        self.strength = torch.ones((), device=self.device)
        self.stream = torch.cuda.Stream() if self.on_gpu else None
        self.recording: tuple[torch.cuda.CUDAGraph, Tensor] | None = None

    def warm_up(self) -> None:
        if self.on_gpu:
            self.recording = self._record()

    def clean(
        self, frame: np.ndarray, elapsed: float, strength: float
    ) -> tuple[np.ndarray, Findings]:
        if frame.flags.writeable:  # torch copies on several cores, but not from a read-only array
            self.staging.copy_(torch.from_numpy(frame))
        else:
            np.copyto(self.staging.numpy(), frame)
        if self.recording:
            packet = self._replay(self.recording, elapsed, strength)
        else:
            self._set(elapsed, strength)
            packet = self._run()
        pieces = np.split(packet.numpy(), np.cumsum([p.nbytes for p in self.layout])[:-1])
        total, status, image, *masks = (
            piece.view(like.dtype).reshape(like.shape)
            for piece, like in zip(pieces, self.layout, strict=True)
        )
        return image, self.findings([status, *masks], float(total[0]))

    def own(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def reduce(self, frame: Tensor) -> Tensor:
        factor = self.geometry.factor
        levels = _padded(self._levels(frame), factor)
        peak = functional.max_pool2d(levels.amin(1, keepdim=True), factor)
        reduced = torch.cat([functional.avg_pool2d(levels, factor), peak], 1).add(0.5).floor()
        reduced = _on_canvas(reduced.clamp(max=255), self.geometry.cells, 2, "constant")
        return pack(signed(reduced)).permute(0, 2, 3, 1)

    def composite(self, frame: Tensor, fill: Tensor, mask: Tensor, strength: Tensor) -> Tensor:
        height, width, _ = frame.shape
        factor = self.geometry.factor
        levels = self._levels(frame).clamp(max=255)
        levels = _on_canvas(levels, self.geometry.cells, 2 * factor, "replicate")
        blocks = detail_input(signed(levels), fill.permute(0, 3, 1, 2), factor)
        (change,) = self.graphs["detail"](blocks.permute(0, 2, 3, 1))
        change = change.permute(0, 3, 1, 2) * block_mask(mask.to(change.dtype), factor)
        change = unpack(change)[0, :, :height, :width].permute(1, 2, 0).float()
        self.total = change.sum()
        cleaned = torch.addcmul(frame.float(), change, strength * (MID_GREY / self.to_levels))
        return cleaned.round().clamp(0, self.top).to(frame.dtype)

    def _levels(self, frame: Tensor) -> Tensor:
        picture = frame[None].permute(0, 3, 1, 2)
        if self.to_levels == 1:
            return picture.to(self.precision)
        return (picture.float() * self.to_levels).to(self.precision)

    def _set(self, elapsed: float, strength: float) -> None:
        self.settings[:1].fill_(elapsed)
        self.strength.fill_(strength)

    @torch.no_grad()
    def _run(self) -> Tensor:
        """Clean `self.frame`, and return the image and all findings as one run of bytes."""
        image, (status, *masks) = self.follow(self.frame, self.strength)
        outputs = [self.total[None], status, image, *(each > 0 for each in masks)]
        self.layout = [
            np.broadcast_to(torch.empty((), dtype=each.dtype).numpy(), each.shape)
            for each in outputs
        ]
        return torch.cat([each.reshape(-1).view(torch.uint8) for each in outputs])

    def _record(self) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for _ in range(3):  # libraries choose kernels and make constants on their first runs
                self._run()
        graph = torch.cuda.CUDAGraph()
        # Another cleaner may be running on another thread meanwhile.
        with torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"):
            packet = self._run()
        return graph, packet

    def _replay(
        self, recording: tuple[torch.cuda.CUDAGraph, Tensor], elapsed: float, strength: float
    ) -> Tensor:
        graph, packet = recording
        assert self.stream
        self.stream.wait_stream(torch.cuda.current_stream())  # for a reset of the state
        # torch pools pinned memory, so the caller can keep this and nothing is copied twice.
        host = torch.empty(packet.shape, dtype=torch.uint8, pin_memory=True)
        with torch.cuda.stream(self.stream):
            self.frame.copy_(self.staging, non_blocking=True)
            self._set(elapsed, strength)
            graph.replay()
            host.copy_(packet, non_blocking=True)
        self.stream.synchronize()
        return host


def _padded(picture: Tensor, multiple: int) -> Tensor:
    height, width = picture.shape[2:]
    return _on_canvas(
        picture, (-(-height // multiple), -(-width // multiple)), multiple, "replicate"
    )


def _on_canvas(picture: Tensor, cells: tuple[int, int], times: int, mode: str) -> Tensor:
    below, right = (n * times - side for n, side in zip(cells, picture.shape[2:], strict=True))
    return functional.pad(picture, (0, right, 0, below), mode) if below or right else picture
