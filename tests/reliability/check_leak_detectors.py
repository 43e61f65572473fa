"""Each way of looking for leaks finds a planted one."""

import pytest
from test_lifetimes import assert_flat
from workloads import HERE

PLANTED = """
import defects

def test_reference():
    defects.leak_reference(len)

def test_block():
    defects.leak_library_memory()

def test_clean(tmp_path, monkeypatch):
    monkeypatch.setenv("NAME", str(defects.successor(2000)))
"""


@pytest.fixture
def defects(build):
    return build("defects", HERE / "defects.c")


def test_the_plugin(defects, python, build, tmp_path):
    (tmp_path / "test_planted.py").write_text(PLANTED)
    path = {"PYTHONPATH": f"{HERE}:{build.environment()['PYTHONPATH']}"}
    result = python("-m", "pytest", "-q", "-p", "leaks", cwd=tmp_path, env=path, check=False)
    assert "leaked {'references': 1}" in result.stdout
    assert "leaked {'library blocks': 1}" in result.stdout
    assert "2 failed, 1 passed" in result.stdout


@pytest.mark.keeps_memory
def test_the_check_for_flat_memory(defects):
    with pytest.raises(AssertionError, match="C heap bytes"):
        assert_flat(defects.leak_c_memory, 100)
    with pytest.raises(AssertionError, match="Python blocks"):
        assert_flat(lambda: defects.leak_reference(object()), 100)
