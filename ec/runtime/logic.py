"""Running the certain part of a step over the whole stream, to learn when each watched literal changes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from ec import limits
from ec.compiler.step import Step
from ec.errors import InputError, Place
from ec.runtime import jit
from ec.runtime import logic_kernels as kernels
from ec.runtime.logic_kernels import Machine
from ec.runtime.network import Network

# For each literal, the moments at which it changes, starting from false.
Toggles = dict[int, np.ndarray]
_UNCOMPILED_TICKS = 2_000
_ROWS_AT_ONCE = 2**17
_NO_MOMENTS = np.zeros(0, np.int64)


def simulate(step: Step, literals: Iterable[int]) -> Toggles:
    watched = list(dict.fromkeys(literals))
    network = Network(step, watched)
    machine, timeline = network.machine(), step.stream.timeline
    special, registers = network.special(), machine.registers
    pieces: list[list[np.ndarray]] = [[_NO_MOMENTS] for _ in watched]
    most_idle = _UNCOMPILED_TICKS
    work = 30 * sum(len(moments) for _, moments in network.inputs) + 10 * len(machine.value)
    for moments, leaves, end in _in_time_order(network.inputs, int(timeline.ends[-1])):
        registers[kernels.ROW], status = 0, None
        while status != kernels.FINISHED:
            arguments = moments, leaves, end, timeline.stride, special, most_idle
            status = jit.launch(kernels.simulate, work, machine, *arguments)
            for found, toggles in zip(pieces, _take_toggles(machine, len(watched)), strict=True):
                found.append(toggles)
            if status == kernels.QUEUE_FULL:
                raise network.too_many_deadlines(machine)
            if status == kernels.TOO_MANY_TICKS:
                if most_idle == limits.TICKS:
                    raise too_many_ticks(step.place_of(network.restless(machine)))
                registers[kernels.MOMENT] += 1
                most_idle = work = limits.TICKS
    return {literal: np.concatenate(pieces.pop(0)) for literal in watched}


def _in_time_order(inputs: list[tuple[int, np.ndarray]], end: int) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """A stretch of time after another: each moment at which a leaf is true, that leaf, and where the stretch ends."""
    samples = np.sort(np.concatenate([moments[255::256] for _, moments in inputs]))
    spacing = max(_ROWS_AT_ONCE // 256, len(inputs))
    ends = [*samples[spacing::spacing].tolist(), end]
    bounds = np.array([np.searchsorted(moments, [0, *ends]) for _, moments in inputs])
    nodes = np.array([node for node, _ in inputs], np.int32)
    for (firsts, lasts), until in zip(pairwise(bounds.T), ends, strict=True):
        moments = np.concatenate([each[a:b] for (_, each), a, b in zip(inputs, firsts, lasts, strict=True)])
        order = np.argsort(moments, kind="stable")
        yield moments[order], nodes.repeat(lasts - firsts)[order], until


def _take_toggles(machine: Machine, watches: int) -> list[np.ndarray]:
    """Empty the machine's list of toggles, into one for each watched literal."""
    count, machine.registers[kernels.TOGGLES] = machine.registers[kernels.TOGGLES], 0
    ends, moments = np.zeros(watches + 1, np.int64), np.empty(count, np.int64)
    jit.launch(kernels.sort_toggles, 2 * int(count), machine.toggle_watch, machine.toggle_moment, ends, moments)
    return [moments[start:end] for start, end in pairwise([0, *ends[:-1].tolist()])]


def time_true(toggles: np.ndarray, end: int) -> int:
    """At how many moments before `end` a literal is true."""
    pairs = len(toggles) // 2 * 2  # the sums may wrap round, but their difference does not
    whole = np.diff([toggles[:pairs:2].sum(), toggles[1::2].sum()]).item()
    return int(whole + (end - toggles[-1] if len(toggles) > pairs else 0))


def true_moments(
    toggles: np.ndarray, end: int, place: Callable[[], Place | None] = lambda: None, others: np.ndarray = _NO_MOMENTS
) -> np.ndarray:
    """The moments at which a literal is true, merged with some sorted others."""
    count = time_true(toggles, end)
    if count - len(toggles) > limits.TICKS:
        raise too_many_ticks(place())
    moments = np.empty(count + len(others), np.int64)
    return moments[: jit.launch(kernels.list_moments, 3 * len(moments), toggles, end, others, moments)]


def too_many_ticks(place: Place | None) -> InputError:
    return InputError(
        f"a rule that no event triggers, or timeouts that restart each other, need over {limits.TICKS:,} steps",
        place,
        hint="count time from the start of the recording, use larger ticks, or add a happensAt condition",
    )
