"""docs/tutorial.md does what it shows, with examples-c/series.c."""

import doctest
import re
import sys

import pytest

from conftest import EXAMPLES, ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
SOURCE = (EXAMPLES / "series.c").read_text("utf-8")


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


@pytest.fixture
def series(example, monkeypatch):
    monkeypatch.setitem(sys.modules, "series", example("series"))


def test_the_sessions(series):
    session = doctest.DocTestParser().get_doctest("\n".join(blocks("pycon")), {}, "tutorial", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted and not failed


def test_the_test(series):
    names = {}
    exec(*blocks("python"), names)
    names["test_the_oldest_is_dropped"]()


@pytest.mark.once
def test_the_pieces_are_the_whole_file():
    def lines(text):
        return sorted(filter(None, text.splitlines()))

    assert lines("".join(blocks("c"))) == lines(SOURCE.partition("*/")[2])


@pytest.mark.once
def test_the_mistake(build):
    with pytest.raises(TypeError) as caught:
        build("series", SOURCE.replace("blend(low, high, ", "blend(low, "))
    assert f"TypeError: {caught.value}".split() == blocks("text")[0].split()
