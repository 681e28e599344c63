"""Python functions as predicates, for users who allow that."""

import inspect
import runpy
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ec.errors import InputError, Place
from ec.syntax.clauses import Clause
from ec.syntax.parser import Sentence, Source
from ec.syntax.terms import Var, make_list

CALL = "$python"
_allowed = ContextVar("allowed", default=False)


@contextmanager
def allowing_python() -> Iterator[None]:
    """Within this block, knowledge may load Python files, which can do anything that you can."""
    token = _allowed.set(True)
    try:
        yield
    finally:
        _allowed.reset(token)


def python_clauses(path: Path, source: Source, directive: Sentence) -> tuple[Clause, ...]:
    """A clause `f(Arguments..., Result)` for each public function of a file."""
    place = source.place(directive.start)
    if not _allowed.get():
        raise InputError("a knowledge file cannot run Python code", place, "if you trust it, use ec --allow-python")
    try:
        names = runpy.run_path(str(path), run_name=path.stem)
    except Exception as error:
        raise InputError(f"cannot load this: {error!r}", Place(str(path))) from error
    clauses = []
    for name, function in names.items():
        if inspect.isfunction(function) and function.__module__ == path.stem and not name.startswith("_"):
            *arguments, result = (Var() for _ in range(function.__code__.co_argcount + 1))
            body = (CALL, function, make_list(arguments), result)
            clauses.append(Clause(((name, *arguments, result),), (), body, source, directive.start, directive.end))
    return tuple(clauses)
