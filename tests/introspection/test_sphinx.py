"""Real Sphinx, with only its own extensions, documents the examples."""

import html
import re

import pytest
from tooling import SPECIMEN, TYPED_EXAMPLES, line_of

from conftest import EXAMPLES, ROOT
from typereg.sphinx import linkcode_resolve, source_links

CONF = f"""
from typereg.sphinx import source_links

extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon", "sphinx.ext.linkcode"]
linkcode_resolve = source_links("https://example.org/{{path}}#L{{line}}", root={str(ROOT)!r})
"""
PAGE = """
{name}
================================

.. automodule:: {name}
   :members:
   :undoc-members:
   :show-inheritance:
   :special-members: __add__, __getitem__
   :exclude-members: echo, paint
"""
INDEX = """
Examples
========

.. toctree::
   :glob:

   *

.. autosummary::

   geometry.clamp
   geometry.Vec
   geometry.Vec.shrink
"""


@pytest.fixture(scope="module")
def site(example, specimen, python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sphinx")
    (folder / "conf.py").write_text(CONF)
    (folder / "index.rst").write_text(INDEX)
    for module in [*map(example, [*TYPED_EXAMPLES, "mixed"]), specimen]:
        (folder / f"{module.__name__}.rst").write_text(PAGE.format(name=module.__name__))
    python("-m", "sphinx", "-W", "--keep-going", "-q", ".", "html", cwd=folder)
    return lambda name: (folder / "html" / f"{name}.html").read_text("utf-8")


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())


@pytest.mark.once
def test_pages_have_signatures_and_docstrings(site):
    geometry, specimen = text_of(site("geometry")), text_of(site("specimen"))
    assert "class geometry.Vec(x: float, y: float = 0.0)[source]" in geometry
    assert "dot(other: Vec) → float[source]¶ Return the dot product." in geometry
    assert "clamp(value: int, /, low: int = 0, *, high: int = 255) → int[source]" in geometry
    assert "x: float¶ Distance to the right." in geometry
    assert "find(index: int) → int[source]¶ find(name: str) → str By number. By name." in specimen
    assert "Parameters: value \N{EN DASH} What to multiply." in specimen
    assert "statement(currency: str, /) → str[source]" in text_of(site("mixed"))
    assert "geometry.Vec.shrink([by]) Divide in place." in text_of(site("index"))


@pytest.mark.once
@pytest.mark.parametrize("name", TYPED_EXAMPLES)
def test_links_lead_to_the_definitions(site, name):
    links = re.findall(r'href="https://example.org/([^"#]*)#L(\d+)"', site(name))
    assert links
    for path, line in links:
        assert path == f"examples-c/{name}.c"
        assert re.match(r"TR_(FUNCTION|BIND)\(", (ROOT / path).read_text("utf-8").splitlines()[int(line) - 1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fail", "(void, fail,"),
        ("Tally.empty", "tally_empty, TrObject"),
        ("Tally.level", "tally_total, const"),
        ("Sealed", "sealed_init, Sealed"),
        ("Box", "sized_len, const"),
        *[(name, None) for name in ["Tally.total", "Tally.__init__", "Bare", "LIMIT", "missing", "not a name"]],
    ],
)
def test_linkcode_resolve(specimen, name, text):
    info = {"module": "specimen", "fullname": name}
    assert linkcode_resolve("py", info) == (text and f"{SPECIMEN.as_uri()}#L{line_of(text)}")
    resolve = source_links("x/{path}?{line}", ROOT / "tests")
    assert resolve("py", info) == (text and f"x/introspection/specimen.c?{line_of(text)}")


def test_no_link_for_what_is_elsewhere(specimen):
    assert source_links("{path}", EXAMPLES)("py", {"module": "specimen", "fullname": "fail"}) is None
    assert linkcode_resolve("c", {"names": "fail"}) is None


def test_mistakes_in_the_configuration():
    with pytest.raises(ValueError, match=r"has no \{path\}"):
        source_links("https://example.org", ROOT)
    with pytest.raises(NotADirectoryError, match="nowhere"):
        source_links("{path}", ROOT / "nowhere")
