"""`python -m typereg stubs`, judged by mypy."""

import ast

import pytest
from conftest import EXAMPLES

TYPED = sorted(path.stem for path in EXAMPLES.glob("*.c") if "\nTR_MODULE(" in path.read_text("utf-8"))


@pytest.fixture(scope="module")
def stub(python):
    return lambda name: python("-m", "typereg", "stubs", name, encoding="utf-8").stdout


@pytest.fixture(scope="module")
def folder(example, stub, tmp_path_factory):
    """The stubs of all the typed examples."""
    folder = tmp_path_factory.mktemp("stubs")
    for name in TYPED:
        example(name)
        text = stub(name)
        ast.parse(text, feature_version=(3, 10))
        (folder / f"{name}.pyi").write_text(text, "utf-8")
    return folder


@pytest.mark.once
def test_stubtest_passes_for_every_typed_example(folder, python):
    assert {"geometry", "diamond"} <= set(TYPED)
    assert f"no issues found in {len(TYPED)} modules" in python("-m", "mypy.stubtest", *TYPED, cwd=folder).stdout
