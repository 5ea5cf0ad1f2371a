import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from endostream import BackendError, Cleaner
from endostream.cleaning.agreement import compare, glared_frames
from endostream.engine import backend, cuda_backend, openvino_backend
from endostream.engine.weights import Weights
from endostream.nets.geometry import Geometry

TOOLS = Path(__file__).parents[2] / "tools"
EVERY_ENGINE = [
    (name, precision)
    for name in backend.BEST_FIRST
    for precision in backend.backend_named(name).PRECISIONS
    if name != "torch"
]


@pytest.mark.parametrize("size", [(287, 383), (479, 839), (720, 1280)])
@pytest.mark.parametrize(("name", "precision"), EVERY_ENGINE)
def test_every_engine_agrees_with_eager_torch(name, precision, size):
    if reason := backend.obstacle(name):
        pytest.skip(reason)
    try:
        engine = backend.backend_named(name).load(Weights.read(), Geometry.of(*size), precision)
    except BackendError as error:
        if "no bf16" not in str(error):
            raise
        pytest.skip(str(error))
    agreement = compare(engine, Weights.read(), Geometry.of(*size))
    assert agreement.holds, agreement
    if precision == "f32":
        assert agreement.decibels > 48


def test_the_gpu_check_passes_in_f16_with_only_torch_and_numpy():
    absent = "av cv2 numba openvino PyQt6 safetensors platformdirs yaml pydantic tqdm"
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
        f"runpy.run_path({str(TOOLS / 'check_gpu.py')!r}, run_name='__main__')"
    )
    words = ["--backends", "torch", "--sizes", "192x127", "--frames", "1"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert (done.returncode, "agrees" in done.stdout) == (0, True), done.stdout + done.stderr


def test_every_operation_has_a_tensorrt_converter():
    if not (Path(sys.prefix) / "converters" / "torch_tensorrt").is_dir():
        pytest.skip("needs torch-tensorrt's converters, from tools/setup dev")
    command = [sys.executable, TOOLS / "check_tensorrt.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.count("without a converter: none") == 4, done.stdout + done.stderr


@pytest.fixture
def broken_cuda(monkeypatch):
    def load(*_):
        raise RuntimeError("CUDA error:\nout of memory")

    monkeypatch.setattr(cuda_backend, "obstacle", lambda: None)
    monkeypatch.setattr(cuda_backend, "load", load)
    monkeypatch.setattr(backend, "BEST_FIRST", ("cuda", "openvino"))


def test_when_the_best_back_end_fails_the_next_takes_over_and_says_so(broken_cuda, caplog):
    cleaner = Cleaner()
    assert cleaner.backend == "cuda"
    with caplog.at_level(logging.WARNING):
        assert cleaner(next(glared_frames(288, 384))).mask.any()
    assert cleaner.backend == "openvino"
    assert "cuda back end failed: CUDA error: out of memory; openvino takes over" in caplog.text


def test_a_named_back_end_fails_clearly(broken_cuda):
    with pytest.raises(BackendError, match=r"^the cuda back end failed: CUDA error: out of memory"):
        Cleaner(backend="cuda")(np.zeros((64, 64, 3), np.uint8))


def test_a_back_end_that_cannot_run_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(openvino_backend, "obstacle", lambda: "it is not installed")
    with pytest.raises(BackendError, match="openvino back end cannot run here: it is not"):
        Cleaner(backend="openvino")
    with pytest.raises(BackendError, match="no back end 'metal'"):
        Cleaner(backend="metal")
    with pytest.raises(BackendError, match="not int8"):
        Cleaner(backend="torch", precision="int8")
