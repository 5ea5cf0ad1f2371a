"""The frame's way in torch: whole frames, static shapes, and on a GPU one CUDA graph."""

from collections.abc import Iterator
from contextlib import contextmanager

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
from endostream.nets.recall import recall


class DeviceWay(Way[Tensor]):
    def __init__(
        self, engine: Engine, geometry: Geometry, dtype: np.dtype, options: Options
    ) -> None:
        self.device = torch.device(engine.device or "cpu")
        super().__init__(engine, geometry, dtype, options)
        self.on_gpu = self.device.type == "cuda"
        self.precision = torch.float16 if engine.precision == "f16" else torch.float32
        blank = torch.from_numpy(np.zeros(self.shape, dtype))
        self.staging = blank.pin_memory() if self.on_gpu else blank
        self.frame = self.staging.to(self.device)
        self.memory = self.own(np.zeros((1, 3, *(2 * n for n in geometry.cells)), np.float32))
        self.strength = torch.ones((), device=self.device)
        self.stream = torch.cuda.Stream() if self.on_gpu else None
        self.recording: tuple[torch.cuda.CUDAGraph, Tensor] | None = None

    def warm_up(self) -> None:
        if self.on_gpu:
            self.recording = self._record()

    def clean(
        self, frame: np.ndarray, elapsed: float, strength: float
    ) -> tuple[np.ndarray, Findings]:
        if frame.flags.writeable and min(frame.strides) >= 0:  # then torch copies, on several cores
            self.staging.copy_(torch.from_numpy(frame))
        else:
            np.copyto(self.staging.numpy(), frame)
        with self._on_own_stream():
            packet = self._download(self._packet(self.staging, elapsed, strength))
        return self._image_in(packet).numpy(), self._findings_in(packet)

    def clean_tensor(
        self, frame: Tensor, elapsed: float, strength: float
    ) -> tuple[Tensor, Findings]:
        """Only the findings, which are small, leave the device."""
        image = torch.empty(self.shape, dtype=frame.dtype, device=frame.device)
        with self._on_own_stream():
            packet = self._packet(frame, elapsed, strength)
            image.copy_(self._image_in(packet))
            packet = self._download(packet[: -self.frame.nbytes])
        return image, self._findings_in(packet)

    def own(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def reduce(self, frame: Tensor) -> Tensor:
        factor = self.geometry.factor
        levels = _padded(self._levels(frame), factor)
        peak = functional.max_pool2d(levels.amin(1, keepdim=True), factor)
        reduced = torch.cat([functional.avg_pool2d(levels, factor), peak], 1).add(0.5).floor()
        reduced = _on_canvas(reduced.clamp(max=255), self.geometry.cells, 2, "constant")
        return pack(signed(reduced)).permute(0, 2, 3, 1)

    def recall(
        self,
        reduced: Tensor,
        fill: Tensor,
        cover: Tensor,
        mask: Tensor,
        grid: Tensor,
        trust: Tensor,
    ) -> Tensor:
        reduced, fill, cover = (each.permute(0, 3, 1, 2).float() for each in (reduced, fill, cover))
        fill, self.memory[...] = recall(reduced, fill, cover * mask, grid, trust, self.memory)
        return fill.to(self.precision)

    def composite(self, frame: Tensor, fill: Tensor, mask: Tensor, strength: Tensor) -> Tensor:
        height, width, _ = frame.shape
        factor = self.geometry.factor
        levels = self._levels(frame).clamp(max=255)
        levels = _on_canvas(levels, self.geometry.cells, 2 * factor, "replicate")
        blocks = detail_input(signed(levels), fill, factor)
        (change,) = self.graphs["detail"](blocks.permute(0, 2, 3, 1))
        change = change.permute(0, 3, 1, 2) * block_mask(mask.to(change.dtype), factor)
        change = unpack(change)[0, :, :height, :width].permute(1, 2, 0).float()
        self.total = change.sum()
        change = change.flip(2) if self.order.startswith("bgr") else change
        change = functional.pad(change, (0, 1)) if self.order.endswith("a") else change
        cleaned = torch.addcmul(frame.float(), change, strength * (MID_GREY / self.to_levels))
        return cleaned.round().clamp(0, self.top).to(frame.dtype)

    def _levels(self, frame: Tensor) -> Tensor:
        picture = frame[None, ..., :3].permute(0, 3, 1, 2)
        picture = picture.to(self.precision if self.to_levels == 1 else torch.float32)
        picture = picture.flip(1) if self.order.startswith("bgr") else picture
        return picture if self.to_levels == 1 else (picture * self.to_levels).to(self.precision)

    @contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        """What is queued in the block is done when it ends."""
        if self.stream is None:
            yield
            return
        self.stream.wait_stream(torch.cuda.current_stream())  # for the caller's tensor, or a reset
        with torch.cuda.stream(self.stream):
            yield
        self.stream.synchronize()

    def _packet(self, frame: Tensor, elapsed: float, strength: float) -> Tensor:
        self.frame.copy_(frame, non_blocking=True)
        self.settings[:1].fill_(elapsed)
        self.strength.fill_(strength)
        if self.recording is None:
            return self._run()
        graph, packet = self.recording
        graph.replay()
        return packet

    def _download(self, packet: Tensor) -> Tensor:
        """torch pools pinned memory, so the caller can keep this and nothing is copied twice."""
        if not self.on_gpu:
            return packet
        host = torch.empty(packet.shape, dtype=torch.uint8, pin_memory=True)
        return host.copy_(packet, non_blocking=True)

    def _image_in(self, packet: Tensor) -> Tensor:
        return packet[-self.frame.nbytes :].view(self.frame.dtype).view(self.shape)

    def _findings_in(self, packet: Tensor) -> Findings:
        pieces = np.split(packet.numpy(), np.cumsum([like.nbytes for like in self.layout]))
        total, *outputs = (
            piece.view(like.dtype).reshape(like.shape)
            for piece, like in zip(pieces, self.layout, strict=False)
        )
        return self.findings(outputs, float(total[0]))

    @torch.no_grad()
    def _run(self) -> Tensor:
        """Clean `self.frame`, and return all findings and the image as one run of bytes."""
        image, (status, *masks) = self.follow(self.frame, self.strength)
        outputs = [self.total[None], status, *(each > 0 for each in masks)]
        self.layout = [
            np.broadcast_to(torch.empty((), dtype=each.dtype).numpy(), each.shape)
            for each in outputs
        ]
        return torch.cat([each.reshape(-1).view(torch.uint8) for each in (*outputs, image)])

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


def _padded(picture: Tensor, multiple: int) -> Tensor:
    height, width = picture.shape[2:]
    return _on_canvas(
        picture, (-(-height // multiple), -(-width // multiple)), multiple, "replicate"
    )


def _on_canvas(picture: Tensor, cells: tuple[int, int], times: int, mode: str) -> Tensor:
    below, right = (n * times - side for n, side in zip(cells, picture.shape[2:], strict=True))
    return functional.pad(picture, (0, right, 0, below), mode) if below or right else picture
