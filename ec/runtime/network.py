"""The certain part of a step, wired up for the logic simulator."""

from collections.abc import Iterable

import numpy as np

from ec import limits
from ec.compiler.shapes import Occurrences
from ec.compiler.step import Step, Timer
from ec.errors import InputError
from ec.prolog.circuit import TRUE
from ec.runtime import logic_kernels as kernels
from ec.runtime.logic_kernels import Machine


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
            toggle_moment=np.empty(size + 2**18, np.int64),
            toggle_watch=np.empty(size + 2**18, np.int32),
        )
