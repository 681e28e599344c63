"""Unification, over terms that may hold numbers not known until the stream is read."""

from dataclasses import dataclass

from ec import limits
from ec.syntax.terms import Term, Var, is_number, leaves

Bindings = dict[Var, Term]


class Refusal(Exception):
    """A goal that cannot be solved. The solver adds the place of the clause that it stands in."""

    def __init__(self, message: str, hint: str = "", near: Term = None) -> None:
        self.message, self.hint, self.near = message, hint, near


@dataclass(frozen=True, slots=True)
class Column:
    """A number that differs from step to step: the time, an event's payload, or a function of those."""

    function: str
    arguments: tuple[Term, ...] = ()

    def __repr__(self) -> str:
        return "T" if self == NOW else "Number"


NOW = Column("time")


class NeedsValues(Exception):
    """These columns are used as names, so each of their numbers must be grounded by itself."""

    def __init__(self, columns: list[Column]) -> None:
        self.payloads = {(column.arguments[0].shape, column.arguments[1]) for column in columns}  # shape and position


def columns_in(term: Term) -> list[Column]:
    return [leaf for leaf in leaves(term) if type(leaf) is Column]


def origins(term: Term) -> set[Column]:
    """The payloads, and the time, that the columns in a term are computed from."""
    found = set()
    for column in columns_in(term):
        found |= {column} if column.function in ("payload", "time") else origins(("", *column.arguments))
    return found


def require_values(term: Term) -> None:
    """Make sure that a term has no column in it."""
    if found := origins(term):
        if NOW in found:
            raise Refusal(
                "the time cannot be stored, or used as a name",
                "to ask how long ago something happened, use heldFor or expires",
            )
        raise NeedsValues(list(found))


def walk(term: Term, bindings: Bindings) -> Term:
    while type(term) is Var and term in bindings:
        term = bindings[term]
    return term


def resolve(term: Term, bindings: Bindings, renamed: dict[Var, Var] | None = None) -> Term:
    """The term with its bindings filled in. With `renamed`, free variables get standard names in order."""
    while type(term) is Var:
        if term in bindings:
            term = bindings[term]
        elif renamed is None:
            return term
        else:
            return renamed.get(term) or renamed.setdefault(term, _standard(len(renamed)))
    if type(term) is tuple:
        return tuple([part if type(part) is str else resolve(part, bindings, renamed) for part in term])
    return term


_STANDARD: list[Var] = []


def _standard(number: int) -> Var:
    if number > limits.LIST_ITEMS:
        raise Refusal(f"a term may have at most {limits.LIST_ITEMS:,} free variables")
    while len(_STANDARD) <= number:
        _STANDARD.append(Var())
    return _STANDARD[number]


def unify(left: Term, right: Term, bindings: Bindings, equalities: list[tuple[Term, Term]]) -> bool:
    """Extend `bindings` in place. Numbers that must turn out equal are added to `equalities`."""
    while type(left) is Var and left in bindings:
        left = bindings[left]
    while type(right) is Var and right in bindings:
        right = bindings[right]
    if left is right:
        return True
    if type(left) is Var:
        bindings[left] = right
    elif type(right) is Var:
        bindings[right] = left
    elif type(left) is tuple:
        if type(right) is not tuple or len(left) != len(right) or left[0] != right[0]:
            return False
        for position in range(1, len(left)):
            if not unify(left[position], right[position], bindings, equalities):
                return False
    elif left != right:
        if not (type(left) is Column and is_numeric(right)) and not (type(right) is Column and is_number(left)):
            return False
        equalities.append((left, right))
    return True


def is_numeric(term: Term) -> bool:
    return is_number(term) or type(term) is Column


def could_match(left: Term, right: Term) -> bool:
    """Whether two terms unify, for some numbers."""
    return unify(left, right, {}, [])
