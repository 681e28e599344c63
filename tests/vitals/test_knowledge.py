"""Learning, the published method, and that an edit to the model or the knowledge changes the answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ec
from fault import vitals
from fault.vitals import series


@pytest.fixture
def spiked(record):
    record.loc[100, "HR"] *= 1.8
    return record


def said(*arguments, **options):
    return vitals.check(*arguments, **options)[["signal", "verdict"]].to_numpy().tolist()


def edited(model, starting, instead=""):
    lines = model.read_text().splitlines()
    assert any(line.startswith(starting) for line in lines)
    return ec.parse("\n".join([*(line for line in lines if not line.startswith(starting)), instead]), "model.pl")


def vouched(model):
    return {signal for signal, _, _ in model.facts("regression", 3)}


def test_companions_are_the_signals_that_move_together(model):
    assert vouched(ec.load(model)) == {"hr", "pulse", "abpsys", "abpdias", "abpmean"}


def test_different_quantities_never_vouch_for_each_other(record):
    assert "resp" not in vouched(vitals.learn(record.assign(RESP=record["HR"] / 4)))


def test_zeros_and_spikes_are_not_learned_from(patient):
    record = patient(600, seed=0)
    record.loc[100:300, "PULSE"] = 0
    record.loc[::15, "HR"] *= 1.6
    model = vitals.learn(record)
    assert dict(model.facts("usual", 2))["pulse"] == pytest.approx(75, abs=5)
    assert {terms[1][1] for signal, terms, _ in model.facts("regression", 3) if signal == "hr"}.pop() == pytest.approx(
        1, abs=0.005
    )


def test_too_short_a_record_is_refused(record):
    with pytest.raises(ec.InputError, match="30 readings"):
        vitals.learn(record[:10])


def test_names_match_in_any_case_and_come_back_as_written(spiked, model):
    renamed = spiked.rename(columns={"HR": "Heart Rate (bpm)", "PULSE": "pulse", "SpO2": "SpO₂"})
    assert said(renamed, model) == [["Heart Rate (bpm)", "fault"]]


def test_unlisted_signals_with_awkward_names(spiked, patient):
    names = {"HR": "left 'wrist'). halt", "PULSE": "2nd, ünit"}
    model = vitals.learn(patient(600, seed=0).rename(columns=names))
    spiked.loc[150:152, ["HR", "PULSE"]] *= 2
    assert said(spiked.rename(columns=names), model) == [
        [names["HR"], "fault"],
        *[[name, "alarm"] for name in names.values()] * 3,
    ]


def test_a_companion_absent_from_the_record_cannot_vouch(spiked, model, caplog):
    assert said(spiked.drop(columns="PULSE"), model) == [["HR", "alarm"]]
    assert "not in the record: pulse" in caplog.text


def test_deleting_a_companion_turns_a_fault_into_an_alarm(spiked, model):
    assert said(spiked, edited(model, "companion(hr, pulse")) == [["HR", "alarm"]]


def test_editing_a_regression_changes_the_expected_value(spiked, model):
    changed = edited(model, "regression(hr,", "regression(hr, [1.02*pulse], tolerance(0.1, 0.1)).")
    assert vitals.check(spiked, changed)["expected"].item() == pytest.approx(1.02 * spiked["PULSE"][100])


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("name", ["spo2", "'SpO2'", "oxygen_saturation"])
def test_a_clinician_changes_a_normal_range(record, model, method, name):
    record.loc[100, "SpO2"] = 92
    assert said(record, model, method=method) == []
    stricter = ec.parse(f"normal_range({name}, 94-100).", "mine.pl")
    assert ["SpO2", "alarm"] in said(record, model, method=method, knowledge=[stricter])


def test_a_weight_changes_the_verdict(spiked, model):
    never = ec.parse("starts(spike, 0). starts(drift, 0).", "mine.pl")
    assert said(spiked, model, knowledge=[never]) == [["HR", "alarm"]]


def test_a_rule_of_ones_own_adds_a_verdict(spiked, model):
    rule = ec.parse("holdsAt(verdict(resp)=alarm(look_too), T) :- high(hr, T).", "mine.pl")
    assert vitals.check(spiked, model, knowledge=[rule])["reason"].tolist() == ["spike", "look_too"]


@pytest.mark.parametrize(
    "text",
    [
        "normal_range(hr, 60, 100).",
        "normal_range(HR, 60-100).",
        "normal_range(hr, 100-60).",
        "alarm_above(low).",
        "regression(hr, [pulse], tolerance(0.1, 0.1)).",
        "regression(hr, [1*pulse], 0.1).",
    ],
)
def test_a_mistaken_edit_is_refused_with_its_line(record, model, text):
    with pytest.raises(ec.InputError, match=r"mine\.pl:2"):
        vitals.check(record, model, knowledge=[ec.parse(f"\n{text}", "mine.pl")])


def test_a_model_needs_its_version(record, model):
    with pytest.raises(ec.InputError, match="another version"):
        vitals.check(record, edited(model, "vitals_model", "vitals_model(99)."))
    with pytest.raises(ec.InputError, match="not a vital-signs model"):
        vitals.check(record, ec.parse("a.", "other.pl"))


def test_the_paper_splits_abnormal_rows_at_its_gap(record, model):
    record.loc[100, ["HR", "PULSE"]] = 130, 120
    record.loc[101, ["HR", "PULSE"]] = 140, 120
    record.loc[102, ["HR", "PULSE"]] = 100, 70  # far apart, but the tree finds it normal

    def on_heart_rate(*knowledge):
        found = vitals.check(record, model, method="paper", knowledge=knowledge)
        return found["verdict"][found["signal"] == "HR"].tolist()

    assert on_heart_rate() == ["alarm", "fault"]
    assert on_heart_rate(ec.parse("fault_gap(0.3).", "mine.pl")) == ["alarm", "alarm"]
    leaf = ec.parse("abnormal(hr, T) :- happensAt(value(hr, X), T), X > 99.", "mine.pl")
    assert on_heart_rate(leaf) == ["alarm", "fault", "fault"]


def test_the_paper_blames_a_healthy_companion(spiked, model):
    assert ["PULSE", "fault"] in said(spiked, model, method="paper")


@given(st.lists(st.one_of(st.just(np.nan), st.integers(1, 9)), max_size=40), st.sampled_from([1, 3, 7]))
def test_recent_medians_are_those_of_pandas(values, size):
    values = np.array(values, float)
    wanted = pd.Series(values).dropna().rolling(size, min_periods=1).quantile(0.5, interpolation="lower")
    np.testing.assert_array_equal(series.recent_median(values, size), wanted.reindex(range(len(values))))
