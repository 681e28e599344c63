import pandas as pd
import pytest

from ec import InputError
from ec.readers import convert, read_events, read_labels, read_log

BERLIN = "Europe/Berlin"
AUTUMN = [f"2024-10-27 {clock}" for clock in ("01:50", "02:10", "02:50", "02:05", "02:40", "03:10")]


def log_of(*stamps):
    return pd.DataFrame({"time": stamps, "sensor": "s", "value": range(2, len(stamps) + 2)})


def iso(table):
    return [time.isoformat(" ", "minutes") for time in table.time]


def test_utc_needs_a_zone_only_where_it_matters():
    log = log_of("2024-07-01T21:30:00.000Z")
    with pytest.raises(InputError, match="--tz"):
        read_log(log)
    assert iso(read_log(log, tz=BERLIN)) == ["2024-07-01 23:30+02:00"]
    assert iso(convert(log).table) == iso(read_events(log)) == ["2024-07-01 21:30+00:00"]
    assert iso(read_log(read_log(log, tz="UTC"))) == ["2024-07-01 21:30+00:00"]


def test_offsets_speak_for_themselves():
    stamps = ["2024-03-31 01:30+01:00", "2024-03-31 03:30+02:00"]
    assert iso(read_log(log_of(*stamps))) == iso(read_log([log_of(stamp) for stamp in stamps])) == stamps
    assert iso(read_log(log_of("2024-03-31 01:30:00-0330"))) == ["2024-03-31 01:30-03:30"]


@pytest.mark.parametrize(("day", "hours"), [("2024-03-31", 23), ("2024-10-27", 25)])
def test_short_and_long_days(day, hours):
    times = read_log(log_of(f"{day} 00:00", f"{day} 24:00"), tz=BERLIN).time
    assert times[1] - times[0] == pd.Timedelta(hours=hours)


@pytest.mark.parametrize("direction", [1, -1])
def test_file_order_settles_the_repeated_hour(direction):
    log = read_log(log_of(*AUTUMN)[::direction], tz=BERLIN)
    assert log.number.is_monotonic_increasing
    assert [stamp[-6:] for stamp in iso(log)] == ["+02:00"] * 3 + ["+01:00"] * 3


def test_the_repeated_hour_in_a_file_grouped_by_sensor():
    log = read_log(pd.concat([log_of(*AUTUMN), log_of(*AUTUMN).assign(sensor="t")]), tz=BERLIN)
    assert log.number.tolist() == sorted([*range(2, 8)] * 2)


def test_local_stamps_are_written_back_as_they_were():
    assert iso(convert(log_of(*AUTUMN), tz=BERLIN).table) == AUTUMN


def test_a_repeated_hour_with_no_zone_is_pointed_out(caplog):
    read_log(log_of(*AUTUMN))
    assert "--tz" in caplog.text


def test_a_label_over_the_change_of_clocks():
    table = pd.DataFrame({"start": ["2024-10-27 02:50"], "end": ["2024-10-27 02:10"], "activity": ["toilet"]})
    label = read_labels(table, tz=BERLIN).iloc[0]
    assert label.end - label.start == pd.Timedelta(minutes=20)


def test_unix_time():
    assert iso(read_log(log_of(1719869400), tz=BERLIN)) == iso(read_log(log_of(1719869400000), tz=BERLIN))
    assert iso(read_log(log_of(1719869400.5), tz=BERLIN)) == ["2024-07-01 23:30+02:00"]
    assert read_log(log_of(1719869400)).time.tolist() == [1719869400]


@pytest.mark.parametrize(
    ("source", "tz", "cause"),
    [
        (log_of("2024-03-31 02:30"), BERLIN, "clocks skip"),
        (log_of("2024-03-01 02:30"), "berlin", "did you mean Europe/Berlin"),
        (log_of("2024-03-01 02:30", "2024-03-01 02:30Z"), None, "--tz"),
        ([log_of("2024-03-01 02:30"), log_of("2024-03-01 02:30Z")], None, "--tz"),
        ([log_of("2024-03-01 02:30"), log_of(7)], None, "whole numbers"),
    ],
)
def test_refusals(source, tz, cause):
    with pytest.raises(InputError, match=cause):
        read_log(source, tz=tz)


def test_a_header_that_says_utc(write):
    assert iso(read_log(write("Time (UTC),sensor,value\n2024-07-01 21:30,a,ON\n"), tz=BERLIN)) == [
        "2024-07-01 23:30+02:00"
    ]
