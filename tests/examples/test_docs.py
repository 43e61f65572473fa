"""Code in the manual comes from files that the tests build, and its links lead somewhere."""

import re
import textwrap

import pytest

from conftest import ROOT

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
COMPILED = {"c", "cpp", "zig", "go", "cmake", "meson"}

pytestmark = pytest.mark.once
each_page = pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page):
    """Each local link's file, and its anchor or ""."""
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "code", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_quoted_code_is_in_its_file(page):
    """A line `<!-- PATH -->` above a block names the file that the block quotes, at any indentation."""
    for path, language, quote in re.findall(
        r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", page.read_text("utf-8")
    ):
        if path:
            source = (ROOT / path).read_text("utf-8")
            indents = set(re.findall(r"(?m)^[ \t]*", source))
            assert any(textwrap.indent(quote, indent) in source for indent in indents), f"not in {path}:\n{quote}"
        elif page.name != "reference.md":
            assert language not in COMPILED, f"no file is named for:\n{quote}"


@each_page
def test_links_lead_somewhere(page):
    broken = [
        (file, anchor) for file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(README)} == set()
