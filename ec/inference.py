"""The engine from end to end."""

from collections.abc import Sequence
from typing import Any, get_args

import pandas as pd

from ec import readers
from ec.compiler.cut import cut
from ec.compiler.ground import ground
from ec.errors import InputError
from ec.problem import Events, Problem, gather
from ec.runtime.execution import Execution, Mode
from ec.runtime.rows import tabulate
from ec.syntax.program import Knowledge


def run(
    knowledge: Knowledge,
    events: Events = None,
    *,
    queries: str | Sequence[str] = (),
    mode: str = "smooth",
    likelihoods: pd.DataFrame | None = None,
    home: readers.Source | None = None,
    tz: str | None = None,
    until: Any = None,
    strict: bool = False,
) -> pd.DataFrame:
    """The probabilities of the queries over time, as `[episode,] time, fluent, value, probability`.

    `attrs["log_likelihood"]` of the result is that of the evidence; in `best` mode it is not worked out.
    """
    problem = gather(
        knowledge, events, queries=queries, likelihoods=likelihoods, home=home, tz=tz, until=until, strict=strict
    )
    return answer(problem, mode)


def answer(problem: Problem, mode: Any = "smooth") -> pd.DataFrame:
    if mode not in get_args(Mode):
        raise InputError(f"there is no mode {mode}", hint=f"the modes are {', '.join(get_args(Mode))}")
    step = ground(problem.statements, problem.stream, every_fluent=mode == "best")
    plan = cut(step, joint=mode == "best")
    results = Execution(plan).run(mode)
    table = tabulate(step, results.series)
    table.attrs["log_likelihood"] = results.log_likelihood
    return table
