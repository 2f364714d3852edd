"""Release 1.0's stages: their names, parameters, defaults and pixels."""

import json

import pytest
import released
from command import imgpipe

PIPELINES = released.record("pixels")["pipelines"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    released.write_inputs(folder)
    return folder


def test_stages_keep_their_parameters_and_defaults():
    now = released.interface(json.loads(imgpipe("help", "--json").stdout))["stages"]
    for name, stage in released.record("interface")["stages"].items():
        parameters = now[name]["parameters"]
        assert now[name]["measures"] == stage["measures"], name
        for key, then in stage["parameters"].items():
            assert then["default"] in (None, parameters[key]["default"]), (name, key)
        required = {key for key in parameters if parameters[key]["required"]}
        assert required <= {key for key, then in stage["parameters"].items() if then["required"]}, name
        by_position = [key for key, then in stage["parameters"].items() if then["positional"]]
        assert [key for key in parameters if parameters[key]["positional"]][: len(by_position)] == by_position, name


@pytest.mark.parametrize("pipeline", PIPELINES, ids=lambda text: text[:40])
def test_pixels_and_measurements(pipeline, device, inputs, tmp_path):
    now = released.results(pipeline, device, inputs, tmp_path / "out")
    for name, then in PIPELINES[pipeline].items():
        assert released.includes(now.get(name), then), f"{name} gave {then}, and now gives {now.get(name)}"
