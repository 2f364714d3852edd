"""Fixtures for the tests of the command's accidents."""

import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def interposer(tmp_path_factory):
    """The environment that preloads interposer.c into the command."""
    library = tmp_path_factory.mktemp("interposer") / "interposer.so"
    source = Path(__file__).with_name("interposer.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
