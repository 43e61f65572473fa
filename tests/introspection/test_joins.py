"""Where the levels meet: typed methods on slot-level types, and builtins behind typereg's function type."""

import gc
import inspect
import pickle
import traceback
import types
import typing
import weakref
from pathlib import Path

import pytest
from tooling import line_of

from conftest import EXAMPLES

SOURCE = Path(__file__).with_name("joins.c")
METH_NOARGS, METH_O, METH_CLASS = 0x4, 0x8, 0x10


@pytest.fixture(scope="module")
def joins(build):
    return build("joins", SOURCE, flags=["-DPy_LIMITED_API=0x030A0000"])


@pytest.fixture(scope="module", params=[False, True], ids=["static", "heap"])
def cell(request, joins):
    return joins.make(request.param)


def test_typed_methods(cell):
    class Derived(cell):
        pass

    one, other = cell(), Derived.new()
    assert (one.add(), one.add(amount=2), other.grow(4), other.grow("abc")) == (1, 3, 4, 7)
    assert (one.sum(other), cell.twice(4), one.twice(5), type(other)) == (10, 8, 10, Derived)
    assert one.pair("anything") == (one, "anything")


def test_typed_methods_check_their_arguments(cell):
    for call, message in [
        (lambda: cell.add(5), r"Cell.add\(\) argument 'self' must be Cell, not int"),
        (lambda: cell.pair(5, 6), "argument 'self' must be Cell"),
        (lambda: cell().sum(None), "argument 'other' must be Cell"),
        (lambda: cell().add(1, 2), "takes from 1 to 2 positional arguments"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


def test_typed_methods_introspect(cell, joins, specimen):
    assert type(cell.add) is type(cell.one) is type(specimen.twice)
    assert cell.sum.__annotations__ == {"other": cell, "return": int}
    assert inspect.signature(cell.new).return_annotation is cell
    assert (cell.add.__module__, cell.add.__qualname__, cell.add.__doc__) == ("joins", "Cell.add", "Add.")
    assert cell.add.__globals__ is cell.one.__globals__ is vars(joins)
    with pytest.raises(ValueError) as caught:
        cell().fail()
    assert traceback.extract_tb(caught.tb)[-1][:2] == (str(SOURCE), line_of("(void, cell_fail,", SOURCE))


def test_forwarded_methods_get_what_a_builtin_would(cell):
    it = cell()
    assert it.one(1) == it.clinic(1) == it.builtin(1) == cell.one(it, 1) == (it, 1)
    assert (it.none(), it.bare(1, 2)) == ((it, None), (it, (1, 2)))
    assert it.many(1, b=2) == (it, (1,), {"b": 2}) and it.many() == (it, (), None)
    assert (it.of_class(1), cell.static(1), it.static(1)) == ((cell, 1), (None, 1), (None, 1))
    assert it.defining(1, key=2) == (it, cell, 1, ("key",))
    assert isinstance(cell.builtin, types.MethodDescriptorType)
    for call in (lambda: cell.one(5, 1), lambda: it.one(), lambda: it.one(key=1), lambda: cell.none()):
        with pytest.raises(TypeError):
            call()


def test_forwarded_methods_introspect(cell, joins, monkeypatch):
    expected = {
        "one": "(self, key: joins.Cell | None, /) -> tuple",
        "none": "(self, /)",
        "clinic": "(self, key, /)",
        "bare": "(self, /, *args)",
        "of_class": "(key, /)",
        "static": "(key, /)",
        "defining": "(self, /, *args, **kwargs)",
        "many": "(self, /, a: int = 7, *rest, b: 'Unknown' = Ellipsis, c=[1])",
    }
    monkeypatch.setitem(vars(joins), "Late", int)
    monkeypatch.setitem(vars(joins), "LATE", 7)
    assert {name: str(inspect.signature(getattr(cell, name))) for name in expected} == expected
    assert inspect.isfunction(cell.one) and inspect.ismethod(cell().one) and inspect.ismethod(cell.of_class)
    assert (cell.one.__doc__, cell.clinic.__doc__, cell.bare.__doc__) == ("One.", "From a table.", None)
    assert inspect.getsourcefile(cell.one) == str(SOURCE)
    assert cell.one.__code__.co_firstlineno == line_of('"one(key', SOURCE)


def test_a_heap_type_is_collected(joins):
    cell = joins.make(True)
    assert cell().add() == 1 and inspect.signature(cell.one) and inspect.signature(cell.sum)
    references = [weakref.ref(each) for each in (cell, cell.add, cell.one)]
    del cell
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_a_method_keeps_its_type_alive(joins):
    new = vars(joins.make(True))["new"].__func__
    gc.collect()
    assert new.__annotations__["return"]().add(2) == 2


@pytest.mark.parametrize("heap", [False, True])
@pytest.mark.parametrize(
    ("case", "message"),
    [
        (1, "method 'wrong': parameter 'amount'"),
        (2, "method '__add__': .*register PY_NB_ADD instead"),
        (3, "method 'wrong': .*drop TR_RELEASE_GIL"),
        (4, "method 'one': the name duplicates"),
        (5, "method 'add': the name duplicates"),
        (6, "method 'wrong': its descriptor is NULL"),
        (7, "the signature is NULL"),
        (8, "method 'wrong': .*is not an instance"),
        (9, "method 'wrong': parameter 'other'"),
        (10, r"method 'wrong\(a, b\)': METH_O takes exactly one"),
        (11, "method 'add': it is registered twice"),
    ],
)
def test_mistakes(joins, heap, case, message):
    with pytest.raises(TypeError, match=f"^type 'joins.Cell': {message}"):
        joins.make(heap, case)
    gc.collect()


def test_module_functions(joins):
    module = types.ModuleType("host")
    joins.add_to(module, "plain(key: int)", METH_O, "Plain.")
    joins.add_to(module, "rich(key: int) -> tuple", METH_O | joins.TR_METH_FUNCTION, None)
    joins.add_to(module, "clinic", METH_NOARGS | joins.TR_METH_FUNCTION, "clinic($module, /)\n--\n\nText.")
    assert module.plain(1) == module.rich(1) == (module, 1)
    assert inspect.isbuiltin(module.plain) and inspect.isfunction(module.rich)
    assert [
        (str(inspect.signature(f)), f.__doc__, f.__module__) for f in (module.plain, module.rich, module.clinic)
    ] == [
        ("(key, /)", "Plain.", "host"),
        ("(key: int, /) -> tuple", None, "host"),
        ("()", "Text.", "host"),
    ]
    reference = weakref.ref(module)
    del module
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    ("target", "name", "flags", "message"),
    [
        (5, "f", METH_O, "not a module"),
        (None, None, METH_O, "is NULL"),
        (None, "f", METH_O | METH_CLASS, "function 'f': .*METH_CLASS"),
        (None, "f", 0, "not a calling convention"),
        (None, "__name__", METH_O, "already has an attribute"),
    ],
)
def test_mistakes_in_module_functions(joins, target, name, flags, message):
    with pytest.raises(TypeError, match=message):
        joins.add_to(target or types.ModuleType("host"), name, flags, None)


def test_the_example(example):
    mixed = example("mixed")
    account = mixed.open_account(balance=5)
    account.deposit()
    assert account.statement("EUR") == "6 EUR" and account.exceeds(mixed.open_account())
    assert typing.get_type_hints(mixed.open_account) == {"balance": int, "return": mixed.Account}
    assert mixed.open_account.__defaults__ == (0,)
    assert inspect.getsourcefile(mixed.open_account) == str(EXAMPLES / "mixed.c")
    for function in (mixed.open_account, mixed.Account.deposit, mixed.Account.statement):
        assert pickle.loads(pickle.dumps(function)) is function
