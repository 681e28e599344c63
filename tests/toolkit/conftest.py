"""Fixtures for the checker's and the explanations' tests."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    """Work in a copy of the tutorial's folder."""
    folder = shutil.copytree(Path(__file__).parents[2] / "examples/tutorial", tmp_path / "tutorial")
    monkeypatch.chdir(folder)
    return folder
