"""Running the stages of a job side by side, with only a few items between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")

DEPTH = 4


@contextmanager
def overlapped(
    read: Iterable[A], work: Callable[[A], B], write: Callable[[B], C]
) -> Iterator[Iterator[C]]:
    """`write(work(item))` for each item, in order. No item may be None.

    Reading and writing have a thread each, which are over when the block is. The caller's
    thread does the work. An error in any stage is raised to the caller.
    """
    reader, writer = ThreadPoolExecutor(1, "read"), ThreadPoolExecutor(1, "write")
    try:
        yield _behind(writer, write, map(work, _ahead(reader, iter(read))))
    finally:
        for thread in (reader, writer):
            thread.shutdown(cancel_futures=True)


def _ahead(thread: ThreadPoolExecutor, items: Iterator[A]) -> Iterator[A]:
    def fetch() -> A | None:
        return next(items, None)

    coming = deque(thread.submit(fetch) for _ in range(DEPTH))
    while (item := coming.popleft().result()) is not None:
        coming.append(thread.submit(fetch))
        yield item


def _behind(thread: ThreadPoolExecutor, write: Callable[[B], C], items: Iterator[B]) -> Iterator[C]:
    going: deque[Future[C]] = deque()
    for item in items:
        going.append(thread.submit(write, item))
        while going and (len(going) > DEPTH or going[0].done()):
            yield going.popleft().result()
    while going:
        yield going.popleft().result()
