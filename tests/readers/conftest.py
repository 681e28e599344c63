import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file, and give its path."""

    def save(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def rows():
    """A log as (time, sensor, value or number), with times as text."""

    def listed(log):
        values = log["value"].astype(object).where(log["value"].notna(), log["number"])
        return [(str(time), sensor, value) for time, sensor, value in zip(log.time, log.sensor, values, strict=True)]

    return listed
