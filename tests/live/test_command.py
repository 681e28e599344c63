"""`ec watch` on standard input and on a growing file."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from live.streams import LAMP, assert_same

import ec

TIMER = LAMP + "expires(lamp, 1.5 s).\n"


def table(text):
    return pd.read_csv(io.StringIO(text), dtype={"value": "str"})


def test_its_output_is_that_of_run_in_filter_mode(cli, shared, written):
    workload = shared / "workloads"
    events = subprocess.run(
        [sys.executable, workload / "stream.py", "small", "900", "1"], capture_output=True, text=True
    )
    batch = cli("run", workload / "small.pl", written("e.csv", events.stdout), "--mode", "filter", "--format", "csv")
    live = cli("watch", workload / "small.pl", "--format", "csv", input=events.stdout)
    assert (live.exit_code, live.stderr) == (0, "")
    assert_same(table(live.stdout), table(batch.stdout), exactly=True)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffProbability;Event;Timestamp\r\n0,5;at(a, 2);3\r\n;;\r\n50%;at(a, 4);7",
        "time,event,probability\r3,at(a,2),0.5\r7,at(a,4),0.5\r",
        "An export\n\ntime,event,probability\n3,at(a,2),0.5\ntime,event,probability\n7, at(a,4) ,.5\n",
        'time\tevent\tprobability\tX\n3\t"at(a, X)"\t0.5\t2\n7\tat(a, X)\t0.5\t4\n7\tat(a, X)\t0.5\t4\n',
    ],
)
def test_tables_as_people_save_them(cli, written, text):
    knowledge = written("k.pl", "initiatedAt(far, T) :- happensAt(at(a, X), T), X > 1.")
    result = cli("watch", knowledge, "--format", "csv", input=text)
    assert result.stdout == "time,fluent,value,probability\n4,far,true,0.5\n8,far,true,0.75\n"


def test_a_malformed_line_is_reported_and_the_rest_goes_on(cli, written, tmp_path):
    knowledge = written("k.pl", LAMP + "initiatedAt(fast, T) :- happensAt(pulse(X), T), X > 100.")
    bad = [b"x,on(x),1", b"2,on(,1", b"2,on(x),7", b"2,,1", b"2,on(X),1", b"2,\xff,1", b'2,"on(x),1', b"2,e,1,9"]
    bad += [
        b"2024-01-01,on(x),1",
        b"-1,on(x),1",
        b"2,on(x),nan",
        b"2," + b"a" * 200_000,
        b"2,pulse(1e999),1",
        b"2,a\0,1",
    ]
    lines = [b"time,event,probability", b"1,on(x),1", *bad, b"3,pulse(high),1", b"4,pulse(120),1", b"5,off(x),1"]
    result = cli("watch", knowledge, "--format", "csv", "--state", tmp_path / "state", input=b"\n".join(lines))
    assert result.exit_code == 0
    assert result.stdout.split()[1:] == ["2,lamp,true,1", "5,fast,true,1", "6,lamp,true,0"]
    for number in range(3, 3 + len(bad)):
        assert f"<stdin>:{number}: warning: skipped: " in result.stderr
    assert "3,pulse(high): high is not a number" in result.stderr
    assert f"3 taken, {len(bad) + 1} skipped" in result.stderr
    assert len(pd.read_csv(tmp_path / "state/refused.csv")) == len(bad) + 1
    assert list(pd.read_csv(tmp_path / "state/events.csv").time) == [1, 4, 5]


@pytest.mark.parametrize(
    ("knowledge", "text", "message"),
    [
        (LAMP, "1,on(x)\n", "no header"),
        (LAMP, "when,what\n", "no header"),
        (LAMP, "time,event,probabilty\n1,on(x),0.5\n", "did you mean probability"),
        (LAMP, "time,sensor,value,probability\n1,x,ON,0.5\n", "a sensor log cannot have"),
        (LAMP, "time,event\nsoon,on(x)\n", "none of the rows"),
        ("initiatedAt(f, T) :- ", "time,event\n", "k.pl:1"),
        ("initiatedAt(f, T) :- not holdsAt(f, T).", "time,event\n2024-01-01,e\n", "needs a clock"),
    ],
)
def test_what_cannot_be_run_at_all(cli, written, knowledge, text, message):
    result = cli("watch", written("k.pl", knowledge), input=text)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize("words", [[], ["k.pl", "--rules", "r.pl"], ["k.pl", "--publish"], ["k.pl", "--out", "k.pl"]])
def test_wrong_calls(cli, words):
    assert cli("watch", *words).exit_code == 2


def test_formats_and_no_events(cli, written):
    knowledge, events = (
        written("k.pl", "initiatedAt(F=true, T) :- happensAt(set(F), T)."),
        "time,event\n1,set('=1+1')\n",
    )
    row = {"time": 2, "fluent": "=1+1", "value": "true", "probability": 1}
    assert json.loads(cli("watch", knowledge, "--format", "json", input=events).stdout) == [row]
    assert json.loads(cli("watch", knowledge, "--format", "jsonl", input=events).stdout) == row
    assert cli("watch", knowledge, "--format", "csv", input=events).stdout.endswith("2,'=1+1,true,1\n")
    assert cli("watch", knowledge, input=events).stdout.split()[4:] == ["2", "=1+1", "true", "1"]
    assert cli("watch", knowledge, "--format", "json", input="").stdout == "[]\n"
    assert cli("watch", knowledge, "--format", "csv", input="time,event\n").stdout == "time,fluent,value,probability\n"


def test_episodes_are_apart(cli, written, tmp_path):
    words = "watch", written("k.pl", LAMP), "--format", "csv", "--state", tmp_path / "state"
    first = cli(*words, input="episode,time,event,probability\n../a,900,on(x),0.5\nb,1,on(x),0.5\n")
    second = cli(*words, input="episode,time,event,probability\n../a,901,on(x),0.5\n")
    assert first.stdout.split() == [
        "episode,time,fluent,value,probability",
        "../a,901,lamp,true,0.5",
        "b,2,lamp,true,0.5",
    ]
    assert second.stdout.split()[1:] == ["../a,902,lamp,true,0.75"]


def test_cells_from_python_mean_what_they_do_in_a_table():
    rows = {"time": [1, 2, 3], "event": ["on(x)", "lamp", "on(x)"], "probability": [0.5, None, 0.25]}
    events = pd.DataFrame(rows | {"evidence": [None, "false", None], "likelihood": float("nan")})
    monitor = ec.Monitor(ec.parse(LAMP))
    answers = [answer for row in events.to_dict("records") for answer in monitor.push(**row)]
    assert_same(answers, ec.run(ec.parse(LAMP), events, mode="filter"))
    assert monitor.current() == {("lamp", "true"): 0.25}
    for wrong in [{"event": ("on", "x")}, {"probability": "likely"}, {"evidence": "maybe"}, {"substep": 0.5}]:
        with pytest.raises(ec.InputError, match="is not"):
            monitor.push(**{"time": 5, "event": "on(x)"} | wrong)


def test_an_accent_is_the_same_however_it_is_saved():
    monitor = ec.Monitor(ec.parse("initiatedAt(cooking, T) :- happensAt(on('k\u00fcche'), T)."))
    assert monitor.push_reading(1, "ku\u0308che", "ON") == [(2, "cooking", "true", 1)]
    with pytest.raises(ec.InputError, match="value is missing"):
        monitor.push_reading(2, "hall", None)


def test_a_late_event_revises_and_a_later_one_is_counted(caplog):
    monitor = ec.Monitor(ec.parse(LAMP), lateness=10)
    assert monitor.push(20, "on(x)") == [(21, "lamp", "true", 1)]
    assert monitor.push(10, "on(x)") == [(11, "lamp", "true", 1)]
    assert monitor.push(15, "off(x)", 0.25) == [(16, "lamp", "true", 0.75)]
    assert monitor.push(15, "on(x)") == [(16, "lamp", "true", 1)]
    assert monitor.push(15, "on(x)") == monitor.push(9, "on(x)") == []
    assert monitor.counts == {"taken": 4, "repeated": 1, "late": 1}
    assert "too late to be used: 9,on(x)" in caplog.text


def test_what_silence_brought_is_revised_however_long_it_was():
    monitor = ec.Monitor(ec.parse(LAMP + "expires(lamp, 1 h, renewed)."), lateness="1 min")
    monitor.push("2024-01-01 08:00", "on(x)")
    assert monitor.advance("2024-01-01 12:00") == [(pd.Timestamp("2024-01-01 09:00"), "lamp", "true", 0)]
    revised = [(f"{time:%H:%M}", chance) for time, *_, chance in monitor.push("2024-01-01 08:30", "on(x)")]
    assert revised == [("09:00", 1), ("09:30", 0)]


def test_time_passes_before_the_first_event():
    monitor = ec.Monitor(ec.parse(LAMP + "initially(lamp). expires(lamp, 1 h)."))
    monitor.get_ready("2024-01-01 08:00")
    answers = monitor.advance("2024-01-01 08:00") + monitor.advance("2024-01-01 10:00")
    assert [(time.hour, chance) for time, *_, chance in answers] == [(8, 1), (9, 0)]
    answers += monitor.push_reading("2024-01-01 11:00", "y", "ON")
    assert [(row.time.hour, row.probability) for row in ec.answer_table(answers).itertuples()] == [
        (8, 0),
        (9, 0),
        (11, 1),
    ]


def test_a_stamp_from_the_far_future_does_not_make_the_rest_late():
    monitor = ec.Monitor(ec.parse(LAMP))
    monitor.push("2024-01-01 08:00", "on(x)")
    with pytest.raises(ec.InputError, match="in the future"):
        monitor.push("2204-01-01 08:01", "on(x)")
    assert monitor.push("2024-01-01 08:02", "off(x)")


def test_local_stamps_through_the_repeated_hour():
    monitor = ec.Monitor(ec.parse(LAMP + "expires(lamp, 45 min)."), tz="Europe/Berlin")
    answers = [
        monitor.push(f"2024-10-27 {time}", event)
        for time, event in [("02:40", "on(x)"), ("02:10", "e"), ("02:30", "e")]
    ]
    assert answers[1:] == [[], [(pd.Timestamp("2024-10-27 02:25"), "lamp", "true", 0)]]
    assert not monitor.counts["late"]


def test_an_offset_that_changes_shows_the_zone():
    monitor = ec.Monitor(ec.parse("holdsAt(night, T) :- timeOfDay(22:00, 6:00, T)."))
    answers = monitor.push("2024-03-30T12:00+01:00", "e") + monitor.push("2024-03-31T12:00+02:00", "e")
    assert [answer.time.isoformat() for answer in answers] == ["2024-03-30T22:00:00+01:00", "2024-03-31T06:00:00+02:00"]


def test_impossible_evidence_is_reported_and_the_rest_goes_on(cli, written):
    events = "time,event,probability,evidence\n1,on(x),0.5,\n2,off(x),1,\n3,lamp,,true\n5,on(x),0.5,\n"
    result = cli("watch", written("k.pl", LAMP), "--format", "csv", input=events)
    assert "impossible evidence at time 3" in result.stderr
    assert result.stdout.endswith("6,lamp,true,0.5\n")


def test_answers_come_at_once_and_deadlines_fire_in_silence(watching, written):
    watch = watching(written("k.pl", TIMER))
    watch.send("time,sensor,value\n2020-02-02 10:00:00,x,ON\n")
    watch.wait_for("2020-02-02T10:00:00,lamp,true,1")
    watch.wait_for("2020-02-02T10:00:01.500000,lamp,true,0")
    assert watch.stop("end") == 0


def test_a_growing_file_that_is_rotated(watching, written, tmp_path):
    log = written("log.csv", "time,event\n1,on(x)\n2,of")
    watch = watching(written("k.pl", LAMP + "expires(lamp, 50)."), "--follow", log, "--tick", "20 ms")
    watch.wait_for("2,lamp,true,1")
    with log.open("a") as file:
        file.write("f(x)\n")
    watch.wait_for("3,lamp,true,0")
    log.rename(tmp_path / "old.csv")
    written("log.csv", "time,event\n1000,on(x)\n")
    watch.wait_for("1051,lamp,true,0")
    assert watch.stop() == 0
    assert watch.err == []
