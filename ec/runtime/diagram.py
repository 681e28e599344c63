"""The memory of a decision diagram, which grows as the kernels ask for room."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ec import limits
from ec.compiler.layout import Template
from ec.runtime import diagram_kernels as kernels
from ec.runtime import jit
from ec.runtime.diagram_kernels import CODE, EDGES, NODES, ROOTS, ROWS, STATES, Diagram

# The arrays that grow together, each with its type and the value of an unused cell. Unsigned indices are faster.
_GROUPS: dict[int, dict[str, tuple[type, float]]] = {
    NODES: {
        **dict.fromkeys(["layer", "code_start", "digest"], (np.int32, 0)),
        **dict.fromkeys(["first_edge", "link", "visited"], (np.uint32, 0)),
        **dict.fromkeys(["mass", "onward"], (float, 0)),
    },
    CODE: {"code": (np.int32, 0)},
    EDGES: {"edges": (np.int32, 0)},
    STATES: {
        "state_node": (np.uint32, 0),
        "opened": (np.int32, -1),
        **dict.fromkeys(["source", "total"], (float, 0)),
        **dict.fromkeys(["source_log", "total_log"], (float, -np.inf)),
    },
    ROWS: {"row_state": (np.uint32, 0), "row_weight": (float, 0), "row_log": (float, 0)},
}


class TooLarge(Exception):
    """A part has outgrown the limits."""


class Grown(Exception):
    """The diagram needed more room and now has it; the block must be run again."""


def extended(array: np.ndarray, size: int, fill: float) -> np.ndarray:
    """A longer copy, which starts on a cache line."""
    longer = np.full(size + 16, fill, array.dtype) if fill else np.zeros(size + 16, array.dtype)
    longer = longer[-longer.ctypes.data % 64 // array.itemsize :][:size]
    longer[: len(array)] = array
    return longer


class GrowingDiagram:
    def __init__(self, template: Template) -> None:
        widths = np.array([*(len(weights) + 1 for weights in template.weights), 0], np.int32)
        size = len(template.code)
        room = {NODES: 256, CODE: 4 * size + 2048, EDGES: 512 + 2 * int(widths.max()), STATES: 8, ROWS: 256}
        arrays = {
            name: extended(np.empty(0, kind), room[group], fill)
            for group, members in _GROUPS.items()
            for name, (kind, fill) in members.items()
        }
        self.arrays = d = Diagram(
            sizes=np.array([3, size + 1, 0, 1, 0, 0, 0, template.bits, template.signals, 1]),
            table=np.zeros(2 * room[NODES], np.int32),
            queue=np.zeros(len(widths), np.uint32),
            weight_start=np.cumsum([0, *widths], dtype=np.uint32),
            width=widths,
            weights=np.zeros(widths.sum()),
            letters=np.zeros((0, max(1, -(-template.signals // 64))), np.int64),
            assigned=np.zeros(template.bits + template.signals + len(widths), np.int64),
            scratch=np.zeros((3, size), np.int64),
            **arrays,
            **_no_roots(256),
        )
        # After the dead node and the template comes state 0, in which nothing holds; its code hashes to 0.
        d.code[:size] = template.code
        d.code_start[2:4] = size, size + 1
        d.state_node[0] = d.table[0] = 2
        d.layer[2] = len(widths) - 1
        self.most_states = limits.JOINT_STATES
        self._letters: dict[bytes, int] = {}
        self.set_weights(template.weights)

    @property
    def capacity(self) -> int:
        """How many states there is room for."""
        return len(self.arrays.state_node)

    def set_weights(self, layers: tuple[tuple[float, ...], ...]) -> None:
        """Give the heads of each layer their fixed weights."""
        d = self.arrays
        for first, weights in zip(d.weight_start, layers, strict=False):
            none = 1 - sum(weights)
            d.weights[first : first + len(weights) + 1] = none if len(weights) == 1 or none > 1e-12 else 0, *weights
        d.row_start[:], d.sizes[ROWS] = -1, 0

    def letters(self, words: np.ndarray) -> np.ndarray:
        """A number for each row of signal bits."""
        codes, _ = pd.factorize(words[:, 0])
        for column in words.T[1:]:
            codes, _ = pd.factorize(codes * len(column) + pd.factorize(column)[0])
        distinct = np.empty((codes.max() + 1, words.shape[1]), np.int64)
        distinct[codes] = words
        known = len(self._letters)
        numbers = np.array([self._letters.setdefault(row.tobytes(), len(self._letters)) for row in distinct], np.int32)
        if len(self._letters) > known:
            self.arrays = self.arrays._replace(
                letters=np.concatenate([self.arrays.letters, distinct[numbers >= known]])
            )
        return numbers[codes]

    def run(self, kernel: Callable[..., int], block: kernels.Block, *arguments: Any) -> int:
        """Run a pass over a block, and return how many steps it did."""
        d = self.arrays
        work = len(block.letter) * (40 + d.sizes[NODES] + 5 * d.sizes[STATES]) + 4 * (len(d.code) - d.sizes[CODE])
        done = jit.launch(kernel, int(work), d, block, *arguments)
        if done == kernels.NO_ROOM:
            self._grow(int(d.sizes[kernels.FULL]))
            raise Grown
        return int(done)

    def _grow(self, full: int) -> None:
        d = self.arrays
        d.mass[:], d.queue[:], d.total[:], d.total_log[:] = 0, kernels.DEAD, 0, -np.inf
        size = len(d.root_key if full == ROOTS else getattr(d, next(iter(_GROUPS[full]))))
        nodes = limits.DIAGRAM_NODES * self.most_states // limits.JOINT_STATES
        limit = {STATES: self.most_states, NODES: nodes, CODE: 32 * limits.DIAGRAM_NODES}.get(
            full, 4 * limits.DIAGRAM_NODES
        )
        if size >= limit:
            raise TooLarge
        size = size * (2 if full == STATES or size > 2**20 else 4)
        if full == ROOTS:  # the roots are a cache, so need not be moved
            d.sizes[ROOTS] = d.sizes[ROWS] = 0
            self.arrays = d._replace(**_no_roots(size))
            return
        size = min(size, limit + -limit % kernels.LANES) if full == STATES else size
        grown = {name: extended(getattr(d, name), size, fill) for name, (_, fill) in _GROUPS[full].items()}
        if full == NODES:
            grown["table"] = np.zeros(2 * size, np.int32)
            jit.launch(kernels.rehash, size, grown["table"], d.digest, int(d.sizes[NODES]))
        self.arrays = d._replace(**grown)


def _no_roots(size: int) -> dict[str, np.ndarray]:
    spare = size + 1  # the last slot is for a row that is not kept
    return {
        "root_key": np.full(size, -1),
        "root_node": np.zeros(size, np.int32),
        "row_start": np.zeros(spare, np.int32),
        "row_end": np.zeros(spare, np.int32),
        "row_first": np.zeros(spare, np.int32),
    }
