"""Ending in good order when asked to."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def handling(action: Callable[[signal.Signals], object], *asks: signal.Signals) -> Iterator[None]:
    """Call `action` on each of these signals, until the block ends."""
    with ExitStack() as restore:
        for ask in asks:
            if ask != signal.SIGHUP or signal.getsignal(ask) is not signal.SIG_IGN:  # nohup
                before = signal.signal(ask, lambda number, _: action(signal.Signals(number)))
                restore.callback(signal.signal, ask, before)
        yield
