"""Code in the manual comes from files that the tests build, and its links lead somewhere."""

import re
import textwrap

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
pytestmark = [pytest.mark.once, pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)]


def test_quoted_code_is_in_its_file(page):
    """A line `<!-- PATH -->` above a block names the file that the block quotes, at any indentation."""
    for path, quote in re.findall(r"(?s)<!-- (\S+) -->\n```\w*\n(.*?)```", page.read_text("utf-8")):
        source = (ROOT / path).read_text("utf-8")
        indents = set(re.findall(r"(?m)^[ \t]*", source))
        assert any(textwrap.indent(quote, indent) in source for indent in indents), f"not in {path}:\n{quote}"


def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "code", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
