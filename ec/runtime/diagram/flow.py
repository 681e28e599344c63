"""Helpers that move probability through a step edge by edge, as far as its weights come from the stream."""

import math

import numpy as np

from ec.runtime.diagram.arrays import (
    DEAD,
    STATES,
    STOPPED,
    UNEXPLORED,
    WHY,
    Block,
    Flow,
    Front,
    Graph,
    Vectors,
    find_root,
)
from ec.runtime.jit import inlined


@inlined
def load(g: Graph, b: Block, step: int) -> int:
    """Take a step's weights from the stream. Gives the depth to push to: rows can go on from there."""
    column, depth = 0, 0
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
        depth = layer + 1 if total else depth
    return depth if g.folds[depth] else len(g.width) - 1


@inlined
def enter(g: Graph, v: Vectors, front: Front, letter: int) -> int:
    """Find the root of each source, and put those that are not faint in the front. Gives their count, or STOPPED."""
    g.sizes[WHY] = UNEXPLORED  # should this step stop, unless for room
    count = np.uint64(0)
    for state in range(g.sizes[STATES]):
        if v.source[state] > 0 or v.source_log[state] > -math.inf:
            slot = np.uint64(find_root(g.root_key, state, letter))
            if g.root_key[slot] < 0:
                return STOPPED
            v.root[state] = front.node[count] = g.root_node[slot]
            front.mass[count], v.entered[count] = v.source[state], state
            count += np.uint64(v.source[state] > 0 and g.root_node[slot] != DEAD)
    return int(np.int64(count))


@inlined
def enter_again(v: Vectors, front: Front, count: int, states: int) -> bool:
    """Give the front that `enter` made the present masses of its sources. Says whether there are no other sources."""
    others = 0
    for state in range(states):
        others += v.source[state] > 0
    for position in range(count):
        front.mass[position] = v.source[v.entered[position]]
        others -= front.mass[position] > 0
    return others == 0


@inlined
def pour(g: Graph, f: Flow, node: int, mass: float) -> None:
    if node != DEAD:
        if f.mass[node] == 0:
            layer = np.uint32(g.layer[node])
            f.link[node], f.queue[layer] = f.queue[layer], node
        f.mass[node] += mass


@inlined
def push(g: Graph, f: Flow, front: Front, count: int, depth: int, for_pull: bool) -> tuple[int, int]:
    """Move the front through the layers above a depth. Gives how many nodes it passed, and its new count.

    The first is STOPPED if it met an edge that is not yet explored.
    """
    for position in range(count):
        pour(g, f, front.node[position], front.mass[position])
    passed, count, explored = 0, 0, True
    for layer in range(len(f.queue)):
        node, f.queue[layer] = f.queue[layer], DEAD
        first, width = g.weight_start[layer], g.width[layer]
        while node != DEAD and layer >= depth:
            front.node[count], front.mass[count], f.mass[node] = node, f.mass[node], 0.0
            node, count = f.link[node], count + 1
        while node != DEAD:
            mass, edge = f.mass[node], g.first_edge[node]
            if for_pull:
                f.visited[passed] = node
                passed += 1
            else:
                f.mass[node] = 0.0
            for value in range(width):
                flow = mass * g.weights[first + value]
                if flow > 0:
                    child = g.edges[edge + value]
                    if child < 0:
                        explored = False
                    else:
                        pour(g, f, child, flow)
            node = f.link[node]
    return passed if explored or for_pull else STOPPED, count


@inlined
def pull(g: Graph, f: Flow, passed: int, counts: np.ndarray) -> None:
    """After a push, carry the front's `onward` back up to the roots, and add each edge's flow to `counts`."""
    for position in range(passed - 1, -1, -1):
        node, onward = f.visited[position], 0.0
        layer, edge, mass = np.uint32(g.layer[node]), g.first_edge[node], f.mass[node]
        for value in range(g.width[layer]):
            weight = g.weights[g.weight_start[layer] + value]
            if mass * weight > 0 and g.edges[edge + value] >= 0:
                share = weight * f.onward[np.uint32(g.edges[edge + value])]
                onward += share
                if len(counts):
                    counts[g.weight_start[layer] + value] += mass * share
        f.onward[node], f.mass[node] = onward, 0.0
