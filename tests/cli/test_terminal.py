"""What a person sees: messages, the summary, the progress bar and the shells' completions."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from command import PROGRAM, ROOT, imgpipe, parse_rows
from PIL import Image

SPHERES = ROOT / "assets/spheres.jpg"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("in")
    shutil.copy(SPHERES, "in/good.jpg")
    (tmp_path / "in/deep.pgm").write_bytes(b"P5 1 1 65535 ab")
    (tmp_path / os.fsdecode(b"in/\x1b[2J\n\xff%s.jpg")).write_bytes(SPHERES.read_bytes()[:9000])
    (tmp_path / "in/notes.txt").touch()
    (tmp_path / "in/.hidden.jpg").touch()


class Terminal:
    def __init__(self, command, columns=80):
        self.screen, inside = pty.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=inside, stdout=inside, stderr=inside, env=environment
        )
        os.close(inside)
        self.text = ""

    def wait_for(self, pattern):
        while not re.search(pattern, self.text):
            assert select.select([self.screen], [], [], 60)[0], self.text
            self.text += os.read(self.screen, 4096).decode(errors="replace")
        return re.search(pattern, self.text)

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)


def test_failures_and_the_summary_go_to_standard_error_escaped(folder):
    result = imgpipe("in", "-o", "out/", "-d", "cpu", status=1)
    lines = result.stderr.decode().splitlines()
    assert result.stdout == b""
    assert lines[0].startswith(r"imgpipe: in/\x1b[2J\n\xff%s.jpg: ") and "truncated" in lines[0]
    assert re.fullmatch(r"Wrote 2 images \(\d+ kB\) in .* a second, on the CPU; 1 failed\.", lines[1])
    assert lines[2] == "Passed over 1 non-image file, 1 hidden item."
    assert lines[3].startswith("Note on 1 image: ") and len(lines) == 4


def test_quiet_leaves_only_the_failures_and_one_line_of_losses(folder):
    frames = [Image.new("L", (2, 2), level) for level in (0, 255)]
    frames[0].save("in/moving.png", save_all=True, append_images=frames[1:])
    failure, losses = imgpipe("in", "-o", "out/", "--quiet", status=1).stderr.splitlines()
    assert b"truncated" in failure and b"16 bits" in losses and b"first frame" in losses
    assert imgpipe("check", "in/deep.pgm", "--quiet").stderr == b""
    Path("unended.jpg").write_bytes(SPHERES.read_bytes()[:-2])
    harmless = imgpipe("unended.jpg", "-o", "a.png", "--quiet", "--report", "-")
    assert parse_rows(harmless.stdout)[0]["notes"] and harmless.stderr == b""
    assert imgpipe("in/good.jpg", "-o", "b.png", "--quiet").stderr == b""


def test_check_lists_what_is_broken_and_writes_nothing(folder):
    result = imgpipe("check", "in", status=1)
    assert result.stdout.startswith(rb"in/\x1b[2J\n\xff%s.jpg: ") and result.stdout.count(b"\n") == 1
    assert b"Checked 3 images" in result.stderr and b"1 broken" in result.stderr
    assert os.listdir() == ["in"]
    rows = parse_rows(imgpipe("check", "in", "--report", "-", status=1).stdout)
    assert [row["status"] for row in rows] == ["failed", "ok", "ok"]


def test_timings_name_the_phases_and_stages(folder, device):
    table = imgpipe(SPHERES, "-o", "b.png", "-p", "blur:2", "-d", device, "--timings").stderr.decode()
    for name in ("decode", "blur", "encode"):
        assert re.search(rf"{name} +{device} ", table)
    assert sum(map(float, re.findall(r"([\d.]+)%", table))) == pytest.approx(100, abs=1)


def test_timings_come_in_the_order_of_the_work(folder):
    # The first input is gray already, so `gray` is the last to be used.
    shutil.copy(ROOT / "assets/logo.png", "in/logo.png")
    stages = "gray blur invert gamma:2"
    table = imgpipe("in/deep.pgm", "in/logo.png", "-o", "out/", "-p", stages, "-d", "cpu", "-j", "1", "--timings")
    names = re.findall(r"(\S+) +cpu ", table.stderr.decode())
    assert names == ["read", "decode", "gray", "blur", "invert+gamma", "encode", "write"]


def test_a_full_standard_output_is_status_3():
    with open("/dev/full", "w") as full:
        assert subprocess.run([PROGRAM, "help"], stdout=full, stderr=subprocess.DEVNULL).returncode == 3


def test_messages_never_enter_a_file_when_standard_error_is_closed(folder):
    subprocess.run(["sh", "-c", '"$0" in -o out/ --report rows.jsonl <&- >&- 2>&-', PROGRAM])
    with open("rows.jsonl") as rows:
        assert len(parse_rows(rows.read())) == 3


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_a_picture_is_not_sent_to_a_terminal(output):
    with contextlib.closing(Terminal([PROGRAM, SPHERES, "-o", output, "-f", "png"])) as terminal:
        terminal.wait_for("standard output is a terminal")
        assert terminal.process.wait() == 2


@pytest.mark.parametrize(("columns", "stop"), [(100, signal.SIGINT), (50, signal.SIGTERM)])
def test_the_bar_fits_the_terminal_and_a_signal_ends_the_job_in_order(tmp_path, columns, stop):
    (tmp_path / "in").mkdir()
    for index in range(3000):
        (tmp_path / f"in/{index}.jpg").symlink_to(SPHERES)
    slow = ["-p", "median:3 " * 4 + "resize:fit=8", "-d", "cpu", "-j", "1"]
    with contextlib.closing(Terminal([PROGRAM, tmp_path / "in", "-o", tmp_path / "out", *slow], columns)) as terminal:
        bar = terminal.wait_for(r"\r([^\r]*\d+% [\d,]+ of 3,000, [\d.,]+/s, [^\r]* left)\x1b\[K")[1]
        assert len(bar) < columns
        terminal.process.send_signal(stop)
        terminal.wait_for(r"\r\x1b\[Kimgpipe: [^$]*not reached[^$]*--resume")
        assert terminal.process.wait() == 130


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source '{ROOT}/packaging/imgpipe.bash'"),
    "zsh": (["zsh", "-f", "-i"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}
COMPLETIONS = [
    ("comp\t", "compare|"),
    ("x --overw\t", "x|--overwrite|"),
    ("x -f we\t", "x|-f|webp|"),
    ("x --device=cp\t", "x|--device=cpu|"),
    ("x -p thre\t", "x|-p|threshold|"),
    ("x -p 'gray transp\t'", "x|-p|gray transpose|"),
    ("x -p resize:fit=9,filter=bic\t", "x|-p|resize:fit=9,filter=bicubic|"),
    ('x -p "gray resize:sh\t9 flip:ver\t"', "x|-p|gray resize:short=9 flip:vertical|"),
    ("help equ\t", "help|equalize|"),
    ("in/go\t --report in/no\t", "in/good.jpg|--report|in/notes.txt|"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes_options_stages_and_files(folder, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    shutil.copy(ROOT / "packaging/imgpipe.zsh", "_imgpipe")
    command, loading = SHELLS[shell]
    # A stand-in that shows the completed line instead of running it.
    echo = """imgpipe() { if [ "$1" = --complete ]; then command imgpipe "$@"; else printf '%s|' = "$@" .; fi; }"""
    with contextlib.closing(Terminal(command, columns=200)) as terminal:
        terminal.type(f"unset HISTFILE; {loading}; PS1=RE''ADY\n")
        terminal.wait_for("READY")
        terminal.type(f"{echo}; PS1=N''EXT\n")
        terminal.wait_for("NEXT")
        for keys, expected in COMPLETIONS:
            terminal.text = ""
            terminal.type(f"imgpipe {keys}\n")
            assert terminal.wait_for(r"(?s)=\|(.*)\.\|.*NEXT")[1] == expected
