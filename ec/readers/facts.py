"""Reading a `.pl` file of plain event facts by column, many times faster than parsing each clause."""

import re

import numpy as np
import pandas as pd

from ec.syntax.parser import Source

_FACT = re.compile(
    r"(?:\s++|%[^\n]*+)*+(?:(?:([01](?:\.[0-9]+)?(?:[eE]-[0-9]+)?)\s*::\s*)?"
    r"((?:happensAt|holdsAt)\((?:[a-z][\w]*+|[-0-9(),=\s]|\.(?=[0-9]))+),\s*([0-9]{1,17})\s*\)\s*\.(?![0-9])|(.)|\Z)",
    re.ASCII | re.DOTALL,
)


def read_facts(source: Source) -> pd.DataFrame | None:
    """The file as an events table, or None if it has anything but ground happensAt and holdsAt facts."""
    if (first := _FACT.match(source.text)) is None or not first[2]:
        return None
    facts = [fact for fact in _FACT.findall(source.text) if any(fact)]
    chances, events, times, others = zip(*facts, strict=True)
    probability = np.array([chance or "1" for chance in chances], float)
    if any(others) or probability.max() > 1:
        return None
    event = pd.Categorical(events)
    event = event.rename_categories(event.categories + ")")
    return pd.DataFrame({"time": np.array(times, np.int64), "event": event, "probability": probability})
