"""Helpers that move probability through one step: edge by edge, or along rows that fold each root's paths."""

import math

import numpy as np

from ec.runtime.diagram.arrays import (
    DEAD,
    LANES,
    ROWS,
    STATES,
    STOPPED,
    UNEXPLORED,
    WHY,
    Block,
    Flow,
    Graph,
    Rows,
    Vectors,
    find_root,
    has_room,
)
from ec.runtime.diagram.beliefs import log_add, log_of
from ec.runtime.jit import in_any_order, inlined


@inlined
def load(g: Graph, b: Block, step: int) -> bool:
    """Take a step's weights from the stream. Says whether there were none, so that its rows can be kept."""
    column, fixed = 0, True
    for number in range(len(b.streamed_layers)):
        layer = b.streamed_layers[number]
        first, total = g.weight_start[layer], 0.0
        width = np.int64(g.weight_start[layer + 1] - first)
        for value in range(1, width):
            g.weights[first + value] = b.weights[step, column]
            total += b.weights[step, column]
            column += 1
        g.weights[first] = 1 - total if width == 2 or total < 1 - 1e-12 else 0.0
        g.width[layer] = width if total else 1
        fixed = fixed and total == 0
    return fixed


@inlined
def find_roots(g: Graph, v: Vectors, letter: int) -> bool:
    """Fill `slot` for the sources. Says whether each has its root."""
    found = True
    for state in range(g.sizes[STATES]):
        if v.source[state] > 0 or v.source_log[state] > -math.inf:
            slot = np.uint64(find_root(g.root_key, state, letter))
            v.slot[state] = slot
            found = found and g.root_key[slot] >= 0
    g.sizes[WHY] = UNEXPLORED  # should this step stop, unless for room
    return found


# Edge by edge


@inlined
def pour(g: Graph, f: Flow, node: np.uint32, mass: float) -> None:
    if node != DEAD:
        if f.mass[node] == 0:
            layer = np.uint32(g.layer[node])
            f.link[node], f.queue[layer] = f.queue[layer], node
        f.mass[node] += mass


@inlined
def push(g: Graph, f: Flow) -> int:
    """Move the poured mass down to the states. Gives how many nodes it visited, the states last.

    The count is negative if mass was lost at an edge that is not yet explored.
    """
    count, sign = 0, 1
    for layer in range(len(f.queue)):
        node = f.queue[layer]
        f.queue[layer] = DEAD
        first, width = g.weight_start[layer], g.width[layer]
        while node != DEAD:
            f.visited[count] = node
            count += 1
            mass, edge = f.mass[node], g.first_edge[node]
            for value in range(width):
                flow = mass * g.weights[first + value]
                if flow > 0:
                    child = g.edges[edge + value]
                    if child < 0:
                        sign = -1
                    else:
                        pour(g, f, np.uint32(child), flow)
            node = f.link[node]
    return sign * count


@inlined
def push_sources(g: Graph, f: Flow, v: Vectors) -> int:
    for state in range(g.sizes[STATES]):
        if v.source[state] > 0:
            pour(g, f, g.root_node[v.slot[state]], v.source[state])
    return push(g, f)


def push_root(g: Graph, f: Flow, slot: int) -> int:
    pour(g, f, g.root_node[slot], 1.0)
    return push(g, f)


@inlined
def drain(g: Graph, f: Flow, count: int, total: np.ndarray) -> None:
    """After a push, move the states' mass to `total`."""
    for position in range(count):
        node = f.visited[position]
        if g.layer[node] == len(f.queue) - 1:
            total[g.first_edge[node]] = f.mass[node]
        f.mass[node] = 0.0


def pull(g: Graph, f: Flow, count: int, total: np.ndarray, counts: np.ndarray) -> None:
    """After a push, carry the states' `total` back up into `onward`, and add each edge's flow to `counts`."""
    for position in range(count - 1, -1, -1):
        node = f.visited[position]
        layer, edge, mass = np.uint32(g.layer[node]), g.first_edge[node], f.mass[node]
        onward = total[edge] if layer == len(f.queue) - 1 else 0.0
        for value in range(g.width[layer]):
            weight = g.weights[g.weight_start[layer] + value]
            if mass * weight > 0 and g.edges[edge + value] >= 0:
                share = weight * f.onward[np.uint32(g.edges[edge + value])]
                onward += share
                if len(counts):
                    counts[g.weight_start[layer] + value] += mass * share
        f.onward[node], f.mass[node] = onward, 0.0


# Along rows


@inlined
def row(g: Graph, f: Flow, r: Rows, slot: int, keep: bool) -> int:
    """The slot of a root's row, or STOPPED. Unless kept, the row lasts only until the next call."""
    return slot if keep and r.start[np.uint64(slot)] else new_row(g, f, r, slot, keep)


def new_row(g: Graph, f: Flow, r: Rows, slot: int, keep: bool) -> int:
    if not has_room(g.sizes, ROWS, g.sizes[STATES] + LANES, len(r.state)):
        return STOPPED
    count = push_root(g, f, slot)
    slot, start = slot if keep and count >= 0 else len(g.root_key), g.sizes[ROWS]
    length, low, high = 0, g.sizes[STATES], -1
    for position in range(abs(count)):
        if g.layer[f.visited[position]] == len(f.queue) - 1:
            state = np.int64(g.first_edge[f.visited[position]])
            low, high, length = min(low, state), max(high, state), length + 1
    dense = 0 <= high - low < 2 * length  # then the gaps are filled in, so that it can be run as a vector
    if dense:
        length = high - low + 1
        start += -start % LANES if length > LANES else 0  # a long one is faster from the start of a cache line
        for offset in range(length):
            r.state[start + offset], r.weight[start + offset] = low + offset, 0.0
    end = start
    for position in range(abs(count)):
        node = f.visited[position]
        if g.layer[node] == len(f.queue) - 1:
            entry = start + np.int64(g.first_edge[node]) - low if dense else end
            r.state[entry], r.weight[entry], end = g.first_edge[node], f.mass[node], end + 1
        f.mass[node] = 0.0
    for entry in range(start, start + length):
        r.log_weight[entry] = log_of(r.weight[entry])
    r.start[slot], r.length[slot], r.first[slot] = start, length, low if dense else -1
    if slot < len(g.root_key):
        g.sizes[ROWS] = start + length
    return slot if count >= 0 else STOPPED


@in_any_order
def spread(r: Rows, v: Vectors, states: int) -> None:
    """Add to `total` the row of each source, times its mass. Four rows of one extent go together."""
    source, total, weight, state = v.source, v.total, r.weight, np.uint64(0)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    while state < states:
        mass, slot = source[state], v.slot[state]
        state += one
        if mass > 0:
            start, length, first = np.uint64(r.start[slot]), np.uint64(r.length[slot]), r.first[slot]
            if first < 0:
                for entry in range(start, start + length):
                    total[r.state[entry]] += mass * weight[entry]
                continue
            alike = length > three and state + two < states
            for other in range(state, state + three if alike else state):
                alike &= (source[other] > 0) & (r.first[v.slot[other]] == first) & (r.length[v.slot[other]] == length)
            if alike:
                mass_b, start_b = source[state], np.uint64(r.start[v.slot[state]])
                mass_c, start_c = source[state + one], np.uint64(r.start[v.slot[state + one]])
                mass_d, start_d = source[state + two], np.uint64(r.start[v.slot[state + two]])
                for offset in range(length):
                    total[np.uint64(first) + offset] += (
                        mass * weight[start + offset]
                        + mass_b * weight[start_b + offset]
                        + mass_c * weight[start_c + offset]
                        + mass_d * weight[start_d + offset]
                    )
                state += three
            else:
                for offset in range(length):
                    total[np.uint64(first) + offset] += mass * weight[start + offset]


@inlined
def spread_faint(r: Rows, slot: int, log_mass: float, total_log: np.ndarray) -> None:
    for entry in range(r.start[slot], r.start[slot] + r.length[slot]):
        total_log[r.state[entry]] = log_add(total_log[r.state[entry]], log_mass + r.log_weight[entry])


@in_any_order
def collect(r: Rows, slot: np.uint32, total: np.ndarray) -> float:
    """The product of a row and `total`."""
    start, length, product = np.uint64(r.start[slot]), np.uint64(r.length[slot]), 0.0
    if r.first[slot] >= 0:
        for offset in range(length):
            product += total[np.uint64(r.first[slot]) + offset] * r.weight[start + offset]
    else:
        for entry in range(start, start + length):
            product += total[r.state[entry]] * r.weight[entry]
    return product


@inlined
def improve(r: Rows, slot: int, score: float, origin: int, best: np.ndarray, came_from: np.ndarray) -> None:
    """Raise `best` to a row's logarithms plus a score, wherever that is higher, and note the origin there."""
    start, length = np.uint64(r.start[slot]), np.uint64(r.length[slot])
    if r.first[slot] >= 0:
        first = np.uint64(r.first[slot])
        for offset in range(length):
            new, old, earlier = score + r.log_weight[start + offset], best[first + offset], came_from[first + offset]
            best[first + offset], came_from[first + offset] = max(old, new), origin if new > old else earlier
    else:
        for entry in range(start, start + length):
            if score + r.log_weight[entry] > best[r.state[entry]]:
                best[r.state[entry]], came_from[r.state[entry]] = score + r.log_weight[entry], origin
