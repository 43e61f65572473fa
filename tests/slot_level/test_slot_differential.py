"""Types defined by a static struct or a PyType_Spec, and again by registration, must be impossible to tell apart."""

import copy
import gc
import operator
import pickle
import re
import sys
import weakref
from pathlib import Path

import pytest
from exports import FUNCTION_SLOTS, SLOTS, references

# How each slot's callback is made, unless twins.h has it. The rest are binary.
TRACERS = {
    "OBJECT({})": "tp_repr tp_str nb_negative nb_positive nb_absolute nb_invert am_await am_aiter am_anext",
    "OBJECT({}, PyObject *a, PyObject *b)": "tp_call tp_descr_get nb_power nb_inplace_power",
    "OBJECT({}, PyObject *a, int b)": "tp_richcompare",
    "OBJECT({}, Py_ssize_t a)": "sq_item sq_repeat sq_inplace_repeat",
    "OBJECT({}, char *a)": "tp_getattr",
    "STATUS({}, PyObject *a)": "sq_contains",
    "STATUS({}, PyObject *a, PyObject *b)": "tp_init tp_descr_set tp_setattro mp_ass_subscript",
    "STATUS({}, Py_ssize_t a, PyObject *b)": "sq_ass_item",
    "STATUS({}, char *a, PyObject *b)": "tp_setattr",
    "NUMBER({}, Py_ssize_t, 3)": "tp_hash sq_length mp_length",
    "NUMBER({}, int, 0)": "nb_bool",
    "VALUE({}, PyLong_FromLong(4))": "nb_int nb_index",
    "VALUE({}, PyFloat_FromDouble(4.5))": "nb_float",
    "VALUE({}, Py_NewRef(self))": "tp_iter",
    "NOTHING({})": "tp_del tp_finalize",
    "NOTHING({}, Py_buffer *a)": "bf_releasebuffer",
}
CALLBACKS = (Path(__file__).parent / "twins.h").read_text("utf-8")
SUITES = {"nb": "Number", "sq": "Sequence", "mp": "Mapping", "am": "Async", "bf": "Buffer"}

OPEN = "Py_TPFLAGS_BASETYPE"
COLLECTED = f"{OPEN} | Py_TPFLAGS_HAVE_GC"
NEW = {"tp_new": "PyType_GenericNew"}
NODE = {"size": "sizeof(Node)", "tp_flags": f"{COLLECTED} | Py_TPFLAGS_HAVE_VECTORCALL", "tp_new": "Node_new"}
NODE |= {"tp_dealloc": "Node_dealloc", "tp_traverse": "Node_traverse", "tp_clear": "Node_clear"}
NODE |= {"tp_methods": "methods", "tp_members": "members", "tp_getset": "getsets", "tp_call": "PyVectorcall_Call"}
NODE |= {"tp_doc": r'"Node(a, /)\n--\n\nA node."'}
OFFSETS = {"tp_weaklistoffset": "weaklist", "tp_dictoffset": "dict", "tp_vectorcall_offset": "call"}
NODE |= {slot: f"offsetof(Node, {field})" for slot, field in OFFSETS.items()}

TYPES = {
    "Every": {"tp_flags": COLLECTED, "tp_methods": "methods"} | {slot: slot for slot in FUNCTION_SLOTS},
    "Heir": {"tp_base": "@Every"},
    "Sequence": {"tp_flags": "Py_TPFLAGS_SEQUENCE"} | NEW | {it: it for it in FUNCTION_SLOTS if it[:2] == "sq"},
    "Old": NEW | {"tp_getattr": "tp_getattr", "tp_setattr": "tp_setattr", "tp_richcompare": "tp_richcompare"},
    "Node": NODE,
    "Singly": NODE,
    "Chained": {"tp_base": "@Node", "tp_flags": OPEN, "tp_dealloc": "Chained_dealloc", "nb_add": "nb_add"},
    "Row": {"size": "offsetof(Row, items)", "tp_itemsize": "sizeof(int)", "tp_new": "Row_new"}
    | {"mp_length": "Row_length", "tp_flags": OPEN},
    "List": {"size": "sizeof(Counted)", "tp_base": "&PyList_Type", "tp_members": "counted", "tp_flags": OPEN},
    "Int": {"tp_base": "&PyLong_Type", "nb_negative": "nb_negative"},
    "Error": {"tp_base": "(PyTypeObject *)PyExc_ValueError", "tp_flags": OPEN},
    "Empty": NEW | {"tp_flags": OPEN},
    "Reducing": NEW | {"tp_methods": "reducing", "tp_flags": OPEN},
    "Both": {"tp_bases": "PyTuple_Pack(2, @Empty, @Reducing)", "tp_base": "@Empty"},
    "Iterator": {"tp_iter": "PyObject_SelfIter", "tp_iternext": "tp_iternext"},
    "Sealed": {"tp_flags": "Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE"},
    "Unhashable": NEW | {"tp_hash": "PyObject_HashNotImplemented"},
}
STATIC_ONLY = {
    "Meta": {"tp_base": "&PyType_Type", "tp_flags": OPEN, "nb_or": "nb_or"},
    "Classy": NEW | {"size": "sizeof(PyObject)", "tp_metaclass": "@Meta", "tp_flags": OPEN},
    "dotless": NEW,
}
HEAP_ONLY = {
    "Mixed": {"tp_base": "(PyTypeObject *)python_base", "nb_add": "nb_add", "tp_flags": OPEN},
    "Token": NEW | {"tp_token": "methods"} if sys.version_info >= (3, 14) else NEW,
}
if sys.version_info >= (3, 12):
    HEAP_ONLY["Opaque"] = {"size": "-8", "tp_base": "&PyList_Type"}
    HEAP_ONLY["Classy"] = NEW | {"size": "sizeof(PyObject)", "tp_metaclass": "(PyTypeObject *)python_metaclass"}
    HEAP_ONLY["Managed"] = {"tp_base": "&PyList_Type", "tp_flags": "Py_TPFLAGS_MANAGED_WEAKREF"}
KINDS = {"static": TYPES | STATIC_ONLY, "heap": TYPES | HEAP_ONLY}


def as_static(name, size, slots):
    lines = [f"static PyTypeObject definition = {{PyVarObject_HEAD_INIT(NULL, 0).tp_name = {name}}};"]
    lines.append(f"type = &definition, type->tp_basicsize = {size};")
    for prefix, suite in SUITES.items():
        if given := [f".{slot} = {value}" for slot, value in slots.items() if slot.startswith(prefix)]:
            struct = "PyBufferProcs" if prefix == "bf" else f"Py{suite}Methods"
            lines.append(f"static {struct} {prefix} = {{{', '.join(given)}}}; type->tp_as_{suite.lower()} = &{prefix};")
    for slot, value in slots.items():
        if slot == "tp_metaclass":
            lines.append(f"Py_SET_TYPE(type, {value});")
        elif slot.startswith("tp_"):
            lines.append(f"type->{slot} = (__typeof__(type->{slot}))({value});")
    return [*lines, "if ((PyType_Ready)(type) < 0) return NULL;"]


def as_spec(name, size, slots):
    slots = dict(slots)
    flags, item_size = slots.pop("tp_flags"), slots.pop("tp_itemsize", 0)
    metaclass, vectorcall = slots.pop("tp_metaclass", None), slots.pop("tp_vectorcall", "NULL")
    if "tp_dictoffset" in slots:
        slots = {slot: value for slot, value in slots.items() if slot not in OFFSETS} | {"tp_members": "heap_members"}
    rows = "".join(f"{{Py_{slot}, (void *)({value})}}, " for slot, value in slots.items())
    make = f"PyType_FromMetaclass({metaclass}, " if metaclass else "PyType_FromModuleAndSpec("
    return [
        f"PyType_Spec spec = {{{name}, {size}, {item_size}, {flags}, (PyType_Slot[]){{{rows}{{0}}}}}};",
        f"if (!(type = (PyTypeObject *){make}module, &spec, NULL))) return NULL;",
        f"type->tp_vectorcall = {vectorcall};",
    ]


def as_calls(name, size, slots):
    lines = [f"type = PyType_Setup({name}, {size});"]
    if "Singly" in name:
        lines.append("register_singly(type);")
        slots = {slot: value for slot, value in slots.items() if value not in ("methods", "members", "getsets")}
    lines += [f"PyType_Register(type, PY_{slot.upper()}, {value});" for slot, value in slots.items()]
    return [*lines, "if (PyType_Ready(&type) < 0) return NULL;"]


def maker(kind, registered):
    """Write the C function that makes one side's types."""
    lines = []
    for name, description in KINDS[kind].items():
        slots = {"tp_flags": "0"} | {it: value.replace("@", "made_") for it, value in description.items()}
        size = slots.pop("size", "0")
        if kind == "heap":
            slots = {it: f"heap_{value}" if f"heap_{value}" in CALLBACKS else value for it, value in slots.items()}
            slots |= {"tp_members": "members"} if "tp_dictoffset" in slots else {}
            slots |= {"tp_module": "module"} if registered else {}
        write = as_calls if registered else as_spec if kind == "heap" else as_static
        body = write(f'"{name}"' if name == "dotless" else f'"twins.{name}"', size, slots)
        lines += ["{", *body, "}", f"PyTypeObject *made_{name} = type;"]
        lines.append(f'PyDict_SetItemString(made, "{name}", (PyObject *)made_{name});')
    return f"""
        static PyObject *{kind}_{registered}(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {{
            __attribute__((unused)) PyObject *python_base = arguments[0], *python_metaclass = arguments[1];
            PyObject *made = PyDict_New();
            PyTypeObject *type;
            {chr(10).join(lines)}
            return made;
        }}"""


def source():
    tracers = {
        slot: "OBJECT({}, PyObject *a)"
        for slot in FUNCTION_SLOTS
        if not re.search(rf"\b{slot}\(P|void {slot}", CALLBACKS)
    }
    tracers |= {slot: macro for macro, slots in TRACERS.items() for slot in slots.split()}
    sides = [(kind, registered) for kind in KINDS for registered in (False, True)]
    in_specs = [slot for slot in FUNCTION_SLOTS if slot != "tp_vectorcall"]
    return f"""{CALLBACKS}
        {chr(10).join(macro.format(slot) for slot, macro in tracers.items())}
        {"".join(maker(*side) for side in sides)}
        static PyObject *addresses(PyObject *module, PyObject *type) {{
            void *found[] = {{{"".join(f"PyType_GetSlot((PyTypeObject *)type, Py_{it}), " for it in in_specs)}
                (void *)((PyTypeObject *)type)->tp_vectorcall, (void *)((PyTypeObject *)type)->tp_vectorcall_offset,
                {"PyType_GetSlot((PyTypeObject *)type, Py_tp_token)" * (sys.version_info >= (3, 14))}}};
            return PyBytes_FromStringAndSize((char *)found, sizeof found);
        }}
        static PyMethodDef functions[] = {{
            {"".join(f'METHOD("{kind}_{side}", {kind}_{side}, METH_FASTCALL, NULL), ' for kind, side in sides)}
            METHOD("addresses", addresses, METH_O, NULL), {{0}}}};
        static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, .m_name = "twins", .m_size = 8,
            .m_methods = functions}};
        PyMODINIT_FUNC PyInit_twins(void) {{
            PyObject *module = PyModule_Create(&definition);
        #ifdef Py_GIL_DISABLED
            PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
        #endif
            return PyModule_AddObjectRef(module, "trace", trace = PyList_New(0)) < 0 ? NULL : module;
        }}"""


class PythonBase:
    def inherited(self):
        return "inherited"


class PythonMetaclass(type):
    pass


@pytest.fixture(scope="module")
def twins(build):
    module = build("twins", source())
    make = {(kind, side): getattr(module, f"{kind}_{side}") for kind in KINDS for side in (False, True)}
    module.sides = {key: function(PythonBase, PythonMetaclass) for key, function in make.items()}
    return module


UNARY = [repr, str, bool, len, int, float, abs, next, iter, aiter, anext, bytes, reversed, copy.copy, copy.deepcopy]
UNARY += [operator.neg, operator.pos, operator.inv, operator.index, sys.getsizeof, gc.is_tracked, gc.get_referents, dir]
UNARY += [lambda it: hash(it) == 3, lambda it: it(1, 2), lambda it: weakref.ref(it)() is it, lambda it: it.missing]
UNARY += [lambda it: operator.setitem(it, 0, 1), lambda it: setattr(it, "new", 1), lambda it: delattr(it, "new")]
UNARY += [lambda it: type("Owner", (), {"it": it})().it, lambda it: setattr(type("Owner", (), {"it": it})(), "it", 1)]
NAMES = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905
BINARY = [getattr(operator, f"__{prefix}{name}__") for name in NAMES for prefix in ("", "i")]
BINARY += [divmod, operator.eq, operator.lt, operator.getitem, operator.delitem, operator.contains]
TYPE_ATTRIBUTES = (
    "name qualname module doc text_signature mro bases base class basicsize itemsize dictoffset weakrefoffset"
)


def observe(twins, cls):
    """Return everything that Python code can find out about a type, as text."""
    seen = []

    def note(action, *arguments, **keywords):
        twins.trace.clear()
        try:
            outcome = repr(action(*arguments, **keywords))
        except Exception as error:
            outcome = f"{type(error).__name__}: {error}"
        seen.append(re.sub("0x[0-9a-f]+", "", f"{action} {outcome} {twins.trace}"))

    # The interpreter sets that bit when it first caches a lookup.
    note(lambda: (cls.__flags__ & ~(1 << 19), twins.addresses(cls), sys.getrefcount(cls), gc.is_tracked(cls)))
    for name in TYPE_ATTRIBUTES.split():
        note(getattr, cls, f"__{name}__")
    names = list(vars(cls))
    for name, value in vars(cls).items():
        note(lambda *parts: parts, name, value, value.__doc__, getattr(value, "__text_signature__", None))
    note(setattr, cls, "added", 1)
    note(operator.or_, cls, None)
    note(pickle.dumps, cls)
    note(object.__new__, cls)
    note(lambda: type("Child", (cls,), {}).__mro__)

    for each in [cls, type("Child", (cls,), {})] if cls.__flags__ & (1 << 10) else [cls]:
        note(each, 1, a=2)
        try:
            it = each()
        except TypeError:
            continue
        for action in UNARY:
            note(action, it)
        for action in BINARY:
            note(action, it, 2)
            note(action, 2, it)
        for name in names:
            note(getattr, it, name)
            for arguments, keywords in ((), {}), ((1,), {}), ((1, 2), {"a": 3}):
                if name not in ("__new__", "__del__"):
                    note(operator.methodcaller(name, *arguments, **keywords), it)
            for value in (True, "a", 1.5) if not name.startswith("__") else ():
                note(setattr, it, name, value)
                note(getattr, it, name)
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            note(lambda *arguments: (data := pickle.dumps(*arguments), pickle.loads(data)), each(), protocol)
        before = sys.getrefcount(each)
        instances = [each() for _ in range(10)]
        note(int, sys.getrefcount(each) - before)
        note(instances.clear)
        note(int, sys.getrefcount(each) - before)
    return seen


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, types in KINDS.items() for name in types])
def test_no_difference(twins, monkeypatch, kind, name):
    monkeypatch.setitem(sys.modules, "twins", twins)
    observations = []
    gc.disable()
    try:
        for side in False, True:
            vars(twins).update(twins.sides[kind, side])
            observations.append(observe(twins, twins.sides[kind, side][name]))
            gc.collect(0)
    finally:
        gc.enable()
    assert twins.sides[kind, False][name] is not twins.sides[kind, True][name]
    assert observations[0] == observations[1]


def test_every_slot_is_covered():
    used = {slot for types in KINDS.values() for slots in types.values() for slot in slots}
    assert set(SLOTS) - used <= {"tp_module", "tp_token"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("registered", [False, True])
def test_cycles_and_deep_chains_are_freed(twins, kind, registered):
    node = twins.sides[kind, registered]["Node"]
    for cls, depth in (node, 300_000), (type("Child", (node,), {}), 30_000):
        before = references(cls)
        head = cls()
        gone = weakref.ref(head)
        for _ in range(depth):
            link = cls()
            link.next, head = head, link
        del head, link
        after = references(cls)
        assert (gone(), after) == (None, before)

        head = cls()
        head.in_dict = head.next = head
        gone = weakref.ref(head)
        del head
        after = references(cls)
        assert (gone(), after) == (None, before)
