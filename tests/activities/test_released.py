"""Models of format version 1, learned from a simulated home by the first release, and the answers that it gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adl.activities import label, load_model

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize(("method", "mode"), [("context", "smooth"), ("context", "filter"), ("hmm", "best")])
def test_a_released_model_gives_its_answers_also_when_saved_again(method, mode, tmp_path):
    answers = pd.read_csv(RELEASED / "answers.csv")
    load_model(RELEASED / method).save(tmp_path)
    for folder in (RELEASED / method, tmp_path):
        found = label(answers[["time", "sensor", "value"]], folder, mode=mode)
        assert found["activity"].tolist() == answers[f"{mode}_activity"].tolist()
        assert np.allclose(found["probability"], answers[f"{mode}_probability"], rtol=0, atol=1e-7)
