"""Drains a source for ever, opening it again whenever it is lost."""

from collections.abc import Callable
from threading import Event

from endostream.video.capture import Captured, HopelessSourceError, Source, SourceError

REOPEN_SECONDS = 0.2


def grab(
    source: Source,
    stop: Event,
    wait: bool,
    on_frame: Callable[[Captured], None],
    on_loss: Callable[[str, bool], None],
) -> None:
    """Return at the source's end. `on_loss` hears the reason, and whether it had given frames."""
    has_opened = False
    while not stop.is_set():
        was_open = False
        frames = source.frames(stop)
        while not stop.is_set():
            try:
                frame = next(frames)
            except StopIteration:
                return
            except Exception as error:
                if stop.is_set():
                    return
                if isinstance(error, HopelessSourceError) or not (has_opened or wait):
                    raise
                on_loss(_cause(error, source), was_open)
                break
            has_opened = was_open = True
            on_frame(frame)
        stop.wait(REOPEN_SECONDS)


def _cause(error: Exception, source: Source) -> str:
    """Only our own messages are known to hold no password."""
    is_ours = isinstance(error, SourceError)
    return str(error) if is_ours else f"{source.name}: {type(error).__name__}"
