"""Showing which stage of a long job is running."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2


@contextmanager
def stages() -> Iterator[Callable[[str], None]]:
    """A function to call with each stage's name. A terminal gets a spinner; a file gets lines, if the job is long."""
    began = time.monotonic()
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status:
            status.console.show_cursor()  # Ctrl-C ends the process at once, and would leave it hidden
            yield status.update
        return

    def line(stage: str) -> None:
        if (seconds := time.monotonic() - began) >= QUIET_SECONDS:
            print(f"{stage} ({seconds:.0f} s so far)", file=sys.stderr)

    yield line
