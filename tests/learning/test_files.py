"""The files that `ec learn` reads and writes."""

from pathlib import Path

import pytest

import ec

SEEN = "episode,time,event,evidence\n1,0,a,true\n2,0,a,true\n3,0,a,true\n4,0,a,false\n"
WAKING = "t(_)::initiatedAt(awake, T) :- happensAt(alarm, T).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("seen.csv").write_text(SEEN)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize(
    ("before", "weight", "after"),
    [
        ("% t(0.5):: in a comment, für Ärzte\n\n  ", "t(0.5)", " ::  a.   /* t(_)::b. */\nnote('t(1)::x', t(2))."),
        ("\ufeff% saved on Windows\r\n", "t( _ )", "::a\r\n  ← true.\r\n\n% mixed\r\n"),
        ("(", "t((1/2))", ")::a."),
        ("((", "t(0.5)", ")) :: a."),
        ("(1/16)::b; ", "t(_)", "::a; (1/16)::c."),
    ],
)
def test_only_the_weight_changes(cli, before, weight, after):
    result = cli("learn", write("model.pl", before + weight + after), "seen.csv", "--out", "learned.pl")
    assert result.exit_code == 0
    assert Path("learned.pl").read_bytes() == f"{before}0.75{after}".encode()


def test_a_failure_leaves_the_file_and_success_may_replace_it(cli):
    write("model.pl", "t(_)::a.\n")
    assert cli("learn", "model.pl", write("bad.csv", SEEN + "1,0,a,false\n"), "--out", "model.pl").exit_code == 1
    assert cli("learn", "model.pl", "seen.csv", "--out", "seen.csv").exit_code == 1
    assert (Path("model.pl").read_text(), Path("seen.csv").read_text()) == ("t(_)::a.\n", SEEN)
    assert cli("learn", "model.pl", "seen.csv", "--out", "model.pl").exit_code == 0
    assert Path("model.pl").read_text() == "0.75::a.\n"


@pytest.mark.parametrize("out", ["rules/learned.pl", "elsewhere/learned.pl", "rules/model.pl"])
def test_included_files_are_still_found_and_never_changed(out):
    write("rules/model.pl", ":- include(middle), use_module(library(lists)).\n:- include('fixed.pl').\nquery(both).\n")
    write("rules/middle.pl", ":- consult('weights.pl').\nboth :- a, b.\n")
    write("rules/fixed.pl", "0.5::b.\n")
    write("rules/weights.pl", "t(0.1)::a.\n")
    ec.learn("rules/model.pl", "seen.csv", out=out)
    assert ec.run(out)["probability"].tolist() == pytest.approx([0.375])
    assert Path("rules/weights.pl").read_text() == "t(0.1)::a.\n"


def test_extra_knowledge_is_saved_beside_the_file(cli):
    extra = write("extra.pl", "t(_)::a.\n")
    result = cli("learn", write("model.pl", "query(a).\n"), "seen.csv", "--knowledge", extra, "--out", "new.pl")
    assert "new.extra.pl" in result.stderr
    assert cli("learn", "model.pl", "seen.csv", "--knowledge", extra, "--out", extra).exit_code == 1
    assert Path("new.extra.pl").read_text() == "0.75::a.\n"


def test_examples_in_problogs_layout():
    examples = [f"happensAt(alarm, 0). evidence(holdsAt(awake, 1), {truth}).\n" for truth in ("true", "false", "true")]
    examples += ["happensAt(alarm, 7).\nevidence(holdsAt(awake=true, 9)).\nevidence(\\+ a).\n"]
    table = ec.learn(write("model.pl", WAKING + "t(_)::a."), write("examples.pl", "-----\n".join(examples) + "---\n"))
    assert table["weight"].tolist() == pytest.approx([0.75, 0])


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", "time,event,evidence\n0,alarm,\n1,awake,{}\n"),
        ("pl", "happensAt(alarm, 0). evidence(holdsAt(awake, 1), {})."),
    ],
)
def test_a_file_for_each_example(cli, suffix, text):
    files = [write(f"night{n}.{suffix}", text.format(str(n > 0).lower())) for n in range(4)]
    assert ec.learn(write("model.pl", WAKING), files)["weight"][0] == pytest.approx(0.75)
    assert "impossible evidence" in cli("learn", "model.pl", *files, "--together").stderr


def test_inputs_and_observations_in_two_files_are_one_recording():
    inputs = write("inputs.csv", "time,event\n0,alarm\n2,alarm\n4,alarm\n")
    seen = write("labels.csv", "time,event,evidence\n1,awake,false\n3,awake,false\n5,awake,true\n")
    assert ec.learn(write("model.pl", WAKING), [inputs, seen])["weight"][0] == pytest.approx(1 / 3)


def test_a_rule_in_one_example_is_refused():
    examples = write("examples.pl", "evidence(a).\n---\nresident(x).\nevidence(a, false).\n")
    with pytest.raises(ec.InputError, match=r"examples.pl:3:1: error: an episode can hold only"):
        ec.learn(write("model.pl", "t(_)::a."), examples)


def test_a_file_that_the_first_release_learned_still_runs():
    learned = Path(__file__).with_name("released") / "learned.pl"
    both = ec.parse("happensAt(kinect_sitting, 0). happensAt(wwu_sitting, 0).")
    assert ec.run([learned, both], queries="holdsAt(sitting, 1)").probability.item() == pytest.approx(1 - 0.2 * 0.3)
