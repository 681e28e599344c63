"""Running the certain part of a step over the whole stream, to learn when each watched literal changes."""

from collections.abc import Callable, Iterable

import numpy as np

from ec import limits
from ec.compiler.shapes import Occurrences, groups
from ec.compiler.step import Step, Timer
from ec.errors import InputError, Place
from ec.prolog.circuit import TRUE
from ec.runtime import jit
from ec.runtime import logic_kernels as kernels
from ec.runtime.logic_kernels import Machine

# For each literal, the moments at which it changes, starting from false.
Toggles = dict[int, np.ndarray]
_UNCOMPILED_TICKS = 2_000
_NO_MOMENTS = np.zeros(0, np.int64)


def simulate(step: Step, literals: Iterable[int]) -> Toggles:
    watched = list(dict.fromkeys(literals))
    network = Network(step, watched)
    machine, timeline = network.machine(), step.stream.timeline
    moments, leaves = network.rows()
    special = network.special()
    pieces: list[list[np.ndarray]] = [[_NO_MOMENTS] for _ in watched]
    most_idle = _UNCOMPILED_TICKS
    work = 30 * len(moments) + 10 * len(machine.value)
    while True:
        arguments = moments, leaves, int(timeline.ends[-1]), timeline.stride, special, most_idle
        status = jit.launch(kernels.simulate, work, machine, *arguments)
        count, machine.registers[kernels.TOGGLES] = machine.registers[kernels.TOGGLES], 0
        for found, rows in zip(pieces, groups(machine.toggle_watch[:count], len(watched)), strict=True):
            found.append(machine.toggle_moment[rows])
        if status == kernels.FINISHED:
            break
        if status == kernels.QUEUE_FULL:
            raise network.too_many_deadlines(machine)
        if status == kernels.TOO_MANY_TICKS:
            if most_idle == limits.TICKS:
                raise too_many_ticks(step.place_of(network.restless(machine)))
            machine.registers[kernels.MOMENT] += 1
            most_idle = work = limits.TICKS
    return {literal: np.concatenate(pieces.pop(0)) for literal in watched}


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


class Network:
    """The certain gates that the watched literals depend on, numbered afresh, with a sink for each use of a value."""

    def __init__(self, step: Step, watched: list[int]) -> None:
        self.step = step
        circuit = step.circuit
        self.local = {0: 0}
        self.children: list[list[int]] = [[]]
        self.sinks: dict[int, tuple[int, int]] = {}
        self.timers: list[tuple[Timer, int]] = []
        self.inputs: list[tuple[int, np.ndarray]] = []
        # Whether anything happens at a moment must not depend on what is watched.
        roots = [*watched, step.starting, step.stepping]
        if step.stepping != TRUE:
            roots += [2 * node for node, meaning in circuit.meaning.items() if isinstance(meaning, Occurrences)]
        updated = []
        while nodes := [node for node in circuit.below(roots, self.local.__contains__) if node not in self.local]:
            for node in nodes:
                self.local[node] = self._add(circuit.children[node])
                if isinstance(meaning := circuit.meaning.get(node), Occurrences):
                    self.inputs.append((self.local[node], meaning.moments))
            stored = [node for node in nodes if node in step.updates]
            updated += stored
            roots = [step.updates[node].next for node in stored]
            roots += [bit for node in stored for bit in getattr(circuit.meaning[node], "queue_bits", ())]
        for node in updated:
            sink = self._add([step.updates[node].next])
            if isinstance(timer := circuit.meaning[node], Timer):
                self.sinks[sink] = kernels.ARM, len(self.timers)
                self.timers.append((timer, self.local[node]))
            else:
                self.sinks[sink] = kernels.STORE, self.local[node]
        for number, literal in enumerate(watched):
            self.sinks[self._add([literal])] = kernels.WATCH, number

    def _add(self, children: Iterable[int]) -> int:
        self.children.append([2 * self.local[child >> 1] | child & 1 for child in children])
        return len(self.children) - 1

    def special(self) -> np.ndarray:
        """The nodes of the step's `starting`, `stepping` and `opening`; 0 for one that is constant or not read."""
        literals = self.step.starting, self.step.stepping, self.step.opening
        return np.array([self.local.get(literal >> 1, 0) for literal in literals])

    def restless(self, machine: Machine) -> list[str]:
        """The names of the states that are about to change, and of the timers that are running."""
        changing = set(machine.target[machine.changed[: machine.registers[kernels.CHANGED]]].tolist())
        states = [self.step.circuit.meaning[node].name for node, local in self.local.items() if local in changing]
        return states + [timer.name for (timer, _), open_ in zip(self.timers, machine.length, strict=True) if open_]

    def too_many_deadlines(self, machine: Machine) -> InputError:
        name = self.timers[machine.registers[kernels.CULPRIT]][0].name
        return InputError(
            f"{name} is uncertain, and may begin more than {limits.OPEN_DEADLINES:,} times within one duration",
            self.step.place_of([name]),
            hint="let it begin only on a clock, with happensAt(every(1 min), T), or shorten the duration",
        )

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Every moment at which a leaf is true, in order, and that leaf."""
        moments = np.concatenate([each for _, each in self.inputs])
        leaves = np.array([node for node, _ in self.inputs], np.int32).repeat([len(each) for _, each in self.inputs])
        order = np.argsort(moments, kind="stable")
        return moments[order], leaves[order]

    def machine(self) -> Machine:
        size, timeline = len(self.children), self.step.stream.timeline
        level, link, dirty = [0] * size, [-1] * size, [0]
        for node, children in enumerate(self.children):
            if children:  # every gate starts dirty
                level[node] = 1 + max(level[child >> 1] for child in children)
                dirty += [0] * (level[node] + 1 - len(dirty))
                link[node], dirty[level[node]] = dirty[level[node]], node
        read = np.array([child for children in self.children for child in children], np.int32)
        reader = np.repeat(np.arange(size, dtype=np.int32), [len(children) for children in self.children])
        action, target = np.zeros((2, size), np.uint32)
        for node, sink in self.sinks.items():
            action[node], target[node] = sink
        timers = [timer for timer, _ in self.timers]
        queue_bits = np.zeros((len(timers), limits.OPEN_DEADLINES.bit_length()), np.int32)
        for number, timer in enumerate(timers):
            queue_bits[number, : len(timer.queue_bits)] = [self.local[bit >> 1] for bit in timer.queue_bits]
        queue_start = np.cumsum([0, *(limits.OPEN_DEADLINES if timer.queue_bits else 1 for timer in timers)])
        registers = np.zeros(kernels.CULPRIT + 1, np.int64)
        registers[kernels.SOONEST] = kernels.NEVER
        offset = timeline.calendar.wall_clock
        return Machine(
            registers=registers,
            value=np.zeros(size, np.int32),
            false_inputs=np.bincount(reader[read & 1 == 0], minlength=size).astype(np.int32),
            level=np.array(level, np.uint32),
            reader_start=np.cumsum([0, *np.bincount(read >> 1, minlength=size)], dtype=np.uint32),
            link=np.array(link, np.int32),
            action=action,
            target=target,
            raised_at=np.full(size, -1),
            readers=(2 * reader | read & 1).astype(np.uint32)[np.argsort(read >> 1, kind="stable")],
            dirty=np.array(dirty, np.uint32),
            raised=np.zeros(size, np.uint32),
            changed=np.zeros(size, np.uint32),
            armed=np.zeros(size, np.uint32),
            due=np.array([node for _, node in self.timers], np.int32),
            delay=np.array([min(t.duration * timeline.stride, 2**60) + offset - t.early for t in timers], np.int64),
            queue_bits=queue_bits,
            queue_start=queue_start,
            head=np.zeros(len(timers), np.int64),
            length=np.zeros(len(timers), np.int64),
            deadline=np.full(len(timers), kernels.NEVER),
            queues=np.zeros(queue_start[-1], np.int64),
            toggle_moment=np.empty(size + 2**20, np.int64),
            toggle_watch=np.empty(size + 2**20, np.int32),
        )
