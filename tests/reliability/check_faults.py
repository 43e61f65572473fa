"""Whichever step fails, an operation raises the right exception or succeeds, and it works the next time."""

import importlib.util
import re
import sys

import faults
import pytest
from faults import classes_left, old_objects_frozen, outcome, sweep, unraisable
from workloads import HERE, SOURCES, THOROUGH, TYPED, binary, importer, operations


def kind(error):
    """By name, since each import has exception classes of its own."""
    return None if error is None else type(error).__name__


def causes(error):
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def is_lack_of_memory(error):
    return any(isinstance(each, MemoryError) for each in causes(error))


def is_lack_of_python_memory(error):
    """CPython swallows an error in looking a name up on a type, and then says that the name is not there."""
    return is_lack_of_memory(error) or re.search(r"type object '\w+' has no attr|os.PathLike object, not", str(error))


def is_panic(error):
    return any("internal error in typereg: planted" in str(each) for each in causes(error))


each_fault = pytest.mark.parametrize(
    ("fault", "explains"),
    [
        pytest.param(faults.python_allocation_fails, is_lack_of_python_memory, id="python memory"),
        pytest.param(faults.library_allocations_fail, is_lack_of_memory, id="library memory"),
        pytest.param(faults.library_panics, is_panic, id="library panic"),
    ],
)
each_module = pytest.mark.parametrize("name", SOURCES if THOROUGH else ["everything", "matrix", "noddy"])


def wrong_outcomes(fault, explains, operation, usual, spacing=0):
    """Sweep the fault through the operation, and describe each outcome that it does not explain."""
    with unraisable() as reported:
        for steps, error in sweep(fault, operation, spacing):
            if kind(error) != usual and not explains(error):
                yield f"at step {steps}: {error!r}"
            yield from (f"at step {steps}, unraisable: {each!r}" for each in reported if not explains(each))
            reported.clear()
    if kind(error := outcome(operation)) != usual:
        yield f"afterwards: {error!r}"


def assert_all_is_well(wrong, name, fault):
    assert not wrong, "\n".join(wrong)
    sys.modules.pop(name, None)
    # Any instance, function or builder that an error path had lost would keep the module's classes.
    assert fault is faults.library_panics or name not in TYPED or classes_left(name) == []


@each_module
@each_fault
def test_import(build, name, fault, explains):
    spec = importlib.util.spec_from_file_location(name, binary(build, name))

    def load():
        spec.loader.exec_module(spec.loader.create_module(spec))

    load()
    with old_objects_frozen():
        assert_all_is_well(list(wrong_outcomes(fault, explains, load, None, 0 if THOROUGH else 4)), name, fault)


@each_module
@each_fault
def test_use(build, monkeypatch, tmp_path, name, fault, explains):
    monkeypatch.chdir(tmp_path)
    load = importer(build, name)
    usual = {label: kind(outcome(operation)) for label, operation in operations(load()).items()}
    assert None in usual.values()
    with old_objects_frozen():
        wrong = [
            f"{label} {description}"
            for label, operation in operations(load()).items()
            for description in wrong_outcomes(fault, explains, operation, usual[label], 0 if THOROUGH else 20)
        ]
        assert_all_is_well(wrong, name, fault)


def test_a_library_panic_in_a_destructor_is_unraisable(build):
    module, seen = importer(build, "everything")(), []
    for steps in range(10):
        resources = [module.Resource()]
        with unraisable() as reported:
            assert faults.library_panics(resources.clear, steps)[1] is None
        seen += reported
    assert seen
    assert all(isinstance(each, SystemError) and is_panic(each) for each in seen)


def test_the_python_sweep_notices_a_wrong_outcome():
    def swallows():
        try:
            bytearray(100)
        except MemoryError:
            return "lost"
        raise KeyError

    wrong = list(wrong_outcomes(faults.python_allocation_fails, is_lack_of_memory, swallows, "KeyError"))
    assert any(each.endswith(": None") for each in wrong)


def test_the_library_sweep_notices_a_wrong_outcome(build):
    operation = build("defects", HERE / "defects.c").blame_the_caller
    operation()
    wrong = list(wrong_outcomes(faults.library_allocations_fail, is_lack_of_memory, operation, None))
    assert "at step 0: ValueError('wrong')" in wrong
