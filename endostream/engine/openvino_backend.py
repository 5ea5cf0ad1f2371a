"""OpenVINO on the CPU. Only the export needs torch, and that runs in a process of its own."""

import importlib.util
import io
import logging
import os
import platform
import subprocess
import sys
import threading
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

from endostream.engine.backend import Engine, Graph
from endostream.engine.weights import Weights
from endostream.errors import BackendError
from endostream.nets.geometry import Geometry, Shape, input_shapes

log = logging.getLogger(__name__)

PRECISIONS = ("bf16", "f32")
_MOST_THREADS = 6
_SENDER = "openvino_telemetry"
_importing, _exporting = threading.Lock(), threading.Lock()


def obstacle() -> str | None:
    return None if importlib.util.find_spec("openvino") else "openvino is not installed"


@cache
def library() -> ModuleType:
    """OpenVINO sends a usage event on import, unless its sender cannot be found just then."""
    with _importing:
        hosts = {_SENDER: sys.modules[_SENDER]} if _SENDER in sys.modules else {}
        sys.modules[_SENDER] = None  # type: ignore[assignment]
        try:
            return importlib.import_module("openvino")
        finally:
            del sys.modules[_SENDER]
            sys.modules.update(hosts)


def load(weights: Weights, geometry: Geometry, precision: str | None) -> Engine:
    abilities = _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    has_bf16 = "BF16" in abilities
    if precision == "bf16" and not has_bf16:
        raise BackendError("this processor has no bf16 instructions")
    precision = precision or ("bf16" if has_bf16 else "f32")
    from endostream.engine.cache import key_for, path_for
    from endostream.engine.openvino_request import Request

    cores = min(_core().get_property("CPU", "RANGE_FOR_STREAMS")[1], _MOST_THREADS)
    device = [platform.machine(), _core().get_property("CPU", "FULL_DEVICE_NAME"), abilities, cores]
    key = key_for(weights, "openvino", device=device, shape=geometry.cells, precision=precision)
    models = _models(key, weights, geometry.cells, precision, cores)
    graphs: dict[str, Graph] = {name: Request(model[0]) for name, model in models.items()}
    lanes = [Request(model) for model in models["detail"]]
    return Engine(graphs, precision, detail_lanes=lanes, refusal=path_for(key, ".refused"))


@cache
def _core() -> Any:
    return library().Core()


@lru_cache(maxsize=8)
def _models(
    key: str, weights: Weights, cells: tuple[int, int], precision: str, cores: int
) -> dict[str, list[Any]]:
    """Each compiled graph. Tiles are best shared out whole, so each core gets its own copy."""
    from endostream.engine.cache import cached, key_for

    shapes = input_shapes(cells)
    settings = {name: _settings(name, precision, cores) for name in shapes}

    def build() -> dict[str, bytes]:
        with _exporting:
            graphs = cached(key_for(weights, "openvino"), lambda: _exported(weights))
        return {name: _compiled(graphs, name, shapes[name], settings[name]) for name in shapes}

    return {
        name: [
            _core().import_model(io.BytesIO(blob), "CPU", settings[name])
            for _ in range(cores if name == "detail" else 1)
        ]
        for name, blob in cached(key, build).items()
    }


def _settings(name: str, precision: str, cores: int) -> dict[str, object]:
    return {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32" if name == "smooth" else precision,
        # Smoothing is many small steps, which lose more by being shared out than they gain.
        "INFERENCE_NUM_THREADS": cores if name in ("detect", "remove") else 1,
        "ENABLE_CPU_PINNING": False,  # a pinned thread would wait for the decoder's core
    }


def _compiled(graphs: dict[str, bytes], name: str, shapes: list[Shape], settings: dict) -> bytes:
    ov = library()
    model = _core().read_model(graphs[f"{name}.xml"], graphs[f"{name}.bin"])
    model.reshape(dict(enumerate(map(list, shapes))))
    steps = ov.preprocess.PrePostProcessor(model)
    if settings["INFERENCE_PRECISION_HINT"] == "bf16":  # the large input and output: pixels
        steps.input(0).tensor().set_element_type(ov.Type.bf16)
        if name != "detect":
            steps.output(0).tensor().set_element_type(ov.Type.bf16)
    blob = io.BytesIO()
    _core().compile_model(steps.build(), "CPU", settings).export_model(blob)
    return blob.getvalue()


def _exported(weights: Weights) -> dict[str, bytes]:
    """Another process exports, so that this one neither stalls nor keeps torch in memory."""
    from endostream.engine.cache import read_parts

    log.info("compiling the networks, which is needed once for these weights")
    command = [sys.executable, "-P", "-m", "endostream.engine.openvino_export"]
    search_path = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, input=weights.data, capture_output=True, env=search_path)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BackendError(f"the networks could not be exported: {complaint or done.returncode}")
    return read_parts(io.BytesIO(done.stdout))
