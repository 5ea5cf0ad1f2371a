"""Eager PyTorch on the CPU: the reference that the other back ends are tested against."""

from typing import TYPE_CHECKING

from endostream.engine.backend import Engine, Graph
from endostream.engine.weights import Weights
from endostream.nets.geometry import Geometry

if TYPE_CHECKING:
    import torch

PRECISIONS = ("f32", "f16")


def obstacle() -> str | None:
    return None


def load(weights: Weights, geometry: Geometry, precision: str | None) -> Engine:
    return eager(weights, precision or "f32", "cpu")


def eager(weights: Weights, precision: str, device: str) -> Engine:
    graphs = modules(weights, precision, device)
    return Engine({name: casting(*graph) for name, graph in graphs.items()}, precision, device)


def modules(
    weights: Weights, precision: str, device: str
) -> dict[str, tuple["torch.nn.Module", "torch.dtype"]]:
    """Each graph, ready to run, with the type of its inputs."""
    import torch

    from endostream.nets.layers import fold_normalisation
    from endostream.nets.stages import stages

    ready = {}
    for name, graph in stages(fold_normalisation(weights.networks())).items():
        dtype = torch.float16 if precision == "f16" and name != "smooth" else torch.float32
        ready[name] = graph.to(device, dtype, memory_format=torch.channels_last), dtype  # type: ignore[call-overload]
    return ready


def casting(graph: Graph, dtype: "torch.dtype") -> Graph:
    return lambda *inputs: graph(*(tensor.to(dtype) for tensor in inputs))
