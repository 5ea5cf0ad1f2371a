#!/usr/bin/env python3
"""Without a GPU, check that torch-tensorrt has a converter for every operation of every graph.

That shows that the graphs are accepted, not that an engine builds. `tools/setup dev` unpacks
torch-tensorrt, without its libraries, into .venv/converters.
"""

import importlib.machinery
import sys
from pathlib import Path
from types import ModuleType
from unittest import mock

import torch

from endostream.engine.tensorrt_backend import exported
from endostream.engine.weights import Weights
from endostream.nets.geometry import Geometry

CONVERTERS = Path(sys.prefix) / "converters"


class AnyName(type):
    """A class that has every attribute, each another such class."""

    def __getattr__(cls, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(cls, name, AnyName(name, (), {"__init__": lambda *_, **__: None}))
        return getattr(cls, name)


def import_without_a_gpu() -> ModuleType:
    tensorrt = ModuleType("tensorrt")
    names = AnyName("tensorrt", (), {})
    tensorrt.__dict__.update(
        __version__="11.0.0",
        __file__="tensorrt.py",
        __path__=[],
        __spec__=importlib.machinery.ModuleSpec("tensorrt", None, is_package=True),
        __getattr__=lambda name: getattr(names, name),
    )
    names.tensorrt = names.tensorrt_rtx = names  # its types go by these names too
    sys.modules["tensorrt"] = tensorrt
    sys.path.insert(0, str(CONVERTERS))
    mock.patch("torch.cuda.get_device_capability", return_value=(9, 0)).start()
    mock.patch("torch.cuda.current_device", return_value=0).start()
    mock.patch("torch._C._CudaDeviceProperties", object, create=True).start()
    return importlib.import_module("torch_tensorrt")


def unconverted(program: torch.export.ExportedProgram) -> tuple[set[str], int]:
    """Lower the program as torch-tensorrt does. Returns the refused operations, and the count."""
    from torch_tensorrt.dynamo import CompilationSettings, conversion, lowering

    settings = CompilationSettings()
    conversion.DYNAMO_CONVERTERS.set_compilation_settings(settings)
    program = lowering.pre_export_lowering(program, settings)
    graph = program.run_decompositions(lowering.get_decompositions()).module()
    nodes = [
        n for n in lowering.post_lowering(graph, settings).graph.nodes if n.op == "call_function"
    ]
    return {str(n.target) for n in nodes if n not in conversion.DYNAMO_CONVERTERS}, len(nodes)


class Median(torch.nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return values.median()


def main() -> int:
    import_without_a_gpu()
    if not unconverted(torch.export.export(Median(), (torch.ones(5),)))[0]:
        sys.exit("the check is broken: it accepts a median, which has no converter")
    faults = 0
    for name, program, _ in exported(Weights.read(), Geometry.of(240, 240), "f16", "cpu"):
        refused, count = unconverted(program)
        print(f"{name}: {count} operations; without a converter: {', '.join(refused) or 'none'}")
        faults += len(refused)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
