"""Release 1.0's library: a program that was written for it still builds, and runs on today's shared library."""

import os
import re
import shutil
import subprocess

import pytest
import released
from command import PROGRAM, ROOT

HEADER = re.sub(r"/\*.*?\*/", "", (released.RECORDS / "imgpipe.h").read_text(), flags=re.DOTALL)
FUNCTIONS = re.findall(r"^\w.*\b(imgpipe_\w+)\(", HEADER, re.MULTILINE)
CLIENT, TODAYS_HEADERS = released.RECORDS / "client.c", ROOT / "src/include"
SONAME = "libimgpipe.so.1"

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600, **options).stdout


def compile_c(source, headers, *more):
    output_of("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", f"-I{headers}", source, *more)


@pytest.fixture
def library():
    """In a build folder, or in an installation or a bundle."""
    prefix = PROGRAM.parents[1] if PROGRAM.parent.name == "bin" else PROGRAM.parent
    found = list(prefix.glob("lib/libimgpipe.so.*.*.*"))
    if not found:
        pytest.skip("the shared library is not built; `scons library` builds it")
    return max(found, key=os.path.getmtime)


def layout_program():
    """Prints each constant of the released header, and the place and size of each member of its structs."""
    numbers = [*re.findall(r"(IMGPIPE_\w+) = ", HEADER), "IMGPIPE_PADDING", "sizeof(imgpipe_image)"]
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, re.DOTALL):
        plain = re.sub(r"\(\*(\w+)\)\(.*\)|\[\d+\]", lambda found: found[1] or "", body)
        for member in re.findall(r"(\w+)[,;]", plain):
            numbers += [f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})"]
    lines = "".join(f'printf("{number} %zu\\n", (size_t){number});\n' for number in numbers)
    return f"#include <imgpipe.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n"


def test_members_and_constants_stay_as_they_were(tmp_path):
    (tmp_path / "layout.c").write_text(layout_program())
    printed = []
    for headers in (released.RECORDS, TODAYS_HEADERS):
        compile_c(tmp_path / "layout.c", headers, "-o", tmp_path / "layout")
        printed.append(output_of(tmp_path / "layout").splitlines())
    assert any("imgpipe_job, on_progress" in line for line in printed[0])
    assert printed[1] == printed[0]


def test_functions_keep_their_types(tmp_path):
    """C refuses a second declaration that differs from the first."""
    declarations = re.findall(r"^\w[^;{\n]*\bimgpipe_\w+\([^;]*;", HEADER, re.MULTILINE)
    assert len(declarations) == len(FUNCTIONS) > 0
    (tmp_path / "again.c").write_text("\n".join(["#include <imgpipe.h>", *declarations]))
    for source in (tmp_path / "again.c", CLIENT):
        compile_c(source, TODAYS_HEADERS, "-fsyntax-only")


def test_functions_keep_their_symbols(library):
    exported = output_of("nm", "-D", "--defined-only", library).replace("@@", "@").split()
    assert {f"{name}@IMGPIPE_1.0" for name in FUNCTIONS} <= set(exported)
    assert f"[{SONAME}]" in output_of("readelf", "-d", library)


def test_a_program_built_against_the_released_header_runs(library, workplace):
    assert [name for name in FUNCTIONS if f"{name}(" not in CLIENT.read_text()] == []
    compile_c(CLIENT, released.RECORDS, library, f"-Wl,-rpath-link,{library.parent}", "-o", "client")
    os.symlink(library, SONAME)
    assert output_of("./client", env={**os.environ, "LD_LIBRARY_PATH": f"{library.parent}:{workplace}"}) == "ok\n"
