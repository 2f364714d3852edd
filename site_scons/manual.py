"""The man page, from a template and the command's own description of its options and stages."""

import json
import subprocess
from pathlib import Path
from typing import Any


def _roff(text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    return "\\&" + "".join(letter if letter.isascii() else f"\\[u{ord(letter):04X}]" for letter in escaped)


def _option(option: dict[str, Any]) -> list[str]:
    names = ([f"-{option['letter']}"] if option["letter"] else []) + [f"--{option['name']}"]
    label = ", ".join(f"\\fB{_roff(name)}\\fR" for name in names)
    value = f" \\fI{option['value']}\\fR" if option["value"] else ""
    heading = [f".SS {option['heading']}"] if option["heading"] else []
    return [*heading, ".TP", label + value, _roff(option["help"])]


def _stage(stage: dict[str, Any]) -> list[str]:
    lines = [f".SS {stage['name']}", _roff(f"{stage['summary']}. {stage['description']}")]
    for parameter in stage["parameters"]:
        default = f"; default {parameter['default']}" if parameter["default"] else ""
        label = f"[{parameter['name']}=]" if parameter["positional"] else f"{parameter['name']}="
        lines += [".TP", f".B {label}", _roff(f"{parameter['summary']}: {parameter['accepts']}{default}")]
    return [*lines, ".PP", f"Example: \\fB{_roff(stage['examples'][0])}\\fR"]


def write(target: list[Any], source: list[Any], env: Any) -> None:
    template, command = (Path(node.abspath) for node in source)
    facts = json.loads(subprocess.check_output([command, "help", "--json"]))
    page = template.read_text().replace("@VERSION@", facts["version"])
    page = page.replace("@OPTIONS@", "\n".join(line for option in facts["options"] for line in _option(option)))
    page = page.replace("@STAGES@", "\n".join(line for stage in facts["stages"] for line in _stage(stage)))
    Path(target[0].abspath).write_text(page)
