"""A made-up patient, whose signals are tied together as real ones are."""

import numpy as np
import pandas as pd
import pytest

from fault import vitals


def make_patient(rows, seed):
    random = np.random.default_rng(seed)
    minutes = np.arange(rows)

    def wandering(level, swing, period, noise):
        return level + swing * np.sin(minutes / period + random.uniform(0, 6)) + random.normal(0, noise, rows)

    rate, dias = wandering(75, 7, 23, 1), wandering(70, 5, 31, 0.6)
    sys = 1.8 * dias + wandering(0, 3, 17, 0.8)
    signals = {
        "HR": rate + random.normal(0, 0.3, rows),
        "PULSE": rate + random.normal(0, 0.3, rows),
        "ABPSys": sys,
        "ABPDias": dias,
        "ABPMean": (sys + 2 * dias) / 3 + random.normal(0, 0.3, rows),
        "RESP": wandering(16, 2, 11, 1),
        "SpO2": wandering(97, 1, 41, 0.3),
    }
    return pd.DataFrame({"time": pd.date_range("2025-03-01", periods=rows, freq="min", unit="us"), **signals}).round(
        dict.fromkeys(signals, 1)
    )


@pytest.fixture(scope="session")
def patient():
    return make_patient


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("vitals") / "model.pl"
    vitals.learn(make_patient(600, seed=0), out=path)
    return path


@pytest.fixture
def record():
    return make_patient(200, seed=1)
