"""Objects whose state can be saved, and put back when a late reading comes."""

from operator import attrgetter
from typing import Any, ClassVar


class Remembering:
    """The attributes named in `VALUES` are immutable; so are the items of those in `LISTS` and `DICTS`."""

    VALUES: ClassVar[tuple[str, ...]]
    LISTS: ClassVar[tuple[str, ...]] = ()
    DICTS: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._values = attrgetter(*cls.VALUES)  # type: ignore[attr-defined]

    def snapshot(self) -> tuple[Any, ...]:
        lists = [tuple(getattr(self, name)) for name in self.LISTS]
        dicts = [tuple(getattr(self, name).items()) for name in self.DICTS]
        return self._values(self), lists, dicts  # type: ignore[attr-defined]

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        values, lists, dicts = snapshot
        for name, value in zip(
            (*self.VALUES, *self.LISTS, *self.DICTS), (*values, *map(list, lists), *map(dict, dicts)), strict=True
        ):
            setattr(self, name, value)
