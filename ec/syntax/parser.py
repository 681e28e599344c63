"""Text to terms: a tokenizer and an operator-precedence reader for ProbLog's syntax."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ec import limits
from ec.errors import InputError, Place
from ec.syntax.hints import with_hint
from ec.syntax.terms import INFIX, NIL, PREFIX, Term, Var, make_list

SECONDS = {
    name: seconds
    for seconds, names in [
        (0.001, "ms"),
        (1, "s sec secs second seconds"),
        (60, "min mins minute minutes"),
        (3600, "h hour hours"),
        (86400, "d day days"),
        (604800, "week weeks"),
    ]
    for name in names.split()
}
SPELLINGS = {"←": ":-", "<-": ":-", "not": "\\+", "≤": "=<", "≥": ">=", "≠": "\\=", "−": "-"}
_SYMBOLS = sorted({*INFIX, *PREFIX, *SPELLINGS} - {"<-"}, key=len, reverse=True)
TOKEN = re.compile(
    r"(?:\s+|%[^\n]*|/\*.*?\*/)*+(?:"
    r"(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)"
    r"""|(?P<quoted>'(?:[^'\\\n]|\\.|'')*+'|"(?:[^"\\\n]|\\.|"")*+")"""
    r"|(?P<unclosed>/\*)"
    rf"|(?P<sign><-(?![0-9])|<=|{'|'.join(re.escape(sign) for sign in _SYMBOLS if not sign.isalpha())}|[()\[\]|.!])"
    r"|(?P<stray>.)|(?P<end>\Z))",
    re.DOTALL,
)
_UNESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True, eq=False)
class Source:
    """The text of a file, or of a term typed somewhere else."""

    name: str
    text: str

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        end = self._line_starts[line] if line < len(self._line_starts) else len(self.text)
        return Place(self.name, line, offset - start + 1, self.text[start:end].rstrip())


class Sentence(NamedTuple):
    """One clause as a term, and where its text lies."""

    term: Term
    start: int
    end: int


def sentences(source: Source, problems: list[InputError] | None = None) -> Iterator[Sentence]:
    """Each clause of a file. Given `problems`, errors go there and reading goes on with the next clause."""
    reader = _Reader(source)
    errors = 0
    while reader.kind != "end" and errors < limits.SYNTAX_ERRORS:
        start = reader.start
        try:
            yield Sentence(reader.clause(), start, reader.last_end)
        except InputError as problem:
            if problems is None:
                raise
            problems.append(problem)
            errors += 1
            reader.skip_clause(start)


def parse_term(text: str, name: str = "term") -> Term:
    """One term, with or without a full stop."""
    reader = _Reader(Source(name, text))
    term = reader.term(1200)
    if reader.text == ".":
        reader.advance()
    if reader.kind != "end":
        raise reader.unexpected("the end of the term")
    return term


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = TOKEN.finditer(source.text)
        self.names: dict[str, Var] = {}
        self.depth = self.links = self.end = 0
        self.kind = ""
        self.advance()

    def advance(self) -> None:
        if self.kind == "end":
            return
        token = next(self.tokens)
        self.last_end = self.end
        self.kind = token.lastgroup or ""
        self.start, self.end = token.span(self.kind)
        self.text = SPELLINGS.get(text := token[self.kind], text)

    def clause(self) -> Term:
        self.names, self.depth, self.links = {}, 0, 0
        term = self.term(1200)
        if self.text != ".":
            if self.kind == "end" or self.on_new_line():
                hint = "end each clause with '.', and put ',' between the conditions of a rule"
                raise with_hint(InputError("missing full stop or comma", self.source.place(self.last_end), hint))
            raise self.unexpected("',' or a full stop")
        self.advance()
        return term

    def skip_clause(self, start: int) -> None:
        """Go on after the next full stop, or at the next line that starts in the first column."""
        while self.kind != "end" and not (self.start > start and self.source.text[self.start - 1] == "\n"):
            stop = self.text == "." and not self.source.text[self.end : self.end + 1].isalnum()
            self.advance()
            if stop:
                return

    def on_new_line(self) -> bool:
        return "\n" in self.source.text[self.last_end : self.start]

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(message, self.source.place(self.last_end if self.kind == "end" else self.start), hint)

    def unexpected(self, wanted: str) -> InputError:
        if self.kind == "unclosed":
            return self.error("this comment is never closed", "end it with */")
        if self.kind == "stray" and self.text in "'\"":
            return self.error("this quote is never closed")
        found = "the end of the text" if self.kind == "end" else f"'{self.text}'"
        hint = "put a name with such signs in single quotes" if self.kind == "stray" else ""
        return with_hint(self.error(f"expected {wanted}, found {found}", hint))

    def expect(self, sign: str, wanted: str) -> None:
        if self.text != sign:
            raise self.unexpected(wanted)
        self.advance()

    def term(self, limit: int) -> Term:
        left, priority = self.primary(), 0
        while (operator := INFIX.get(self.text)) and operator[0] <= limit and priority <= operator[1]:
            name, priority = self.text, operator[0]
            self.links += name not in ("=", "::")
            if self.links > limits.LIST_ITEMS:
                raise self.error(f"a clause may have at most {limits.LIST_ITEMS:,} operators", "split it")
            self.advance()
            parts = [left, self.term(priority - 1)]
            while operator[2] == priority and self.text == name:  # a, b, c: a loop, so long chains need no stack
                self.advance()
                parts.append(self.term(priority - 1))
            if len(parts) > limits.LIST_ITEMS:
                raise self.error(f"a clause may have at most {limits.LIST_ITEMS:,} parts", "split it")
            left = parts.pop()
            while parts:
                left = (name, parts.pop(), left)
        return left

    def nested(self, limit: int) -> Term:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise self.error(f"terms may be nested at most {limits.NESTING} deep", "name the inner parts in facts")
        term = self.term(limit)
        self.depth -= 1
        return term

    def primary(self) -> Term:
        kind, text = self.kind, self.text
        if kind == "number":
            return self.number()
        if text in PREFIX:
            self.advance()
            if text == "-" and self.kind == "number" and self.start == self.last_end:
                return -self.number()
            return text if self.text in (")", ",", "]") else (text, self.nested(PREFIX[text]))
        if kind == "name" and (text[0] == "_" or text[0].isupper()):
            self.advance()
            if self.text == "(" and self.start == self.last_end:
                place = self.source.place(self.start - len(text))
                raise InputError(f"{text} is a variable, not a name", place, "start the name with a small letter")
            return Var() if text == "_" else self.names.setdefault(text, Var(text))
        if kind in ("name", "quoted"):
            self.advance()
            name = _unquote(text) if kind == "quoted" else text
            if self.text != "(" or self.start != self.last_end:
                return name
            compound = (name, *self.items())
            self.expect(")", "',' or ')'")
            return compound
        if text == "(":
            self.advance()
            term = self.nested(1200)
            self.expect(")", "')'")
            return term
        if text == "[":
            return self.bracketed()
        raise self.unexpected("a name, a number or a variable")

    def number(self) -> int | float:
        if len(self.text) > 400 or float(self.text) == float("inf"):
            raise self.error("this number is too large")
        value = int(self.text) if self.text.isdigit() else float(self.text)
        self.advance()
        if self.kind == "name" and self.text in SECONDS and not self.on_new_line():
            value = round(value * SECONDS[self.text], 6)
            self.advance()
            return int(value) if value % 1 == 0 else value
        return value

    def items(self) -> list[Term]:
        """Terms between commas, starting at the opening bracket."""
        items: list[Term] = []
        while not items or self.text == ",":
            if len(items) == limits.LIST_ITEMS:
                raise self.error(f"a list may have at most {limits.LIST_ITEMS:,} items", "write them as facts")
            self.advance()
            if self.text == "]" and not items:
                break
            items.append(self.nested(999))
        return items

    def bracketed(self) -> Term:
        items, tail = self.items(), NIL
        if self.text == "|":
            self.advance()
            tail = self.nested(999)
        self.expect("]", "',' or ']'")
        return make_list(items, tail)


def _unquote(text: str) -> str:
    mark = text[0]
    return re.sub(rf"\\(.)|{mark}{mark}", lambda match: _UNESCAPED.get(match[1], match[1] or mark), text[1:-1])
