"""Helpers that take probability from a node to the states at once, along the row that folds its paths."""

import numpy as np

from ec.runtime.diagram.arrays import LANES, ROWS, STATES, STOPPED, TEMPLATE, Flow, Front, Graph, Rows, has_room
from ec.runtime.diagram.beliefs import log_add, log_of
from ec.runtime.diagram.flow import push
from ec.runtime.jit import in_any_order, inlined


@inlined
def row(g: Graph, f: Flow, r: Rows, node: int, keep: bool) -> int:
    """The node, once it has its row, or STOPPED. A row that is not kept is lent to TEMPLATE until the next call."""
    return node if keep and r.start[node] else new_row(g, f, r, node, keep)


def new_row(g: Graph, f: Flow, r: Rows, node: int, keep: bool) -> int:
    start, room = g.sizes[ROWS], g.sizes[STATES] + LANES
    if not has_room(g.sizes, ROWS, 2 * room, len(r.state)):
        return STOPPED
    ends = Front(r.state[start + room :], r.weight[start + room :])
    ends.node[0], ends.mass[0] = node, 1.0
    passed, count = push(g, f, ends, 1, len(g.width) - 1, False)
    if passed == STOPPED:
        return STOPPED
    low, high = room, -1
    for position in range(count):
        state = g.first_edge[ends.node[position]]
        low, high, ends.node[position] = min(low, state), max(high, state), state
    dense = 0 <= high - low < 2 * count  # then the gaps are filled in, so that it can be run as a vector
    length = high - low + 1 if dense else count
    start += -start % LANES if length > LANES else 0  # a long one is faster from the start of a cache line
    for offset in range(length):
        r.state[start + offset], r.weight[start + offset], r.log_weight[start + offset] = low + offset, 0.0, -np.inf
    for position in range(count):
        entry, weight = start + (ends.node[position] - low if dense else position), ends.mass[position]
        r.state[entry], r.weight[entry], r.log_weight[entry] = ends.node[position], weight, log_of(weight)
    owner = node if keep else TEMPLATE
    r.start[owner], r.length[owner], r.first[owner] = start, length, low if dense else -1
    if keep:
        g.sizes[ROWS] = start + length
    return owner


@inlined
def arrive(g: Graph, f: Flow, r: Rows, front: Front, count: int, depth: int, again: bool, total: np.ndarray) -> bool:
    """Take the front to the states, in `total`. Says whether it could. `again`: it is that of the step before."""
    if depth == len(g.width) - 1:
        for position in range(count):
            total[g.first_edge[front.node[position]]] += front.mass[position]
        return True
    work = 0
    for position in range(0 if again else count):
        if row(g, f, r, front.node[position], True) == STOPPED:
            return False
        work += r.length[front.node[position]]
    if work > 2 * g.edges_below[depth] + 4 * count:
        g.folds[depth] = False
    spread(r, front, count, total)
    return True


@in_any_order
def spread(r: Rows, front: Front, count: int, total: np.ndarray) -> None:
    """Add to `total` the row of each node of the front, times its mass. Four rows of one extent go together."""
    nodes, masses, weight, position = front.node, front.mass, r.weight, 0
    while position < count:
        node, mass = nodes[position], masses[position]
        start, length, first = r.start[node], r.length[node], r.first[node]
        alike = length > 3 and first >= 0 and position + 3 < count
        for other in range(position + 1, position + 4 if alike else 0):
            if r.first[nodes[other]] != first or r.length[nodes[other]] != length:
                alike = False
                break
        if alike:
            start_b, start_c = r.start[nodes[position + 1]], r.start[nodes[position + 2]]
            start_d = r.start[nodes[position + 3]]
            mass_b, mass_c, mass_d = masses[position + 1], masses[position + 2], masses[position + 3]
            for offset in range(np.uint64(length)):
                total[np.uint64(first) + offset] += (
                    mass * weight[start + offset]
                    + mass_b * weight[start_b + offset]
                    + mass_c * weight[start_c + offset]
                    + mass_d * weight[start_d + offset]
                )
        elif first >= 0:
            for offset in range(np.uint64(length)):
                total[np.uint64(first) + offset] += mass * weight[start + offset]
        else:
            for entry in range(start, start + length):
                total[r.state[entry]] += mass * weight[entry]
        position += 4 if alike else 1


@inlined
def spread_faint(r: Rows, node: int, log_mass: float, total_log: np.ndarray) -> None:
    for entry in range(r.start[node], r.start[node] + r.length[node]):
        total_log[r.state[entry]] = log_add(total_log[r.state[entry]], log_mass + r.log_weight[entry])


@in_any_order
def collect(r: Rows, node: int, total: np.ndarray) -> float:
    """The product of a row and `total`."""
    start, length, product = np.uint64(r.start[node]), np.uint64(r.length[node]), 0.0
    if r.first[node] >= 0:
        for offset in range(length):
            product += total[np.uint64(r.first[node]) + offset] * r.weight[start + offset]
    else:
        for entry in range(start, start + length):
            product += total[r.state[entry]] * r.weight[entry]
    return product


@inlined
def improve(r: Rows, node: int, score: float, origin: int, best: np.ndarray, came_from: np.ndarray) -> None:
    """Raise `best` to a row's logarithms plus a score, wherever that is higher, and note the origin there."""
    start, length = np.uint64(r.start[node]), np.uint64(r.length[node])
    if r.first[node] >= 0:
        first = np.uint64(r.first[node])
        for offset in range(length):
            new, old, earlier = score + r.log_weight[start + offset], best[first + offset], came_from[first + offset]
            best[first + offset], came_from[first + offset] = max(old, new), origin if new > old else earlier
    else:
        for entry in range(start, start + length):
            if score + r.log_weight[entry] > best[r.state[entry]]:
                best[r.state[entry]], came_from[r.state[entry]] = score + r.log_weight[entry], origin
