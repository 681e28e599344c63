"""The kernels against a dense hidden Markov model, on streams long enough for the diagram to grow on the way."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest

import ec
from ec.runtime import jit
from ec.runtime.diagram import memory

VALUES, STEPS, LATE = 12, 400, 300


def late_chain(seed, uncertain):
    """A fluent that first moves at LATE. Gives its rules and events, its likelihoods, and each step's matrix."""
    random = np.random.default_rng(seed)
    moves = random.dirichlet(np.ones(VALUES), VALUES)
    lines = ["initially(s=v0)."]
    for old, row in enumerate(moves):
        heads = "; ".join(f"{chance}::initiatedAt(s=v{new}, T)" for new, chance in enumerate(row))
        lines.append(f"{heads} :- happensAt(move, T), holdsAt(s=v{old}, T).")
    chances = np.zeros(STEPS)
    chances[LATE:] = random.choice([0, 0.3, 1] if uncertain else [0, 1], STEPS - LATE)
    events = pd.DataFrame({"time": range(STEPS), "event": "move", "probability": chances}).query("probability > 0")
    likelihoods = random.random((STEPS, VALUES)) ** 3
    likelihoods[LATE + 20] *= 1e-150
    likelihoods[LATE + 40, ::2] *= 1e-130
    table = pd.DataFrame(likelihoods, columns=[f"s=v{n}" for n in range(VALUES)]).assign(time=range(STEPS))
    matrices = [chance * moves + (1 - chance) * np.eye(VALUES) for chance in chances]
    return (ec.parse("\n".join(lines)), events), table, likelihoods, matrices


def dense(likelihoods, matrices, mode):
    combine = np.max if mode == "best" else np.sum
    filtered, belief = [], np.eye(VALUES)[0]
    for weights, matrix in zip(likelihoods, matrices, strict=True):
        filtered.append(belief * weights / (belief * weights).sum())
        belief = combine(filtered[-1][:, None] * matrix, axis=0)
    if mode == "filter":
        return np.array(filtered)
    onward, smoothed = np.ones(VALUES), []
    for belief, weights, matrix in zip(filtered[::-1], likelihoods[::-1], matrices[::-1], strict=True):
        onward = combine(matrix * onward, axis=1)
        smoothed.insert(0, belief * onward / (belief * onward).sum())
        onward = onward * weights / (onward * weights).max()
    return np.eye(VALUES)[np.argmax(smoothed, axis=1)] if mode == "best" else np.array(smoothed)


def ours(given, table, mode):
    columns = ec.prepare(*given, likelihoods=table, mode=mode).columns(table[["time"]])
    return columns[[f"s=v{n}" for n in range(VALUES)]].to_numpy()


@pytest.mark.parametrize("mode", ["filter", "smooth", "best"])
@pytest.mark.parametrize("uncertain", [False, True])
@pytest.mark.parametrize("allowance", [0, 10**12], ids=["compiled", "plain"])
def test_states_that_are_first_reached_late(mode, uncertain, allowance, monkeypatch):
    monkeypatch.setattr(jit, "allowance", allowance)
    given, table, likelihoods, matrices = late_chain(1, uncertain)
    np.testing.assert_allclose(ours(given, table, mode), dense(likelihoods, matrices, mode), rtol=1e-9, atol=1e-200)


@pytest.mark.parametrize("mode", ["smooth", "best"])
def test_a_run_goes_on_when_its_rows_outgrow_the_limit(mode, monkeypatch):
    monkeypatch.setattr(memory, "MOST_ROW_ENTRIES", 100)
    given, table, likelihoods, matrices = late_chain(2, False)
    np.testing.assert_allclose(ours(given, table, mode), dense(likelihoods, matrices, mode), rtol=1e-9, atol=1e-200)


def test_a_cached_kernel_follows_a_change_to_a_helper_in_another_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "a_kernel.py").write_text("from a_helper import offset\ndef kernel(n):\n    return n + offset()\n")
    for offset in (1, 20):
        (tmp_path / "a_helper.py").write_text(f"def offset():\n    return {offset}\n")
        assert jit.launch(importlib.import_module("a_kernel").kernel, 1, 100) == 100 + offset
        del sys.modules["a_kernel"], sys.modules["a_helper"]
