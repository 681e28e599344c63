"""Naive Bayes and a linear-chain CRF, which see the same events as the HMM. They serve comparisons only."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

from adl.activities.counting import symbols
from adl.activities.examples import episode_slices
from ec.errors import InputError

WINDOW = 20  # events in the bag that naive Bayes sees
CRF_ITERATIONS = 50
CRF_EVENTS = 25_000  # of a longer log it learns from this many, in evenly spread pieces
CRF_PIECE = 100


def naive_bayes(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The activity and its probability for each test event, from the counts of the latest events."""
    from sklearn.naive_bayes import MultinomialNB

    known = symbols(train).categories
    model = MultinomialNB().fit(_bags(train, known), train["activity"].cat.codes)
    beliefs = model.predict_proba(_bags(test, known))
    names = train["activity"].cat.categories[model.classes_]
    return pd.DataFrame({"activity": names[beliefs.argmax(1)], "probability": beliefs.max(1)})


def _bags(log: pd.DataFrame, known: pd.Index) -> sparse.csr_array:
    codes = symbols(log).set_categories(known).codes
    rows = np.flatnonzero(codes >= 0)
    events = sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(log), len(known)))
    bags = []
    for episode in episode_slices(log):
        size = episode.stop - episode.start
        lags = range(min(WINDOW, size))
        window = sparse.diags_array([1.0] * len(lags), offsets=[-lag for lag in lags], shape=(size, size), format="csr")
        bags.append(window @ events[episode])
    return sparse.vstack(bags, format="csr")


def has_crf() -> bool:
    return find_spec("pycrfsuite") is not None


def crf(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The activity and its probability for each test event, from a CRF over the sequence of events."""
    if not has_crf():
        raise InputError("the CRF needs python-crfsuite", hint="pip install 'eventcalc[crf]'")
    import pycrfsuite

    known = symbols(train).categories

    def items(log: pd.DataFrame) -> list[list[str]]:
        return [[code] for code in symbols(log).set_categories(known).codes.astype(str).tolist()]

    trainer = pycrfsuite.Trainer("lbfgs", {"max_iterations": CRF_ITERATIONS}, verbose=False)
    events, truth = items(train), train["activity"].cat.codes.to_numpy().astype(str).tolist()
    for rows in episode_slices(train):
        piece = CRF_PIECE if len(train) > CRF_EVENTS else len(train)
        for first in range(rows.start, rows.stop, max(piece, piece * len(train) // CRF_EVENTS)):
            last = min(first + piece, rows.stop)
            trainer.append(events[first:last], truth[first:last])
    path, probability, events = [], [], items(test)
    with TemporaryDirectory() as folder:
        trainer.train(str(Path(folder, "crf")))
        tagger = pycrfsuite.Tagger()
        with tagger.open(str(Path(folder, "crf"))):
            for rows in episode_slices(test):
                tags = tagger.tag(events[rows])
                path += tags
                probability += [tagger.marginal(tag, position) for position, tag in enumerate(tags)]
    return pd.DataFrame({"activity": train["activity"].cat.categories[np.array(path, int)], "probability": probability})
