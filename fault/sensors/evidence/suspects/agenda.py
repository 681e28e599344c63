"""The tasks to come, as a heap. `heapq` works on lists, which a kernel cannot have."""

from ec.runtime.jit import inlined
from fault.sensors.evidence.records import Record
from fault.sensors.evidence.suspects.state import (
    Suspects,
)


def plan(suspects: Suspects, time: int, what: int, subject: int, since: int, detail: int) -> None:
    home, agenda = suspects.home[0], suspects.agenda
    position, task = home.tasks, agenda[home.tasks + 1]  # it waits just past the end
    task.time, task.what, task.subject, task.since, task.detail = time, what, subject, since, detail
    while position and _is_before(task, agenda[(position - 1) // 2]):
        agenda[position] = agenda[(position - 1) // 2]
        position = (position - 1) // 2
    agenda[position] = task
    home.tasks += 1


@inlined
def drop_first_task(suspects: Suspects) -> None:
    home, agenda = suspects.home[0], suspects.agenda
    home.tasks -= 1
    position, child, task = 0, 1, agenda[home.tasks]
    while child < home.tasks:
        child += child + 1 < home.tasks and _is_before(agenda[child + 1], agenda[child])
        if not _is_before(agenda[child], task):
            break
        agenda[position] = agenda[child]
        position, child = child, 2 * child + 1
    agenda[position] = task


@inlined
def _is_before(one: Record, other: Record) -> bool:
    if one.time != other.time:
        return one.time < other.time
    return (one.what, one.subject, one.since) < (other.what, other.subject, other.since)
