"""Spreading an archive's jobs over a Ray cluster, whose nodes all see the same paths."""

import logging
import os
import secrets
import socket
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

from endostream.errors import EndostreamError, cause_of
from endostream.extras import needing
from endostream.recordings.archive import WorkerMaker
from endostream.recordings.jobs import Job, Outcome
from endostream.recordings.worker import Worker, failure

LOCAL = "local"
RETRIES = 3  # of a job whose worker died; a file that kills every worker must not stop the rest

_worker_of_run: dict[str, Worker] = {}  # in each of Ray's processes


def run_on_ray(
    address: str, jobs: Sequence[Job], make_worker: WorkerMaker
) -> Generator[Outcome, None, None]:
    if not jobs:
        return
    with connected(address) as ray:
        needs = worker_needs([node["Resources"] for node in ray.nodes() if node["Alive"]])
        # By default a process serves only one job that asks for a GPU.
        remote = ray.remote(max_retries=RETRIES, max_calls=0, **needs)(_carry_out)
        run = secrets.token_hex(8)
        job_of = {remote.remote(run, make_worker, job): job for job in jobs}
        waiting = list(job_of)
        while waiting:
            (ready,), waiting = ray.wait(waiting)
            try:
                yield from ray.get(ready)
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or EndostreamError("its workers kept dying")
                tasks = job_of[ready].tasks
                yield from (failure(task.source, cause) for task in tasks if not task.is_done)


def worker_needs(nodes: Sequence[dict[str, float]]) -> dict[str, int]:
    """A GPU each where there are some. Else up to four cores, and two workers fit any node."""
    if any(node.get("GPU") for node in nodes):
        return {"num_gpus": 1, "num_cpus": 0}
    cores = [int(node["CPU"]) for node in nodes if node.get("CPU")]
    return {"num_cpus": max(1, min(4, min(cores, default=8) // 2))}


@contextmanager
def connected(address: str, **local_options: Any) -> Iterator[Any]:
    """Yield Ray, joined to the cluster at `address` or to a new one that keeps to loopback."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL or address.startswith(("127.", "localhost")):
        # Read on import. Despite its name, this is what stops Ray from using another interface.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    _knock(address)
    with needing("ray", "--ray"):
        import ray
    try:
        _join(ray, address, local_options)
        yield ray
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray would go on trying an address that does not answer for many minutes, in silence."""
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if host and port.isdigit():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise EndostreamError(f"no Ray cluster at {address}: {cause_of(error)}") from None


def _join(ray: Any, address: str, local_options: dict[str, Any]) -> None:
    if address == LOCAL:  # TPUs, like the dashboard, make Ray query the cloud's metadata service
        local_options = {"include_dashboard": False, "resources": {"TPU": 0}, **local_options}
    # Ray starts the dashboard's process even when it and usage reporting are both turned off.
    with mock.patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local_options)
        except (ConnectionError, ValueError, RuntimeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise EndostreamError(f"cannot use the Ray cluster at {address}: {reason}") from None


def _carry_out(run: str, make_worker: WorkerMaker, job: Job) -> list[Outcome]:
    if run not in _worker_of_run:
        _worker_of_run.clear()
        _worker_of_run[run] = make_worker()
    return list(_worker_of_run[run].run([job]))
