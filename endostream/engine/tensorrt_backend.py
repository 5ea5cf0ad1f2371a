"""TensorRT, through torch-tensorrt."""

import importlib.util
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from endostream.engine import cuda_backend
from endostream.engine.backend import Engine
from endostream.engine.torch_backend import casting, modules
from endostream.engine.weights import Weights
from endostream.extras import advice
from endostream.nets.geometry import Geometry, input_shapes

if TYPE_CHECKING:
    import torch

PRECISIONS = ("f16", "f32")


def obstacle() -> str | None:
    if not importlib.util.find_spec("torch_tensorrt"):
        return f"it needs torch-tensorrt, {advice('tensorrt')}"
    return cuda_backend.obstacle()


def load(weights: Weights, geometry: Geometry, precision: str | None) -> Engine:
    import torch
    import torch_tensorrt

    from endostream.engine import cache

    precision = precision or "f16"
    key = cache.key_for(
        weights,
        "torch-tensorrt",
        "tensorrt",
        device=[torch.cuda.get_device_name(), torch.version.cuda, platform.platform()],
        shape=[geometry.cells, geometry.factor],
        precision=precision,
    )
    parts = cache.cached(key, lambda: dict(_compiled(weights, geometry, precision)))
    graphs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (_, dtype) in modules(weights, precision, "cpu").items():
            path = Path(folder) / f"{name}.ep"
            path.write_bytes(parts[name])
            graphs[name] = casting(torch_tensorrt.load(str(path)).module(), dtype)
    return Engine(graphs, precision, "cuda", refusal=cache.path_for(key, ".refused"))


def exported(
    weights: Weights, geometry: Geometry, precision: str, device: str
) -> Iterator[tuple[str, "torch.export.ExportedProgram", list["torch.Tensor"]]]:
    """Each graph at this size, with example inputs. The detail network takes the whole canvas."""
    import torch

    blocks = tuple(side * geometry.factor for side in geometry.cells)
    shapes = input_shapes(geometry.cells, blocks)
    for name, (graph, dtype) in modules(weights, precision, device).items():
        inputs = [torch.ones(shape, dtype=dtype, device=device) for shape in shapes[name]]
        yield name, torch.export.export(graph, tuple(inputs)), inputs


def _compiled(weights: Weights, geometry: Geometry, precision: str) -> Iterator[tuple[str, bytes]]:
    import torch_tensorrt

    for name, program, inputs in exported(weights, geometry, precision, "cuda"):
        # Without full compilation, parts would fall back to PyTorch unseen. TF32 is too coarse
        # for the positions in the smoothing graph.
        compiled = torch_tensorrt.dynamo.compile(
            program, arg_inputs=inputs, require_full_compilation=True, disable_tf32=True
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{name}.ep"
            torch_tensorrt.save(compiled, str(path), arg_inputs=inputs, retrace=False)
            yield name, path.read_bytes()
