"""A queue in which the newest item wins."""

import time
from threading import TIMEOUT_MAX, Condition
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Newest(Generic[Item]):
    """Holds one item. Putting never waits, and replaces what has not been taken."""

    def __init__(self) -> None:
        self.is_closed, self.replaced = False, 0
        self._item: Item | None = None
        self._changed = Condition()

    def put(self, item: Item) -> None:
        with self._changed:
            self.replaced += self._item is not None
            self._item = item
            self._changed.notify()

    def take(self, until: float = float("inf")) -> Item | None:
        """None if nothing has come by `until`, on time.monotonic(), or before it was closed."""
        with self._changed:
            patience = min(until - time.monotonic(), TIMEOUT_MAX)
            self._changed.wait_for(lambda: self._item is not None or self.is_closed, patience)
            item, self._item = self._item, None
            return item

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify()
