"""The kernels with the most shared memory, under each architecture's limits, which the emulator enforces."""

import numpy as np
import pytest
from command import imgpipe, parse_rows
from PIL import Image


@pytest.mark.parametrize("architecture", ["75", "86", "90"])
def test_a_png_is_decoded_and_filtered_within_the_limits(gpu, tmp_path, monkeypatch, architecture):
    monkeypatch.setenv("EMULATED_GPU_ARCH", architecture)
    devices = imgpipe("devices").stdout.decode()
    if "Emulated" not in devices:
        pytest.skip("needs a build with cuda=emulated")
    assert ".".join(architecture) in devices
    # Compressed, because stored blocks do not reach the inflater's static shared memory.
    source = tmp_path / "in.png"
    Image.fromarray(np.random.default_rng(7).integers(0, 16, (40, 700, 4), np.uint8)).save(source)
    options = ["-p", "blur:20 gaussian:6 resize:150x16 histogram", "--report", "-"]
    (row,) = parse_rows(imgpipe(source, "-o", tmp_path / "gpu.npy", "-d", gpu, *options).stdout)
    imgpipe(source, "-o", tmp_path / "cpu.npy", "-d", "cpu", *options)
    assert (row["ran"]["decode"], row["ran"]["stages"]) == ("gpu", "gpu")
    assert (tmp_path / "gpu.npy").read_bytes() == (tmp_path / "cpu.npy").read_bytes()
