"""The default recogniser: calibrated evidence, which the engine weighs against dynamics and constraints."""

import logging
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

import ec
from adl.activities.beliefs import Knowledge, beliefs_at, just_after, likeliest, with_constraints
from adl.activities.classifier import Classifier, fit_sharpness
from adl.activities.counting import activity_clauses, frequencies, pair_counts, successions, symbols
from adl.activities.examples import event_blocks, run_starts, step_columns
from adl.activities.features import context_features
from ec.errors import InputError
from ec.readers import sensor_events

logger = logging.getLogger(__name__)

BLOCKS = 4  # of time, each held out in turn for calibration
ENOUGH_HELD_OUT = 5_000  # events
LONG_LOG = 100_000  # events, which take more than a few seconds
UNSEEN_EVENT = 0.1  # added to each count of an event in an activity
ANY_SUCCESSOR = 0.3  # the share of changes that may lead to any activity, seen in that order or not
HEADER = """\
% Which activity follows which at a change, learned from {events:,} labelled events.
% You may edit it: the weights of one clause must not add up to more than 1.
% It runs together with the bundled activities.pl.
"""


class View(NamedTuple):
    """A classifier that sees both sides of an event, or only its past."""

    classifier: Classifier
    sharpness: float  # calibrates the classifier's scores
    final_sharpness: float  # calibrates the engine's beliefs, which take neighbours' errors to be independent


@dataclass(frozen=True)
class Context:
    text: str
    activities: list[str]
    rooms: dict[str, str]  # of each sensor, busiest first
    emissions: dict[str, list[float]]  # for each event, its log probability in each activity
    views: dict[str, View]  # "hindsight" and "past"
    origin: str = "dynamics.pl"  # stands for the text in messages

    default_mode: ClassVar[str] = "smooth"

    @classmethod
    def fit(cls, examples: pd.DataFrame, sensors: pd.DataFrame, modes: tuple[str, ...]) -> "Context":
        activity = examples["activity"].array.remove_unused_categories()
        names, size, event = list(activity.categories), len(activity.categories), symbols(examples)
        if size < 2:
            raise InputError(f"every event to learn from is {names[0]}", hint="label at least two activities")
        emitted = pair_counts(activity.codes, event.codes, (size, len(event.categories))) + UNSEEN_EVENT
        emissions = np.log(emitted / emitted.sum(1, keepdims=True)).T.tolist()
        followed = successions(examples, activity.codes, size) * (1 - np.eye(size))
        followed += ANY_SUCCESSOR / (1 - ANY_SUCCESSOR) * (followed.sum(1, keepdims=True) + 1) / size
        clauses = activity_clauses(names, frequencies(np.ones(size)), frequencies(followed), "happensAt(change, T)")
        busiest, room = examples["sensor"].value_counts(), sensors.set_index("sensor")["room"]
        model = cls(
            f"{HEADER.format(events=len(examples))}\n{clauses}",
            names,
            {sensor: room[sensor] for sensor in busiest.index[busiest > 0]},
            dict(zip(event.categories, emissions, strict=True)),
            {},
        )
        views = {_view_name(mode): model._fit_view(examples, activity.codes, mode) for mode in modes}
        return replace(model, views=views)

    def predict(self, log: pd.DataFrame, sensors: pd.DataFrame, knowledge: Knowledge, mode: str) -> pd.DataFrame:
        """Each event's activity and its probability. All the log's sensors must be among `rooms`."""
        view = self.views[_view_name(mode)]
        with_constraints(["activities"], [ec.parse(self.text, self.origin), *knowledge])  # mistakes show at once
        if len(log) > LONG_LOG:
            logger.info("Labelling %s events...", f"{len(log):,}")
        scores, boundary = view.classifier.predict(context_features(log, self.rooms, mode != "filter"))
        scores *= view.sharpness
        beliefs = self._reason(log, scores, boundary, sensors, knowledge, "smooth" if mode == "best" else mode)
        beliefs **= view.final_sharpness
        beliefs /= beliefs.sum(1, keepdims=True)
        if mode != "best":
            return likeliest(beliefs, self.activities)
        path = likeliest(self._reason(log, scores, boundary, sensors, knowledge, mode), self.activities)
        return path.assign(probability=beliefs[np.arange(len(log)), path["activity"].cat.codes])

    def _fit_view(self, examples: pd.DataFrame, truth: np.ndarray, mode: str) -> View:
        logger.info(
            "Learning from %s events, %s...", f"{len(examples):,}", _view_name(mode).replace("past", "past only")
        )
        features = context_features(examples, self.rooms, mode != "filter")
        boundary, size = run_starts(examples, truth), len(self.activities)
        blocks = event_blocks(examples, BLOCKS)
        held = blocks >= blocks[max(len(blocks) - ENOUGH_HELD_OUT, 0)]
        predictions = []
        for block in np.unique(blocks[held]):
            rest = blocks != block
            predictions.append(
                Classifier.fit(features[rest], truth[rest], boundary[rest], size).predict(features[~rest])
            )
        scores, boundaries = map(np.concatenate, zip(*predictions, strict=True))
        sharpness = fit_sharpness(scores, truth[held])
        beliefs = self._reason(examples[held], sharpness * scores, boundaries, None, (), mode.replace("best", "smooth"))
        final_sharpness = fit_sharpness(np.log(np.maximum(beliefs, 1e-300)), truth[held])
        return View(Classifier.fit(features, truth, boundary, size), sharpness, final_sharpness)

    def _reason(
        self,
        log: pd.DataFrame,
        scores: np.ndarray,
        boundary: np.ndarray,
        sensors: pd.DataFrame | None,
        knowledge: Knowledge,
        mode: str,
    ) -> np.ndarray:
        """Run the engine. Events that share a stamp are one step, with their evidence averaged."""
        program = with_constraints(["activities"], [ec.parse(self.text, self.origin), *knowledge])
        event = symbols(log).set_categories(list(self.emissions)).codes
        emitted = np.array([*self.emissions.values(), np.zeros(len(self.activities))])[event]
        evidence = _weight(program, "classifier_weight") * scores + _weight(program, "emission_weight") * emitted

        new = run_starts(log, log["time"].array)
        firsts, step = np.flatnonzero(new), np.cumsum(new) - 1
        steps = log[step_columns(log)].iloc[firsts].reset_index(drop=True)
        evidence = softmax(np.add.reduceat(evidence, firsts) / np.bincount(step)[:, None], 1)
        columns = [f"activity={ec.quote(name)}" for name in self.activities]
        likelihoods = pd.concat([just_after(steps), pd.DataFrame(np.maximum(evidence, 1e-30), columns=columns)], axis=1)
        boundaries = steps.assign(event=pd.Categorical.from_codes(np.zeros(len(steps), int), ["boundary(P)"]))
        events = [sensor_events(log), boundaries.assign(P=boundary[firsts])]
        compiled = ec.prepare(program, events, likelihoods=likelihoods, home=sensors, mode=mode)
        return beliefs_at(compiled, just_after(steps), self.activities)[step]


def _view_name(mode: str) -> str:
    return "past" if mode == "filter" else "hindsight"


def _weight(program: ec.Program, name: str) -> float:
    match program.facts(name, 1):
        case [(int(weight) | float(weight),)] if 0 <= weight <= 10:
            return weight
    raise InputError(f"{name}/1 must give one number from 0 to 10", hint=f"write a fact such as {name}(0.5).")
