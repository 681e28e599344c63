"""Programs: knowledge files, with the files that they include."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import knowledge
from ec.errors import InputError, Place
from ec.syntax.clauses import Clause, make_clause
from ec.syntax.extensions import python_clauses
from ec.syntax.parser import Sentence, Source, sentences
from ec.syntax.terms import Term, Var, indicator, matches, operands, show

if TYPE_CHECKING:
    from ec.prolog.solver import Solver

BUNDLED = Path(knowledge.__file__).parent
LIBRARIES = ("lists", "apply")  # always loaded
TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".gz", ".db")


@dataclass(frozen=True)
class Program:
    clauses: tuple[Clause, ...] = ()
    settings: frozenset[tuple[str, int]] = frozenset()
    sources: tuple[Source, ...] = ()

    def __add__(self, other: "Program") -> "Program":
        """Both programs. A fact of `other` for a setting takes the place of ours."""
        if not isinstance(other, Program):
            return NotImplemented
        settings = self.settings | other.settings
        again = {source.name for source in self.sources} & {source.name for source in other.sources}
        ours = {(source.name, source.text) for source in self.sources if source.name in again}
        new_sources = [source for source in other.sources if (source.name, source.text) not in ours]
        added = [clause for clause in other.clauses if clause.source in new_sources or not other.sources]
        changed = {_setting(clause, settings) for clause in added} - {None}
        kept = [clause for clause in self.clauses if not changed or _setting(clause, settings) not in changed]
        return Program((*kept, *added), settings, (*self.sources, *new_sources))

    def facts(self, name: str, arity: int) -> list[tuple[Term, ...]]:
        """The arguments for which a predicate with no time certainly holds. Atoms are str, compounds tuples."""
        goal = (name, *(Var() for _ in range(arity))) if arity else name
        self._solver.abandon()  # each question has the whole limit on inferences
        return [answer[1:] if arity else () for answer in self._solver.certain_answers(goal)]

    @cached_property
    def _solver(self) -> "Solver":
        from ec.prolog.solver import Solver

        return Solver(self.clauses)


Knowledge = Program | str | os.PathLike[str] | Sequence[Program | str | os.PathLike[str]]


def _setting(clause: Clause, settings: frozenset[tuple[str, int]]) -> Term:
    head = clause.heads[0]
    if clause.body != "true" or indicator(head) not in settings:
        return None
    return head[:-1] if type(head) is tuple else head


def read_source(path: Path) -> Source:
    try:
        return Source(str(path), path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text", Place(str(path), line), "save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", Place(str(path))) from None


def parse(text: str, name: str = "<text>") -> Program:
    """A program from its text."""
    if not isinstance(text, str):
        raise InputError(f"this {type(text).__name__} is not the text of a program", hint="for a file, use ec.load")
    source = Source(name, text)
    return _Loader(None).read(source, sentences(source, None), Path())


def load(*paths: str | os.PathLike[str]) -> Program:
    """A program from files."""
    return as_program(paths)


def bundled(names: str | Iterable[str], extra: Iterable[Program | str | os.PathLike[str]] = ()) -> Program:
    """Bundled knowledge and the user's. A user's file takes the place of the bundled one of the same name."""
    extra = list(extra)
    loader = _Loader(None, {Path(path).name: Path(path) for path in extra if not isinstance(path, Program)})
    files = [BUNDLED / f"{name.removesuffix('.pl')}.pl" for name in ([names] if isinstance(names, str) else names)]
    added = [part for part in extra if isinstance(part, Program) or not (BUNDLED / Path(part).name).is_file()]
    for path in loader.replacements.values():
        read_source(path)  # a mistyped path is an error, even if this knowledge has no use for the file
    return loader.join([*files, *added])


def parts_of(given: Knowledge) -> Sequence[Program | str | os.PathLike[str]]:
    parts: list[Any] = [*given] if isinstance(given, Iterable) and not _is_one_part(given) else [given]
    for part in parts:
        if not isinstance(part, Program | str | os.PathLike):
            hint = "give the name of a .pl file, a Program, or a list of those, and then the events"
            raise InputError(f"this {type(part).__name__} is not knowledge", hint=hint)
        if isinstance(part, str) and re.search(r"\n|:-|\)\.$", part) and not os.path.exists(part):  # noqa: PTH110
            raise InputError("this is the text of a program, not the name of a file", hint="pass it through ec.parse")
    return parts


def _is_one_part(given: object) -> bool:
    return isinstance(given, str) or hasattr(given, "columns")  # a table would pass for a list of its columns' names


def as_program(given: Knowledge, problems: list[InputError] | None = None) -> Program:
    """Given `problems`, errors go there and the clauses that have them are left out."""
    return _Loader(problems).join(parts_of(given))


@cache
def library() -> Program:
    """The list predicates, which any program may use or define afresh."""
    return load(BUNDLED / "prolog_library.pl")


@cache
def _bundled_sentences(name: str, text: str) -> tuple[Sentence, ...]:
    """Applications load the same files for each stage, home and day."""
    return tuple(sentences(Source(name, text), None))


class _Loader:
    def __init__(self, problems: list[InputError] | None, replacements: dict[str, Path] | None = None) -> None:
        self.problems = problems
        self.replacements = replacements or {}
        self.seen: set[Path] = set()

    def join(self, parts: Iterable[Program | str | os.PathLike[str]]) -> Program:
        return sum((part if isinstance(part, Program) else self.load(Path(part)) for part in parts), Program())

    def load(self, path: Path) -> Program:
        if path.suffix.lower() in TABLES:
            hint = "name the .pl file first, then the events"
            raise InputError("this is a table, not a knowledge file", Place(str(path)), hint)
        if path.is_relative_to(BUNDLED):
            path = self.replacements.get(path.name, path)
        if path.resolve() in self.seen:
            return Program()
        self.seen.add(path.resolve())
        source = read_source(path)
        if path.parent == BUNDLED and self.problems is None:
            return self.read(source, _bundled_sentences(source.name, source.text), path.parent)
        return self.read(source, sentences(source, self.problems), path.parent)

    def read(self, source: Source, parsed: Iterable[Sentence], folder: Path) -> Program:
        included = Program()
        clauses = []
        for sentence in parsed:
            try:
                if matches(sentence.term, ":-", 1):
                    for directive in operands(sentence.term[1], ","):
                        included += self.obey(sentence._replace(term=directive), source, folder)
                else:
                    clauses.append(make_clause(sentence, source))
            except InputError as problem:
                if self.problems is None:
                    raise
                self.problems.append(problem)
        return included + Program(tuple(clauses), sources=(source,))

    def obey(self, sentence: Sentence, source: Source, folder: Path) -> Program:
        directive, place = sentence.term, source.place(sentence.start)
        name, arity = indicator(directive)
        if (name, arity) == ("setting", 1) and matches(directive[1], "/", 2):
            return Program(settings=frozenset([directive[1][1:]]))
        if name in ("dynamic", "discontiguous", "table") or directive == ("unknown", "fail"):
            return Program()
        if name not in ("include", "consult", "use_module", "ensure_loaded") or not arity:
            raise InputError(f"unknown directive {show(directive)}", place, "the directives are include and setting")
        target = directive[1]
        if matches(target, "library", 1) and target[1] in LIBRARIES:
            return Program()
        if type(target) is not str or "\0" in target:
            raise InputError(f"cannot load {show(target)}", place, f"the libraries are {' and '.join(LIBRARIES)}")
        if target.endswith(".py"):
            return Program(python_clauses(folder / target, source, sentence))
        for path in (base / file for base in (folder, BUNDLED) for file in (target, f"{target}.pl")):
            if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
                return self.load(path)
        raise InputError(f"cannot find the file {target}", place, "give its path from the folder of this file")
