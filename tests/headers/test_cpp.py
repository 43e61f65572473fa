"""C++ types with constructors and destructors, and C++ exceptions."""

import errno
import gc
import subprocess
import sys

import pytest

from conftest import ROOT, STRICT
from typereg import paths

COMPILERS = ["g++", "clang++"]


@pytest.fixture(params=COMPILERS)
def m(request, build, tool):
    source = ROOT / "tests/headers/cpp_subject.cpp"
    module = build("cpp_subject", source, compiler=tool(request.param), std="c++17", flags=["-pthread"])
    yield module
    module.throw_in("")
    assert module.count_alive() == 0


@pytest.fixture
def unraisable(monkeypatch):
    caught = []
    monkeypatch.setattr(sys, "unraisablehook", lambda it: caught.append(repr(it.exc_value)))
    return caught


COUNTERPARTS = {
    ValueError: ["domain_error", "invalid_argument", "length_error", "range_error"],
    IndexError: ["out_of_range", "subclass"],
    OverflowError: ["overflow_error"],
    ArithmeticError: ["underflow_error"],
    MemoryError: ["bad_alloc"],
    TypeError: ["bad_typeid", "bad_any_cast"],
    OSError: ["ios_base::failure"],
    FileNotFoundError: ["filesystem_error"],
    PermissionError: ["latin-1"],
    RuntimeError: ["logic_error", "runtime_error", "int"],
}


def test_each_standard_exception_has_its_counterpart(m):
    for expected, names in COUNTERPARTS.items():
        for name in names:
            for fail in (m.fail, m.fail_without_gil):
                with pytest.raises(Exception) as raised:
                    fail(name)
                assert raised.type is expected, name


def test_an_exception_keeps_its_message_and_number(m):
    with pytest.raises(IndexError, match=r"^thrown$"):
        m.fail("out_of_range")
    with pytest.raises(OSError, match="no such file") as raised:
        m.fail("filesystem_error")
    assert raised.value.errno == errno.ENOENT


def test_the_compilers_own_complex_type_converts(m):
    assert m.cube(2j) == -8j


def test_a_converter_constructs_and_destroys_its_type(m):
    assert (m.extend("stem"), m.copy_released("stem")) == ("/root/stem/leaf", ".root.stem")
    assert (m.square(None), m.second(None)) == (-9, 5)
    with pytest.raises(TypeError):
        m.extend(1)


def test_a_throw_reaches_the_caller_of_any_callback(m):
    converting = [
        (place, lambda function=function: function("stem"))
        for place in ("from_python", "function", "to_python")
        for function in (m.extend, m.copy_released)
    ]
    for place, action in [
        *converting,
        ("__init__", m.Box),
        ("__len__", lambda: len(m.Box())),
        ("__buffer__", lambda: memoryview(m.Box())),
        ("getter", lambda: m.Box().zero),
        ("setter", lambda: setattr(m.Box(), "zero", 0)),
    ]:
        m.throw_in(place)
        with pytest.raises(ValueError, match=place):
            action()


def test_a_throw_that_has_no_caller_is_unraisable(m, unraisable):
    m.throw_in("__del__")
    m.Box()
    m.throw_in("release")
    assert m.copy_released("stem") == ".root.stem"
    assert unraisable == ["ValueError('__del__')", "ValueError('release')", "ValueError('release')"]


def test_a_throw_in_setup_fails_the_import(m, build):
    m.throw_in("setup")
    with pytest.raises(ValueError, match="setup"):
        build.load("cpp_subject", m.__file__)


def test_a_throw_in_a_cleanup_is_unraisable(m, build, unraisable):
    gc.collect()
    build.load("cpp_subject", m.__file__).throw_in(".")
    del sys.modules["cpp_subject"]
    gc.collect()
    assert unraisable == ["ValueError('.')"]


def test_a_thread_can_exit_through_a_thunk(m, run_python):
    run_python("import cpp_subject; cpp_subject.leave_a_thread()")


PRELUDE = """
#include <typereg.h>
#include <string>
struct Owner { std::string name; };
struct Scaled { double scale = 1.0; };
struct Closer { int file; ~Closer(); };
struct Copier { Copier() = default; Copier(const Copier &); };
struct Virtual { virtual void act(); };
struct Guard { explicit Guard(int); ~Guard(); };
struct Plain { double x; Plain() = default; Plain(double); void act(); };
"""
BEHIND_A_POINTER = "keep such a type behind a pointer"
REFUSED = {
    **{
        f'void f{name}(TrModule *m) {{ TrType_Setup(m, "T", TR_STRUCT({name})); }}': BEHIND_A_POINTER
        for name in ["Owner", "Scaled", "Closer", "Copier", "Virtual"]
    },
    "void f(TrModule *m) { TrModule_RegisterState(m, TR_STRUCT(Scaled)); }": BEHIND_A_POINTER,
    'void f(TrModule *m) { TrModule_ImportType(m, "m.T", TR_STRUCT(Owner)); }': BEHIND_A_POINTER,
    'void f(TrModule *m) { TrModule_RegisterConverter(m, "T", TR_STRUCT(Guard), nullptr); }': "a default constructor",
    "TR_FUNCTION(Guard, f, void) { return Guard(1); }": "a default constructor",
    "TR_FUNCTION(void, f, std::string) {}": "take a pointer",
    "TR_FUNCTION(void, f, const std::string &) {}": "take a pointer",
    "TR_FUNCTION(void, f, Owner &&) {}": "take a pointer",
    "TR_FUNCTION(const std::string &, f, const Owner *it) { return it->name; }": "return by value",
}


def compile_errors(compiler, source, *flags):
    command = [compiler, "-xc++", f"-I{paths.INCLUDE}", "-fsyntax-only", *flags, "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True).stderr


@pytest.mark.once
@pytest.mark.parametrize("compiler", COMPILERS)
def test_what_cannot_work_fails_a_static_assertion(tool, compiler):
    for line, remedy in REFUSED.items():
        errors = [it for it in compile_errors(tool(compiler), PRELUDE + line).splitlines() if "error:" in it]
        assert errors, line
        assert "static" in errors[0] and remedy in errors[0], line


@pytest.mark.once
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-std=c++11", "-std=c++20", "-std=c++17 -fno-exceptions -fno-rtti"])
def test_a_trivial_class_compiles_in_any_dialect(tool, compiler, flags):
    source = """
        TR_FUNCTION(Plain, make, double x) { return x; }
        static const struct { const char *name; size_t size, alignment; } table[] = {{TR_STRUCT(Plain)}};
        static int setup(TrModule *module) {
            TrType_Setup(module, "Plain", TR_STRUCT(Plain));
            TrModule_RegisterConverter(module, "str", TR_STRUCT(Owner), nullptr);
            TrModule_RegisterConverter(module, "float", table->name, table->size, table->alignment, nullptr);
            return TrModule_RegisterFunction(module, "make", TR_DEF(make), 0, nullptr);
        }
        TR_MODULE(dialect, setup, 0)
    """
    assert not compile_errors(tool(compiler), PRELUDE + source, *STRICT, "-pedantic", "-Wshadow", *flags.split())
