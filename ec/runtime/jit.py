"""Running kernels: as plain Python while there is little to do, and compiled by numba from then on.

Loading numba takes longer than a small job does. Kernels allocate nothing, and those that call one another share a
file, since numba's cache notices changes only in a kernel's own file.
"""

import inspect
import logging
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

log = logging.getLogger(__name__)

# Rough count of inner-loop turns that may still run uncompiled in this process.
allowance = 150_000
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_loading = threading.Lock()
_inlined: set[Callable[..., Any]] = set()
_regrouped: set[Callable[..., Any]] = set()
Function = TypeVar("Function", bound=Callable[..., Any])


def in_any_order(function: Function) -> Function:
    """Mark an inlined helper whose sums may be regrouped, so that they run as vectors."""
    _regrouped.add(function)
    return inlined(function)


def inlined(function: Function) -> Function:
    """Mark a helper of a hot loop: a real call would copy every array of a named tuple."""
    _inlined.add(function)
    return function


def launch(kernel: Callable[..., Any], work: int, *arguments: Any) -> Any:
    """Call a kernel that will take about `work` turns of its inner loops."""
    global allowance
    allowance -= work
    if allowance <= 0:
        with _loading:
            kernel = compiled(kernel)
    return kernel(*arguments)


@cache
def compiled(kernel: Callable[..., Any]) -> Any:
    import numba

    _announce_compiling()
    _register_callees(kernel.__module__)
    try:
        return numba.njit(kernel, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # there is no folder that the cache can be written to
        return numba.njit(kernel, nogil=True, **_OPTIONS)


@cache
def _register_callees(module: str) -> None:
    from numba.extending import register_jitable

    for _, function in inspect.getmembers(sys.modules[module], inspect.isfunction):
        if function.__module__ == module:
            fastmath = {"reassoc", "contract"} if function in _regrouped else False
            register_jitable(forceinline=function in _inlined, fastmath=fastmath, **_OPTIONS)(function)


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                log.info("Compiling the engine. This takes some seconds, and only once.")
            self.said = True

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())
