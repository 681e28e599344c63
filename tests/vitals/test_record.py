import numpy as np
import pandas as pd
import pytest

from ec import InputError
from fault.vitals import read_record

EXPECTED = pd.DataFrame(
    {
        "time": pd.to_datetime(["2014-04-01 10:44", "2014-04-01 10:45"]).as_unit("us"),
        "HR": [68.5, 0],
        "SpO2": [np.nan, 98],
    }
)


def read(tmp_path, text, **options):
    (path := tmp_path / "record.csv").write_text(text, "utf-8")
    return read_record(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "time,HR,SpO2\n2014-04-01 10:44,68.5,\n2014-04-01 10:45,0,98\n",
        "'Time and date','HR','SpO2'\n'hh:mm:ss dd/mm/yyyy','bpm','%'\n"
        "'[10:44:00 01/04/2014]',68.500,-\n'[10:45:00 01/04/2014]',0.000,98.000\n",
        "'Time and date','HR','SpO2'\n'[10:44:00.000 01/04/2014]',68.5,-\n'[10:45:00.000 01/04/2014]',0,98\n",
        "\ufeffBed 4\n\nDatum;Zeit;HR;SpO2\r\n01.04.2014;10:44;68,5;n/a\r\n01.04.2014;10:45;0;98\r\n",
        "Timestamp,HR,SpO2,Note\n2014-04-01T10:45,0,98,lead off\n2014-04-01T10:44,68.5,NaN,\n",
        ",time,HR,SpO2,\n0,2014-04-01 10:44,68.5,,\n1,2014-04-01 10:45,0,98,\n2,2014-04-01 10:45,0,98,\n",
    ],
    ids=["plain", "physionet", "physionet, no units", "spreadsheet", "newest first, notes", "index, replay"],
)
def test_forms_of_one_record(tmp_path, text):
    pd.testing.assert_frame_equal(read(tmp_path, text), EXPECTED)


def test_elapsed_time_becomes_seconds(tmp_path):
    text = "'Elapsed time','HR'\n'hh:mm:ss.mmm','bpm'\n'0:00.000',60\n'1:00.000',61\n'1:01:00.000',62\n"
    assert read(tmp_path, text)["time"].tolist() == [0, 60, 3660]


def test_local_stamps_come_back_with_no_offset(tmp_path):
    assert read(tmp_path, "time,HR\n2014-04-01 10:44,60\n", tz="Europe/Berlin")["time"][0] == EXPECTED["time"][0]


def test_several_files_are_one_record_whatever_their_case():
    later = EXPECTED[1:].rename(columns=str.lower)
    pd.testing.assert_frame_equal(read_record([EXPECTED[:1], later]), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,HR\n1,60\n2,6O\n", "record.csv:3: error: '6O' is not a number"),
        ("time,HR\n2014-04-01 10:44,60\nsoon,61\n", "record.csv:3: error: 'soon' is not a date"),
        ("time,HR,HR\n1,60,61\n", "two columns are named HR"),
        ("time,HR\n", "no rows"),
        ("HR,PULSE\n60,61\n", "no header"),
        ("time,sensor,value\n1,HR,60\n", "give each signal a column"),
    ],
)
def test_bad_records(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        read(tmp_path, text)
    assert message in str(error.value)


def test_a_physionet_export(shared):
    record = read_record(shared / "data/vitals/a40551n.csv")
    assert record.shape == (11755, 9)
    assert record.iloc[0, :3].tolist() == [pd.Timestamp("2014-04-01 10:44"), 68.6, 114.5]


@pytest.mark.parametrize("ending", ["", ".hea"])
def test_a_wfdb_record_dated_centuries_ahead(shared, ending):
    record = read_record(f"{shared}/data/vitals/wfdb/s25047-2704-05-04-10-44n{ending}")
    assert (len(record), record["HR"][0]) == (72, 101.3)
    assert str(record["time"][71]) == "2704-05-04 11:55:18.529000"


def test_a_damaged_wfdb_record(tmp_path):
    (header := tmp_path / "x.hea").write_text("x 1 0.0166 10\nx.dat 16 10/bpm 16 0 0 0 0 HR\n")
    with pytest.raises(InputError, match=r"x\.dat"):
        read_record(header)
    header.write_text("not a header")
    with pytest.raises(InputError, match="not a readable WFDB record"):
        read_record(header)
