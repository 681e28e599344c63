"""How Ctrl-C ends a command.

Python's own way, an exception, waits for compiled code to return and can be swallowed by a library. So a command
leaves the signal to the system, which ends the process at once, except while it has something to tidy up.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def tidying_up() -> Iterator[None]:
    """Within this block, a signal that would end a command at once raises SystemExit, so that `finally` runs.

    Keep long computations out of it. In a program that has Python's own Ctrl-C, it changes nothing.
    """
    fatal = [stop for stop in _STOPS if signal.getsignal(stop) is signal.SIG_DFL]
    if signal.SIGINT not in fatal or threading.current_thread() is not threading.main_thread():
        yield
        return
    received = []

    def unwind(stop: int, _: object) -> None:
        received.append(stop)
        sys.unraisablehook = lambda _: None  # a destructor may swallow the exit, and would print it
        sys.exit(128 + stop)

    for stop in fatal:
        signal.signal(stop, unwind)
    try:
        yield
    finally:
        for stop in fatal:
            signal.signal(stop, signal.SIG_DFL)
        if received:  # even if a library has swallowed it, or turned it into an error of its own
            sys.exit(128 + received[0])
