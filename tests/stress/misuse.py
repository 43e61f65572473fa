"""C code that misuses the exports in ways that they can detect."""
# ruff: noqa: B023 - each closure is called before its loop goes on.

import copy
import ctypes
import gc
import inspect
import itertools
import random
from ctypes import c_void_p

import api
from api import NUMBERS, TR, call, function, owned, ready
from scenario import attempt, report_only_faults

STRUCT = ("S", 32, 8)


def inside_a_call(work):
    """Return `work(call)`, from inside a method of a module that has a state."""
    outcomes = []

    @api.THUNK
    def thunk(handle, *_):
        outcomes.append(attempt(work, handle))

    def setup(module):
        call("TrModule_RegisterState", module, *STRUCT)
        builder = call("TrType_Setup", module, "S", *STRUCT)
        call("TrType_RegisterMethod", builder, "run", function("TrCall *call", "S *self", thunk=thunk), 0, None)
        ready(builder)

    try:
        api.module(setup).S().run()
    except (ValueError, SystemError) as error:
        # Only `TrCall_Fail` makes the call itself raise.
        assert isinstance(error, ValueError) or "class is NULL" in str(error), error
    [outcome] = outcomes
    return outcome


def inside_setup(work):
    outcomes = []
    attempt(api.module, lambda module: outcomes.append(attempt(work, module)))
    [outcome] = outcomes
    return outcome


def sound_argument(kind, handle):
    """Return a value that may be passed as this type. An export with a new type of parameter needs an entry here."""
    room = (ctypes.c_int64 * 32)()
    return {
        "TrModule *": lambda: handle,
        "TrCall *": lambda: handle,
        "TrType *": lambda: call("TrType_Setup", handle, "T", *STRUCT),
        "TrType **": lambda: ctypes.pointer(c_void_p(call("TrType_Setup", handle, "T", *STRUCT))),
        "TrTypeObject *": lambda: call("TrSlotType_Setup", "m.T", 0),
        "TrTypeObject **": lambda: ctypes.pointer(c_void_p(call("TrSlotType_Setup", "m.T", 0))),
        "TrGraph *": lambda: call("TrGraph_New"),
        "const TrGraph *": lambda: call("TrGraph_New"),
        "TrObject *": lambda: owned(ValueError),
        "TrObject *const *": lambda: (c_void_p * 8)(*[owned(ValueError) for _ in range(8)]),
        "const char *": lambda: b"S" + bytes(8),
        "const TrFunctionDef *": lambda: function("TrObject *self"),
        "const TrEnumItem *": lambda: api.enum_items("ABCDEFGH"),
        "const TrFieldDef *": api.field,
        "const TrConverterDef *": api.converter,
        **dict.fromkeys(["TrCallbackDef *", "const TrCallbackDef *", "const void *const *"], lambda: room),
        # Only a function's parameter gives one.
        "TrCallback *": lambda: None,
        "TrSetup": lambda: api.run_setup,
        "TrCleanup": lambda: api.CLEANUP,
        "TrSlotFunction": lambda: api.CLEANUP,
        "size_t": lambda: 8,
        **dict.fromkeys(set(NUMBERS) - {"size_t"}, lambda: 0),
        **dict.fromkeys(["void *", "const void *", "TrObject **", "TrText *", "TrBytes *", "double *"], lambda: room),
        **dict.fromkeys(["const int32_t *", "const int32_t **", "uint32_t *", "int64_t *", "uint64_t *"], lambda: room),
    }[kind]()


# With NULL for every pointer, these neither raise nor return a failure.
CONTENT_WITH_NULL = {"TrCall_Visit", "TrErr_Restore", "TrObject_Release", "TrGraph_Free", "TrGraph_Error"}
CONTENT_WITH_NULL |= {"TrCall_AcquireGil", "TrCall_Fail", "TrCallback_Run", "TrCallback_Release"}


def check_every_export_with_null():
    """Each export is called with NULL for each combination of its pointers, and sound values for the others."""
    for name in api.EXPORTS:
        kinds = api.parameter_types(name)
        pointers = [place for place, kind in enumerate(kinds) if kind not in NUMBERS]
        inside = inside_a_call if "TrCall *" in kinds else inside_setup
        for count in range(1, len(pointers) + 1):
            for nulls in itertools.combinations(pointers, count):

                def work(handle):
                    made = [None if place in nulls else sound_argument(it, handle) for place, it in enumerate(kinds)]
                    try:
                        return ["returned", call(name, *made)]
                    except Exception as error:
                        return ["raised", f"{type(error).__name__}: {error}"]

                print(name, nulls, flush=True)
                outcome = inside(work)
                assert isinstance(outcome, list), outcome
                how, what = outcome
                assert how == "returned" or "internal error" not in what, what
                if count == len(pointers) and name not in CONTENT_WITH_NULL:
                    has_failed = what in (None, -1, False) and api.EXPORTS[name].result != "void"
                    assert how == "raised" or has_failed, what


def refusal(work, *arguments):
    try:
        work(*arguments)
    except (TypeError, RuntimeError, SystemError) as error:
        return str(error)
    raise AssertionError("it was accepted")


def check_handles_in_the_wrong_state():
    kept = {}

    def finished(module, name="T"):
        return ready(call("TrType_Setup", module, name, *STRUCT))

    def unfinished(module):
        return call("TrType_Setup", module, "U", None, 0, 1)

    def deriving(module, base):
        builder = call("TrType_Setup", module, "D", None, 0, 1)
        call("TrType_RegisterBase", builder, base or builder)
        ready(builder)

    def failed(module):
        builder = call("TrType_Setup", module, "not a name", None, 0, 1)
        refusal(ready, builder)
        return builder

    for setup, message in [
        (lambda module: ready(finished(module)), "Ready is called on it twice"),
        (lambda module: ready(failed(module)), "Ready is called on it twice"),
        (lambda module: call("TrType_Register", finished(module), TR.TP_FLAGS, 0), "registered on after Ready"),
        (lambda module: call("TrType_Object", unfinished(module)), "'U' is not ready"),
        (lambda module: call("TrType_Object", failed(module)), "is not ready"),
        (lambda module: deriving(module, unfinished(module)), "'U' is not ready"),
        (lambda module: deriving(module, None), "'D' is not ready"),
        (unfinished, "it was never made ready"),
    ]:
        assert message in refusal(api.module, setup), message

    alive = api.module(lambda module: kept.update({"TrModule *": module, "TrType *": finished(module)}))
    before = dict(vars(alive)), dict(vars(alive.T))
    late = [name for name in api.EXPORTS if name.startswith(("TrModule_Register", "TrType_Register"))]
    for name in [*late, "TrModule_ImportType", "TrType_Setup"]:
        arguments = [kept.get(kind) or sound_argument(kind, None) for kind in api.parameter_types(name)]
        assert "register everything during setup" in refusal(call, name, *arguments), name
    assert "register everything during setup" in refusal(ready, kept["TrType *"])
    assert (vars(alive), vars(alive.T)) == before

    for name, arguments, message in [
        ("TrCall_State", ("S", 8), "state"),
        ("TrCall_SelfStruct", ("S", 8), "has no S struct"),
        ("TrCall_Struct", (id(alive.T), "S", 32), "has no S struct"),
        ("TrCall_New", ("Other", 32), "Other"),
        ("TrCall_Object", (b"elsewhere",), "not one of its arguments"),
        ("TrCall_Lookup", ("Missing",), "no class 'Missing'"),
    ]:
        assert message in inside_a_call(lambda handle: refusal(call, name, handle, *arguments)), name


METHODS = [
    ("__init__", "S *self"),
    ("__init__(self, a: int = 1)", "TrCall *call", "S *self", "int64_t a"),
    ("__del__", "S *self"),
    ("__traverse__", "TrCall *call", "const S *self"),
    ("__post_init__", "TrObject *self"),
    ("__eq__", "TrObject *self", "TrObject *other"),
    ("__iadd__", "S *self", "S *other"),
    ("__reduce__", "TrObject *self"),
    ("__init_subclass__", "TrObject *cls"),
    ("__setattr__", "TrObject *self", "TrObject *name", "TrObject *value"),
    ("a", "TrObject *self"),
    ("f", "S *self"),
    ("f(self, other: A | None = None)", "TrObject *self", "TrObject *other"),
    ("g(self, other: B = B())", "TrObject *self", "TrObject *other"),
    ("h(self, level: E = E.X)", "TrObject *self", "int64_t level"),
]
MEMBERS = [
    ("a", 0, 8, TR.KIND_INT64),
    ("a: E = E.X", 0, 8, TR.KIND_INT64),
    ("b = 1.5", 8, 8, TR.KIND_DOUBLE),
    ("c", 16, 8, TR.KIND_OBJECT),
    ("c: A | None = None", 16, 8, TR.KIND_OBJECT),
    ("c: str", 16, 8, TR.KIND_OBJECT),
    ("d = 'x'", 24, 8, TR.KIND_CHAR_ARRAY),
    ("__class__", 24, 8, TR.KIND_OBJECT),
    ("__dict__", 24, 8, TR.KIND_OBJECT),
]
BASES = ["list", "dict", "int", "type", "Exception", "OSError", "abc.ABC", "collections.abc.Sized", "A", "B", "E", "X"]
CONSTANTS = ["a", "K", "__slots__", "__new__", "__init__", "__hash__", "__module__", "__name__", "__del__", "__dict__"]


def register_at_random(choose, module):
    """Most steps are sound, so that many sequences get as far as a finished module."""

    def flags(prefix, chance):
        return sum(value for name, value in vars(TR).items() if name.startswith(prefix) and choose.random() < chance)

    def method(register, owner, extra):
        signature, *parameters = choose.choice(METHODS)
        parameters = [each.replace("S *", f"{struct} *") for each in parameters]
        return call(register, owner, signature, function(*parameters), extra, None)

    def member():
        declaration, *field = choose.choice(MEMBERS)
        extra = choose.choice([0, 0, 0, TR.READONLY, TR.PRIVATE, TR.KEYWORD_ONLY])
        call("TrType_RegisterMember", builder, declaration, struct, *field, extra, None)

    handles = []
    call("TrModule_RegisterEnum", module, "E", None, api.enum_items("XY"), 2, 0, None)
    for name in choose.sample("ABC", choose.randint(1, 3)):
        struct = f"S{name}"
        extent = choose.choice([(struct, 32, 8)] * 4 + [(struct, 64, 64), (None, 0, 1)])
        builder = call("TrType_Setup", module, name, *extent)
        call("TrType_Register", builder, TR.TP_FLAGS, flags("TYPE_", 0.15) | choose.choice([0, TR.TYPE_MIXIN]))
        call("TrType_Register", builder, TR.TP_DERIVE, flags("DERIVE_", 0.15))
        steps = [
            member,
            member,
            lambda: method("TrType_RegisterMethod", builder, choose.choice([0] * 9 + [TR.RELEASE_GIL])),
            lambda: handles and call("TrType_RegisterBase", builder, choose.choice(handles)),
        ]
        rare = [
            lambda: call("TrType_RegisterPythonBase", builder, choose.choice(BASES)),
            lambda: call("TrType_RegisterConstant", target, choose.choice(CONSTANTS), owned(choose.choice([None, 1]))),
            lambda: call("TrType_RegisterProperty", target, choose.choice("abp"), function("TrObject *s"), None, None),
            lambda: method("TrModule_RegisterFunction", module, 0),
            lambda: call("TrModule_RegisterException", module, choose.choice("XA"), choose.choice([None, "A"]), None),
            lambda: call("TrModule_RegisterConverter", module, "int", choose.choice("PS"), 8, 8, api.converter()),
            lambda: call("TrModule_ImportType", module, choose.choice(["subject.Left", "os.path"]), None, 0, 1),
            lambda: attempt(ready, target),
        ]
        for _ in range(choose.randrange(4)):
            target = choose.choice([builder, builder, *handles])
            choose.choice(choose.choice([steps, steps, rare]))()
        attempt(ready, builder)
        handles.append(builder)


def check_random_registrations(seeds=150):
    """A sequence gives a module that can be used, or a `TypeError`."""
    report_only_faults()
    accepted = 0
    for seed in range(seeds):
        print(seed, flush=True)
        made = attempt(api.module, lambda module: register_at_random(random.Random(seed), module))
        if isinstance(made, Exception):
            assert isinstance(made, TypeError), repr(made)
            continue
        accepted += 1
        classes = [getattr(made, name) for name in "ABC" if isinstance(getattr(made, name, None), type)]
        classes += [attempt(type, "Sub", bases, {}) for bases in [(*classes,), (classes[0],)]]
        for cls, arguments in itertools.product(classes, [(), (0,), ("text",), ("Name", (), {})]):
            it = attempt(cls, *arguments)
            for use in (repr, hash, copy.copy, inspect.getmembers, lambda it: it == it, lambda it: it.f()):
                attempt(use, it)
            attempt(setattr, it, "c", it)
        if accepted % 20 == 0:
            gc.collect()
    assert seeds / 10 < accepted < seeds * 0.9, accepted
