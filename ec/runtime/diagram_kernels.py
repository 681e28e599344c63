"""The kernels for everything uncertain: growing a decision diagram, and moving probability through it.

A node is what remains of the step's circuit once some variables are decided, in the code that `Template` describes.
A node with nothing left to decide is a state. Edges are worked out when probability first flows along them.

A belief gives each state its probability or, below FAINT, its (negative) logarithm, so evidence never underflows.
"""

import math
from typing import NamedTuple

import numpy as np

from ec.runtime.jit import in_any_order, inlined

Wide = int | np.int64  # callers widen these, so that numba compiles one version
FALSE, TRUE = 0, 1
DEAD, TEMPLATE = 0, 1  # nodes: a violated constraint, and the whole circuit
UNKNOWN, AS_NONE, NO_ROOM = -1, -2, -3  # edges not yet followed; the second leads where the edge for "none" does
LANES = 8  # numbers in a cache line; the room for states is a multiple of it
FAINT = 1e-100
LOG_FAINT = math.log(FAINT)
# Positions in `Diagram.sizes`. The first six count what is in use of the arrays that grow.
NODES, CODE, EDGES, STATES, ROOTS, ROWS, FULL, BITS, SIGNALS, FOLDING = range(10)


class Diagram(NamedTuple):
    sizes: np.ndarray
    # By node.
    code_start: np.ndarray
    digest: np.ndarray
    layer: np.ndarray
    first_edge: np.ndarray  # for a state, its number
    mass: np.ndarray
    onward: np.ndarray
    link: np.ndarray  # the next node with mass in its layer
    visited: np.ndarray
    table: np.ndarray  # hash table of the nodes
    code: np.ndarray
    edges: np.ndarray
    # By state.
    state_node: np.ndarray
    opened: np.ndarray  # the template with this state filled in
    source: np.ndarray
    source_log: np.ndarray
    total: np.ndarray
    total_log: np.ndarray
    # A hash table from a state and a letter, which is the values of the signals, to a root and its row.
    root_key: np.ndarray
    root_node: np.ndarray
    row_start: np.ndarray
    row_end: np.ndarray
    row_first: np.ndarray  # if its states are consecutive, the first of them; else -1
    row_state: np.ndarray
    row_weight: np.ndarray
    row_log: np.ndarray
    # By layer, with one more for the states.
    queue: np.ndarray
    weight_start: np.ndarray
    width: np.ndarray
    weights: np.ndarray
    letters: np.ndarray
    assigned: np.ndarray
    scratch: np.ndarray


class Block(NamedTuple):
    """The inputs of some consecutive steps of a part."""

    letter: np.ndarray
    starting: np.ndarray
    streamed_layers: np.ndarray  # those whose weights are the columns of `weights`, in order
    weights: np.ndarray
    soft_column: np.ndarray  # for each bit, its column of `soft`, or -1
    soft: np.ndarray
    reading_column: np.ndarray
    has_evidence: bool


# Growing the diagram


@inlined
def has_room(d: Diagram, what: int, more: int, capacity: int) -> bool:
    if d.sizes[what] + more <= capacity:
        return True
    d.sizes[FULL] = what
    return False


def restrict(d: Diagram, node: Wide, low: Wide, high: Wide) -> int:
    """The node that remains when the variables from `low` up to `high` take their assigned values."""
    code, alias, place, number = d.code, d.scratch[0], d.scratch[1], d.scratch[2]
    start, end = d.code_start[node], d.code_start[node + 1]
    if not (has_room(d, CODE, end - start, len(code)) and has_room(d, NODES, 2, len(d.layer))):
        return NO_ROOM
    at, count = start + 1 + 2 * code[start], 1
    while at < end:  # give each record a constant, another record's literal, or its own
        place[count], number[count], literal = at, 0, 2 * count
        if code[at] < 0:
            if low <= -1 - code[at] < high:
                literal = TRUE if d.assigned[-1 - code[at]] == code[at + 1] else FALSE
            at += 2
        else:
            only, several = TRUE, False
            for position in range(at + 1, at + 1 + code[at]):
                child = alias[code[position] >> 1] ^ (code[position] & 1)
                if child == FALSE or child == only ^ 1:
                    only, several = FALSE, False
                    break
                if child != TRUE and child != only:
                    only, several = child, several or only != TRUE
            literal = literal if several else only
            at += 1 + code[at]
        alias[count] = literal
        count += 1
    outputs = 0
    for position in range(start + 1, start + 1 + 2 * code[start], 2):
        literal = alias[code[position + 1] >> 1] ^ (code[position + 1] & 1)
        if literal == TRUE and code[position] == d.sizes[BITS]:
            return DEAD
        outputs += literal != FALSE
        number[literal >> 1] = 1
    for record in range(count - 1, 0, -1):  # mark what the outputs still read
        if number[record] and code[place[record]] > 0:
            for position in range(place[record] + 1, place[record] + 1 + code[place[record]]):
                number[alias[code[position] >> 1] >> 1] = 1
    number[0] = 0
    return intern(d, write_remainder(d, start, count, outputs))


def write_remainder(d: Diagram, start: int, count: int, outputs: int) -> int:
    """Write the records that `restrict` marked after the last node's code, and return where they end."""
    code, alias, place, number = d.code, d.scratch[0], d.scratch[1], d.scratch[2]
    end, kept = d.sizes[CODE] + 1 + 2 * outputs, 0
    for record in range(1, count):
        if number[record]:
            kept += 1
            number[record], at, first = kept, place[record], end
            if code[at] < 0:
                code[end], code[end + 1] = code[at], code[at + 1]
                end += 2
                continue
            end += 1
            for position in range(at + 1, at + 1 + code[at]):
                child = alias[code[position] >> 1] ^ (code[position] & 1)
                if child != TRUE:
                    code[end] = 2 * number[child >> 1] | child & 1
                    end += 1
            code[first] = end - first - 1
    at = d.sizes[CODE]
    code[at] = outputs
    for position in range(start + 1, start + 1 + 2 * code[start], 2):
        literal = alias[code[position + 1] >> 1] ^ (code[position + 1] & 1)
        if literal != FALSE:
            code[at + 1], code[at + 2] = code[position], 2 * number[literal >> 1] | literal & 1
            at += 2
    return end


def intern(d: Diagram, end: int) -> int:
    """The node whose code was just written: an equal one if there is one, else a new one."""
    code, start, digest = d.code, d.sizes[CODE], 0
    for position in range(start, end):
        digest = (digest * 1000003 + int(code[position]) + (digest >> 13)) & 0x7FFFFFFF
    slot = digest & (len(d.table) - 1)
    while d.table[slot]:
        other = d.table[slot]
        if d.digest[other] == digest and d.code_start[other + 1] - d.code_start[other] == end - start:
            position, shift = start, d.code_start[other] - start
            while position < end and code[position] == code[position + shift]:
                position += 1
            if position == end:
                return int(other)
        slot = (slot + 1) & (len(d.table) - 1)
    node, first_layer, last_layer = d.sizes[NODES], d.sizes[BITS] + d.sizes[SIGNALS], len(d.queue) - 1
    layer, at = last_layer, start + 1 + 2 * code[start]
    while at < end:
        if code[at] < 0:
            layer = min(layer, -1 - code[at] - first_layer)
        at += 2 if code[at] < 0 else 1 + code[at]
    if layer == last_layer:
        if not has_room(d, STATES, 1, len(d.state_node)):
            return NO_ROOM
        d.first_edge[node], d.state_node[d.sizes[STATES]] = d.sizes[STATES], node
        d.sizes[STATES] += 1
    elif layer >= 0:
        edge, width = d.sizes[EDGES], d.weight_start[layer + 1] - d.weight_start[layer]
        if not has_room(d, EDGES, width, len(d.edges)):
            return NO_ROOM
        d.first_edge[node] = edge
        d.sizes[EDGES] += width
        for value in range(width):
            d.edges[edge + value] = AS_NONE if value else UNKNOWN
        at = start + 1 + 2 * code[start]
        while at < end:
            if code[at] == -1 - first_layer - layer:
                d.edges[edge + code[at + 1]] = UNKNOWN
            at += 2 if code[at] < 0 else 1 + code[at]
    d.table[slot], d.digest[node], d.layer[node], d.code_start[node + 1] = node, digest, layer, end
    d.sizes[NODES], d.sizes[CODE] = node + 1, end
    return int(node)


def rehash(table: np.ndarray, digest: np.ndarray, nodes: int) -> None:
    for node in range(TEMPLATE + 1, nodes):
        slot = digest[node] & (len(table) - 1)
        while table[slot]:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = node


def follow(d: Diagram, node: int, value: int) -> int:
    """Work out where an edge leads."""
    edge = d.first_edge[node]
    taken = 0 if d.edges[edge + value] == AS_NONE else value
    if d.edges[edge + taken] < 0:
        variable = d.sizes[BITS] + d.sizes[SIGNALS] + d.layer[node]
        d.assigned[variable] = taken
        child = restrict(d, np.int64(node), variable, variable + 1)
        if child < 0:
            return child
        d.edges[edge + taken] = child
    d.edges[edge + value] = d.edges[edge + taken]
    return int(d.edges[edge + value])


@inlined
def root(d: Diagram, state: int, letter: int) -> int:
    """The slot of the root for a state and a letter."""
    key = (int(letter) << 20) + state
    slot = (int(letter) * 40503 + state) & (len(d.root_key) - 1)
    while d.root_key[slot] != key:
        if d.root_key[slot] < 0:
            return new_root(d, state, int(letter), slot)
        slot = (slot + 1) & (len(d.root_key) - 1)
    return slot


def new_root(d: Diagram, state: int, letter: int, slot: int) -> int:
    bits, signals = d.sizes[BITS], d.sizes[SIGNALS]
    if d.opened[state] < 0:
        for bit in range(bits):
            d.assigned[bit] = 0
        start = d.code_start[d.state_node[state]]
        for position in range(start + 1, start + 1 + 2 * d.code[start], 2):
            d.assigned[d.code[position]] = 1
        d.opened[state] = restrict(d, np.int64(TEMPLATE), np.int64(0), bits)
    node = np.int64(d.opened[state])
    if node > DEAD:
        for signal in range(signals):
            d.assigned[bits + signal] = d.letters[letter, signal >> 6] >> (signal & 63) & 1
        node = np.int64(restrict(d, node, bits, bits + signals))
    if node < 0 or not has_room(d, ROOTS, 1, len(d.root_key) // 2):
        return NO_ROOM
    d.sizes[ROOTS] += 1
    d.root_key[slot], d.root_node[slot], d.row_start[slot] = (letter << 20) + state, node, -1
    return slot


# Moving probability through one step


@inlined
def load(d: Diagram, b: Block, step: int) -> bool:
    """Take a step's weights from the stream. Says whether there were none, so that its rows can be kept."""
    column, fixed = 0, True
    for layer in b.streamed_layers:
        first, total = d.weight_start[layer], 0.0
        width = d.weight_start[layer + 1] - first
        for value in range(1, width):
            d.weights[first + value] = b.weights[step, column]
            total += b.weights[step, column]
            column += 1
        d.weights[first] = 1 - total if width == 2 or total < 1 - 1e-12 else 0.0
        d.width[layer] = width if total else 1
        fixed = fixed and total == 0
    return fixed


@inlined
def pour(d: Diagram, node: int, mass: float) -> None:
    if node != DEAD:
        if d.mass[node] == 0:
            d.link[node] = d.queue[d.layer[node]]
            d.queue[d.layer[node]] = node
        d.mass[node] += mass


@inlined
def push(d: Diagram) -> int:
    """Move the poured mass down to the states. Returns how many nodes it visited; the states come last."""
    count = 0
    for layer in range(len(d.queue)):
        node = d.queue[layer]
        d.queue[layer] = DEAD
        first, width = d.weight_start[layer], d.width[layer]
        while node != DEAD:
            d.visited[count] = node
            count += 1
            mass, edge = d.mass[node], d.first_edge[node]
            for value in range(width):
                flow = mass * d.weights[first + value]
                if flow > 0:
                    child = d.edges[edge + value]
                    if child < 0:
                        child = np.int32(follow(d, node, value))
                        if child < 0:
                            return NO_ROOM
                    pour(d, child, flow)
            node = d.link[node]
    return count


@inlined
def pull(d: Diagram, count: int, counts: np.ndarray) -> None:
    """After a push, carry the states' `total` back up into `onward`, and add each edge's flow to `counts`."""
    for position in range(count - 1, -1, -1):
        node = d.visited[position]
        layer, edge, mass = d.layer[node], d.first_edge[node], d.mass[node]
        onward = d.total[edge] if layer == len(d.queue) - 1 else 0.0
        for value in range(d.width[layer]):
            weight = d.weights[d.weight_start[layer] + value]
            if mass * weight > 0:
                share = weight * d.onward[d.edges[edge + value]]
                onward += share
                if len(counts):
                    counts[d.weight_start[layer] + value] += mass * share
        d.onward[node], d.mass[node] = onward, 0.0


@inlined
def push_sources(d: Diagram, letter: int) -> int:
    for state in range(d.sizes[STATES]):
        if d.source[state] > 0:
            slot = root(d, state, letter)
            if slot < 0:
                return NO_ROOM
            pour(d, d.root_node[slot], d.source[state])
    return push(d)


@inlined
def row(d: Diagram, state: int, letter: int, keep: bool) -> int:
    """The slot that lists where one state goes. Unless kept, the list lasts only until the next call."""
    slot = root(d, state, letter)
    if slot < 0 or (keep and d.row_start[slot] >= 0):
        return slot
    return new_row(d, slot, keep)


def new_row(d: Diagram, slot: int, keep: bool) -> int:
    pour(d, d.root_node[slot], 1.0)
    count = push(d)
    if count < 0 or not has_room(d, ROWS, d.sizes[STATES] + 2 * LANES, len(d.row_state)):
        return NO_ROOM
    slot, start = slot if keep else len(d.root_key), d.sizes[ROWS]
    end, low, high = start, d.sizes[STATES], -1
    for position in range(count):
        if d.layer[d.visited[position]] == len(d.queue) - 1:
            state = d.first_edge[d.visited[position]]
            d.row_state[end], low, high = state, min(low, state), max(high, state)
            end += 1
    d.row_first[slot] = -1
    if 0 <= high - low < 2 * (end - start):  # fill in the gaps, so that it can be run as a vector
        if high - low > 4 * LANES:  # a long one is twice as fast if it lies on whole cache lines
            start, low, high = start + -start % LANES, low - low % LANES, high | LANES - 1
        d.row_first[slot], end = low, start + high - low + 1
        for entry in range(start, end):
            d.row_state[entry] = low + entry - start
    for entry in range(start, end):
        d.row_weight[entry] = d.mass[d.state_node[d.row_state[entry]]]
        d.row_log[entry] = log_of(d.row_weight[entry])
    for position in range(count):
        d.mass[d.visited[position]] = 0.0
    d.row_start[slot], d.row_end[slot] = start, end
    if keep:
        d.sizes[ROWS] = end
    return slot


@in_any_order
def spread(d: Diagram, slot: int, mass: float) -> None:
    """Add a row, times a mass, to `total`."""
    start, end = np.uint64(d.row_start[slot]), np.uint64(d.row_end[slot])
    if d.row_first[slot] >= 0:
        first = np.uint64(d.row_first[slot])
        for offset in range(end - start):
            d.total[first + offset] += mass * d.row_weight[start + offset]
    else:
        for entry in range(start, end):
            d.total[d.row_state[entry]] += mass * d.row_weight[entry]


@in_any_order
def collect(d: Diagram, slot: int) -> float:
    """The product of a row and `total`."""
    start, end, product = np.uint64(d.row_start[slot]), np.uint64(d.row_end[slot]), 0.0
    if d.row_first[slot] >= 0:
        first = np.uint64(d.row_first[slot])
        for offset in range(end - start):
            product += d.total[first + offset] * d.row_weight[start + offset]
    else:
        for entry in range(start, end):
            product += d.total[d.row_state[entry]] * d.row_weight[entry]
    return product


@inlined
def improve(d: Diagram, slot: int, score: float, origin: int, came_from: np.ndarray) -> None:
    """Raise `total_log` to a row's logarithms plus a score, wherever that is higher, and note the origin there."""
    start, end = np.uint64(d.row_start[slot]), np.uint64(d.row_end[slot])
    if d.row_first[slot] >= 0:
        first = np.uint64(d.row_first[slot])
        for offset in range(end - start):
            new, old, earlier = (
                score + d.row_log[start + offset],
                d.total_log[first + offset],
                came_from[first + offset],
            )
            d.total_log[first + offset], came_from[first + offset] = max(old, new), origin if new > old else earlier
    else:
        for entry in range(start, end):
            if score + d.row_log[entry] > d.total_log[d.row_state[entry]]:
                d.total_log[d.row_state[entry]], came_from[d.row_state[entry]] = score + d.row_log[entry], origin


@inlined
def log_of(entry: float) -> float:
    return entry if entry < 0 else math.log(entry) if entry > 0 else -math.inf


@inlined
def log_add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low < high - 40 or high == -math.inf else high + math.log1p(math.exp(low - high))


@inlined
def likelihood(d: Diagram, b: Block, step: int, state: int) -> float:
    """The soft evidence for a state."""
    product = 1.0
    if b.soft.shape[1]:
        start = d.code_start[d.state_node[state]]
        for position in range(start + 1, start + 1 + 2 * d.code[start], 2):
            if b.soft_column[d.code[position]] >= 0:
                product *= b.soft[step, b.soft_column[d.code[position]]]
    return product


@inlined
def weigh(d: Diagram, b: Block, step: int, belief: np.ndarray) -> bool:
    """Fill `source` with the belief times the soft evidence, or `source_log` if that is faint. Says if any is."""
    any_faint = False
    for state in range(d.sizes[STATES]):
        entry = (1.0 if state == 0 else 0.0) if b.starting[step] else belief[state]
        factor = likelihood(d, b, step, state) if entry != 0 else 0.0
        d.source[state], d.source_log[state] = 0.0, -math.inf
        if entry > 0 and FAINT < factor < 1 / FAINT:
            d.source[state] = entry * factor
        elif factor > 0:
            d.source_log[state], any_faint = log_of(entry) + math.log(factor), True
    return any_faint


@inlined
def normalise(d: Diagram, b: Block, any_faint: bool, belief: np.ndarray) -> float:
    """Turn `total` and `total_log` into a belief, and clear them. Returns the logarithm of their sum."""
    total = 0.0
    for state in range(d.sizes[STATES]):
        total += d.total[state]
    log_total = log_of(total)
    if any_faint:
        for state in range(d.sizes[STATES]):
            log_total = log_add(log_total, d.total_log[state])
        total = math.exp(min(log_total, 700.0))
    for state in range(d.sizes[STATES]):
        entry = d.total[state] / total if d.total[state] > 0 else 0.0
        if not b.has_evidence:
            entry = entry if entry > 1e-280 else 0.0
        elif d.total_log[state] > -math.inf or (entry < FAINT and d.total[state] > 0):
            entry = log_add(log_of(d.total[state]), d.total_log[state]) - log_total
            entry = math.exp(entry) if entry > LOG_FAINT else entry
        belief[state], d.total[state], d.total_log[state] = entry, 0.0, -math.inf
    return log_total


@inlined
def read(d: Diagram, b: Block, belief: np.ndarray, reading: np.ndarray) -> None:
    """Add up the probability of each reported bit."""
    if not len(reading):
        return
    total = 0.0
    for column in range(len(reading)):
        reading[column] = 0.0
    for state in range(min(d.sizes[STATES], len(belief))):
        if belief[state] != 0:
            share = belief[state] if belief[state] > 0 else math.exp(belief[state])
            total += share
            start = d.code_start[d.state_node[state]]
            for position in range(start + 1, start + 1 + 2 * d.code[start], 2):
                if b.reading_column[d.code[position]] >= 0:
                    reading[b.reading_column[d.code[position]]] += share
    for column in range(len(reading)):
        reading[column] /= total if total else 1.0


@inlined
def read_source(d: Diagram, b: Block, any_faint: bool, spare: np.ndarray, reading: np.ndarray) -> None:
    if any_faint:
        for state in range(d.sizes[STATES]):
            d.total[state], d.total_log[state] = d.source[state], d.source_log[state]
        normalise(d, b, any_faint, spare)
    read(d, b, spare if any_faint else d.source, reading)


# Passes over a block. Each returns the number of steps done: fewer than all if the evidence is impossible.


def forward(d: Diagram, b: Block, beliefs: np.ndarray, log_totals: np.ndarray, readings: np.ndarray) -> int:
    """Filter. Row 0 of `beliefs` is the belief to start from; the rows after each step follow, wrapping round.

    If `readings` has two rows for each step, the first is of the state before it, given its soft evidence.
    """
    twice = len(readings) > len(b.letter)
    for step in range(len(b.letter)):
        letter, states = b.letter[step], d.sizes[STATES]
        folded = load(d, b, step) and d.sizes[FOLDING] != 0
        any_faint = weigh(d, b, step, beliefs[step % len(beliefs)])
        belief = beliefs[(step + 1) % len(beliefs)]
        if twice:
            read_source(d, b, any_faint, belief, readings[2 * step])
        if folded:
            work = 0
            for state in range(states):
                mass = d.source[state]
                if mass > 0:
                    slot = row(d, state, letter, folded)
                    if slot < 0:
                        return NO_ROOM
                    work += d.row_end[slot] - d.row_start[slot]
                    spread(d, slot, mass)
            if work > 2 * d.sizes[EDGES] + 4 * states:  # the diagram is smaller than its rows
                d.sizes[FOLDING] = 0
        else:
            count = push_sources(d, letter)
            if count < 0:
                return NO_ROOM
            for position in range(count):
                node = d.visited[position]
                if d.layer[node] == len(d.queue) - 1:
                    d.total[d.first_edge[node]] = d.mass[node]
                d.mass[node] = 0.0
        for state in range(states if any_faint else 0):
            if d.source_log[state] > -math.inf:
                slot = row(d, state, letter, folded)
                if slot < 0:
                    return NO_ROOM
                for entry in range(d.row_start[slot], d.row_end[slot]):
                    target = d.row_state[entry]
                    d.total_log[target] = log_add(d.total_log[target], d.source_log[state] + d.row_log[entry])
        log_totals[step] = normalise(d, b, any_faint, belief)
        if log_totals[step] == -math.inf:
            return step
        read(d, b, belief, readings[2 * step + 1 if twice else step])
    return len(b.letter)


def backward(
    d: Diagram,
    b: Block,
    beliefs: np.ndarray,
    log_totals: np.ndarray,
    posterior: np.ndarray,
    hindsight: bool,
    readings: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Smooth a block that `forward` kept every belief of, taking `posterior` from its end to its start.

    With hindsight, read the state after each step given all evidence. Without, read the state before each step given
    the evidence up to and including that step. `counts`, unless empty, gains the expected use of each weight.
    """
    states = min(d.sizes[STATES], beliefs.shape[1])
    for step in range(len(b.letter) - 1, -1, -1):
        letter, after, log_total = b.letter[step], beliefs[step + 1], log_totals[step]
        if hindsight:
            read(d, b, posterior, readings[step])
        for state in range(0 if hindsight else states):
            posterior[state] = after[state] if after[state] >= 0 else math.exp(after[state])
        folded = load(d, b, step) and d.sizes[FOLDING] != 0 and not len(counts)
        any_faint = weigh(d, b, step, beliefs[step])
        for state in range(states if any_faint else 0):
            if d.source_log[state] > -math.inf:
                slot = root(d, state, letter)
                if slot < 0:
                    return NO_ROOM
                pour(d, d.root_node[slot], 1.0)
                count = push(d)
                if count < 0:
                    return NO_ROOM
                for position in range(count):
                    if d.layer[d.visited[position]] == len(d.queue) - 1:
                        target = d.first_edge[d.visited[position]]
                        share = d.source_log[state] - log_of(after[target]) - log_total
                        d.total[target] = posterior[target] * math.exp(min(share, 700.0))
                pull(d, count, counts)
                d.source_log[state] = d.onward[d.root_node[slot]]  # now its posterior
        scale = math.exp(min(-log_total, 700.0))
        for state in range(states):
            if after[state] >= 0:
                d.total[state] = min(posterior[state] / after[state] * scale, 1e300) if after[state] > 0 else 0.0
            else:
                d.total[state] = math.exp(min(log_of(posterior[state]) - after[state] - log_total, 690.0))
        if not folded:
            count = push_sources(d, letter)
            if count < 0:
                return NO_ROOM
            pull(d, count, counts)
        for state in range(states):
            posterior[state] = max(d.source_log[state], 0.0)
            if d.source[state] > 0:
                slot = row(d, state, letter, folded) if folded else root(d, state, letter)
                if slot < 0:
                    return NO_ROOM
                posterior[state] = d.source[state] * (collect(d, slot) if folded else d.onward[d.root_node[slot]])
        if not hindsight:
            read(d, b, posterior, readings[step])
        for state in range(states):
            d.total[state] = 0.0
            if b.starting[step]:  # the episode before ends as it was filtered
                last = beliefs[step, state]
                posterior[state] = last if last >= 0 else math.exp(last)
    return len(b.letter)


def maximise(d: Diagram, b: Block, scores: np.ndarray, came_from: np.ndarray) -> int:
    """Advance the log-probability of the best history that ends in each state, less that of the best of all."""
    for step in range(len(b.letter)):
        keep, states, leader = load(d, b, step), d.sizes[STATES], 0
        if b.starting[step]:
            for state in range(states):
                leader = state if scores[state] > scores[leader] else leader
            for state in range(states):
                scores[state] = -math.inf if state else 0.0
        for state in range(states):
            factor = likelihood(d, b, step, state) if scores[state] > -math.inf else 0.0
            if factor > 0:
                score = scores[state] if factor == 1 else scores[state] + math.log(factor)
                origin = leader if b.starting[step] else state
                slot = row(d, state, b.letter[step], keep)
                if slot < 0:
                    return NO_ROOM
                improve(d, slot, score, origin, came_from[step])
        best = -math.inf
        for state in range(d.sizes[STATES]):
            best = max(best, d.total_log[state])
        if best == -math.inf:
            return step
        for state in range(d.sizes[STATES]):
            scores[state], d.total_log[state] = d.total_log[state] - best, -math.inf
    return len(b.letter)


def trace(d: Diagram, b: Block, came_from: np.ndarray, state: int, readings: np.ndarray) -> int:
    """Read the best history backwards from the state it ends in. Returns the state that it starts from."""
    for step in range(len(b.letter) - 1, -1, -1):
        start = d.code_start[d.state_node[state]]
        for position in range(start + 1, start + 1 + 2 * d.code[start], 2):
            if b.reading_column[d.code[position]] >= 0:
                readings[step, b.reading_column[d.code[position]]] = 1.0
        state = int(came_from[step, state])
    return state
