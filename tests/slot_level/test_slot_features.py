"""What the slot level adds to a static struct: derived functions, metaclasses, attributes and signatures."""

import ctypes
import gc
import inspect
import pydoc
import sys
import weakref

import exports as x
import pytest
from exports import HEAD, MODULE, NEW, POINTER, Builder

KINDS = pytest.mark.parametrize("kind", [{}, {"tp_module": MODULE}], ids=["static", "heap"])


class Value:
    pass


class Slotted:
    __slots__ = ("inherited",)


def holder(base=object, member=x.T_OBJECT_EX, **slots):
    """A type that adds one object member, which it also shows under a second name."""
    start = base.__basicsize__
    builder = Builder(size=start + 3 * POINTER, tp_base=base, tp_new=NEW if base is object else 0, **slots)
    builder.member("item", member, start)
    return (builder if base.__flags__ & x.HEAPTYPE else builder.member("alias", member, start)).ready()


@KINDS
@pytest.mark.parametrize("base", [object, list, dict, set, float, Exception, Slotted, Value])
def test_members_are_released_and_cycles_collected(base, kind):
    if base.__flags__ & x.HEAPTYPE:
        kind = {"tp_module": MODULE}
    own = holder(base, **kind)
    for cls in own, type("Sub", (own,), {}):
        instance, value = cls(), Value()
        instance.item, gone = value, weakref.ref(value)
        assert sum(each is value for each in gc.get_referents(instance)) == 1
        del instance, value
        assert gone() is None

        before = x.references(cls)
        instance = cls()
        instance.item = instance
        del instance
        after = x.references(cls)
        assert after == before


def test_a_base_that_is_not_collected_and_has_its_own_allocator():
    import datetime

    moment = holder(datetime.datetime)(2000, 1, 2)
    moment.item = moment
    del moment
    assert gc.collect() >= 1


@KINDS
def test_dict_and_weak_references(kind):
    cls = holder(tp_dictoffset=HEAD + POINTER, tp_weaklistoffset=HEAD + 2 * POINTER, **kind)
    seen = []

    class Witness:
        def __del__(self):
            seen.append(gone())

    instance = cls()
    instance.item, instance.other, gone = Witness(), Witness(), weakref.ref(instance)
    del instance
    assert seen == [None, None]

    instance = cls()
    instance.other, gone = instance, weakref.ref(instance)
    del instance
    gc.collect()
    assert gone() is None


@KINDS
def test_a_finalizer_runs_once_and_may_resurrect(kind):
    saved = []
    finalize = ctypes.PYFUNCTYPE(None, ctypes.py_object)(saved.append)
    instance = holder(tp_finalize=ctypes.cast(finalize, ctypes.c_void_p).value, **kind)()
    instance.item = Value()
    gone = weakref.ref(instance.item)
    del instance
    assert saved[0].item is gone()
    saved.clear()
    assert (saved, gone()) == ([], None)


@KINDS
@pytest.mark.parametrize("base", [object, list])
def test_a_long_chain_is_freed(base, kind):
    cls, head = holder(base, **kind), Value()
    gone = weakref.ref(head)
    gc.disable()
    for _ in range(1_000_000 if base is object and not kind else 100_000):
        link = cls()
        link.item, head = head, link
    gc.enable()
    del head, link
    assert gone() is None


def test_only_a_type_without_flags_gets_conveniences():
    conveniences = x.BASETYPE | x.HAVE_GC
    assert holder().__flags__ & conveniences == conveniences
    assert Builder().ready().__flags__ & conveniences == x.BASETYPE
    assert holder(tp_flags=0).__flags__ & conveniences == 0


def test_the_gc_flag_takes_the_bases_traverse():
    value = Value()
    assert gc.get_referents(Builder(tp_base=list, tp_flags=x.HAVE_GC).ready()([value])) == [value]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs a negative size")
def test_members_after_an_opaque_base():
    cls = Builder(size=-POINTER, tp_base=list, tp_module=MODULE).member("item", x.T_OBJECT, 0, x.RELATIVE).ready()
    instance, value = cls("ab"), Value()
    instance.item, gone = value, weakref.ref(value)
    assert instance == ["a", "b"]
    del instance, value
    assert gone() is None


@KINDS
@pytest.mark.parametrize("in_c", [False, True])
def test_metaclass(kind, in_c):
    if in_c:
        meta = Builder("m.Meta", tp_base=type).method("itself").ready()
    else:
        meta = type("Meta", (type,), {"itself": lambda cls: cls})
    cls = holder(tp_metaclass=meta, **kind)
    sub = meta("Sub", (cls,), {})
    assert (type(cls), cls.itself(), sub.itself(), type(sub())) == (meta, cls, sub, sub)


def test_a_metaclass_with_fields():
    meta = (
        Builder("m.Meta", type.__basicsize__ + POINTER, tp_base=type).member("tag", offset=type.__basicsize__).ready()
    )
    with pytest.raises(TypeError, match="only a heap type has room"):
        holder(tp_metaclass=meta)
    if sys.version_info < (3, 12):
        with pytest.raises(TypeError, match=r"needs Python 3\.12"):
            holder(tp_metaclass=meta, tp_module=MODULE)
        return
    cls = holder(tp_metaclass=meta, tp_module=MODULE)
    cls.tag = Value()
    gone = weakref.ref(cls.tag)
    del cls
    gc.collect()
    assert gone() is None


@KINDS
def test_class_attributes(kind):
    cls = Builder(**kind).attribute("__match_args__", ("a",)).attribute("größe", 2.5).ready()
    assert (cls.__match_args__, cls.größe) == (("a",), 2.5)


@KINDS
def test_texts_are_copied(kind):
    text = ctypes.create_string_buffer(b"m.word")
    builder = Builder(text, HEAD + POINTER, tp_doc=ctypes.addressof(text), tp_new=NEW, **kind).method(text, doc=text)
    text.value = b"other"
    cls = builder.member(text).ready()
    text.value = b"gone"
    assert (repr(cls), cls.__doc__, vars(cls)["m.word"].__doc__) == ("<class 'm.word'>", "m.word", "m.word")
    with pytest.raises(AttributeError, match="other"):
        _ = cls().other


def test_a_bound_method_outlives_its_heap_type():
    first, second = (Builder(tp_module=MODULE, tp_new=NEW).method(name).ready() for name in ("same", "other"))
    instance = first()
    bound, gone = instance.same, weakref.ref(first)
    instance.__class__ = second
    del first
    gc.collect()
    assert (gone(), bound.__name__, bound()) == (None, "same", instance)


ANY = x.FASTCALL | x.KEYWORDS


@pytest.mark.parametrize(
    ("written", "flags", "bound"),
    [
        ("f(self, key, default=None, /)", x.FASTCALL, "(key, default=None, /)"),
        ("f(self, key, default=None)", x.VARARGS, "(key, default=None, /)"),
        ("f(key)", x.ONE, "(key, /)"),
        (" def f ( self ) -> int", x.NOARGS, "()"),
        (
            "f(self, a: int, /, b: 'str' = 'é,)', *, c=-1.5,\r\n\r\n **d) -> None",
            ANY,
            "(a, /, b='é,)', *, c=-1.5, **d)",
        ),
        ("f(self, *a, b=(1,\n\n2))", ANY, "(*a, b=(1, 2))"),
        ("f(self, a=(1,\r2), # one\r b=(1, # two\r 2))", ANY, "(a=(1, 2), b=...)"),
        ("f(self, a=(1, # one\n 2), b='''x\n\n  y''', c=r'\\é')", ANY, "(a=..., b=..., c=...)"),
        (
            "f(self, a=..., b=MISSING, c=set(), d=1 << 3, e=b'x', f=1e3)",
            ANY,
            "(a=..., b=..., c=..., d=..., e=b'x', f=1000.0)",
        ),
        ("f(cls, a)", ANY | x.CLASS, "(a)"),
        ("f(a, b=1)", ANY | x.STATIC, "(a, b=1)"),
        ("f(a)", x.ONE | x.STATIC, "(a, /)"),
    ],
)
def test_a_name_may_carry_a_signature(written, flags, bound):
    cls = Builder(tp_new=NEW).method(written, flags, doc="Does it.").ready()
    assert (str(inspect.signature(cls().f)).replace("Ellipsis", "..."), cls.f.__name__, cls.f.__doc__) == (
        bound,
        "f",
        "Does it.",
    )


def test_help_shows_the_signature_once():
    cls = Builder().method("get(self, key, /)", x.ONE, doc="get($self, old)\n--\n\nLooks it up.").ready()
    text = pydoc.render_doc(cls, renderer=pydoc.plaintext)
    assert ("get(self, key, /)\n |      Looks it up." in text, "old" in text) == (True, False)
