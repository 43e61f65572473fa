"""`python -m typereg stubs`, judged by mypy."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from tooling import TYPED_EXAMPLES

EXPECTED = Path(__file__).with_name("specimen.pyi.txt")


def test_every_interpreter_writes_the_same_stub(specimen, command):
    assert command("stubs", "specimen", env={"LC_ALL": "C", "PYTHONUTF8": "0"}).stdout == EXPECTED.read_text("utf-8")


def test_awkward_text_stays_text(specimen):
    tree = ast.parse(EXPECTED.read_text("utf-8"), feature_version=(3, 10))
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert ast.get_docstring(tree) == specimen.__doc__
    for name in ("echo", "paint", "scale"):
        assert len(functions[name].body) == 1
        assert ast.get_docstring(functions[name]).rstrip() == inspect.getdoc(getattr(specimen, name))
    assert ast.literal_eval(functions["echo"].args.defaults[0]) == specimen.echo()


def test_any_docstring_survives():
    import random

    from typereg._spelling import Speller, docstring

    choose = random.Random(6).choices
    for _ in range(2000):
        text = "a" + "".join(choose(['"', '"', "'", "\\", "\n", "\r", " ", "\0", "é", "\u2028", "\ud800", "{"], k=8))
        read = ast.literal_eval("\n".join(docstring(text)))
        assert read.rstrip("\n") == inspect.cleandoc(text).rstrip("\n")
        assert ast.literal_eval(Speller().value(text)) == text


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere", "cannot import nowhere: ModuleNotFoundError"), ("os.getcwd", "os.getcwd is not a module")],
)
def test_mistakes(command, name, message):
    result = command("stubs", name, check=False)
    assert (result.returncode, result.stdout) == (1, "") and result.stderr.startswith(f"typereg: {message}")


@pytest.fixture(scope="module")
def folder(example, specimen, command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stubs")
    for name in [*(example(name).__name__ for name in [*TYPED_EXAMPLES, "noddy", "mixed"]), "specimen"]:
        (folder / f"{name}.pyi").write_text(command("stubs", name).stdout, "utf-8")
    return folder


@pytest.mark.once
def test_stubtest_passes_for_every_typed_example(folder, python):
    names = [path.stem for path in folder.glob("*.pyi")]
    assert {"geometry", "diamond"} <= set(names)
    assert f"no issues found in {len(names)} modules" in python("-m", "mypy.stubtest", *names, cwd=folder).stdout


USE = """
import array, pathlib
from typing_extensions import assert_type
import diamond, geometry, matrix, specimen

vec = geometry.Vec(1.0)
assert_type(vec + vec, geometry.Vec)
assert_type(diamond.Parcel(weight=2).kind(), str)
assert_type(specimen.pick(True), bool)
assert_type(specimen.pick(1), int)
assert_type(specimen.pick(1.0), float)
assert_type(specimen.split(12), tuple[int, int])
assert_type(specimen.Tally.int([1]), list[int])
assert_type(specimen.Tally().find("a"), str)
assert_type(specimen.Box(1) < specimen.Box(2), bool)
with specimen.Sealed(1) as sealed:
    assert_type(sealed.closed, bool)
specimen.property(array.array("b"))
specimen.overload(pathlib.Path())
def view(it: matrix.Matrix) -> memoryview: return memoryview(it)
match vec:
    case geometry.Vec(x, _):
        assert_type(x, float)

geometry.clamp("1")  # wrong
geometry.clamp(1, 2, 3)  # wrong
geometry.clamp(value=1)  # wrong
geometry.Vec()  # wrong
vec.dot(3)  # wrong
vec.x = "left"  # wrong
geometry.Pin("a").label = "b"  # wrong
specimen.pick("x")  # wrong
specimen.paint(1)  # wrong
specimen.Tally().secret  # wrong
specimen.Bare(1)  # wrong
class Opened(specimen.Sealed): ...  # wrong
"""


@pytest.mark.once
def test_mypy_takes_right_calls_and_rejects_wrong_ones(folder, python):
    (folder / "use.py").write_text(USE)
    report = python("-m", "mypy", "--python-version=3.10", ".", cwd=folder, check=False).stdout
    found = set(re.findall(r"^(\S+):(\d+): error: ", report, re.M))
    assert found == {("use.py", str(n)) for n, line in enumerate(USE.split("\n"), 1) if "# wrong" in line}, report
