"""The kernels with the most shared memory, under each architecture's limits, which the emulator enforces."""

import numpy as np
import pytest
from command import imgpipe, run_folder


@pytest.mark.parametrize("architecture", ["75", "86", "90"])
def test_a_png_is_decoded_and_filtered_within_the_limits(gpu, tmp_path, monkeypatch, architecture):
    monkeypatch.setenv("EMULATED_GPU_ARCH", architecture)
    devices = imgpipe("devices").stdout.decode()
    if "Emulated" not in devices:
        pytest.skip("needs a build with cuda=emulated")
    assert ".".join(architecture) in devices
    pictures = [np.random.default_rng(7).integers(0, 256, (40, 700, 4), np.uint8)]
    pipeline = "blur:20 gaussian:6 resize:150x16 histogram"
    on_gpu, rows = run_folder(pictures, pipeline, gpu, tmp_path / "gpu")
    on_cpu, _ = run_folder(pictures, pipeline, "cpu", tmp_path / "cpu")
    assert rows[0]["ran"]["decode"] == "gpu"
    assert np.array_equal(on_gpu[0], on_cpu[0])
