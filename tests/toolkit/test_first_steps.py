"""The mistakes of someone who writes a first knowledge file, and what each command then says."""

from pathlib import Path

import pandas as pd
import pytest

import ec

EXAMPLE = Path(__file__).parents[2] / "examples/occupancy"
ROOM = EXAMPLE / "room.csv"
RULE = "initiatedAt(f, T) :- happensAt(a, T).\n"


def rule(body):
    return f"initiatedAt(f, T) :- {body}.\n"


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def test_room_occupancy_meets_its_expectations(cli):
    result = cli("check", EXAMPLE / "occupancy.pl", ROOM)
    assert (result.exit_code, result.stderr) == (0, "No errors or warnings. Expectations met: 4 of 4.\n")


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        (rule("happensAt(on(door), T) and happensAt(on(motion), T)"), "write ',' for 'and'"),
        (rule("happensAt(on(door), T) or happensAt(on(motion), T)"), "write ';' for 'or'"),
        ("initiatedAt(f, T) if happensAt(on(door), T).", "write ':-'"),
        ("p(X) :- X => 20.", "write >="),
        ("p(X) :- X <= 20.", "write =<"),
        ("p(X) :- X != 20.", "write \\="),
        ("p(X) :- X <> 20.", "write \\="),
        ("p(X) :- 20 < X < 25.", "two comparisons"),
        ("p(X) :- X > 20 C.", "no unit"),
        ("p :- 22 > 21,5. query(p).", "with a point"),
        ("# a comment", "with %"),
        ("?- holdsAt(f, T).", "query("),
        (rule("happensAt(on(\u2018door\u2019), T)"), "straight quotes"),
        (rule("happensAt(on(binary_sensor.door), T)"), "single quotes"),
        (rule("happensAt(on(front door), T)"), "single quotes"),
        (rule("happensAt (on(door), T)"), "no space"),
        (rule("timeOfDay(10pm, 6am, T)"), "22:30"),
        ("query(holdsAt(f, 2025-03-03 09:00)).", "in quotes"),
        ("90%::initially(f).", "0.9 for 90%"),
        ("0,9::initially(f).", "like 0.9"),
        (".9::initially(f).", "like 0.9"),
        ("0.9:initially(f).", "two colons"),
        ("0.9 initially(f).", "two colons"),
        ("expires(f, 10 m).", "ms, s, min, h"),
        ("expires(f, 1 h 30 min).", "1 h + 30 min"),
        ("expires(f, 1:30).\n" + rule("happensAt(on(door), T)"), "90 min"),
        ("expires(f, '5 min').\n" + rule("happensAt(on(door), T)"), "no quotes"),
        ("expires(f, -5).\n" + rule("happensAt(on(door), T)"), "above 0"),
        ("expires(f, 5 min, renew).\n" + rule("happensAt(on(door), T)"), "write renewed"),
    ],
)
def test_a_habit_from_elsewhere_gets_one_error_that_says_what_to_write(text, hint, written):
    found = ec.check(written("k.pl", text), ROOM).query("severity == 'error'")
    assert (found["line"].tolist(), Path(found["file"].iloc[0]).name) == ([1], "k.pl")
    assert hint in found["hint"].iloc[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (rule("happensAt(on(door), T), weekday(Tuesday, T)"), "write tuesday"),
        (rule("happensAt(on(door), T), during('2025-03-03', '2025-03-03', T)"), "not including"),
        (rule("happensAt(on(door), T), during('2025-03-04', '2025-03-03 10:00', T)"), "not including"),
        (rule("happensAt(on(door), T), timeOfDay(8:00, 8:00, T)"), "not including"),
        (rule("S \\= door, happensAt(on(S), T)"), "S is tested before"),
        (rule("not happensAt(off(S), T), happensAt(on(S), T)"), "S is tested before"),
        ("initiatedAt(not f, T) :- happensAt(on(door), T).", "terminatedAt"),
    ],
)
def test_a_rule_that_does_not_mean_what_it_seems_to_gets_a_warning(text, words, written):
    [finding] = ec.check(written("k.pl", text), ROOM).itertuples()
    assert finding.severity == "warning"
    assert words in finding.message + finding.hint


def test_a_helper_may_test_its_arguments_first():
    text = "other(S, T) :- S \\= door, happensAt(on(S), T).\n" + rule("other(motion, T)")
    assert ec.check(ec.parse(text), ROOM).empty


@pytest.mark.parametrize("command", ["run", "intervals", "learn", "export", "explain"])
def test_every_command_warns_of_misspelt_rules_and_observations(command, cli, written):
    text = "t(0.5)::initiatedAt(awake, T) :- happensAt(alarm, T).\nterminatedAt(awake, T) :- happensAt(alram, T)."
    events = written("e.csv", "time,event,evidence\n0,alarm,\n1,awake,true\n2,awkae,false\n")
    result = cli(command, written("k.pl", text), events, *["--query", "awake"] * (command == "explain"))
    assert result.exit_code == 0
    assert "did you mean alarm?" in result.stderr
    assert (
        "e.csv:4: warning: awkae is observed, but nothing can make it true\n  hint: did you mean awake?"
        in result.stderr
    )


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ('3,"holdsAt(f, 3)",false', "name just the fluent"),
        ('3,"happensAt(a, 3)",', "name just the event"),
        ("3,0.5::a,", "probability column"),
        ("3,not f,true", "write false"),
        ("-3,a,", "count from 0"),
    ],
)
def test_a_row_that_is_no_event_is_refused_at_its_line(row, words, written):
    with pytest.raises(ec.InputError, match=f"(?s)e.csv:3: .*{words}"):
        ec.run(ec.parse(RULE), written("e.csv", f"time,event,evidence\n1,a,\n{row}\n"))


@pytest.mark.parametrize("cells", [("1", "80"), ("1%", "80%")])
def test_a_column_of_percentages(cells, written):
    events = written("e.csv", "time,event,Probability (%)\n1,a,{}\n2,a,{}\n".format(*cells))
    assert ec.run(ec.parse(RULE), events)["probability"].tolist() == pytest.approx([0.01, 0.802])


def test_percentages_that_may_be_probabilities_are_refused(written):
    with pytest.raises(ec.InputError, match="named as a percentage"):
        ec.run(ec.parse(RULE), written("e.csv", "time,event,Probability (%)\n1,a,0.8\n"))


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["run", ROOM, EXAMPLE / "occupancy.pl"], 1, "name the .pl file first"),
        (["run", EXAMPLE / "occupancy.pl"], 0, "there are no events"),
        (["run", EXAMPLE / "occupancy.pl", ROOM, "--until", "2025-03-03 09:00"], 0, "never shorter"),
        (["run", EXAMPLE / "occupancy.pl", ROOM, "--query", "not occupied"], 1, "not one fluent"),
        (["explain", EXAMPLE / "occupancy.pl", ROOM, "--query", "occupied", "--at", "09:00"], 1, "--at: error"),
    ],
)
def test_a_mistaken_call_is_named(words, code, said, cli):
    result = cli(*words)
    assert result.exit_code == code
    assert said in result.stderr


def test_a_log_given_as_knowledge_does_not_fill_the_screen(cli, written):
    stamps = pd.date_range("2025-03-03", periods=500, freq="min")
    result = cli("run", written("log.txt", "".join(f"{stamp} M01 ON\n" for stamp in stamps)))
    assert (result.exit_code, result.stderr.count("error:")) == (1, 10)


@pytest.mark.parametrize("time", ["", "nan", "now"])
def test_a_time_that_is_none_is_refused(time):
    knowledge = EXAMPLE / "occupancy.pl"
    with pytest.raises(ec.InputError, match="--at: error: cannot read a time"):
        ec.explain(knowledge, ROOM, query="occupied", at=time)
    with pytest.raises(ec.InputError, match="cannot read a time"):
        ec.run(knowledge, ROOM, queries=f"holdsAt(occupied, '{time}')")


def test_likelihoods_need_times():
    with pytest.raises(ec.InputError, match="no time column"):
        ec.run(ec.parse(RULE), pd.DataFrame({"time": [1], "event": "a"}), likelihoods=pd.DataFrame({"f": [2.0]}))
