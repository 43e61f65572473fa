"""The portable loader, and the runtime that it fetches."""

import ctypes
import sys

import pytest

from typereg._library import export

PROBE = """
#include <typereg.h>
uint32_t level(void) { return TrRuntime_Version(); }

/* One bit for each kind of result that is as it should be without a runtime. */
int failures(void) {
    TrType *type = TrType_Setup(NULL, "T", TR_STRUCT(int));
    return (type == NULL) | (TrType_Ready(&type) == -1) << 1 | (TrRuntime_Version() == 0) << 2;
}

void PyErr_Clear(void);
int quietly(void) {
    int found = failures();
    PyErr_Clear();
    return found;
}
"""


def test_an_export_is_reached_through_the_table(build):
    level = ctypes.PyDLL(str(build.compile("probe", PROBE))).level()
    assert level == export("TrRuntime_Version", ctypes.c_uint32)() >= 1


@pytest.mark.parametrize("name", ["geometry", "noddy"])
def test_a_missing_runtime_is_an_import_error_that_says_what_to_install(example, python, name):
    example(name)
    error = python("-S", "-c", f"import {name}", check=False).stderr.splitlines()[-1]
    assert error.startswith("ImportError: this extension needs the package typereg: install typereg>=")
    assert "No module named 'typereg'" in error


def test_without_a_runtime_each_export_returns_its_failure(build, python):
    code = f"import ctypes; print(ctypes.PyDLL({str(build.compile('probe', PROBE))!r}).quietly())"
    assert python("-S", "-c", code).stdout == "7\n"


def test_an_import_can_be_tried_again_once_the_runtime_is_there(example, python):
    example("geometry")
    code = "import site\ntry: import geometry\nexcept ImportError: site.main(); import geometry; print('second')"
    assert python("-S", "-c", code).stdout == "second\n"


def test_an_interrupt_while_the_runtime_loads_is_not_disguised(example, run_python):
    example("geometry")
    code = """
        import sys
        class Interrupt:
            def find_spec(self, name, *rest):
                if name == "typereg":
                    raise KeyboardInterrupt
        sys.meta_path.insert(0, Interrupt())
        try:
            import geometry
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(code).stdout == "interrupted\n"


def test_loading_the_runtime_imports_nothing_else(run_python):
    code = "import sys; before = set(sys.modules); import typereg._runtime; print(*sorted(set(sys.modules) - before))"
    assert run_python(code).stdout == "typereg typereg._runtime\n"


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs concurrent.interpreters")
def test_the_first_import_may_be_in_an_interpreter_with_its_own_gil(example, run_python):
    example("geometry")
    code = """
        from concurrent import interpreters
        first = interpreters.create()
        first.exec("import geometry, typereg._runtime; print(geometry.clamp(300), flush=True)")
        first.close()
        import geometry
        print(geometry.clamp(-1))
    """
    assert run_python(code).stdout == "255\n0\n"
