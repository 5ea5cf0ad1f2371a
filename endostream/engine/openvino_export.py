"""Export weights on standard input as OpenVINO graphs, of any size, on standard output."""

import io
import os
import sys
import tempfile
from pathlib import Path

import torch

from endostream.engine.cache import Parts, write_parts
from endostream.engine.openvino_backend import library
from endostream.engine.torch_backend import modules
from endostream.engine.weights import Weights
from endostream.nets.geometry import input_shapes

_EXAMPLE_CELLS = (136, 240)


def export(weights: Weights) -> Parts:
    ov = library()
    sides = {side: 8 * torch.export.Dim(f"side{side}", min=8, max=512) for side in _EXAMPLE_CELLS}
    shapes = input_shapes(_EXAMPLE_CELLS)
    with tempfile.TemporaryDirectory() as folder:
        for name, (graph, _) in modules(weights, "f32", "cpu").items():
            inputs = tuple(torch.ones(shape) for shape in shapes[name])
            free = [[sides.get(side) for side in shape] for shape in shapes[name]]
            model = ov.convert_model(torch.export.export(graph, inputs, dynamic_shapes=free))
            ov.save_model(model, Path(folder) / f"{name}.xml", compress_to_fp16=False)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


if __name__ == "__main__":
    # The converter has senders of its own. This process is ours, so they are stopped for good.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    archive = io.BytesIO()
    write_parts(archive, export(Weights.parse(sys.stdin.buffer.read(), Path("the weights"))))
    sys.stdout.buffer.write(archive.getvalue())
