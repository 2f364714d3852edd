"""Fixtures for every test that runs the command. IMGPIPE names the program; it is build/imgpipe by default."""

import os
from pathlib import Path

import pytest
from command import imgpipe


def pytest_itemcollected(item):
    """So that `-m gpu` chooses the tests that need one."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "gpu" in item.fixturenames or parameters.get("device") == "gpu":
        item.add_marker("gpu")


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    """Skips without a GPU, or fails under IMGPIPE_REQUIRE_GPU=1."""
    picture = tmp_path_factory.mktemp("gpu") / "dot.pgm"
    picture.write_bytes(b"P5 1 1 255 x")
    result = imgpipe(picture, "-p", "histogram", "-d", "gpu", status=None)
    if result.returncode != 0:
        give_up = pytest.fail if os.environ.get("IMGPIPE_REQUIRE_GPU") == "1" else pytest.skip
        give_up(result.stderr.decode(errors="replace").strip())
    return "gpu"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("IMGPIPE_CORPUS"):
        pytest.skip("IMGPIPE_CORPUS is not set")
    return Path(os.environ["IMGPIPE_CORPUS"]).resolve()


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """Makes an empty folder the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
