"""Fixtures for the tests of the command's accidents."""

import pytest
from folders import preloaded


@pytest.fixture(scope="session")
def interposer(tmp_path_factory):
    return preloaded("interposer", tmp_path_factory)
