"""The kernels that pass over a block of steps.

One that goes forward starts at the step `first`, and gives the step at which it stopped. If that is not the end of the
block, `sizes[WHY]` says why, and it can go on from there.
"""

import math

import numpy as np

from ec.runtime.diagram.arrays import (
    EDGES,
    FOLDING,
    IMPOSSIBLE,
    STATES,
    STOPPED,
    WEIGHED,
    WHY,
    Block,
    Diagram,
)
from ec.runtime.diagram.beliefs import log_of, normalise, normalise_source, plain, read, weigh
from ec.runtime.diagram.flow import (
    collect,
    drain,
    find_roots,
    improve,
    load,
    pull,
    push_root,
    push_sources,
    row,
    spread,
    spread_faint,
)


def forward(d: Diagram, b: Block, first: int, beliefs: np.ndarray, log_totals: np.ndarray, readings: np.ndarray) -> int:
    """Filter. Row 0 of `beliefs` is the belief to start from; the rows after each step follow, or two take turns.

    If `readings` has two rows for each step, the first is of the state before it, given its soft evidence.
    """
    g, marks, f, r, v = d
    sizes, states = g.sizes, g.sizes[STATES]
    twice, wrap = len(readings) > len(b.letter), 1 if len(beliefs) == 2 else -1
    for step in range(first, len(b.letter)):
        folded = load(g, b, step) and sizes[FOLDING] != 0
        any_faint = weigh(sizes, marks, v, b, step, beliefs[step & wrap])
        belief = beliefs[step + 1 & wrap]
        if not find_roots(g, v, b.letter[step]):
            return step
        if twice:
            if any_faint:
                normalise_source(v, states, belief)
            read(sizes, marks, belief if any_faint else v.source, readings[2 * step])
        for state in range(states if any_faint else 0):
            if v.source_log[state] > -math.inf:
                slot = row(g, f, r, np.int64(v.slot[state]), folded)
                if slot == STOPPED:
                    return step
                spread_faint(r, slot, v.source_log[state], v.total_log)
        if folded:
            work = 0
            for state in range(states):
                if v.source[state] > 0:
                    if row(g, f, r, np.int64(v.slot[state]), folded) == STOPPED:
                        return step
                    work += r.length[v.slot[state]]
            spread(r, v, states)
            if work > 2 * sizes[EDGES] + 4 * states:  # the diagram is smaller than its rows
                sizes[FOLDING] = 0
        else:
            count = push_sources(g, f, v)
            drain(g, f, abs(count), v.total)
            if count < 0:
                return step
        log_totals[step] = normalise(v, states, b.has_evidence, any_faint, belief)
        if log_totals[step] == -math.inf:
            sizes[WHY] = IMPOSSIBLE
            return step
        read(sizes, marks, belief, readings[2 * step + 1 if twice else step])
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
    g, marks, f, r, v = d
    sizes, states = g.sizes, g.sizes[STATES]
    for step in range(len(b.letter) - 1, -1, -1):
        after, log_total = beliefs[step + 1], log_totals[step]
        if not hindsight:
            for state in range(states):
                posterior[state] = plain(after[state])
        else:
            read(sizes, marks, posterior, readings[step])
        folded = load(g, b, step) and sizes[FOLDING] != 0 and not len(counts)
        any_faint = weigh(sizes, marks, v, b, step, beliefs[step])
        find_roots(g, v, b.letter[step])
        for state in range(states if any_faint else 0):
            if v.source_log[state] > -math.inf:
                count = abs(push_root(g, f, np.int64(v.slot[state])))
                for position in range(count):
                    if g.layer[f.visited[position]] == len(f.queue) - 1:
                        target = g.first_edge[f.visited[position]]
                        share = v.source_log[state] - log_of(after[target]) - log_total
                        v.total[target] = posterior[target] * math.exp(min(share, 700.0))
                pull(g, f, count, v.total, counts)
                v.source_log[state] = f.onward[g.root_node[v.slot[state]]]  # now its posterior
        scale = math.exp(min(-log_total, 700.0))
        for state in range(states):
            if after[state] >= 0:
                v.total[state] = min(posterior[state] / after[state] * scale, 1e300) if after[state] > 0 else 0.0
            else:
                v.total[state] = math.exp(min(log_of(posterior[state]) - after[state] - log_total, 690.0))
        if not folded:
            pull(g, f, abs(push_sources(g, f, v)), v.total, counts)
        for state in range(states):
            posterior[state] = max(v.source_log[state], 0.0)
            if v.source[state] > 0:
                slot = v.slot[state]
                posterior[state] = v.source[state] * (
                    collect(r, slot, v.total) if folded else f.onward[g.root_node[slot]]
                )
        if not hindsight:
            read(sizes, marks, posterior, readings[step])
        for state in range(states):
            v.total[state] = 0.0
            if b.starting[step]:  # the episode before ends as it was filtered
                posterior[state] = plain(beliefs[step, state])
    return len(b.letter)


def maximise(d: Diagram, b: Block, first: int, scores: np.ndarray, came_from: np.ndarray) -> int:
    """Advance the log-probability of the best history that ends in each state, less that of the best of all."""
    g, marks, f, r, v = d
    states = g.sizes[STATES]
    for step in range(first, len(b.letter)):
        keep, starting, leader = load(g, b, step), b.starting[step], 0
        for state in range(states):
            v.source[state], v.source_log[state] = 0.0, (-math.inf if state else 0.0) if starting else scores[state]
        for state in range(states if starting else 0):
            leader = state if scores[state] > scores[leader] else leader
        for pair in range(g.sizes[WEIGHED]):
            factor = b.soft[marks.weighed_column[pair], step]
            if factor != 1 and v.source_log[marks.weighed_state[pair]] > -math.inf:
                v.source_log[marks.weighed_state[pair]] += log_of(factor)
        if not find_roots(g, v, b.letter[step]):
            return step
        for state in range(states):
            if v.source_log[state] > -math.inf:
                slot = row(g, f, r, np.int64(v.slot[state]), keep)
                if slot == STOPPED:
                    return step
                improve(r, slot, v.source_log[state], leader if starting else state, v.total_log, came_from[step])
        best = -math.inf
        for state in range(states):
            best = max(best, v.total_log[state])
        if best == -math.inf:
            g.sizes[WHY] = IMPOSSIBLE
            return step
        for state in range(states):
            scores[state], v.total_log[state] = v.total_log[state] - best, -math.inf
    return len(b.letter)


def trace(came_from: np.ndarray, state: int, path: np.ndarray) -> int:
    """Follow the best history backwards from the state it ends in. Returns the state that it starts from."""
    for step in range(len(path) - 1, -1, -1):
        path[step], state = state, int(came_from[step, state])
    return state
