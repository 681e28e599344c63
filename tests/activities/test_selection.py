import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import ec
from adl.activities.examples import read_examples
from adl.selection import advise, learn_tree, rank, select
from adl.selection.clustering import merge_order, neighbours
from adl.selection.trials import Reduction, Trials
from adl.simulation import simulate
from ec.readers import read_log, read_sensors


@pytest.fixture(scope="module")
def dense():
    return simulate(days=5, seed=1, layout="dense")


def pairs(matrix, sensors):
    names = sensors["sensor"].to_numpy()
    return {frozenset(names[[left, right]]) for left, right in zip(*np.nonzero(matrix), strict=True)}


def test_the_sensors_share_out_the_information_of_the_events(routine):
    ranked, examples = rank(*routine[:2]), read_examples(*routine[:2])
    events = examples["sensor"].astype("str") + examples["value"].astype("str")
    assert ranked["information"].sum() * np.log(2) == pytest.approx(mutual_info_score(events, examples["activity"]))
    assert ranked["sensor"].iloc[-1] == "attic"


def test_neighbours_by_position_or_else_by_succession(routine):
    log, sensors = read_log(routine[0]), read_sensors(routine[2])
    placed = sensors.assign(x=[0, 1, 10, 11, 20, 21], y=0)
    expected = [{"bed", "stove"}, {"twin", "tap"}, {"hall", "attic"}]
    assert pairs(neighbours(log, placed), sensors) == set(map(frozenset, expected))
    by_succession = pairs(neighbours(log, sensors), sensors)
    assert {"stove", "twin"} in by_succession
    assert {"bed", "tap"} not in by_succession


def test_the_merge_that_loses_least_comes_first(routine):
    merges = merge_order(read_examples(*routine[:2]), routine[2], ~np.eye(6, dtype=bool))
    assert merges[0] == (["stove"], ["twin"])
    assert len(merges) == 5


def test_dropping_hard_events_is_no_gain_by_default(routine):
    examples, only_bed = read_examples(*routine[:2]), Reduction(["stove", "twin", "tap", "hall", "attic"])
    assert Trials(examples, as_paper=True).score(only_bed).accuracy == 1
    assert Trials(examples, as_paper=False).score(only_bed).accuracy < 0.2


def test_the_table_gives_the_log_that_was_scored(routine):
    log, labels, home = routine
    selection = select(log, labels, home=home, only="merging", checks=["hmm"])
    assert selection.sensors.set_index("sensor")["merge_into"].dropna().to_dict() == dict.fromkeys(
        ["stove", "twin"], "stove_group"
    )
    scored = Reduction((), dict.fromkeys(["stove", "twin"], "stove_group")).applied(read_examples(log, labels))
    columns = ["time", "sensor", "value"]
    assert read_log(log, home=selection.sensors)[columns].to_numpy().tolist() == scored[columns].to_numpy().tolist()
    again = select(log, labels, home=selection.sensors, keep=["stove_group"], tolerance=1, checks=())
    assert set(read_log(log, home=again.sensors)["sensor"]) == {"stove_group", "bed", "tap"}


def test_a_group_of_unlike_sensors_does_not_pass_for_one_of_them(routine):
    declared = read_sensors(routine[2]).assign(inverted=False, ignore=False, merge_into=None)
    groups = {"bed": "mixed", "hall": "mixed", "stove": "kitchen", "twin": "kitchen"}
    sensors = read_sensors(Reduction((), groups).table(declared)).set_index("sensor")[["kind", "room", "object"]]
    assert sensors.loc["mixed"].fillna("").tolist() == ["unknown", "unknown", ""]
    assert sensors.loc["kitchen"].fillna("").tolist() == ["motion", "kitchen", ""]


def test_barthel_items_are_kept_by_default_and_their_loss_is_told(routine):
    log, labels, home = routine
    careful, paper = (select(log, labels, home=home, method=m, tolerance=1, checks=()) for m in ("default", "paper"))
    assert "Barthel items lost: none" in careful.story()
    assert "grooming" in careful.sensors.set_index("sensor")["note"]["tap"]
    assert {"grooming", "mobility"} == set(paper.costs["name"][paper.costs["lost"]])


def test_the_cost_in_fault_coverage_is_told(dense):
    selection = select(dense.events, dense.labels, home=dense.sensors, only="removal", tolerance=1, stride=9, checks=())
    witnesses = selection.costs[selection.costs["about"] == "fault_witnesses"]
    assert witnesses["after"].sum() < witnesses["before"].sum()
    assert selection.sensors["vouches_for"].notna().any()


def test_other_commands_accept_the_result(cli, routine_files, tmp_path):
    log, labels, home = routine_files
    fewer, plot = tmp_path / "fewer.csv", tmp_path / "curve.svg"
    result = cli("sensors", "select", log, "--labels", labels, "--home", home, "--out", fewer, "--plot", plot)
    assert all(f"{method}: accuracy" in result.stderr for method in ("hmm", "naive-bayes", "crf"))
    assert "Sensors removed" in plot.read_text()
    ranked = cli("sensors", "rank", log, "--labels", labels, "--home", fewer, "--format", "csv")
    assert {"bed", "tap", "hall"} < set(pd.read_csv(io.StringIO(ranked.stdout))["sensor"])
    assert "attic" not in ranked.stdout
    assert cli("barthel", log, "--home", fewer).exit_code == 0


@pytest.mark.parametrize(
    ("kind", "traffic", "overlap", "value"),
    [
        ("contact", 0.1, 2, "low"),
        ("motion", 0.1, 0, "low"),
        ("motion", 0.1, 2, "medium"),
        ("contact", 1, 0, "medium"),
        ("motion", 1, 0, "medium"),
        ("contact", 3, 0, "medium"),
        ("motion", 3, 0, "high"),
    ],
)
def test_the_three_placement_rules(kind, traffic, overlap, value):
    facts = ec.parse(f"sensor(s, {kind}, hall). traffic(s, {traffic}). overlap(s, {overlap}).")
    assert [answer[1] for answer in ec.bundled("placement", [facts]).facts("value", 3)] == [value]


def test_area_and_overlap_are_estimated_from_the_log(dense):
    advice = advise(dense.events, home=dense.sensors).set_index("sensor")
    assert advice["area"]["kitchen_motion"] > advice["area"]["near_fridge"] > advice["area"]["fridge"] == 0
    assert advice["overlap"]["near_stove"] > 0


def test_the_tree_is_a_knowledge_file_that_gives_its_answers(dense):
    advice = advise(dense.events, dense.labels, home=dense.sensors)
    assert advice["measured"].value_counts().between(11, 12).all()
    planted = np.select([advice["kind"] != "motion", advice["movement"] == "high"], ["low", "high"], "medium")
    tree = learn_tree(advice.assign(measured=planted))
    assert tree.accuracy > 0.85
    assert (advise(dense.events, home=dense.sensors, knowledge=[ec.parse(tree.text)])["value"] == planted).all()
