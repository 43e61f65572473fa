"""Typed functions look like their Python twins, and Python's tools treat them alike."""

import copy
import doctest
import functools
import gc
import inspect
import io
import pickle
import pydoc
import shutil
import sys
import traceback
import types
import typing
import weakref
from operator import attrgetter
from unittest import mock

import pytest
import specimen_twin as twin
from tooling import SPECIMEN, line_of

FUNCTIONS = ["scale", "twice", "same", "gather", "fail", "split", "Tally.add", "Tally.__getitem__", "Tally.twice"]
FUNCTIONS += ["Sealed.__init__"]
VIEWS = {
    **{name: attrgetter(name) for name in ["__name__", "__qualname__", "__defaults__", "__kwdefaults__"]},
    **{name: attrgetter(name) for name in ["__annotations__", "__closure__", "__dict__", "__class__"]},
    **{name: getattr(inspect, name) for name in dir(inspect) if name.startswith("is") and name != "iskeyword"},
    **{view.__name__: view for view in [inspect.signature, inspect.getfullargspec, inspect.getdoc]},
    **{view.__name__: view for view in [inspect.get_annotations, typing.get_type_hints, callable]},
    "parameters": lambda f: inspect.getargs(f.__code__),
    "flags": lambda f: f.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR),
    "code name": lambda f: (f.__code__.co_name, getattr(f.__code__, "co_qualname", None)),
    "repr": lambda f: repr(f).partition(" at ")[0],
    "probe": lambda f: hasattr(type(f), "__code__"),
}


@pytest.fixture(params=["c", "twin"])
def either(request, specimen):
    """A test that passes for the twin states what Python does."""
    return specimen if request.param == "c" else twin


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_looks_like_its_twin(specimen, name):
    ours, theirs = attrgetter(name)(specimen), attrgetter(name)(twin)
    assert {key: view(ours) for key, view in VIEWS.items()} == {key: view(theirs) for key, view in VIEWS.items()}
    assert set(dir(theirs)) <= set(dir(ours))
    assert ours.__module__ == "specimen" and ours.__globals__ is vars(specimen)
    assert inspect.getmodule(ours) is specimen


@pytest.mark.parametrize("name", ["Tally", "Tally.__init__", "Sealed", "Bare"])
def test_constructors(specimen, name):
    assert inspect.signature(attrgetter(name)(specimen)) == inspect.signature(attrgetter(name)(twin))


def test_annotations_are_the_real_classes(specimen):
    tally = specimen.Tally
    assert typing.get_type_hints(tally) == {"total": int, "label": str, "list": float}
    assert tally.__eq__.__annotations__ == {"other": tally, "return": bool}
    assert tally.__iadd__.__annotations__ == {"amount": int, "return": tally}
    assert inspect.signature(tally.empty) == inspect.Signature(return_annotation=tally)
    assert specimen.paint.__annotations__ == {"colour": specimen.Colour, "return": specimen.Colour}
    assert specimen.paint.__defaults__[0] is specimen.Colour.GREEN
    assert str(inspect.signature(specimen.Box)) == "(size: int) -> None"


def test_derived_methods_take_what_their_signatures_say(specimen):
    found = {
        name: str(inspect.signature(method))
        for cls in (specimen.Box, specimen.Sealed, specimen.Tally)
        for name, method in vars(cls).items()
        if isinstance(method, types.MethodDescriptorType)
    }
    assert found["__lt__"] == found["__eq__"] == "(self, other, /)"
    assert found["__hash__"] == found["__repr__"] == found["close"] == found["__copy__"] == "(self, /)"
    assert found["__replace__"] == "(self, /, **changes)"
    assert found["__deepcopy__"] == "(self, memo, /)"


def test_overloads(specimen):
    assert str(inspect.signature(specimen.pick)) == "(*args, **kwargs)"
    assert str(inspect.signature(specimen.Tally().find)) == "(*args, **kwargs)"
    by_number, by_name = specimen.Tally.find.__overloads__
    assert str(inspect.signature(by_name)) == "(self, name: str) -> str" and by_name.__doc__ == "By name."
    assert by_number.__code__.co_firstlineno == line_of("tally_at, const")
    assert by_number(specimen.Tally(1), 2) == 3
    with pytest.raises(TypeError, match="must be int"):
        by_number(specimen.Tally(1), "x")
    assert specimen.Tally.find.__doc__ == "find(index: int) -> int\nfind(name: str) -> str\n\nBy number.\n\nBy name."
    assert specimen.twice.__overloads__ == ()


def test_it_binds_in_a_python_class(either):
    class Host(int):
        method = either.twice
        getter = property(either.twice)
        cached = functools.cached_property(either.twice)
        of_class = classmethod(either.same)
        static = staticmethod(either.twice)
        partly = functools.partialmethod(either.scale, 10)

    host = Host(4)
    assert (host.method(), host.getter, host.cached, host.static(5), host.partly()) == (8, 8, 8, 10, 40)
    assert Host.of_class() is host.of_class() is Host and Host.method is either.twice
    assert inspect.ismethod(host.method) and host.method.__func__ is either.twice and host.method.__self__ is host
    assert str(inspect.signature(host.method)) == "() -> int"
    assert either.twice.__get__(None, Host) is either.twice
    assert property(either.scale).__doc__ == either.scale.__doc__


def test_pickle_and_copy_go_by_name(either):
    for function in (either.scale, either.Tally.add, either.Tally.twice, either.Tally.__init__):
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            assert pickle.loads(pickle.dumps(function, protocol)) is function
        assert copy.copy(function) is copy.deepcopy(function) is function


@pytest.fixture
def fresh(build, specimen):
    """A copy of the module that a test may spoil."""
    yield build.load("specimen", specimen.__file__)
    sys.modules["specimen"] = specimen


def test_attributes_and_weak_references(build, fresh):
    module = build.load("specimen", fresh.__file__)
    function = module.twice
    function.note = function
    assert vars(function) == {"note": function}
    function.__dict__ = {"cycle": function}
    assert function.cycle is function
    reference = weakref.ref(function)
    del function, module, sys.modules["specimen"]
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("name", ["__code__", "__defaults__", "__kwdefaults__", "__globals__", "__closure__"])
def test_what_calls_would_not_follow_cannot_be_set(specimen, name):
    with pytest.raises(AttributeError, match=f"{name} of a C function cannot be set"):
        setattr(specimen.scale, name, getattr(twin.scale, name))
    with pytest.raises(AttributeError):
        delattr(specimen.scale, name)


def test_labels_can_be_set_as_on_a_twin(fresh):
    def relabel(function):
        outcomes = []
        for name in ["__name__", "__qualname__", "__module__", "__doc__", "__annotations__"]:
            for change in ["text", {"n": str}, None, "delete"]:
                try:
                    delattr(function, name) if change == "delete" else setattr(function, name, change)
                    outcomes.append((name, change, getattr(function, name)))
                except TypeError:
                    outcomes.append((name, change, TypeError))
        return outcomes

    assert relabel(fresh.twice) == relabel(types.FunctionType(twin.twice.__code__, {}))
    assert fresh.twice(2) == 4


def test_it_can_be_the_wrapper(fresh):
    functools.update_wrapper(fresh.twice, twin.scale)
    assert (fresh.twice.__name__, fresh.twice.__annotations__) == ("scale", twin.scale.__annotations__)


def test_source_position(specimen):
    for function, text in [(specimen.fail, "(void, fail,"), (specimen.Tally().add, "tally_add, Tally")]:
        assert inspect.getsourcefile(function) == inspect.getfile(function) == str(SPECIMEN)
        with pytest.raises(OSError, match="not Python"):
            inspect.getsource(function)
        assert function.__code__.co_firstlineno == line_of(text)


def test_a_relative_file_name_is_found_from_the_binary(build, run, tmp_path, specimen, monkeypatch):
    from typereg import paths

    project = tmp_path / "a projéct"
    (project / "build").mkdir(parents=True)
    shutil.copy(SPECIMEN, project)
    flags = [f"-I{paths.INCLUDE}", *paths.link_flags("portable")]
    run("cc", "-shared", "-fPIC", "specimen.c", *flags, "-o", "build/specimen.so", cwd=project)
    monkeypatch.setitem(sys.modules, "specimen", specimen)
    module = build.load("specimen", project / "build" / "specimen.so")
    assert inspect.getsourcefile(module.fail) == str(project / "specimen.c")


def test_traceback_shows_the_c_line(specimen):
    with pytest.raises(ValueError) as caught:
        specimen.fail()
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.lineno, last.name) == (str(SPECIMEN), line_of("(void, fail,"), "fail")
    assert "TR_FUNCTION(void, fail, void) {" in "".join(traceback.format_exception(caught.value))
    assert "specimen.c" in str(caught.getrepr(style="long"))


def test_uncaught_exception_shows_the_c_line(specimen, run_python):
    printed = run_python("import specimen; specimen.fail()", check=False).stderr
    assert f'File "{SPECIMEN}", line {line_of("(void, fail,")}, in fail' in printed


def test_help(specimen):
    def page(subject):
        return pydoc.render_doc(subject, renderer=pydoc.plaintext).replace("specimen_twin", "specimen")

    for name in ["scale", "gather", "Tally.add"]:
        assert page(attrgetter(name)(specimen)) == page(attrgetter(name)(twin))
    whole = page(specimen)
    assert "Tally(total: int = 0, *, label: str = '', list: float = 0.0) -> None" in whole
    assert "add(self, amount: int = 1) -> int" in whole and "The sum so far." in whole
    assert "twice(n: int) -> int" in whole.partition("FUNCTIONS")[2]
    assert "scale" in pydoc.html.docmodule(specimen)


def test_doctest(either):
    tests = [test for test in doctest.DocTestFinder().find(either) if test.examples]
    assert sorted(test.name.partition(".")[2] for test in tests) == ["Tally.add", "scale"]
    runner, output = doctest.DocTestRunner(verbose=False), io.StringIO()
    assert [tuple(runner.run(test, out=output.write)) for test in tests] == [(0, 1), (0, 1)], output.getvalue()


def test_wraps(either):
    wrapper = functools.wraps(either.scale)(lambda *args, **kwargs: either.scale(*args, **kwargs))
    assert (wrapper.__name__, wrapper.__doc__, wrapper.__module__) == ("scale", either.scale.__doc__, either.__name__)
    assert wrapper.__annotations__ == typing.get_type_hints(wrapper) == twin.scale.__annotations__
    assert inspect.signature(wrapper) == inspect.signature(twin.scale) and wrapper(2) == 4


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotationlib is new in 3.14")
def test_annotationlib(either):
    from annotationlib import Format, get_annotations

    for function in (either.twice, functools.wraps(either.twice)(lambda: None)):
        assert get_annotations(function, format=Format.STRING) == {"n": "int", "return": "int"}
        assert get_annotations(function, format=Format.FORWARDREF) == {"n": int, "return": int}


def test_partial(either):
    tripled = functools.partial(either.scale, by=3)
    assert tripled(2) == pickle.loads(pickle.dumps(tripled))(2) == 6
    assert str(inspect.signature(tripled)) == "(value: float, /, *, by: float = 3, negate: bool = False) -> float"


def test_singledispatch(either):
    dispatch = functools.singledispatch(either.same)
    assert dispatch.register(either.twice) is either.twice
    dispatch.register(either.scale)
    assert (dispatch("a"), dispatch(4), dispatch(1.5, by=4)) == ("a", 8, 6)
    assert set(dispatch.registry) == {object, int, float}


def test_lru_cache(either):
    cached = functools.lru_cache(either.twice)
    assert (cached(2), cached(2), cached.cache_info().hits) == (4, 4, 1)
    assert inspect.signature(cached) == inspect.signature(twin.twice)


def test_autospec(either):
    scale = mock.create_autospec(either.scale, return_value=7)
    assert scale(1, negate=True) == 7
    scale.assert_called_once_with(1, negate=True)
    with pytest.raises(TypeError):
        scale(1, 2, True)

    cls = mock.create_autospec(either.Tally)
    with pytest.raises(TypeError):
        cls(1, "label")
    tally = cls(1)
    tally.add(2)
    tally.add.assert_called_once_with(amount=2)
    tally.twice(1)
    with pytest.raises(TypeError):
        tally.add(1, 2)
    with mock.patch.object(either, "twice", autospec=True), pytest.raises(TypeError):
        either.twice()


def test_running_the_code_object_is_an_error(specimen):
    scale = specimen.scale
    rebuilt = types.FunctionType(scale.__code__, scale.__globals__, "scale", scale.__defaults__)
    with pytest.raises(TypeError, match=r"scale\(\) is written in C"):
        rebuilt(1.0, negate=False)
    with pytest.raises(TypeError, match=r"fail\(\) is written in C"):
        eval(specimen.fail.__code__)


@pytest.mark.once
def test_cloudpickle(either, run_python):
    import cloudpickle

    twice = either.twice
    assert cloudpickle.loads(cloudpickle.dumps(twice)) is twice
    data = cloudpickle.dumps((lambda n: twice(n) + 1, either.Tally.add))
    path = f"import sys; sys.path.append({str(SPECIMEN.parent)!r})"
    assert run_python(f"{path}; import pickle; print(pickle.loads({data!r})[0](4))").stdout == "9\n"


@pytest.mark.once
def test_cloudpickle_by_value_never_gives_another_result(specimen, fresh):
    import cloudpickle

    # Its name now leads to another function, so cloudpickle copies the code object.
    with pytest.raises(TypeError, match="written in C"):
        cloudpickle.loads(cloudpickle.dumps(specimen.twice))(2)


@pytest.mark.once
def test_pydantic(either):
    import pydantic

    scale = pydantic.validate_call(either.scale, validate_return=True)
    assert scale("1.5", by="4", negate="yes") == -6
    with pytest.raises(pydantic.ValidationError, match="float_parsing"):
        scale("many")
    assert pydantic.validate_call(either.gather)(["1"], "a", size="2") == ([1], ("a",), "", {"size": 2.0})
    assert pydantic.validate_call(either.Tally(1).add)("2") == 3
