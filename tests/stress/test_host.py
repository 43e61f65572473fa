"""What depends on the state of CPython itself: subinterpreters, start-up and lazy imports."""

import sys

import pytest
import scenario

needs_lazy_imports = pytest.mark.skipif(sys.version_info < (3, 15), reason="imports are never lazy")


@pytest.fixture(autouse=True)
def subject(build):
    build.compile("subject", scenario.FOLDER / "subject.c", flags=["-pthread"])


@pytest.mark.parametrize("name", scenario.names("attaching"))
def test_the_gil_is_taken_only_if_the_thread_lacks_it(build, python, name):
    build.compile("by_hand", scenario.FOLDER / "by_hand.c")
    result = python(scenario.__file__, "attaching", name, env={"SCENARIO_SECONDS": "40"})
    assert (result.stdout, result.stderr) == ("finalized" if "finalizer" in name else "", "")


def test_a_c_thread_calls_back_during_site(build, run_python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import subject; subject.call_in_thread(lambda: print('called back'))")
    path = f"{tmp_path}:{build.environment()['PYTHONPATH']}"
    assert run_python("print('started')", env={"PYTHONPATH": path}, timeout=30).stdout == "called back\nstarted\n"


@needs_lazy_imports
def test_everything_works_when_all_imports_are_lazy(python):
    python("-X", "lazy_imports=all", "-c", scenario.USE)


@needs_lazy_imports
def test_a_buffer_annotation_is_no_lazy_import(build, python):
    source = """
        #include <typereg.h>
        TR_FUNCTION(size_t, size, TrBytes data) { return data.size; }
        static int setup(TrModule *module) {
            TrModule_RegisterFunction(module, "named(data: Buffer)", TR_DEF(size), 0, NULL);
            return TrModule_RegisterFunction(module, "implied", TR_DEF(size), 0, NULL);
        }
        TR_MODULE(sizes, setup, 0)
    """
    build.compile("sizes", source)
    code = "import sizes; print([(it.__annotations__['data'], it(b'ab')) for it in (sizes.named, sizes.implied)])"
    assert python("-X", "lazy_imports=all", "-c", code).stdout == python("-c", code).stdout


@pytest.fixture
def importing(build):
    """A module whose setup runs an import statement in its own globals."""
    source = """
        #include <Python.h>
        #include <typereg.h>
        TR_FUNCTION(bool, accept, TrObject *value) { return value != NULL; }
        static int setup(TrModule *module) {
            PyObject *globals = PyModule_GetDict(PyImport_AddModule("importing"));
            Py_XDECREF(PyRun_String("from fractions import Fraction", Py_file_input, globals, globals));
            return TrModule_RegisterFunction(module, "accept(value: Fraction)", TR_DEF(accept), 0, NULL);
        }
        TR_MODULE(importing, setup, 0)
    """
    build.compile("importing", source)


@needs_lazy_imports
def test_an_annotation_may_name_a_lazy_import_of_the_module(importing, python):
    code = "import importing, fractions; assert importing.accept(fractions.Fraction(1))"
    python("-X", "lazy_imports=all", "-c", code)


@needs_lazy_imports
@pytest.mark.parametrize("tool", ["stubs", "show"])
def test_the_tools_see_through_lazy_imports(importing, python, tool):
    for module in ("importing", "subject"):
        command = ["-m", "typereg", tool, module]
        assert python("-X", "lazy_imports=all", *command).stdout == python(*command).stdout
