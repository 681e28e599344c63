import pytest

from ec import InputError
from ec.readers import read_labels


def minutes(labels):
    return [(start.minute, end.minute, activity) for start, end, activity in labels.itertuples(index=False)]


def casas(*tails, separator=" "):
    return "".join(
        separator.join(["2011-06-15", f"01:0{k}:00", "M1", "ON", tail]) + "\n" for k, tail in enumerate(tails)
    )


def test_marks_may_overlap_and_be_replayed(write):
    text = casas("Sleep begin", "Bed to toilet begin", "", "Sleep end", "Bed to toilet end")
    expected = [(0, 3, "Sleep"), (1, 4, "Bed to toilet")]
    backwards = "\n".join(text.splitlines()[::-1])
    for form in (text, text + text, backwards):
        assert minutes(read_labels(write(form), strict=True)) == expected


def test_marks_in_csv(write):
    text = casas('Sleep="begin"', "Sleep", 'Sleep="end"', "Toilet", separator=",")
    assert minutes(read_labels(write(text))) == [(0, 2, "Sleep"), (3, 3, "Toilet")]


def test_a_label_on_each_line(write):
    text = casas("Sleep", "Sleep", "Other_Activity", "Sleep", "Cook", "Cook")
    assert minutes(read_labels(write(text))) == [(0, 1, "Sleep"), (3, 3, "Sleep"), (4, 5, "Cook")]


def test_a_mark_alone_is_listed(write, caplog):
    assert minutes(read_labels(write(casas("Sleep begin", "Cook begin", "Cook end")))) == [(1, 2, "Cook")]
    assert "line 1: 'Sleep begin' has no matching" in caplog.text


def test_a_table_from_a_spreadsheet(write):
    table = (
        "Diary\n\nLabel;From;To\nsleep;12/03/2024 22:01;13/03/2024 06:02\n;;\nnap;12/03/2024 14:03;12/03/2024 14:04\n"
    )
    labels = read_labels(write(table))
    assert minutes(labels) == [(3, 4, "nap"), (1, 2, "sleep")]
    assert set(labels.start.dt.month) == {3}


def test_a_diary_with_one_date_and_two_times(write):
    labels = read_labels(write("date,start,end,activity\n2024-03-12,22:00,6:30,sleep\n"))
    assert str(labels.end[0]) == "2024-03-13 06:30:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,sensor,value\n1,a,ON\n", "no activity labels"),
        (casas("", ""), "no activity labels"),
        ("start,end,activity\n5,3,nap\n", "log.csv:2: .*before its start"),
        ("start,activity\n5,nap\n", "no end column"),
    ],
)
def test_refusals(text, cause, write):
    with pytest.raises(InputError, match=cause):
        read_labels(write(text))


@pytest.mark.parametrize(
    ("name", "count"), [("kyoto1/log.txt", 502), ("kyoto2/log.txt", 120), ("aras_a/labels.csv", 1208)]
)
def test_real_labels(name, count, shared):
    assert len(read_labels(shared / "data/homes" / name)) == count
