"""The package's copies of the library's structs, against the header."""

import ctypes
import json
import re
import subprocess

import imgpipe
from command import ROOT
from command import imgpipe as command
from imgpipe import _library, _options

ONLY_FOR_A_TERMINAL = {"output", "pipeline", "quiet", "diff", "json", "help", "version", "complete"}


def test_structs_match_the_header(tmp_path):
    checks = ["#include <imgpipe.h>"]
    for name, struct in vars(_library).items():
        if isinstance(struct, type) and issubclass(struct, ctypes.Structure) and hasattr(struct, "_fields_"):
            c_name = "imgpipe" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)
            for member, kind in struct._fields_:
                place = f"offsetof({c_name}, {member}) == {getattr(struct, member).offset}"
                size = f"sizeof((({c_name} *)0)->{member}) == {ctypes.sizeof(kind)}"
                checks.append(f'_Static_assert({place} && {size}, "{c_name}.{member}");')
    assert len(checks) > 100
    (tmp_path / "check.c").write_text("\n".join(checks))
    subprocess.run(["cc", "-fsyntax-only", f"-I{ROOT}/src/include", tmp_path / "check.c"], check=True)


def test_run_takes_every_option_of_the_command():
    listed = json.loads(command("help", "--json").stdout)
    tables = _options.READING, _options.PROCESSING, _options.WRITING, _options.SEED, _options.JOB
    known = {name for table in tables for name in table}
    assert {option["name"].replace("-", "_") for option in listed["options"]} - known <= ONLY_FOR_A_TERMINAL
    assert imgpipe.__version__ == listed["version"]
