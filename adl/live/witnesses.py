"""The chances that others give a sensor to fire, a stamp at a time: the triggers of its rules, and active slots."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from adl.live.company import Present
from adl.live.memory import Remembering
from adl.live.suspect import Suspect
from fault.sensors.recording import NEVER, ON
from fault.sensors.scene import NEARBY, PASSAGE, PAUSE, SLOT

Witness = tuple[str, bool]  # a sensor, and whether its stray firings are believed too


class Witnesses(Remembering):
    """`expect` is given a sensor, the number of its rule, and the times at which a window of that opens and closes."""

    VALUES = ("slot", "lone")
    DICTS = ("heard", "went_on", "on_since")

    def __init__(self, suspects: Mapping[str, Suspect], expect: Callable[[str, int, int, int], None]) -> None:
        self.suspects, self.expect = suspects, expect
        mainstays = {name: each.habits.company.mainstay for name, each in suspects.items() if each.habits.company}
        # By the kind of trigger and the witness that completes it: the origin of a passage, and the rule.
        self.rules: dict[tuple[str, Witness], list[tuple[Witness, str, int, int]]] = defaultdict(list)
        self.lenient: set[str] = set()
        for name, suspect in suspects.items():
            for number, rule in enumerate(suspect.habits.follows):
                witnesses = [(other, mainstays.get(other) == name) for other in rule.trigger[1:]]
                self.rules[rule.trigger[0], witnesses[-1]].append((witnesses[0], name, number, rule.window))
                self.lenient.update(other for other, strays_too in witnesses if strays_too)
        self.heard, self.went_on, self.on_since = dict[Witness, int](), dict[Witness, int](), dict[Witness, int]()
        self.slot, self.lone = -NEVER, ""  # the only sensor that has fired in this slot, if there is just one

    def hear(self, time: int, present: Present, doubted: Mapping[str, bool]) -> list[Suspect]:
        """Gives the sensors for which this stamp makes one more slot of activity."""
        heard, waiting = [], list[Suspect]()
        for name, says, endless in present:
            if endless:
                continue
            if name in self.lenient:
                heard.append(self._triggers(time, (name, True), says))
            if doubted.get(name):
                continue
            heard.append(self._triggers(time, (name, False), says))
            if time // SLOT != self.slot:
                self.slot, self.lone = time // SLOT, name
                waiting += [suspect for other, suspect in self.suspects.items() if other != name]
            elif self.lone and name != self.lone:
                waiting += [self.suspects[self.lone]] if self.lone in self.suspects else []
                self.lone = ""
        for witness in heard:
            self.heard[witness] = time
        return waiting

    def _triggers(self, time: int, witness: Witness, says: int) -> Witness:
        if says != ON:
            if time - self.on_since.pop(witness, NEVER) > PAUSE:
                self._open("off", witness, time)
            return witness
        if time - self.went_on.get(witness, -NEVER) > PAUSE:
            self._open("on", witness, time)
            self._open("then", witness, time)
        self.went_on[witness] = self.on_since[witness] = time
        return witness

    def _open(self, kind: str, witness: Witness, time: int) -> None:
        for origin, name, number, window in self.rules.get((kind, witness), ()):
            began = self.heard.get(origin, -NEVER) if kind == "then" else time
            if time - began < PASSAGE and (kind != "then" or began > self.heard.get(witness, -NEVER)):
                self.expect(name, number, began - window, time + max(window, NEARBY))
