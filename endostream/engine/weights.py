"""Weights files: safetensors that carry their own configuration and checksum."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from endostream.errors import WeightsError
from endostream.files import written_whole
from endostream.nets.config import Config

if TYPE_CHECKING:
    from endostream.nets.networks import Networks

SHIPPED = Path(__file__).parents[1] / "weights" / "default.safetensors"
FORMAT_VERSION = 1
_LARGEST_FILE = 2**26


@dataclass(frozen=True)
class Weights:
    checksum: str
    path: Path = field(compare=False)
    data: bytes = field(compare=False, repr=False)
    config: Config = field(compare=False)
    arrays: dict[str, np.ndarray] = field(compare=False, repr=False)

    @classmethod
    def read(cls, path: str | Path | None = None) -> Self:
        path = SHIPPED if path is None else Path(path)
        try:
            with path.open("rb") as file:
                return cls.parse(file.read(_LARGEST_FILE), path)
        except OSError as error:
            raise WeightsError(f"cannot read the weights {path}: {error.strerror}") from None

    @classmethod
    def parse(cls, data: bytes, path: Path) -> Self:
        try:
            arrays, metadata = _parse(data)
            if int(metadata["endostream_format"]) > FORMAT_VERSION:
                raise WeightsError(f"{path} holds weights for a newer endostream")
            config = Config(**json.loads(metadata["config"]))
            checksum = _checksum(arrays, metadata["config"])
            whole = checksum == metadata["sha256"]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise WeightsError(f"{path} is damaged, or is not an endostream weights file") from None
        if not whole:
            raise WeightsError(f"{path} is damaged: its checksum does not match")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise WeightsError(f"{path} is damaged: some weights are not finite")
        return cls(checksum, path, data, config, arrays)

    @property
    def id(self) -> str:
        return f"{self.path.stem}-{self.checksum[:12]}"

    def networks(self) -> "Networks":
        import torch

        from endostream.nets.networks import Networks

        with torch.random.fork_rng([]):  # the host program's random numbers are its own
            networks = Networks(self.config)
        try:
            networks.load_state_dict({name: torch.tensor(a) for name, a in self.arrays.items()})
        except RuntimeError:
            raise WeightsError(f"{self.path} does not fit the networks that it names") from None
        return networks.eval().requires_grad_(False)


def write_weights(networks: "Networks", path: Path) -> None:
    import safetensors.numpy

    state = networks.state_dict()
    arrays = {name: tensor.float().cpu().contiguous().numpy() for name, tensor in state.items()}
    config = json.dumps(asdict(networks.config))
    metadata = {"endostream_format": str(FORMAT_VERSION), "config": config}
    metadata["sha256"] = _checksum(arrays, config)
    with written_whole(path) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, metadata))


def _parse(data: bytes) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Read float32 safetensors directly, so that a GPU machine needs only torch and NumPy."""
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata, body = header.pop("__metadata__"), memoryview(data)[start:]
    return {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        for name, entry in header.items()
    }, metadata


def _checksum(arrays: dict[str, np.ndarray], config: str) -> str:
    digest = hashlib.sha256(config.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
