from pathlib import Path

STORED = Path(__file__).parents[1] / "cli/journals/version-1"


def seeds():
    """The first byte picks the job; see fuzz_journal.c."""
    for number, job in enumerate(["folder", "stack", "in-place"]):
        (journal,) = (STORED / job).rglob("*.journal")
        whole = journal.read_bytes()
        for flags in (0, 4, 8):
            yield bytes([number | flags]) + whole
        yield bytes([number]) + whole + b"\n00000000 end 1 1 - 0 0 0 0 132 0 0 1\n"
