import pytest

from adl.fleet.folders import read_home
from ec.errors import InputError


def home_with(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return read_home(folder)


@pytest.mark.parametrize(
    ("names", "roles", "unused"),
    [
        ("events.csv sensors.csv labels.csv", {"recording": "events.csv", "home": "sensors.csv"}, ""),
        ("Log.TXT Sensors.xlsx ~$Sensors.xlsx ._Log.TXT", {"recording": "Log.TXT", "home": "Sensors.xlsx"}, ""),
        ("events-01.csv.gz events-02.csv events.csv.bak", {"recording": "events-01.csv.gz events-02.csv"}, ""),
        ("flat12.csv sensors.csv photo.jpg", {"recording": "flat12.csv", "home": "sensors.csv"}, ""),
        ("events.csv logins.csv old.pl april/events.csv", {"recording": "events.csv"}, "april logins.csv old.pl"),
        ("wearables.csv", {"recording": "wearables.csv"}, ""),
        ("a.db a.db-wal a.db-shm", {"recording": "a.db", "beside": "a.db-wal"}, ""),
        ("log.txt knowledge/a.pl knowledge/a.txt", {"recording": "log.txt", "knowledge": "a.pl"}, ""),
        ("log.txt activities/hmm.pl", {"recording": "log.txt", "activities": "activities"}, ""),
    ],
)
def test_names_say_what_files_are(tmp_path, names, roles, unused):
    home = home_with(tmp_path, names)
    assert {role: " ".join(path.name for path in paths) for role, paths in home.files.items()} == roles
    assert home.unused == unused.split()


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("sensors.csv", "no log"),
        ("a.csv b.csv", "which of a.csv, b.csv is the log"),
        ("events.csv sensors.csv sensors.xlsx", "for the same thing"),
    ],
)
def test_nothing_is_guessed_between_files(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        home_with(tmp_path, names)


@pytest.mark.parametrize(("text", "message"), [("tz = Europe/Oslo", "line 1"), ('zone = "UTC"', "setting zone")])
def test_bad_settings_are_named(tmp_path, text, message):
    (tmp_path / "home.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        home_with(tmp_path, "events.csv").arguments()
