import numpy as np
import pytest
import safetensors.numpy

from endostream import Cleaner, WeightsError
from endostream.engine import weights
from endostream.engine.weights import SHIPPED, Weights, write_weights
from endostream.nets.config import Config
from endostream.nets.networks import Networks


def test_the_shipped_weights_are_small_and_ordinary_safetensors():
    ours, theirs = Weights.read().arrays, safetensors.numpy.load_file(SHIPPED)
    assert ours.keys() == theirs.keys()
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours)
    assert SHIPPED.stat().st_size < 10_000_000


def test_a_file_is_enough_to_rebuild_its_networks(tmp_path):
    networks = Networks(Config(detail_widths=(8, 24), fourier_blocks=1))
    write_weights(networks, tmp_path / "w")
    again = Weights.read(tmp_path / "w").networks().state_dict()
    assert all((again[name] == tensor).all() for name, tensor in networks.state_dict().items())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "is damaged"),
        (lambda data: data[:-1000], "is damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1", "is damaged"),
        (lambda data: safetensors.numpy.save({"x": np.ones(3, "f4")}), "not an endostream"),
    ],
)
def test_damaged_weights_are_named(tmp_path, damage, cause):
    (tmp_path / "w").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(WeightsError, match=cause):
        Cleaner(tmp_path / "w")


def test_missing_newer_and_nan_weights_are_named(tmp_path, monkeypatch):
    with pytest.raises(WeightsError, match="No such file"):
        Cleaner(tmp_path / "w")
    networks = Weights.read().networks()
    networks.detector.head.bias[0] = np.nan
    write_weights(networks, tmp_path / "w")
    with pytest.raises(WeightsError, match="not finite"):
        Cleaner(tmp_path / "w")
    monkeypatch.setattr(weights, "FORMAT_VERSION", 0)
    with pytest.raises(WeightsError, match="newer endostream"):
        Cleaner()
