import pytest

import ec
from ec.runtime import jit


@pytest.fixture(autouse=True)
def compiled_kernels(monkeypatch):
    monkeypatch.setattr(jit, "allowance", 0)
    monkeypatch.setattr(jit, "kernel_allowance", 0)


@pytest.fixture
def rows():
    """Run a program's text, and give its rows as tuples with rounded probabilities."""

    def run(text, events=None, **options):
        table = ec.run(ec.parse(text, "k.pl"), events, **options)
        return [(*row[:-1], round(row[-1], 9)) for row in table.itertuples(index=False)]

    return run


@pytest.fixture
def refusal():
    """The message with which a program is refused."""

    def run(text, events=None, **options):
        with pytest.raises(ec.InputError) as raised:
            ec.run(ec.parse(text, "k.pl"), events, **options)
        return str(raised.value)

    return run
