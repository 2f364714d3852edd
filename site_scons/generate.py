"""C files that list what the folders hold, so that a new stage needs no edit elsewhere."""

import re
from pathlib import Path
from typing import Any

from SCons.Script import Action


def _write(target: list[Any], source: list[Any], env: Any) -> None:
    Path(target[0].abspath).write_text(source[0].read())


def text_file(env: Any, target: Any, lines: list[str]) -> Any:
    return env.Command(target, env.Value("\n".join(lines) + "\n"), Action(_write, "generate $TARGET"))


def _object_from(env: Any, name: str, lines: list[str]) -> Any:
    return env.Object(text_file(env, f"$build_dir/generated/{name}", lines))


def stage_registry(env: Any) -> Any:
    symbols = [f"ip_stage_{path.parent.name}" for path in sorted(Path("filters").glob("*/stage.c"))]
    return _object_from(
        env,
        "stages.c",
        [
            '#include "pipeline/stage.h"',
            *(f"extern const ip_stage {symbol};" for symbol in symbols),
            f"const ip_stage *const ip_stages[] = {{{''.join(f'&{symbol}, ' for symbol in symbols)}NULL}};",
            f"const size_t ip_stage_count = {len(symbols)};",
        ],
    )


def sonames(env: Any) -> Any:
    names = [path.name for path in env["LOADED_LIBRARIES"]]
    lines = [re.sub(r"lib([a-z]+).*", r'const char ip_\1_soname[] = "\g<0>";', name) for name in names]
    return _object_from(env, "sonames.c", ['#include "codec/loaded.h"', *lines])


def naive_registry(env: Any) -> Any:
    names = [path.stem for path in sorted(Path("tests/naive").glob("*.c"))]
    return _object_from(
        env,
        "naive.c",
        [
            '#include "support/naive.h"',
            "#include <string.h>",
            *(f"naive_function naive_{name};" for name in names),
            "naive_function *naive_for(const char *stage_name) {",
            *(f'    if (strcmp(stage_name, "{name}") == 0) return naive_{name};' for name in names),
            "    return NULL;",
            "}",
        ],
    )
