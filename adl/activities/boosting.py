"""Fitting the classifier: boosted trees, which start from a linear model if there are few events to learn from.

Most events are plainly not a given activity. So each activity's trees are grown in stages, each on the few events that
are still in doubt, and on a weighted sample of the rest.
"""

from typing import Any

import lightgbm
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from adl.activities.classifier import linear_scores
from adl.activities.trees import COLUMN, Trees

TREES = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 20,
    "extra_trees": True,  # random cut points: there are many events, but few occurrences of each activity
    "feature_fraction": 0.6,
    "max_bin": 31,
    "bin_construct_sample_cnt": 3000,
    "lambda_l2": 10,
    "max_delta_step": 1,
    "min_data_in_leaf": 3,
    "min_sum_hessian_in_leaf": 0.5,
    "feature_pre_filter": False,
    "is_enable_sparse": False,
    "enable_bundle": False,
    "force_col_wise": True,
    "deterministic": True,
    "metric": "none",
    "num_threads": 1,
    "verbose": -1,
}
BOUNDARY_TREES, BOUNDARY_ROUNDS = {**TREES, "num_leaves": 31, "feature_fraction": 0.2}, 100
FEW_EVENTS = 5000
STAGES, STAGES_AFTER_LINEAR = [5, 8, 12, 15, 15, 15, 15, 15], [18, 18, 18, 18]  # the trees in each
STAGE_FEATURES, STAGE_SHARE = 90, 0.25  # a stage reads this many features or this share of them, whichever is more
DOUBT = 10  # an event's chance to be sampled is its weighted error times this,
SURE_SHARE, SURE_EVENTS = 0.02, 500  # plus this share, or enough for this many events
SHRINKAGE, LINEAR_STEPS = 100, 20  # of the linear model
SEED = 0


def fit_activities(features: np.ndarray, activity: np.ndarray, activities: int) -> tuple[str, str]:
    """The texts of the trees and of the linear model, for features as [feature, event]."""
    weight = np.bincount(activity)[activity] ** -0.5  # half way to equal weight for each activity
    weight /= weight.mean()
    linear, stages = np.zeros((activities, len(features) + 1)), STAGES
    linear[:, -1] = np.log(np.bincount(activity, weight, activities) / weight.sum() + 1e-9)
    if len(activity) < FEW_EVENTS:
        linear, stages = _regression(features, activity, weight, linear), STAGES_AFTER_LINEAR
    scores = linear_scores(linear, features)
    odds, random, texts = np.exp(scores), np.random.default_rng(SEED), list[str]()
    width = min(len(features), max(STAGE_FEATURES, int(STAGE_SHARE * len(features))))
    shuffled = np.concatenate([random.permutation(len(features)) for _ in stages])
    for stage, rounds in enumerate(stages):
        events = _dataset(features, np.unique(shuffled[stage * width : (stage + 1) * width]))
        total = odds.sum(0)
        for each in range(activities):
            rivals, truth = np.maximum(total - odds[each], 1e-12 * total), activity == each
            error = abs(truth - odds[each] / total)
            chance = np.minimum(1, DOUBT * weight * error + max(SURE_SHARE, SURE_EVENTS / len(truth)))
            rows = np.flatnonzero(random.random(len(truth)) < chance)
            sample = (
                events.subset(rows.tolist()).construct().set_label(truth[rows]).set_weight(weight[rows] / chance[rows])
            )
            sample.set_init_score(scores[each, rows] - np.log(rivals[rows]))
            texts.append(_grown({**TREES, "seed": SEED + len(texts)}, sample, rounds))
            odds[each] = np.exp(Trees.parse(texts[-1]).add_to(scores[each, None], features)[0])
            total = rivals + odds[each]
    return "".join(texts), "".join(" ".join(map(repr, row)) + "\n" for row in linear.tolist())


def fit_boundaries(features: np.ndarray, boundary: np.ndarray, weight: np.ndarray) -> str:
    """The text of the trees that tell where an activity begins."""
    events = _dataset(features, np.arange(len(features))).set_label(boundary).set_weight(weight)
    return _grown(BOUNDARY_TREES, events, BOUNDARY_ROUNDS)


def _regression(features: np.ndarray, activity: np.ndarray, weight: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Multinomial logistic regression, with a row of weights for every activity, even one with no events here."""
    standard = np.ones((len(features) + 1, len(activity)), np.float32)
    standard[:-1] = features
    mean, spread = standard[:-1].mean(1, keepdims=True), standard[:-1].std(1, keepdims=True)
    spread[spread == 0] = np.inf
    standard[:-1] -= mean
    standard[:-1] /= spread
    truth, weight = (activity, np.arange(len(activity))), weight.astype(np.float32)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape)
        logs = log_softmax(weights.astype(np.float32) @ standard, 0)
        errors = np.exp(logs.clip(-50))
        errors[truth] -= 1
        pull = SHRINKAGE * weights
        pull[:, -1] = 0
        return (pull * weights).sum() / 2 - weight @ logs[truth], ((errors * weight) @ standard.T + pull).ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": LINEAR_STEPS})
    weights = found.x.reshape(start.shape)
    weights[:, :-1] /= spread.T
    weights[:, -1:] -= weights[:, :-1] @ mean
    return weights


def _dataset(features: np.ndarray, chosen: np.ndarray) -> lightgbm.Dataset:
    names = [f"{COLUMN}{number}" for number in chosen]
    return lightgbm.Dataset(
        features[chosen].T.astype(np.float32, order="C"), feature_name=names, params=TREES
    ).construct()


def _grown(settings: dict[str, Any], events: lightgbm.Dataset, rounds: int) -> str:
    booster = lightgbm.Booster(settings, events)
    for _ in range(rounds):
        booster.update()
    trees, end, _ = booster.model_to_string().partition("end of trees\n")
    return trees + end
