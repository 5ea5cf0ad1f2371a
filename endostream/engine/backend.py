"""What every back end offers, and the choice between them."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from endostream.engine.weights import Weights
from endostream.errors import BackendError, WeightsError, cause_of
from endostream.nets.geometry import Geometry

BEST_FIRST = ("tensorrt", "cuda", "openvino", "torch")

Graph = Callable[..., Sequence[Any]]


@dataclass(frozen=True)
class Engine:
    """Graphs on torch tensors on `device`, or on NumPy arrays where that is None.

    NumPy graphs take pixels as 8-bit levels. A graph's outputs hold only until it runs again, and
    one thread at a time may run it; `detail_lanes` are copies of that graph for several threads.
    """

    graphs: dict[str, Graph]
    precision: str
    device: str | None = None
    detail_lanes: Sequence[Graph] = ()
    refusal: Path | None = None  # where a failed check of a cached engine is recorded


class Backend(Protocol):
    """One of the modules beside this one."""

    PRECISIONS: tuple[str, ...]

    def obstacle(self) -> str | None:
        """Why this back end cannot run here. It is quick, and imports as little as it can."""

    def load(self, weights: Weights, geometry: Geometry, precision: str | None) -> Engine: ...


def backend_named(name: str) -> Backend:
    if name not in BEST_FIRST:
        raise BackendError(f"there is no back end {name!r}; choose from {', '.join(BEST_FIRST)}")
    return cast(Backend, importlib.import_module(f"endostream.engine.{name}_backend"))


def obstacle(name: str, precision: str | None = None) -> str | None:
    backend = backend_named(name)
    if precision not in (None, *backend.PRECISIONS):
        return f"it runs in {' or '.join(backend.PRECISIONS)}, not {precision}"
    return backend.obstacle()


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Compilers and drivers raise types of their own, with long messages: make one line of it."""
    try:
        yield
    except (WeightsError, MemoryError):
        raise
    except Exception as error:
        raise BackendError(f"the {name} back end failed: {cause_of(error)[:400]}") from error


def candidates(name: str | None = None, precision: str | None = None) -> list[str]:
    """The back ends to try, in order. One that the user named stands alone."""
    if name is None:
        usable = [each for each in BEST_FIRST if not obstacle(each, precision)]
        if not usable:
            raise BackendError(f"no back end on this machine runs in {precision}")
        return usable
    if reason := obstacle(name, precision):
        raise BackendError(f"the {name} back end cannot run here: {reason}")
    return [name]
