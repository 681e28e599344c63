"""The engine's kernels, called a stamp at a time: the certain logic, and the belief of each uncertain part."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ec.compiler.layout import Layout, Template
from ec.errors import InputError
from ec.limits import OPEN_DEADLINES
from ec.live.symbolic import PLAIN, key_of
from ec.runtime import diagram_kernels, jit, logic_kernels
from ec.runtime.diagram import GrowingDiagram
from ec.runtime.diagram_kernels import Block
from ec.runtime.logic import Network
from ec.runtime.logic_kernels import IDLE, ROW, TOGGLES

Weights = dict[int, tuple[float, ...]]  # by key
MOST_IDLE_STEPS = 2_000_000  # between one event and the next
_UNCHANGING = {"level", "reader_start", "action", "target", "readers", "due", "delay", "queue_bits", "queue_start"}
_NO_COUNTS = np.zeros(0)


def too_long_a_gap() -> InputError:
    return InputError(f"the rules would have to be run at more than {MOST_IDLE_STEPS:,} ticks to get to this time")


class Direct:
    """`call` runs a kernel. Once that is compiled, it skips numba's dispatch, which takes longer than a step does.

    So the arguments must have the same types each time.
    """

    def __init__(self, kernel: Callable[..., int], work: int) -> None:
        self.kernel, self.work = kernel, work
        self.call: Callable[..., int] = self._launch

    def _launch(self, *arguments: Any) -> int:
        if jit.allowance > self.work:
            return jit.launch(self.kernel, self.work, *arguments)
        import numba

        self.call = jit.compiled(self.kernel).compile(tuple(map(numba.typeof, arguments)))
        return self.call(*arguments)


class Logic:
    """Everything certain. What changes in it lies in `memory`, so that one copy saves it all."""

    def __init__(self, network: Network) -> None:
        self.network, machine = network, network.machine()
        self.stride, self.special = network.step.stream.timeline.stride, network.special()
        self.wiring = [getattr(machine, name) for name in sorted(_UNCHANGING.intersection(machine._fields))]
        kept = {n: a for n, a in machine._asdict().items() if n not in _UNCHANGING and not n.startswith("toggle_")}
        starts = np.cumsum([0, *(-(-array.nbytes // 8) * 8 for array in kept.values())]).tolist()
        self.memory = memoryview(np.zeros(starts[-1], np.uint8).data)
        for (name, array), start in zip(kept.items(), starts, strict=False):
            kept[name] = np.frombuffer(self.memory, array.dtype, array.size, start).reshape(array.shape)
            kept[name][...] = array
        self.machine = machine._replace(**kept)
        self.registers = self.machine.registers.data
        self._when, self._which = self.machine.toggle_moment.data, self.machine.toggle_watch.data
        self._simulate = Direct(logic_kernels.simulate, 100 + len(machine.value))

    def run(self, moments: np.ndarray, leaves: np.ndarray, end: int) -> tuple[list[int], list[int]]:
        """Run up to the moment `end`. Gives the moments at which a watched literal changed, and which did."""
        registers = self.registers
        registers[ROW] = registers[IDLE] = 0
        when: list[int] = []
        which: list[int] = []
        while True:
            status = self._simulate.call(self.machine, moments, leaves, end, self.stride, self.special, MOST_IDLE_STEPS)
            if count := registers[TOGGLES]:
                when += self._when[:count].tolist()
                which += self._which[:count].tolist()
                registers[TOGGLES] = 0
            if status == logic_kernels.FINISHED:
                return when, which
            if status == logic_kernels.QUEUE_FULL:
                name = self.network.timers[registers[logic_kernels.CULPRIT]][0].name
                raise InputError(f"{name} is uncertain, and may have begun at more than {OPEN_DEADLINES:,} times")
            if status == logic_kernels.TOO_MANY_TICKS:
                raise too_long_a_gap()


class Shared(GrowingDiagram):
    """A diagram, for all parts of its shape."""

    def __init__(self, template: Template) -> None:
        super().__init__(template)
        self.letter_of: dict[int, int] = {}
        work = 200 + 4 * len(template.code)
        self.forward, self.backward = Direct(diagram_kernels.forward, work), Direct(diagram_kernels.backward, work)

    def new_letter(self, signals: int) -> int:
        known = self.arrays.letters
        words = np.frombuffer(signals.to_bytes(8 * known.shape[1], "little"), "<i8")
        self.arrays = self.arrays._replace(letters=np.concatenate([known, words[None]]))
        return self.letter_of.setdefault(signals, len(known))

    def grow(self) -> None:
        self._grow(int(self.arrays.sizes[diagram_kernels.FULL]))

    def adopt(self, arrays: tuple[np.ndarray, ...]) -> None:
        """Go on from where a diagram of this shape was."""
        self.arrays = diagram_kernels.Diagram(*arrays)
        rows = self.arrays.letters.astype("<i8")
        self.letter_of = {int.from_bytes(row.tobytes(), "little"): letter for letter, row in enumerate(rows)}


class Belief:
    """One uncertain part. `signals` has a bit for each certain literal that it reads."""

    def __init__(self, layout: Layout, shared: Shared, wall_clock: bool) -> None:
        self.layout, self.shared, part = layout, shared, layout.part
        bit_of = {node: bit for bit, node in enumerate(layout.states)}
        weighed = [(bit_of[state], each) for cluster in part.clusters for state, each in cluster.weightings]
        soft_bits = list(dict.fromkeys(bit for bit, _ in weighed))
        self.soft = [(int(each.moments[0]) + PLAIN, soft_bits.index(bit)) for bit, each in weighed]
        streamed = {number: layer for number, layer in enumerate(layout.layers) if layer.moments is not None}
        starts = np.cumsum([0, *(layer.weights.shape[1] for layer in streamed.values())]).tolist()
        self.streamed: dict[int, list[int]] = {}  # the columns at which the weights of each key start
        for layer, start in zip(streamed.values(), starts, strict=False):
            self.streamed.setdefault(key_of(layer), []).append(start)
        has_evidence = any(cluster.constraints or cluster.weightings for cluster in part.clusters)
        self.revises = has_evidence and not wall_clock and any(part.read.values())
        soft_column, reading_column = np.full((2, len(bit_of)), -1)
        soft_column[soft_bits] = range(len(soft_bits))
        reading_column[[bit_of[state] for state in part.read]] = range(len(part.read))
        self.block = Block(
            letter=np.zeros(1, np.int32),
            starting=np.zeros(1, bool),
            streamed_layers=np.array(list(streamed), np.int64),
            weights=np.zeros((1, starts[-1])),
            soft_column=soft_column,
            soft=np.ones((1, len(soft_bits))),
            reading_column=reading_column,
            has_evidence=has_evidence,
        )
        self._letter, self._starting = self.block.letter.data, self.block.starting.data
        self._weights, self._absent = self.block.weights[0].data, np.zeros(starts[-1]).data
        self._log_total, self._readings = np.zeros(1), np.zeros((1, len(part.read)))
        self._read = self._readings[0].tolist
        self.signals, self.before = 0, list[float]()
        self.saved: bytes | None = None
        self._make_room(np.zeros(0))

    def _make_room(self, belief: np.ndarray) -> None:
        self._arrays = self.shared.arrays
        self._beliefs = np.zeros((2, self.shared.capacity))
        self._beliefs[0, : len(belief)] = belief
        self._now, self._next = self._beliefs[0].data, self._beliefs[1].data

    def step(self, starting: bool, weights: Weights, soft: Weights) -> list[float] | None:
        """The readings after a step. None if its evidence is impossible; the belief then stays as it was."""
        shared, block = self.shared, self.block
        letter = shared.letter_of.get(self.signals)
        self._letter[0] = shared.new_letter(self.signals) if letter is None else letter
        self._starting[0] = starting
        if self.streamed:
            self._load(weights)
        if self.soft:
            block.soft[0] = 1.0
            for key, column in self.soft:
                block.soft[0, column] *= soft.get(key, (1.0,))[0]
        while True:
            if self._arrays is not shared.arrays:
                self._make_room(self._beliefs[0])
            done = shared.forward.call(self._arrays, block, self._beliefs, self._log_total, self._readings)
            if done == 1 and self.revises:
                done = self._look_back()
            if done == 1:
                self._now[:], self.saved = self._next, None
                return self._read()
            if done == 0:
                return None
            shared.grow()

    def _load(self, weights: Weights) -> None:
        row = self._weights
        row[:] = self._absent
        for key in weights.keys() & self.streamed.keys():
            for start in self.streamed[key]:
                for column, weight in enumerate(weights[key], start):
                    row[column] = weight

    def _look_back(self) -> int:
        """On integer time, the evidence of a step also bears on the state that it started from."""
        before, after = np.zeros_like(self._readings), self._beliefs[1].copy()
        arguments = self._beliefs, self._log_total, after, False, before, _NO_COUNTS
        done = self.shared.backward.call(self._arrays, self.block, *arguments)
        self.before = before[0].tolist()
        return done

    def snapshot(self) -> tuple[int, bytes]:
        if self.saved is None:
            self.saved = self._now.tobytes()
        return self.signals, self.saved

    def restore(self, snapshot: tuple[int, bytes]) -> None:
        self.signals, saved = snapshot
        if saved is not self.saved:
            belief = np.frombuffer(saved)
            if len(belief) == len(self._now):
                self._beliefs[0] = belief
            else:
                self._make_room(belief)
            self.saved = saved
