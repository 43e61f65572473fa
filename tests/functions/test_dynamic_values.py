"""The object calls for values of any type, and exceptions with fields."""

import copy
import enum
import pickle
from array import array
from collections.abc import Sized

import pytest

SOURCE = r"""
#include <typereg.h>
#include <stdlib.h>

TR_FUNCTION(const char *, classify, TrObject *value) {
    switch (TrObject_Classify(value)) {
    case TR_IS_NONE: return "none";
    case TR_IS_BOOL: return "bool";
    case TR_IS_INT: return "int";
    case TR_IS_FLOAT: return "float";
    case TR_IS_STR: return "str";
    case TR_IS_BYTES: return "bytes";
    case TR_IS_OTHER: return "other";
    default: return "failed";
    }
}
TR_FUNCTION(int, is_instance, TrObject *value, TrObject *classes) { return TrObject_IsInstance(value, classes); }
TR_FUNCTION(TrObject *, call_method, TrObject *object, const char *name, size_t times, TrObject *argument,
            TrObject *keywords) {
    TrObject *arguments[20];
    for (size_t i = 0; i < 20; i++)
        arguments[i] = argument;
    return TrObject_CallMethod(object, name, times ? arguments : NULL, times, keywords);
}
TR_FUNCTION(TrObject *, hold, TrObject *value, TrObject *meanwhile) {
    TrBytes bytes = {0};
    TrObject *holder = TrObject_HoldBuffer(value, &bytes);
    TrObject_Release(TrObject_Call(meanwhile, NULL, 0, NULL));
    TrObject *copy = TrObject_FromBytes(bytes.data, bytes.size);
    TrObject_Release(holder);
    return copy;
}
TR_FUNCTION(void, fail, TrCall *call, int code, TrBytes detail) {
    if (code)
        TrErr_Format(TrCall_Lookup(call, "Busy"), "code %d", code);
    TrErr_SetField("code", TrObject_FromInt(code));
    TrErr_SetField("detail", TrObject_FromText((const char *)detail.data, detail.size));
}

static int setup(TrModule *module) {
    TrModule_RegisterException(module, "Error(code: int, detail: str | None)", NULL, "Went wrong.");
    TrModule_RegisterException(module, "Busy(cause: 'Error', extra)", "Error", NULL);
    if (getenv("EXCEPTION"))
        TrModule_RegisterException(module, getenv("EXCEPTION"), "OSError", NULL);
    TrModule_RegisterFunction(module, "classify(value=...)", TR_DEF(classify), 0, NULL);
    TrModule_RegisterFunction(module, "is_instance", TR_DEF(is_instance), 0, NULL);
    TrModule_RegisterFunction(module, "call_method(object, name, times=0, argument=..., keywords=...)",
                              TR_DEF(call_method), 0, NULL);
    TrModule_RegisterFunction(module, "hold", TR_DEF(hold), 0, NULL);
    return TrModule_RegisterFunction(module, "fail", TR_DEF(fail), TR_RELEASE_GIL, NULL);
}
TR_MODULE(dynamic, setup, TR_MODULE_THREAD_SAFE)
"""


@pytest.fixture
def m(build):
    return build("dynamic", SOURCE)


def test_an_object_is_classified_by_its_builtin_base(m):
    for base in (int, float, str, bytes):
        assert m.classify(base()) == m.classify(type("Derived", (base,), {})()) == base.__name__
    pretender = type("Pretender", (), {"__class__": int, "__index__": lambda _: 1})()
    values = [None, True, False, enum.IntEnum("E", "A").A, bytearray(), 1j, int, pretender]
    assert list(map(m.classify, values)) == ["none", "bool", "bool", "int", *["other"] * 4]
    with pytest.raises(SystemError, match="NULL"):
        m.classify()


def test_is_instance(m):
    assert [m.is_instance([], classes) for classes in (list, Sized, (int, list), int | str)] == [1, 1, 1, 0]
    with pytest.raises(TypeError):
        m.is_instance([], 1)


@pytest.mark.parametrize("times", [0, 1, 2, 20])
def test_call_method(m, times):
    class Echo:
        def say(self, /, *arguments, **keywords):
            return self, arguments, keywords

    it = Echo()
    assert m.call_method(it, "say", times, "x") == (it, ("x",) * times, {})
    assert m.call_method(it, "say", times, "x", {"a": 1}) == (it, ("x",) * times, {"a": 1})
    it.say = lambda *arguments: len(arguments)
    assert m.call_method(it, "say", times, "x") == times


def test_call_method_fails(m):
    with pytest.raises(AttributeError, match="'list' object has no attribute 'nothing'"):
        m.call_method([], "nothing")
    with pytest.raises(SystemError, match="NULL"):
        m.call_method([], "append", 1)
    with pytest.raises(TypeError, match="keywords must be a dict"):
        m.call_method([], "sort", keywords=1)


@pytest.mark.parametrize("value", [b"", b"ab", bytearray(), bytearray(b"ab"), memoryview(b"abc")[1:], array("d", [1])])
def test_any_buffer_can_be_held(m, value):
    assert m.hold(value, int) == bytes(value)


def test_a_buffer_stays_in_place_until_it_is_released(m):
    data = bytearray(b"ab")
    view = memoryview(data)
    with pytest.raises(BufferError):
        m.hold(view, lambda: (view.release(), data.clear()))
    data.clear()


def test_what_has_no_contiguous_buffer_is_refused(m):
    with pytest.raises(TypeError, match="expected a bytes-like object, not str"):
        m.hold("ab", int)
    with pytest.raises(BufferError, match="not contiguous"):
        m.hold(memoryview(b"abcd")[::2], int)


def test_fields_are_declared(m, command):
    assert m.Error.__annotations__ == {"code": int | None, "detail": str | None}
    assert m.Busy.__annotations__ == {"cause": m.Error | None, "extra": object}
    assert (m.Busy("made in Python").code, m.Busy().cause, m.Error.__name__) == (None, None, "Error")
    stub = command("stubs", "dynamic").stdout
    assert "    code: int | None\n    detail: str | None\n" in stub
    assert "    cause: Error | None\n    extra: object\n" in stub


def test_fields_are_set_and_survive_copies(m):
    with pytest.raises(m.Busy) as caught:
        m.fail(5, b"locked")
    for it in (caught.value, copy.copy(caught.value), pickle.loads(pickle.dumps(caught.value))):
        assert (it.args, it.code, it.detail, it.cause, it.__context__) == (("code 5",), 5, "locked", None, None)
    assert m.fail(0, b"nothing is raised") is None


def test_a_field_that_cannot_be_made_does_not_lose_the_exception(m):
    with pytest.raises(UnicodeDecodeError) as caught:
        m.fail(5, b"\xff")
    assert caught.value.__context__.code == 5


@pytest.mark.parametrize(
    ("heading", "problem"),
    [
        ("E(code: int = 0)", "only a name and an annotation"),
        ("E(*codes)", "only a name and an annotation"),
        ("E(code) -> int", "only a name and an annotation"),
        ("E(code, code)", "code"),
        ("E(code: int", "expected"),
        ("E(errno: int)", "its base has an attribute 'errno'"),
        ("E(code: Later)", "register a type before"),
    ],
)
def test_a_field_that_cannot_work_fails_the_import(build, monkeypatch, heading, problem):
    monkeypatch.setenv("EXCEPTION", heading)
    with pytest.raises(Exception, match=problem):
        build.load("dynamic", build.compile("dynamic", SOURCE))
