"""`python -m typereg mro`, run as a user would, with its drawings laid out by Graphviz."""

import subprocess
from xml.etree import ElementTree

import pytest

SOURCE = r"""
print("importing")

class Base:
    def save(self): ...
class Left(Base): ...
class Right(Base):
    def save(self): ...
class Diamond(Left, Right): ...

class A: ...
class B: ...
class X(A, B): ...
class Y(B, A): ...

class Outer:
    class A: ...

class Odd(type):
    __hash__ = None
    __bases__ = ()
    def mro(cls):
        return [cls, B, A, object]
class Custom(A, B, metaclass=Odd): ...

NAMES = ['q"]; evil [label="x', "back\\N\\", "<b>&amp;</b>", "two\nlines", "日本語"]
quote, slash, markup, lines, wide = (type(name, (), {}) for name in NAMES)
Forwards = type("Forwards", (quote, slash, markup, lines, wide), {})
Backwards = type(NAMES[2] * 2, (slash, quote), {})
"""


@pytest.fixture
def mro(command, tmp_path):
    (tmp_path / "m.py").write_text(SOURCE, "utf-8")
    (tmp_path / "broken.py").write_text("raise SystemExit('no')")
    return lambda *words, **options: command("mro", *words, check=False, cwd=tmp_path, **options)


def lay_out(dot, drawing):
    """The texts of Graphviz's picture, by the node or edge that they belong to, and those that are red."""
    svg = subprocess.run([dot, "-Tsvg"], input=drawing, capture_output=True, text=True, check=True)
    assert svg.stderr == ""
    groups = [g for g in ElementTree.fromstring(svg.stdout).iterfind(".//{*}g") if g.get("class") in ("node", "edge")]
    texts = [(g.get("class"), " ".join(text.text for text in g.iterfind("{*}text")), g) for g in groups]
    nodes = {text for kind, text, _ in texts if kind == "node"}
    return nodes, {text for _, text, g in texts if g.find("*[@stroke='red']") is not None}


def test_the_orders_of_a_class_side_by_side(mro):
    result = mro("m.Diamond", "-a", "save", "--attribute", "absent")
    assert (result.returncode, result.stderr) == (0, "importing\n")
    assert result.stdout.splitlines() == [
        "           C3       classic  2.2 documented  2.2 implemented",
        "1          Diamond  Diamond  Diamond         Diamond",
        "2          Left     Left     Left            Left",
        "3          Right    Base     Right           Right",
        "4          Base     object   Base            Base",
        "5          object   Right    object          object",
        "",
        "monotonic  yes      no       yes             yes",
        ".save      Right    Base     Right           Right",
        ".absent    -        -        -               -",
        "",
        "classic: Right puts Right before Base (a class precedes its ancestors), "
        "but the order of Diamond reverses them",
    ]


@pytest.mark.parametrize("words", [["m.X", "m:Y"], ["(m.X,", "m.Y)"], [" m.X , m.Y "]])
def test_proposed_bases_that_conflict(mro, words):
    result = mro(*words, "--name", "Z")
    lines = result.stdout.splitlines()
    assert result.returncode == 1
    assert [line.split()[-2:] for line in lines[4:6]] == [["B", "A"], ["A", "B"]]
    assert "C3: Z has no consistent method resolution order (MRO): X puts A before B, Y puts B before A;" in lines[-1]


def test_builtins_and_a_suggestion(mro):
    assert mro("dict", "collections.OrderedDict").stdout.endswith("list the bases as (OrderedDict, dict)\n")


def test_classes_of_one_name_are_told_apart(mro):
    column = [line.split()[1] for line in mro("m.A", "m.Outer.A", "--name", "A").stdout.splitlines()[1:5]]
    assert column == ["A", "m.A", "m.Outer.A", "object"]


def test_a_metaclass_that_overrides_the_order(mro):
    lines = mro("m.Custom").stdout.splitlines()
    assert [line.split()[1] for line in lines[1:5]] == ["Custom", "A", "B", "object"]
    assert lines[-1].endswith("Its real order: Custom, B, A, object")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.A"], "cannot import absent.A: ModuleNotFoundError: No module named 'absent'"),
        (["m.Absent"], "cannot import m.Absent: AttributeError"),
        (["broken.A"], "cannot import broken.A: SystemExit: no"),
        (["m"], "m is not a class but an instance of module"),
        ([","], "no class is named"),
        (["m.A", "m.A"], "New has the duplicate base A"),
    ],
)
def test_mistakes(mro, words, message):
    result = mro(*words)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith(f"typereg: {message}")


def test_a_drawing_numbers_the_classes(mro, tool):
    nodes, red = lay_out(tool("dot"), mro("m.Diamond", "--dot", "-a", "save").stdout)
    assert (nodes, red) == ({"1. Diamond", "2. Left", "3. Right .save wins", "4. Base .save", "5. object"}, set())


def test_a_drawing_marks_the_conflict(mro, tool):
    nodes, red = lay_out(tool("dot"), mro("m.X", "m.Y", "--dot").stdout)
    assert nodes == {"New", "X", "Y", "A", "B", "object"}
    assert red == {"A", "B", "X puts A before B", "Y puts B before A"}


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_names_stay_text_in_a_drawing(mro, tool, encoding):
    result = mro("m.Forwards", "m.Backwards", "--dot", "--name", '"}', env={"PYTHONIOENCODING": encoding})
    nodes, red = lay_out(tool("dot"), result.stdout)
    quote, slash, markup = 'q"]; evil [label="x', "back\\N\\", "<b>&amp;</b>"
    assert nodes == {'"}', "Forwards", quote, slash, markup, markup * 2, "two\\nlines", "日本語", "object"}
    assert f"{markup * 2} puts {slash} before {quote}" in red
