"""Evidence, hard and soft, and the three modes, against enumeration."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import ec

STATES = "abc"


def hmm(seed, steps):
    """A chain that moves only on an uncertain event. Returns the run's inputs, and the weight of every history."""
    rng = np.random.default_rng(seed)
    start, moves = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3)
    chances, likelihoods = rng.choice([0.3, 0.8, 1.0], steps - 1), rng.uniform(0, 2, (steps, 3))
    lines = ["; ".join(f"{p}::initially(s={v})" for p, v in zip(start, STATES, strict=True)) + "."]
    for old, weights in zip(STATES, moves, strict=True):
        heads = "; ".join(f"{p}::initiatedAt(s={v}, T)" for p, v in zip(weights, STATES, strict=True))
        lines.append(f"{heads} :- holdsAt(s={old}, T), happensAt(move, T).")
    events = pd.DataFrame({"time": range(steps - 1), "event": "move", "probability": chances})
    table = pd.DataFrame(likelihoods, columns=[f"s={v}" for v in STATES]).assign(time=range(steps))

    def histories(length):
        for path in itertools.product(range(3), repeat=length):
            weight = start[path[0]] * math.prod(likelihoods[time, state] for time, state in enumerate(path))
            for chance, (old, new) in zip(chances, itertools.pairwise(path), strict=False):
                weight *= chance * moves[old, new] + (1 - chance) * (old == new)
            yield path, weight

    return ec.parse("\n".join(lines)), events, table, histories


def marginal(histories, time):
    totals = np.bincount([path[time] for path, _ in histories], [weight for _, weight in histories])
    return totals / totals.sum()


@pytest.mark.parametrize("seed", range(6))
def test_modes_against_enumeration(seed):
    program, events, table, histories = hmm(seed, 6)
    whole = list(histories(6))
    got = {
        mode: ec.prepare(program, events, likelihoods=table, mode=mode).columns(table)
        for mode in ("smooth", "filter", "best")
    }
    columns = [f"s={v}" for v in STATES]
    assert got["smooth"][columns].to_numpy() == pytest.approx(np.array([marginal(whole, t) for t in range(6)]))
    filtered = [marginal(list(histories(t + 1)), t) for t in range(6)]
    assert got["filter"][columns].to_numpy() == pytest.approx(np.array(filtered))
    assert got["best"][columns].to_numpy().tolist() == np.eye(3)[list(max(whole, key=lambda h: h[1])[0])].tolist()
    assert got["smooth"].attrs["log_likelihood"] == pytest.approx(math.log(sum(weight for _, weight in whole)))


@pytest.mark.parametrize("mode", ["smooth", "filter", "best"])
def test_episodes_are_independent(mode):
    program, events, table, _ = hmm(1, 6)
    other = table.assign(**{"s=a": 0.01})
    together = ec.run(
        program,
        pd.concat([events.assign(episode="x"), events.assign(episode="y")]),
        likelihoods=pd.concat([table.assign(episode="x"), other.assign(episode="y")]),
        mode=mode,
    )
    for name, likelihoods in (("x", table), ("y", other)):
        mine = together[together["episode"] == name].drop(columns="episode").reset_index(drop=True)
        pd.testing.assert_frame_equal(mine, ec.run(program, events, likelihoods=likelihoods, mode=mode))


def test_best_sums_within_a_step_and_is_joint_over_fluents(rows):
    text = """0.3::cause(1,T); 0.3::cause(2,T); 0.4::cause(3,T) :- happensAt(go, T). happensAt(go, 0).
        initiatedAt(f, T) :- cause(N, T), N < 3."""
    assert rows(text, queries=["f"], mode="best") == [(1, "f", "true", 1)]
    assert rows(text + "initiatedAt(g=N, T) :- cause(N, T).", queries=["f"], mode="best") == []


def test_a_hypothesis_comes_back_from_far_below_the_smallest_float():
    text = """0.5::initially(coin=good); 0.5::initially(coin=bad).
        0.9::happensAt(heads, T) :- holdsAt(coin=good, T). 0.1::happensAt(heads, T) :- holdsAt(coin=bad, T)."""
    events = pd.DataFrame({"time": range(4001), "event": "heads", "evidence": [True] * 2000 + [False] * 2001})
    for mode, time in (("smooth", 0), ("smooth", 2000), ("filter", 4000)):
        result = ec.run(ec.parse(text), events, queries=[f"holdsAt(coin=bad, {time})"], mode=mode)
        assert result["probability"].item() == pytest.approx(0.9, abs=1e-9)
        assert result.attrs["log_likelihood"] == pytest.approx(2000 * math.log(0.09) + math.log(0.5))
    assert ec.run(ec.parse(text), events, mode="best")["value"].tolist() == ["bad"]


def test_tiny_probabilities_are_possible():
    result = ec.run(ec.parse("1e-15::a. evidence(a). query(a)."))
    assert result["probability"].item() == 1
    assert result.attrs["log_likelihood"] == pytest.approx(math.log(1e-15))


def test_standing_constraint(rows):
    text = """0.5::initiatedAt(f, T) :- happensAt(e, T). 0.5::initiatedAt(g, T) :- happensAt(e, T).
        both(T) :- holdsAt(f, T), holdsAt(g, T). evidence(both(T), false)."""
    assert rows(text + "happensAt(e, 0).", queries=["f"]) == [(1, "f", "true", 0.333333333)]
    quiet = rows(text + f"happensAt(e, {10**12}). happensAt(z, {10**13}).", queries=["f"])
    assert quiet == [(10**12 + 1, "f", "true", 0.333333333)]
    stamp = pd.Timestamp("2024-01-01 08:00")
    assert rows(text + f"happensAt(e, '{stamp}').", queries=["f"], mode="filter") == [(stamp, "f", "true", 0.333333333)]


def test_an_uncertain_event_can_be_observed_in_its_own_row(rows):
    events = pd.DataFrame({"time": [0], "event": "e", "probability": 0.25, "evidence": True})
    assert rows("initiatedAt(f, T) :- happensAt(e, T).", events) == [(1, "f", "true", 1)]


@pytest.mark.parametrize("mode", ["smooth", "filter", "best"])
def test_likelihoods_on_stamps_and_substeps_equal_those_on_integers(mode):
    program, events, table, _ = hmm(4, 6)
    stamps = pd.to_datetime("2024-01-01") + pd.to_timedelta([0, 1, 1, 1, 5, 9], "s")
    placing = pd.DataFrame({"time": stamps, "substep": [0, 0, 1, 2, 0, 0]})
    moves = placing[1:].assign(event="move", probability=events["probability"].to_numpy())
    stamped = ec.prepare(program, moves, likelihoods=table.assign(**placing), mode=mode).columns(placing)
    pd.testing.assert_frame_equal(stamped, ec.prepare(program, events, likelihoods=table, mode=mode).columns(table))


def test_soft_evidence_on_an_event(rows):
    events = pd.DataFrame({"time": 0, "event": "e", "probability": [0.5, None], "likelihood": [None, 3]})
    assert rows("initiatedAt(f, T) :- happensAt(e, T).", events) == [(1, "f", "true", 0.75)]


@pytest.mark.parametrize("chance", ["", "0.5::"])
def test_impossible_evidence_names_the_observation_and_its_time(refusal, chance):
    text = f"initiatedAt(f, T) :- happensAt(e, T). {chance}happensAt(e, 1).\nevidence(holdsAt(f, 3)).\n"
    message = refusal(text + "evidence(holdsAt(f, 7), false).")
    assert "k.pl:3:1: error: impossible evidence at time 7: holdsAt(f=true,T) is false" in message


def test_filtering_soft_evidence_comes_back_from_far_below_the_smallest_float():
    table = pd.DataFrame({"time": range(4), "coin=bad": [1e-200, 1e-200, 1, 1], "coin=good": [1, 1, 1, 0]})
    result = ec.run(ec.parse("0.5::initially(coin=good); 0.5::initially(coin=bad)."), likelihoods=table, mode="filter")
    assert result.query("value == 'bad'").iloc[-1].tolist() == [3, "coin", "bad", 1]
