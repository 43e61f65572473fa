"""No combination of bases and flags puts two things in one place, or leaves a member without its default."""

import datetime
import gc
import itertools
import os
import random
import sys
import weakref
from pathlib import Path

import numpy
import pytest

from class_helpers import outcome

# The arguments that make one, and what shows that its own fields are whole.
BUILTINS = {
    "list": (([1, 2],), list),
    "dict": (({"key": 1},), dict),
    "int": ((2**100,), int),
    "tuple": (((1, 2, 3),), tuple),
    "float": ((1.5,), float),
    "Exception": (("message",), lambda it: it.args),
    "datetime.datetime": ((2020, 1, 2, 3, 4, 5, 6), lambda it: it.isoformat()),
}
PYTHON_BASES = ["class_helpers.Witness", "class_helpers.Slotted"]


@pytest.fixture
def register(build, monkeypatch):
    path = build.compile("hierarchy", Path(__file__).with_name("hierarchy.c"))

    def register(*rows):
        monkeypatch.setattr(sys, "hierarchy", rows, raising=False)
        return build.load("hierarchy", path)

    return register


def check_instance(cls, flags):
    builtin = next(((name, base) for name in BUILTINS if issubclass(cls, base := eval(name))), None)
    arguments, view = BUILTINS[builtin[0]] if builtin else ((), lambda it: None)
    instances = [cls(*arguments) for _ in range(3)]
    members = [name for name in dir(cls) if name.startswith("C")]
    assert {getattr(it, name) for it in instances for name in members} <= {7, "default"}, cls.__mro__

    def has(flag):
        return any(flags.get(base.__name__, 0) & flag for base in cls.__mro__)

    names = members + ["extra"] * has(flags["DICT"]) + ["slot"] * hasattr(cls, "slot")
    values = {name: [index] if "object" in name else 1000 + index for index, name in enumerate(names)}
    references = [weakref.ref(it) for it in instances if has(flags["WEAKREF"]) and not cls.__itemsize__]
    for it, (name, value) in itertools.product(instances, values.items()):
        setattr(it, name, value)
    gc.collect(0)
    for it in instances:
        assert {name: getattr(it, name) for name in names} == values
        assert view(it) == (view(builtin[1](*arguments)) if builtin else None)
    assert all(reference() is it for reference, it in zip(references, instances, strict=False))
    del it, instances
    assert not any(reference() for reference in references)


@pytest.mark.parametrize("seed", range(200 if os.environ.get("TYPEREG_THOROUGH") else 12))
def test_generated_hierarchies(register, seed):
    chance, m, rows = random.Random(seed), register(), []
    for name in (f"C{index}" for index in range(40)):
        flags = sum(flag for flag in (m.DICT, m.WEAKREF, m.MIXIN, m.LOCK) if chance.random() < 0.25)
        choices = [row[0] for row in rows] * 4 + chance.sample([*BUILTINS, *PYTHON_BASES], 2)
        bases = dict.fromkeys(chance.choices(choices, k=chance.choice([0, 1, 2, 2, 3])))
        row = (name, chance.choice([0, 0, 1, 2]), flags, *bases)
        if outcome(register, *rows, row) is not TypeError:
            rows.append(row)
    assert len(rows) > 10
    m = register(*rows)
    flags = {row[0]: row[2] for row in rows} | {"DICT": m.DICT, "WEAKREF": m.WEAKREF}
    classes = [getattr(m, row[0]) for row in rows]
    for _ in range(60):
        made = outcome(type, "Sub", tuple(chance.sample(classes, 2)), chance.choice([{}, {"__slots__": ()}]))
        classes += [made] * (made is not TypeError)
    for cls in classes:
        check_instance(cls, flags)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="a dict counts as a layout")
def test_a_base_that_only_adds_a_dict_goes_with_a_struct(register):
    flag = register().DICT
    m = register(("Open", 0, flag), ("Counter", 1, 0), ("Both", 0, 0, "Open", "Counter"))
    both = m.Both()
    both.tag = 1
    assert (both.Counter_number, vars(both)) == (7, {"tag": 1})


def test_an_inherited_dict_cannot_follow_digits(register):
    with pytest.raises(TypeError, match=r"vary in size|layout of their own"):
        register(("Open", 0, register().DICT), ("Both", 0, 0, "Open", "int"))


WITHOUT_NEW = {
    "itertools.chain": lambda cls: cls.from_iterable([]),
    "datetime.date": lambda cls: cls(2020, 1, 1).replace(day=2),
    "datetime.datetime": lambda cls: cls(2020, 1, 1, tzinfo=datetime.timezone.utc).replace(day=2),
    "numpy.ndarray": lambda cls: numpy.zeros(4).view(cls)[1:],
    "list": list.__new__,
}


@pytest.mark.parametrize("base", WITHOUT_NEW)
@pytest.mark.parametrize("is_subclassed", [False, True])
def test_an_instance_that_its_base_allocates_has_its_defaults(register, base, is_subclassed):
    cls = register(("Tag", 2, 0, base)).Tag
    cls = type("Sub", (cls,), {}) if is_subclassed else cls
    first, second = WITHOUT_NEW[base](cls), WITHOUT_NEW[base](cls)
    second.Tag_number = 8
    assert [(type(it), it.Tag_object, it.Tag_number) for it in (first, second)] == [
        (cls, "default", 7),
        (cls, "default", 8),
    ]


def test_but_not_where_only_c_makes_them(register):
    view = numpy.zeros(4).view(register(("Tag", 2, register().NO_NEW, "numpy.ndarray")).Tag)
    with pytest.raises(RuntimeError, match="not initialised"):
        _ = view.Tag_number


def test_an_oserror_with_a_field_behaves_as_its_twin(build):
    source = """
        #include <typereg.h>
        typedef struct { int64_t unit; } Fault;
        TR_FUNCTION(void, init, TrCall *call, Fault *self, TrObject *number, TrObject *text, int64_t unit) {
            TrObject_Release(TrCall_Next(call, (TrObject *[]){number, text}, 2, NULL));
            self->unit = unit;
        }
        static int setup(TrModule *module) {
            TrType *type = TrType_Setup(module, "Fault", TR_STRUCT(Fault));
            TrType_RegisterPythonBase(type, "OSError");
            TrType_RegisterMember(type, "unit", TR_FIELD(Fault, unit), 0, NULL);
            TrType_RegisterMethod(type, "__init__", TR_DEF(init), 0, NULL);
            return TrType_Ready(&type);
        }
        TR_MODULE(device, setup, TR_MODULE_THREAD_SAFE)
    """

    class Twin(OSError):
        def __init__(self, number, text, unit):
            super().__init__(number, text)
            self.unit = unit

    def facts(cls):
        return [(it.errno, it.filename, it.args, it.unit, str(it)) for it in (cls(5, "a", 4), cls(5, "a", unit=4))]

    assert facts(build("device", source).Fault) == facts(Twin)
