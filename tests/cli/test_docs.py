"""The docs are current: generated parts equal what the descriptors give now, and links lead somewhere."""

import re
import subprocess
import sys

import numpy as np
import pytest
from command import PROGRAM, ROOT
from PIL import Image

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_generated_parts_and_pictures_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_docs.py", PROGRAM, tmp_path], check=True)
    made = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.*"))
    headings = re.findall(r"(?m)^### (\w+)$", (tmp_path / "docs/stages.md").read_text())
    assert set(headings) >= {path.parent.name for path in ROOT.glob("filters/*/stage.c")}
    for name in made:
        advice = f"{name} is stale; run scripts/generate_docs.py"
        if name.suffix == ".md":
            assert (ROOT / name).read_text() == (tmp_path / name).read_text(), advice
        else:
            assert np.array_equal(Image.open(ROOT / name), Image.open(tmp_path / name)), advice


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    ("index", "pattern"),
    [
        ("README.md", "docs/*.md"),
        ("README.md", "docs/guides/*.md"),
        ("docs/performance.md", "docs/results/*.md"),
        ("docs/architecture.md", "docs/internals/*.md"),
    ],
)
def test_every_page_is_listed(index, pattern):
    linked = {(ROOT / index).parent / path for path in re.findall(r"\]\(([^)#]+)", (ROOT / index).read_text())}
    assert set(ROOT.glob(pattern)) - linked == set()


def test_the_pages_that_sources_cite_exist():
    folders = ("src", "filters", "kernels", "scripts", "site_scons", "examples", "tests/bench")
    sources = (
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"
    )
    cited = {page.decode() for path in sources for page in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())}
    assert [page for page in cited if not (ROOT / page).exists()] == []
