"""Clean IN to OUT on a local Ray cluster of two workers, one of which is killed mid-file.

The cluster and the command run in this process, so that no test is left with Ray's threads.
Prints what each worker did, and every address that the cluster listens on or talks to.
"""

import json
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import psutil

from endostream.cli import main, options
from endostream.recordings import cluster
from tests.recordings.media import Painter


class Doomed(Painter):
    """Waits until two workers are at work; then the first to get well into a file dies."""

    def __init__(self, notes):
        super().__init__()
        self._notes, self._frames = notes, 0

    def __call__(self, frame, time):
        self._frames += 1
        if self._frames == 1:
            (self._notes / f"worker {os.getpid()} {id(self)}").touch()
            wait_until(lambda: len(list(self._notes.glob("worker *"))) >= 2)
        if self._frames == 10 and is_first(self._notes / "killed"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__call__(frame, time)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)


def is_first(flag):
    try:
        flag.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def look_at_the_cluster(shut_down, report):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    for process in processes:
        try:
            report["commands"].append(" ".join(process.cmdline()))
            report["usage"].append(process.environ().get("RAY_USAGE_STATS_ENABLED"))
            for socket in process.net_connections():
                report["addresses"] += [end.ip for end in (socket.laddr, socket.raddr) if end]
        except psutil.Error:
            continue
    shut_down()


if __name__ == "__main__":
    from tests.recordings.on_a_cluster import Doomed  # by a name that the workers can import

    source, output, notes = sys.argv[1:]
    report = {"commands": [], "usage": [], "addresses": []}
    join = cluster._join

    def join_two_cores(ray, address, _):
        join(ray, address, {"num_cpus": 2, "num_gpus": 0, "object_store_memory": 100_000_000})
        ray.shutdown = partial(look_at_the_cluster, ray.shutdown, report)

    cluster._join = join_two_cores
    options.cleaner_maker = lambda arguments: partial(Doomed, Path(notes))
    status = main(["clean", source, output, "--ray"])
    Path(notes, "report.json").write_text(json.dumps(report))
    sys.exit(status)
