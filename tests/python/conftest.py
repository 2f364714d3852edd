"""The package under test is the one that `scons python` put beside the command, or else the installed one."""

import os
import sys
import warnings
from importlib.util import find_spec

import pytest
from command import PROGRAM

BUILT = PROGRAM.parent / "python"
if BUILT.is_dir():
    sys.path.insert(0, str(BUILT))
elif not find_spec("imgpipe"):
    warnings.warn(f"the Python package's tests are left out: `scons python` has not made {BUILT}", stacklevel=1)
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def child_environment():
    """For another Python that imports the same package."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, [str(BUILT), os.environ.get("PYTHONPATH")]))}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cuda(torch, gpu):
    """torch, where it has a real GPU."""
    if not torch.cuda.is_available():
        pytest.skip("torch has no GPU")
    return torch


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """23 pictures in three classes."""
    from pictures import write_tree

    return write_tree(tmp_path_factory.mktemp("tree"))
