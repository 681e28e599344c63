"""What a sensor is worth where it is: by knowledge/placement.pl, and by a decision tree over the same features."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ec
from adl.activities.beliefs import Knowledge
from adl.activities.examples import read_examples
from adl.activities.timeline import elapsed
from adl.selection.clustering import merge_order, neighbours
from adl.selection.information import ranking, sensor_codes
from ec.errors import InputError
from ec.readers import Source, describe, read_log, sensor_facts

TOGETHER = 2.0  # seconds between the firings of sensors that see the same movement
OFTEN = 0.5  # two sensors overlap if one is active at this share of the other's firings
LEVELS = ("low", "medium", "high")
FEWEST_SENSORS = 9
TREE_HEADER = """\
% A decision tree for a sensor's value, learned from {count} sensors; cross-validated accuracy {accuracy:.2f}.
% Give it to `ec sensors advise --knowledge`. placement.pl explains area, overlap and movement.

"""


class ValueTree(NamedTuple):
    text: str  # a knowledge file, with a rule for each leaf
    accuracy: float  # cross-validated


def advise(
    log: Source,
    labels: Source | None = None,
    *,
    home: Source | None = None,
    measure: bool = False,
    knowledge: Knowledge = (),
    tz: str | None = None,
) -> pd.DataFrame:
    """`sensor, kind, room, area, overlap, traffic, movement, value, reason`, which need no labels.

    With `labels`, or with `measure` for those inside the log, `measured` is the value by removal and merging.
    """
    measure = measure or labels is not None
    events = read_examples(log, labels, home=home, tz=tz) if measure else read_log(log, home=home, tz=tz)
    if events.empty:
        raise InputError("the log has no events")
    sensors = describe(events, home)
    table = sensors[["sensor", "kind", "room"]].join(_estimates(events, sensors))
    facts = "".join(
        f"{feature}({ec.quote(name)}, {number}).\n"
        for feature in ("area", "overlap", "traffic")
        for name, number in zip(table["sensor"], table[feature], strict=True)
    )
    program = ec.bundled("placement", knowledge) + ec.parse(sensor_facts(sensors) + facts, "the estimates")
    for name, columns in (("movement", ["sensor", "movement"]), ("value", ["sensor", "value", "reason"])):
        answers = pd.DataFrame(program.facts(name, len(columns)), columns=columns).astype("str")
        table = table.merge(answers, how="left", on="sensor")
    return table.assign(measured=table["sensor"].map(_measured(events, sensors))) if measure else table


def _estimates(log: pd.DataFrame, sensors: pd.DataFrame) -> pd.DataFrame:
    """A motion sensor watches the spot of another sensor as far as it is active when that one fires."""
    time, sensor = elapsed(log, between_episodes=3600), sensor_codes(log, sensors)
    on, fires = (log["value"] == "ON").to_numpy(), ~log["value"].isin(["OFF", "unavailable"]).to_numpy()
    fired_at, fired = time[fires], sensor[fires]
    firings = np.bincount(fired, minlength=len(sensors))
    watches = np.zeros((len(sensors), len(sensors)))
    for code in np.flatnonzero((sensors["kind"] == "motion").to_numpy() & (firings > 0)):
        own = sensor == code
        starts = time[own & fires]
        active = np.searchsorted(starts, fired_at + TOGETHER, "right") > np.searchsorted(starts, fired_at - TOGETHER)
        active |= np.r_[False, on[own]][np.searchsorted(time[own], fired_at, "right")]
        watches[code] = np.bincount(fired[active], minlength=len(sensors)) / np.maximum(firings, 1)
    around = (np.maximum(watches, watches.T) >= OFTEN) | np.eye(len(sensors), dtype=bool)
    traffic = around @ firings / around.sum(1)
    estimates = {"area": watches.sum(1), "overlap": around.sum(1) - 1, "traffic": traffic / max(traffic.mean(), 1e-9)}
    return pd.DataFrame(estimates).round(2)


def _measured(examples: pd.DataFrame, sensors: pd.DataFrame) -> pd.Series:
    """Each sensor's third by how late it is removed and how late it is merged into a more informative one."""
    information = ranking(examples, sensors).set_index("sensor")["information"]
    merged_at: dict[str, int] = {}
    for turn, (left, right) in enumerate(merge_order(examples, sensors, neighbours(examples, sensors))):
        merged_at[information[[information[side].idxmax() for side in (left, right)]].idxmin()] = turn
    lateness = information.rank() + pd.Series(merged_at, information.index, float).rank(na_option="bottom")
    third = (lateness.rank(method="first") - 1) * len(LEVELS) // len(lateness)
    return third.astype(int).map(LEVELS.__getitem__)


def learn_tree(advice: pd.DataFrame) -> ValueTree:
    """Learn `measured` from area, overlap, movement and type. Join the tables of several homes to learn from all."""
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    if "measured" not in advice or len(advice) < FEWEST_SENSORS:
        raise InputError(f"a tree takes labels, and {FEWEST_SENSORS} sensors or more")
    features = advice[["area", "overlap"]].assign(
        movement=pd.Index(LEVELS).get_indexer(advice["movement"]), motion=advice["kind"] == "motion"
    )
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=max(2, len(advice) // 25), random_state=0)
    thirds = StratifiedKFold(3, shuffle=True, random_state=0)
    accuracy = float(cross_val_score(tree, features, advice["measured"], cv=thirds).mean())
    tree.fit(features, advice["measured"])
    rules = "".join(_leaf_rules(tree, 0, ["sensor(S, _, _)", "area(S, Area)", "overlap(S, Overlap)"]))
    return ValueTree(TREE_HEADER.format(count=len(advice), accuracy=accuracy) + rules, accuracy)


def _leaf_rules(tree: Any, node: int, goals: list[str]) -> Iterator[str]:
    nodes = tree.tree_
    if nodes.children_left[node] < 0:
        value, share = tree.classes_[nodes.value[node].argmax()], nodes.value[node].max()
        yield f"% {share:.0%} of {nodes.n_node_samples[node]} sensors\n"
        yield f"learned_value(S, {value}) :-\n    {', '.join(goals)}.\n"
        return
    cut, feature = nodes.threshold[node], tree.feature_names_in_[nodes.feature[node]]
    sides = {
        "area": (f"Area =< {cut:.4f}", f"Area > {cut:.4f}"),
        "overlap": (f"Overlap =< {int(cut)}", f"Overlap > {int(cut)}"),
        "movement": ("movement(S, low)", "not movement(S, low)")
        if cut < 1
        else ("not movement(S, high)", "movement(S, high)"),
        "motion": ("not motion(S)", "motion(S)"),
    }[feature]
    for child, goal in zip((nodes.children_left[node], nodes.children_right[node]), sides, strict=True):
        yield from _leaf_rules(tree, child, [*goals, goal])
