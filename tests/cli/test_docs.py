"""The docs are current: generated parts equal what the descriptors give now, and links lead somewhere."""

import re
import subprocess
import sys

import numpy as np
import pytest
from command import PROGRAM, ROOT
from PIL import Image

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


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


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
