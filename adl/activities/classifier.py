"""The fitted part of the recogniser: boosted trees over the context of each event."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax

if TYPE_CHECKING:  # it takes a second to import, and the HMM and the bundled rules do without it
    import lightgbm

TREES = {
    "learning_rate": 0.2,
    "num_leaves": 20,
    "extra_trees": True,  # random cut points: there are many events, but few occurrences of each activity
    "feature_fraction": 0.2,
    "max_bin": 31,
    "lambda_l2": 10,
    "max_delta_step": 2,
    "min_data_in_leaf": 3,
    "min_sum_hessian_in_leaf": 0.5,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
ROUNDS = 100
FULL_OCCURRENCE = 4  # events; a longer occurrence is thinned, as its events mostly repeat each other
MOST_EXAMPLES = 60_000
ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Classifier:
    """Which activity an event belongs to, and whether a new one begins there."""

    activity: "lightgbm.Booster"
    boundary: "lightgbm.Booster"

    @classmethod
    def fit(cls, features: np.ndarray, activity: np.ndarray, boundary: np.ndarray, classes: int) -> "Classifier":
        import lightgbm

        random = np.random.default_rng(0).random(len(activity))
        occurrence = np.cumsum(boundary)
        share = np.minimum(1, np.sqrt(FULL_OCCURRENCE / np.bincount(occurrence)[occurrence]))
        kept = random < share * min(1, MOST_EXAMPLES / share.sum())
        weight = np.bincount(activity[kept])[activity[kept]] ** -0.5  # half way to equal weight for each activity
        activities = lightgbm.Dataset(features[kept].astype(np.float32), activity[kept], weight=weight / weight.mean())
        kept = random < MOST_EXAMPLES / len(activity)
        boundaries = lightgbm.Dataset(features[kept].astype(np.float32), boundary[kept])
        return cls(
            lightgbm.train({**TREES, "objective": "multiclass", "num_class": classes}, activities, ROUNDS),
            lightgbm.train({**TREES, "objective": "binary", "num_leaves": 31}, boundaries, ROUNDS),
        )

    @classmethod
    def of_texts(cls, activity: str, boundary: str) -> "Classifier":
        import lightgbm

        return cls(lightgbm.Booster(model_str=activity), lightgbm.Booster(model_str=boundary))

    def texts(self) -> tuple[str, str]:
        return self.activity.model_to_string(), self.boundary.model_to_string()

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each event, a log score for each activity, and the probability of a boundary."""
        scores, boundaries = [], []
        for first in range(0, len(features), ROWS_AT_ONCE):
            rows = np.ascontiguousarray(features[first : first + ROWS_AT_ONCE], np.float32)
            scores.append(np.asarray(self.activity.predict(rows, raw_score=True)))
            boundaries.append(np.asarray(self.boundary.predict(rows)))
        return np.concatenate(scores), np.concatenate(boundaries)


def fit_sharpness(scores: np.ndarray, truth: np.ndarray) -> float:
    """Temperature scaling: the factor on held-out log scores that makes their probabilities fit the truth best."""
    from scipy.optimize import minimize_scalar

    stride = 1 + len(truth) // 20_000
    scores, truth = scores[::stride], truth[::stride]

    def loss(sharpness: float) -> float:
        # The floor keeps an activity that training never saw from deciding the fit.
        return -np.logaddexp(log_softmax(sharpness * scores, 1)[np.arange(len(truth)), truth], np.log(1e-3)).mean()

    return float(minimize_scalar(loss, bounds=(0.05, 1.5), method="bounded", options={"xatol": 0.005}).x)
