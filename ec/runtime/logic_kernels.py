"""The kernel for everything certain: a logic simulator that visits only the gates whose inputs change."""

from typing import NamedTuple

import numpy as np

from ec.runtime.jit import inlined

NEVER = 2**62
# Positions in `Machine.registers`.
MOMENT, ROW, RAISED, CHANGED, ARMED, SOONEST, TOGGLES, IDLE, NEXT_STAMP, CULPRIT = range(10)
# What a sink node does with its value.
WATCH, STORE, ARM = 1, 2, 3
# Why `simulate` returned.
FINISHED, BUFFER_FULL, TOO_MANY_TICKS, QUEUE_FULL = range(4)


class Machine(NamedTuple):
    registers: np.ndarray
    # By node. Node 0 is constant false, and ends every linked list.
    value: np.ndarray
    false_inputs: np.ndarray
    level: np.ndarray
    reader_start: np.ndarray
    link: np.ndarray  # next dirty node of its level, or -1 if it is clean
    action: np.ndarray
    target: np.ndarray
    raised_at: np.ndarray
    readers: np.ndarray  # 2 * node, plus 1 if it reads the negation
    dirty: np.ndarray  # first dirty node of each level
    raised: np.ndarray  # the leaves that were set for one moment
    changed: np.ndarray  # the sinks whose states change at the next moment
    armed: np.ndarray  # the sinks that are arming their timers
    # By timer.
    due: np.ndarray
    delay: np.ndarray
    queue_bits: np.ndarray  # nodes that count the open deadlines; 0 if it keeps only the latest
    queue_start: np.ndarray
    head: np.ndarray
    length: np.ndarray
    deadline: np.ndarray  # the first in its queue
    queues: np.ndarray
    toggle_moment: np.ndarray
    toggle_watch: np.ndarray


@inlined
def flip(m: Machine, node: int) -> None:
    value = 1 - m.value[node]
    m.value[node] = value
    for position in range(m.reader_start[node], m.reader_start[node + 1]):
        reader = m.readers[position] >> 1
        m.false_inputs[reader] += 1 - 2 * (value ^ (m.readers[position] & 1))
        if m.link[reader] < 0 and (m.false_inputs[reader] == 0) != (m.value[reader] == 1):
            m.link[reader] = m.dirty[m.level[reader]]
            m.dirty[m.level[reader]] = reader


@inlined
def pulse(m: Machine, node: int, moment: int) -> None:
    """Make a leaf true for this moment."""
    m.raised_at[node] = moment
    if m.value[node] == 0:
        m.raised[m.registers[RAISED]] = node
        m.registers[RAISED] += 1
        flip(m, node)


@inlined
def expire(m: Machine, moment: int) -> bool:
    """Pulse the timers that are due. Says whether any was."""
    soonest, any_due = NEVER, False
    for timer in range(len(m.due)):
        if m.deadline[timer] == moment:
            any_due = True
            pulse(m, m.due[timer], moment)
            m.length[timer] -= 1
            m.head[timer] = (m.head[timer] + 1) % (m.queue_start[timer + 1] - m.queue_start[timer])
            m.deadline[timer] = m.queues[m.queue_start[timer] + m.head[timer]] if m.length[timer] else NEVER
            for bit in range(m.queue_bits.shape[1]):
                if m.length[timer] >> bit & 1:
                    pulse(m, m.queue_bits[timer, bit], moment)
        soonest = min(soonest, m.deadline[timer])
    m.registers[SOONEST] = soonest
    return any_due


@inlined
def arm(m: Machine, timer: int, moment: int, stride: int) -> bool:
    """Give a timer a new deadline. Says whether there was room for it."""
    start = m.queue_start[timer]
    room = m.queue_start[timer + 1] - start
    deadline = moment - moment % stride + m.delay[timer]
    if room == 1:
        m.length[timer] = 0
    elif m.length[timer] and m.queues[start + (m.head[timer] + m.length[timer] - 1) % room] == deadline:
        return True
    elif m.length[timer] == room:
        return False
    if m.length[timer] == 0:
        m.deadline[timer] = deadline
        m.registers[SOONEST] = min(m.registers[SOONEST], deadline)
    m.queues[start + (m.head[timer] + m.length[timer]) % room] = deadline
    m.length[timer] += 1
    return True


@inlined
def settle(m: Machine, moment: int) -> None:
    """Bring every gate up to date, level by level, and note what the sinks ask for."""
    r = m.registers
    for level in range(len(m.dirty)):
        node = m.dirty[level]
        m.dirty[level] = 0
        while node:
            following = m.link[node]
            m.link[node] = -1
            if (m.false_inputs[node] == 0) != (m.value[node] == 1):
                flip(m, node)
                if m.action[node] == WATCH:
                    m.toggle_moment[r[TOGGLES]], m.toggle_watch[r[TOGGLES]] = moment, m.target[node]
                    r[TOGGLES] += 1
                elif m.action[node] == STORE:
                    m.changed[r[CHANGED]] = node
                    r[CHANGED] += 1
                elif m.action[node] == ARM and m.value[node]:
                    m.armed[r[ARMED]] = node
                    r[ARMED] += 1
            node = following


def simulate(
    m: Machine, moments: np.ndarray, leaves: np.ndarray, end: int, stride: int, special: np.ndarray, most_idle: int
) -> int:
    """Run up to the moment `end`, skipping those at which nothing can change. See `Network.special`."""
    r = m.registers
    while r[MOMENT] < end:
        if r[TOGGLES] + len(m.value) > len(m.toggle_moment):
            return BUFFER_FULL
        moment, row = r[MOMENT], r[ROW]
        for position in range(r[CHANGED]):
            flip(m, m.target[m.changed[position]])
        r[CHANGED] = 0
        while r[ROW] < len(moments) and moments[r[ROW]] == moment:
            pulse(m, leaves[r[ROW]], moment)
            r[ROW] += 1
        if m.raised_at[special[0]] == moment:
            for timer in range(len(m.due)):
                m.length[timer], m.deadline[timer] = 0, NEVER
        any_due = r[SOONEST] <= moment and expire(m, moment)
        if special[1] and (any_due or r[ROW] > row):
            pulse(m, special[1], moment)
            if special[2] and moment >= r[NEXT_STAMP]:
                r[NEXT_STAMP] = moment - moment % stride + stride
                pulse(m, special[2], moment)
        kept = 0
        for position in range(r[RAISED]):
            if m.raised_at[m.raised[position]] == moment:
                m.raised[kept] = m.raised[position]
                kept += 1
            else:
                flip(m, m.raised[position])
        r[RAISED] = kept
        settle(m, moment)
        kept = 0
        for position in range(r[ARMED]):
            if m.value[m.armed[position]]:
                m.armed[kept] = m.armed[position]
                kept += 1
                if not arm(m, m.target[m.armed[position]], moment, stride):
                    r[CULPRIT] = m.target[m.armed[position]]
                    return QUEUE_FULL
        r[ARMED] = kept
        r[IDLE] += 1 if r[ROW] == row else -4 * (r[ROW] - row)
        if r[IDLE] > most_idle:
            return TOO_MANY_TICKS
        if r[RAISED] or r[CHANGED] or r[ARMED]:
            r[MOMENT] = moment + 1
        else:
            r[MOMENT] = min(moments[r[ROW]] if r[ROW] < len(moments) else end, r[SOONEST], end)
    return FINISHED


def list_moments(toggles: np.ndarray, end: int, others: np.ndarray, moments: np.ndarray) -> int:
    """Merge the moments at which a literal is true with some others. Returns how many there are."""
    count, other = 0, 0
    for rise in range(0, len(toggles), 2):
        for moment in range(toggles[rise], toggles[rise + 1] if rise + 1 < len(toggles) else end):
            while other < len(others) and others[other] <= moment:
                moments[count] = others[other]
                count += others[other] < moment
                other += 1
            moments[count] = moment
            count += 1
    for rest in range(other, len(others)):
        moments[count + rest - other] = others[rest]
    return count + len(others) - other


def sort_toggles(watches: np.ndarray, when: np.ndarray, ends: np.ndarray, moments: np.ndarray) -> None:
    """Fill `moments` with the first toggles, watch by watch, and `ends` with where those of each watch end."""
    for toggle in range(len(moments)):
        ends[watches[toggle] + 1] += 1
    for watch in range(1, len(ends)):
        ends[watch] += ends[watch - 1]
    for toggle in range(len(moments)):
        moments[ends[watches[toggle]]] = when[toggle]
        ends[watches[toggle]] += 1
