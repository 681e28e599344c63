"""One log in many forms gives one table."""

import gzip
import io
import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from ec import InputError
from ec.readers import convert, read_log

CLEAN = """time,sensor,value
2024-03-01 08:00:00,bed,ON
2024-03-14 18:00:05,power,1203.5
2024-03-25 00:10:00,door,OFF
"""
EXPECTED = [
    ("2024-03-01 08:00:00", "bed", "ON"),
    ("2024-03-14 18:00:05", "power", 1203.5),
    ("2024-03-25 00:10:00", "door", "OFF"),
]
BODY = CLEAN.partition("\n")[2]
SEMICOLONS = CLEAN.replace(",", ";")
FRAME = pd.read_csv(io.StringIO(CLEAN))


def dated(*stamps):
    return FRAME.assign(time=stamps).to_csv(index=False)


FORMS = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decimal comma": SEMICOLONS.replace("1203.5", "1203,5"),
    "thousands point": SEMICOLONS.replace("1203.5", "1.203,5"),
    "thousands comma": CLEAN.replace("1203.5", '"1,203.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title": "Sensor export\nTime:,last week\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("ON\n", "ON\n\n,,\n   \n") + ",,\n\n",
    "trailing commas": "time,sensor,value\n" + BODY.replace("\n", ",\n"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "synonyms": FRAME.iloc[:, ::-1].to_csv(index=False, header=["State", "Device ID ", "Timestamp (local)"]),
    "index column": FRAME.to_csv(),
    "note over two lines": FRAME.assign(note=["a\nb", "", 'say "c"']).to_csv(index=False),
    "joined exports": CLEAN + CLEAN,
    "date and time": "Date,Time,Sensor,Value\n" + BODY.replace(" ", ","),
    "day first": dated("01/03/2024 08:00", "14/03/2024 18:00:05", "25/03/2024 00:10"),
    "month first": dated("3/1/24 8:00 AM", "3/14/24 6:00:05 PM", "3/25/24 12:10 AM"),
    "dots": dated("01.03.2024 08:00", "14.03.2024 18:00:05", "25.03.2024 00:10"),
    "month names": dated("01-Mar-2024 08:00", "March 14, 2024 18:00:05", "Mon, 25 Mar 2024 00:10"),
    "nanoseconds": dated("2024-03-01T08:00:00.000000000", "2024/3/14 18:00:05", "2024-03-25T00:10"),
    "other words": CLEAN.replace("ON", "Present").replace("OFF", "closed"),
    "digits": CLEAN.replace("ON", "1").replace("OFF", "0"),
    "unsorted": FRAME.iloc[[2, 0, 1]].to_csv(index=False),
    "no header": BODY,
    "CASAS text": "2024-03-01 \t08:00:00.0\tbed  ON Sleep begin\n" + BODY.partition("\n")[2].replace(",", " "),
    "CASAS CSV": BODY.replace(" ", ",").replace("ON", 'ON,Sleep="begin"'),
    "CASAS areas": "".join(f"{time} {sensor} {sensor} {value} Relax\n" for time, sensor, value in EXPECTED),
    "JSON": FRAME.to_json(orient="records", indent=1),
    "JSON Lines": "\n".join(
        json.dumps({"ts": time, "sensor": sensor, "value": {"ON": True, "OFF": False}.get(value, value)})
        for time, sensor, value in EXPECTED
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_forms(form, pack, write, rows):
    assert rows(read_log(write(pack(FORMS[form].encode()), "log.dat"), strict=True)) == EXPECTED


def test_workbook_with_a_cover_page_and_a_title(tmp_path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this sensor export"])
    page = book.create_sheet()
    for row in (["Week 9"], [], ["Date", "Time", "Sensor", "Value"]):
        page.append(row)
    for time, sensor, value in EXPECTED:
        page.append([pd.Timestamp(time).date(), pd.Timestamp(time).time(), sensor, value])
    book.save(tmp_path / "log.xlsx")
    assert rows(read_log(tmp_path / "log.xlsx", strict=True)) == EXPECTED
    page.append(["soon", None, "bed", "ON"])
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(InputError, match=r"log\.xlsx:7:"):
        read_log(tmp_path / "log.xlsx", strict=True)
    book.copy_worksheet(page)
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(InputError, match="several worksheets"):
        read_log(tmp_path / "log.xlsx")


def test_frames_and_parquet(tmp_path, rows):
    log = read_log(FRAME)
    log.to_parquet(tmp_path / "log.parquet")
    for source in (log, tmp_path / "log.parquet", FRAME.set_index("time"), [FRAME[1:], FRAME[:2]]):
        assert rows(read_log(source)) == EXPECTED
    assert log.dtypes.astype(str).tolist() == ["datetime64[us]", "category", "category", "float64"]


def test_a_header_alone_is_an_empty_log(write):
    assert read_log(write("time,sensor,value\n")).empty
    assert "rows        0" in str(convert(write("start,end,sensor")))


def test_intervals(write, rows):
    table = """sensor,start,end
bed,10,20
bed,20,20
door,5,
bed,0,10
bed,0,10
tap,1,6
tap,3,4
tap,5,8
"""
    assert [f"{time} {sensor} {value}" for time, sensor, value in rows(read_log(write(table)))] == [
        *("0 bed ON", "1 tap ON", "5 door ON", "8 tap OFF"),
        *("10 bed OFF", "10 bed ON", "20 bed OFF", "20 bed ON", "20 bed OFF"),
    ]


def test_areas_tell_sensors_apart_only_together(write):
    lines = ["Door Entry ON", "Door Front OPEN", "Hall HallLight ON", "Hall Hall ON"]
    log = read_log(write("".join(f"2011-06-15 01:03:3{k} {line} Leave\n" for k, line in enumerate(lines))))
    assert log.sensor.tolist() == ["Door_Entry", "Door_Front", "HallLight", "Hall"]


# file: rows read, rows kept, sensors, duplicates, unusable lines
RECORDINGS = {
    "formats/casas_areas.txt": (3000, 3000, 10, 0, 0),
    "formats/casas_typos.csv": (826, 825, 32, 0, 1),
    "formats/home_assistant_history.csv": (1184, 1184, 1, 0, 0),
    "formats/intervals_under_prose.txt": (1319, 2638, 14, 0, 0),
    "formats/intervals_uneven_tabs.txt": (409, 818, 12, 0, 0),
    "homes/aras_a/events.csv": (103_996, 103_996, 20, 0, 0),
    "homes/casas_flat/events.csv": (61_578, 61_578, 12, 0, 0),
    "homes/kasteren_a/events.csv": (2638, 2638, 14, 0, 0),
    "homes/kasteren_b/events.csv": (38_108, 38_108, 23, 0, 0),
    "homes/kyoto1/log.txt": (138_039, 137_417, 71, 614, 8),
    "homes/kyoto2/log.txt": (6425, 6423, 25, 2, 0),
    "homes/ordonez_a/events.csv": (818, 818, 12, 0, 0),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_real_recordings(name, shared):
    read = convert(shared / "data" / name)
    counts = (read.files.rows[0], len(read.table), read.table.sensor.nunique(), sum(read.dropped.values()))
    assert (*counts, len(read.unusable)) == RECORDINGS[name]


def test_duplicates_in_a_real_log_are_its_repeated_lines(shared):
    lines = (shared / "data/homes/kyoto1/log.txt").read_text().splitlines()
    assert len(lines) - len({tuple(line.split()[:4]) for line in lines}) == 614


@pytest.mark.parametrize(("raw", "home"), [("under_prose", "kasteren_a"), ("uneven_tabs", "ordonez_a")])
def test_published_intervals_match_their_converted_logs(raw, home, shared):
    def histories(path):
        return sorted(list(zip(g.time, g.value, strict=True)) for _, g in read_log(path).groupby("sensor"))

    assert histories(shared / f"data/formats/intervals_{raw}.txt") == histories(
        shared / f"data/homes/{home}/events.csv"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="no /dev/stdin")
def test_a_pipe_and_light_imports():
    code = "import sys, ec.readers as r; print(len(r.read_log('/dev/stdin')), *sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=CLEAN, text=True, capture_output=True, check=True)
    count, *modules = done.stdout.split()
    assert count == "3"
    assert not {"numba", "openpyxl", "scipy", "click", "sqlite3"} & set(modules)


@pytest.mark.parametrize("last", ["", "{not json}\n"], ids=["regular", "damaged"])
def test_json_lines_mix_numbers_and_words(tmp_path, last):
    rows = [("door", "ON"), ("heat", 3.5), ('odd": 5,', True), (":7,", None), ("heat", -1e-07), ("door", False)]
    lines = [json.dumps({"time": time, "sensor": sensor, "value": value}) for time, (sensor, value) in enumerate(rows)]
    for name, kept in [("plain", [0, 1, 4, 5]), ("odd", range(6))]:
        (file := tmp_path / name).write_text("".join(lines[row] + "\n" for row in kept) + last)
        log = read_log(file)
        assert log["sensor"].tolist() == [rows[row][0] for row in kept if row != 3]
        assert log["number"].dropna().tolist() == [3.5, -1e-07]
        assert log["value"].dropna().tolist() == ["ON", *["ON"] * (name == "odd"), "OFF"]


@pytest.mark.parametrize("source", [[(1, "door", "ON")], {"time": [1]}, 3, None, b"log.csv"])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(InputError, match="a DataFrame with named columns"):
        read_log(source)
