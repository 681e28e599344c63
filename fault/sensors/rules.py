"""The rules file: ProbLog facts that an expert can read and edit, one rule a line."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

import ec
from ec.errors import InputError, Place
from ec.files import replacing
from ec.readers import read_sensors
from ec.syntax.clauses import Clause
from ec.syntax.program import Program, read_source
from ec.syntax.terms import NIL, Term, indicator, is_number, list_items, quote, show
from fault.sensors.model import Busy, Company, Daily, Duration, Follows, Habits, Rate, Trust
from fault.sensors.paper.monitor import Association, Baseline
from fault.sensors.setup import Setup, name_of
from fault.sensors.times import DAY, HOUR, MINUTE, SECOND

FORMAT = 1
# Each learned predicate, and how to write it.
LEARNED = {
    "rules_format": "rules_format(1).",
    "installed": "installed(Sensor, Kind, Room, Object).",
    "unchecked": "unchecked(Sensor, 'Reason').",
    "follows": "follows(Sensor, on(A) or off(A) or then(A, B), Window, Met, Chances).",
    "daily": "daily(Sensor, 7:00, 9:00, Met, Days).",
    "rate": "rate(Sensor, Firings, Days, LongestActiveSilence, LongestSilence).",
    "duration": "duration(Sensor, Spells, Longest).",
    "company": "company(Sensor, [A, B], Window, Met, Firings, WorstShare).",
    "mainstay": "mainstay(Sensor, Companion).",
    "busy": "busy(Sensor, Runs, Longest).",
    "visit": "visit(Sensor, Gap).",
    "trust": "trust(Sensor, InRules, InRate).",
    "baseline": "baseline(Window, HealthThreshold).",
    "association": "association([A], [B, C], Together, OfAntecedent, [WithoutB, WithoutC]).",
}
OWN_FACTS = "% ---- Your own facts and settings. Learning again keeps them."


@dataclass
class Learned:
    sensors: list[tuple[str, ...]] = field(default_factory=list)
    habits: defaultdict[str, Habits] = field(default_factory=lambda: defaultdict(Habits))
    unchecked: dict[str, str] = field(default_factory=dict)
    baseline: Baseline | None = None
    associations: list[Association] = field(default_factory=list)
    mainstays: dict[str, str] = field(default_factory=dict)
    versioned: bool = False


@dataclass(frozen=True)
class Rules:
    """A rules file. With the paper's method, `search` and `curves` hold its parameter search."""

    text: str
    path: Path | None = None
    search: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    curves: pd.DataFrame | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, given: "GivenRules") -> "Rules":
        return given if isinstance(given, Rules) else cls(read_source(Path(given)).text, Path(given))

    def save(self, path: str | os.PathLike[str]) -> "Rules":
        with replacing(Path(path)) as draft:
            draft.write_text(self.text, "utf-8")
        return replace(self, path=Path(path))

    @cached_property
    def _program(self) -> Program:
        saved = self.path and self.path.is_file() and read_source(self.path).text == self.text
        return ec.load(self.path) if self.path and saved else ec.parse(self.text, str(self.path or "rules.pl"))

    @cached_property
    def own(self) -> Program:
        """The clauses that an expert added."""
        return replace(self._program, clauses=tuple(c for c in self._program.clauses if not _is_learned(c)))

    @cached_property
    def own_text(self) -> str:
        """All that learning again must keep: what stands below the mark, and an expert's clauses above it."""
        mark = self.text.find(OWN_FACTS) % (len(self.text) + 1)
        here = [clause for clause in self._program.clauses if clause.source.text == self.text]
        above = [
            self.text[c.start : c.end].rstrip(". \n") + ".\n" for c in here if c.start < mark and not _is_learned(c)
        ]
        directives = [line + "\n" for line in self.text[:mark].splitlines() if line.startswith(":-")]
        return self.text[mark + len(OWN_FACTS) :].strip("\r\n") + "\n" + "".join([*directives, *above])

    @property
    def place(self) -> Place | None:
        return Place(str(self.path)) if self.path else None

    def for_home(self, setup: Setup, heard: set[str], whose: str) -> Learned:
        """The learned facts that bear on the sensors of a setup. Some of those `heard` must be among them."""
        learned = self.learned(setup.current)
        known = {sensor[0] for sensor in learned.sensors} | set(learned.habits)
        setup.warn_of_strangers(known | heard)
        if known and not known & set(map(setup.current, heard)):
            raise InputError(f"these rules name none of {whose} sensors", self.place, "are they from another home?")
        present = set(setup.sensors["sensor"])
        for name in known - present:  # it was taken down on purpose
            learned.habits.pop(name, None)
            learned.unchecked[name] = "it is ignored" if name in setup.ignored else "it is not in the sensors table"
        learned.unchecked |= dict.fromkeys(present - known, "it is new since the rules were learned")
        return learned

    def learned(self, current: Callable[[str], str] = str) -> Learned:
        """The learned facts, with each sensor under its `current` name."""
        found = Learned()
        for clause in filter(_is_learned, self._program.clauses):
            try:
                if clause.body != "true" or clause.weights or clause.variables:
                    raise ValueError("it must be a plain fact, with any name that starts with a capital in quotes")
                _read(clause.heads[0], clause.place(), found, lambda term: current(name_of(term)))
            except ValueError as problem:
                name = indicator(clause.heads[0])[0]
                raise InputError(f"cannot use this rule: {problem}", clause.place(), f"write {LEARNED[name]}") from None
        if not found.versioned:
            raise InputError("this is not a file of sensor rules", self.place, "make one with `ec faults learn`")
        for name, habits in found.habits.items():
            habits.company = habits.company and habits.company._replace(mainstay=found.mainstays.get(name))
        if found.baseline:
            found.baseline = found.baseline._replace(rules=found.associations)
        return found

    @cached_property
    def sensors(self) -> pd.DataFrame:
        """The sensors table with which the rules were learned."""
        table = pd.DataFrame(self.learned().sensors, columns=["sensor", "kind", "room", "object"])
        return read_sensors(table.replace({"object": {"none": None}})) if len(table) else table

    @property
    def coverage(self) -> pd.DataFrame:
        return coverage_table(self.learned())


GivenRules = Rules | str | os.PathLike[str]


def coverage_table(learned: Learned) -> pd.DataFrame:
    """sensor, covered, rules, witnesses, reason."""
    counted = {name: (len(habits.rules), habits.witnesses) for name, habits in learned.habits.items() if habits.rules}
    for name in learned.baseline.checked if learned.baseline else ():
        rules = [rule for rule in learned.associations if name in rule.consequent]
        counted[name] = len(rules), sorted({other for rule in rules for other in rule.antecedent})
    rows = [(name, True, rules, ", ".join(witnesses), "") for name, (rules, witnesses) in counted.items()]
    unchecked = dict.fromkeys((sensor[0] for sensor in learned.sensors), "it has no rules") | learned.unchecked
    rows += [(name, False, 0, "", reason) for name, reason in unchecked.items() if name not in counted]
    table = pd.DataFrame(sorted(rows), columns=["sensor", "covered", "rules", "witnesses", "reason"])
    return table.astype({"covered": bool, "rules": int})


def _is_learned(clause: Clause) -> bool:
    return indicator(clause.heads[0])[0] in LEARNED


def _read(fact: Term, line: Place, found: Learned, name: Callable[[Term], str]) -> None:
    match fact:
        case ("rules_format", version):
            if version != FORMAT:
                raise InputError(f"these rules have format {show(version)}, not {FORMAT}", line, "learn them again")
            found.versioned = True
        case ("installed", sensor, *description) if len(description) == 3:
            found.sensors.append((name(sensor), *map(name_of, description)))
        case ("unchecked", sensor, reason):
            found.unchecked[name(sensor)] = name_of(reason)
        case ("follows", sensor, ("on" | "off", _) | ("then", _, _) as trigger, window, met, chances):
            trigger = (trigger[0], *map(name, trigger[1:]))
            found.habits[name(sensor)].follows.append(Follows(trigger, _time(window), *_counts(met, chances), line))
        case ("daily", sensor, start, end, met, days):
            length = (_time_of_day(end) - _time_of_day(start)) % DAY or DAY
            found.habits[name(sensor)].daily.append(Daily(_time_of_day(start), length, *_counts(met, days), line))
        case ("rate", sensor, firings, days, active, clock):
            longest = max(_time(active), SECOND), max(_time(clock), SECOND)
            found.habits[name(sensor)].rate = Rate(int(_number(firings)), int(_number(days)), *longest, line)
        case ("duration", sensor, spells, longest):
            found.habits[name(sensor)].duration = Duration(int(_number(spells)), _time(longest), line)
        case ("company", sensor, companions, window, met, firings, worst):
            names = tuple(map(name, _items(companions)))
            found.habits[name(sensor)].company = Company(
                names, _time(window), *_counts(met, firings), _number(worst, 1), None, line
            )
        case ("mainstay", sensor, companion):
            found.mainstays[name(sensor)] = name(companion)
        case ("busy", sensor, runs, longest):
            found.habits[name(sensor)].busy = Busy(int(_number(runs)), _time(longest), line)
        case ("visit", sensor, gap):
            found.habits[name(sensor)].visit = _time(gap)
        case ("trust", sensor, rules, rate):
            found.habits[name(sensor)].trust = Trust(_number(rules), _number(rate))
        case ("baseline", seconds, threshold):
            found.baseline = Baseline([], _time(seconds) / SECOND, _number(threshold, 1))
        case ("association", left, right, together, of_antecedent, without):
            sides = list(map(name, _items(left))), list(map(name, _items(right)))
            rests = [_counts(together, count)[1] for count in _items(without)]
            if len(rests) != len(sides[1]) or not together:
                raise ValueError("it needs a count above 0 for each sensor of the consequent")
            found.associations.append(Association(*sides, *_counts(together, of_antecedent), rests))
        case _:
            raise ValueError("its parts are not the usual ones")


def _number(term: Term, most: float = 1e11) -> float:
    if not is_number(term) or not 0 <= term <= most:
        raise ValueError(f"{show(term)} is not a number from 0 to {most:g}")
    return term


def _time(term: Term) -> int:
    return round(_number(term) * SECOND)


def _time_of_day(term: Term) -> int:
    match term:
        case (":", int(hour), int(minute)) if 0 <= hour <= 24 and 0 <= minute < 60:
            return (hour * HOUR + minute * MINUTE) % DAY
    raise ValueError(f"{show(term)} is not a time of day")


def _counts(met: Term, chances: Term) -> tuple[int, int]:
    if _number(met) > _number(chances):
        raise ValueError(f"it cannot be met {met} times in {chances} chances")
    return int(met), int(chances)


def _items(term: Term) -> list[Term]:
    items, tail = list_items(term)
    if tail != NIL or not items:
        raise ValueError(f"{show(term)} is not a list with something in it")
    return items


# Writing


def written_time(micros: int) -> str:
    if micros >= 2 * HOUR:
        return f"{round(micros / HOUR, 2):g} h"
    return f"{micros // MINUTE} min" if micros % MINUTE == 0 else f"{micros / SECOND:g} s"


def written_time_of_day(micros: int) -> str:
    return f"{micros % DAY // HOUR}:{micros % HOUR // MINUTE:02}"


def _list(names: list[str] | tuple[str, ...]) -> str:
    return f"[{', '.join(map(quote, names))}]"


def habit_lines(sensor: str, habits: Habits) -> Iterator[str]:
    name = quote(sensor)
    for (edge, *others), window, met, chances, _ in habits.follows:
        yield f"follows({name}, {edge}({', '.join(map(quote, others))}), {written_time(window)}, {met}, {chances})."
    for start, length, met, days, _ in habits.daily:
        yield f"daily({name}, {written_time_of_day(start)}, {written_time_of_day(start + length)}, {met}, {days})."
    if rate := habits.rate:
        yield f"rate({name}, {rate.firings}, {rate.days}, {written_time(rate.active)}, {written_time(rate.clock)})."
    if duration := habits.duration:
        yield f"duration({name}, {duration.spells}, {written_time(duration.longest)})."
    if company := habits.company:
        counts = f"{company.met}, {company.chances}, {company.worst:g}"
        yield f"company({name}, {_list(company.companions)}, {written_time(company.window)}, {counts})."
        if company.mainstay:
            yield f"mainstay({name}, {quote(company.mainstay)})."
    if busy := habits.busy:
        yield f"busy({name}, {busy.runs}, {written_time(busy.longest)})."
    yield f"visit({name}, {written_time(habits.visit)})."
    yield f"trust({name}, {habits.trust.rules:g}, {habits.trust.rate:g})."


def association_line(rule: Association) -> str:
    sides = f"{_list(rule.antecedent)}, {_list(rule.consequent)}"
    return f"association({sides}, {rule.together}, {rule.of_antecedent}, {rule.without_each})."


def sensor_lines(sensors: pd.DataFrame, unchecked: dict[str, str]) -> Iterator[str]:
    yield "% ---- The sensors: name, kind, room and object. --home takes the place of these."
    for row in sensors[["sensor", "kind", "room", "object"]].fillna("none").itertuples(index=False):
        yield f"installed({', '.join(map(quote, row))})."
    if unchecked:
        yield "\n% ---- Sensors that cannot be checked"
        yield from (f"unchecked({quote(name)}, {quote(reason)})." for name, reason in unchecked.items())
