"""Writes one large module for each peer: types T0, T1, ..., each with two members and methods m0 to m9."""

from collections.abc import Iterator

# The parameters of the methods, in turn.
SHAPES: list[list[tuple[str, str]]] = [
    [],
    [("double", "a")],
    [("int64_t", "a")],
    [("double", "a"), ("int64_t", "b")],
    [("int64_t", "a"), ("double", "b"), ("int32_t", "c")],
]
METHODS = 10

Call = tuple[str, list[object], str, list[object]]
"""The name of a class, its arguments, the name of a method, and that one's."""


def calls(count: int) -> list[Call]:
    arguments: list[object] = [1, 2, 3]
    each = [(f"m{index}", arguments[: len(SHAPES[index % len(SHAPES)])]) for index in range(METHODS)]
    return [(f"T{number}", [1, 2], *call) for number in range(count) for call in each]


def _methods(number: int, access: str) -> Iterator[tuple[str, list[str], str]]:
    """Each method's name, C parameters and result. No two bodies are the same."""
    for index in range(METHODS):
        shape = SHAPES[index % len(SHAPES)]
        names = [name for _, name in shape]
        result = " + ".join([f"{access}x * {number * METHODS + index + 2}", f"{access}y", *names])
        yield f"m{index}", [" ".join(parameter) for parameter in shape], result


def typereg(name: str, count: int) -> str:
    lines = ["#include <typereg.h>"]
    for number in range(count):
        t = f"T{number}"
        lines.append(f"typedef struct {{ double x, y; }} {t};")
        for method, parameters, result in _methods(number, "self->"):
            declared = ", ".join([f"const {t} *self", *parameters])
            lines.append(f"TR_FUNCTION(double, {t}_{method}, {declared}) {{ return {result}; }}")
    lines += ["static int setup(TrModule *module) {", "TrType *type;"]
    for number in range(count):
        t = f"T{number}"
        lines.append(f'type = TrType_Setup(module, "{t}", TR_STRUCT({t}));')
        lines.append("TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);")
        lines += [f'TrType_RegisterMember(type, "{member}", TR_FIELD({t}, {member}), 0, NULL);' for member in "xy"]
        lines += [f'TrType_RegisterMethod(type, "m{i}", TR_DEF({t}_m{i}), 0, NULL);' for i in range(METHODS)]
        lines.append("if (TrType_Ready(&type) < 0) return -1;")
    return "\n".join([*lines, "return 0;", "}", f"TR_MODULE({name}, setup, TR_MODULE_THREAD_SAFE)", ""])


def cython(name: str, count: int) -> str:
    lines = ["# cython: language_level=3, auto_pickle=False, freethreading_compatible=True"]
    lines.append("from libc.stdint cimport int32_t, int64_t")
    for number in range(count):
        lines += [f"cdef class T{number}:", "    cdef public double x, y"]
        lines.append("    def __init__(self, double x, double y): self.x = x; self.y = y")
        for method, parameters, result in _methods(number, "self."):
            lines.append(f"    def {method}({', '.join(['self', *parameters])}): return {result}")
    return "\n".join([*lines, ""])


def nanobind(name: str, count: int) -> str:
    """Its quickest form to compile: member pointers, no parameter names, and one function for each type."""
    lines = ["#include <nanobind/nanobind.h>", "namespace nb = nanobind;"]
    for number in range(count):
        t = f"T{number}"
        lines.append(f"struct {t} {{ double x, y;")
        for method, parameters, result in _methods(number, "this->"):
            lines.append(f"double {method}({', '.join(parameters)}) const {{ return {result}; }}")
        lines += ["};", f"static NB_NOINLINE void bind{number}(nb::module_ &m) {{"]
        lines.append(f'nb::class_<{t}>(m, "{t}").def(nb::init<double, double>())')
        lines += [f'.def_rw("{member}", &{t}::{member})' for member in "xy"]
        lines += [*(f'.def("m{index}", &{t}::m{index})' for index in range(METHODS)), "; }"]
    return "\n".join([*lines, f"NB_MODULE({name}, m) {{", *(f"bind{number}(m);" for number in range(count)), "}", ""])


def floor(name: str, count: int) -> str:
    """What CPython alone charges: types from one specification, whose methods are builtins that do nothing."""
    methods = "".join(f'{{"m{index}", (PyCFunction)nothing, METH_FASTCALL}}, ' for index in range(METHODS))
    names = ", ".join(f'"{name}.T{number}"' for number in range(count))
    return f"""\
#include <Python.h>
#include <structmember.h>
static PyObject *nothing(PyObject *self, PyObject *const *args, Py_ssize_t count) {{ return PyLong_FromLong(0); }}
static int init(PyObject *self, PyObject *args, PyObject *keywords) {{ return 0; }}
static PyMethodDef methods[] = {{{methods}{{NULL}}}};
static PyMemberDef members[] = {{
    {{"x", T_DOUBLE, sizeof(PyObject)}}, {{"y", T_DOUBLE, sizeof(PyObject) + 8}}, {{NULL}}}};
static PyType_Slot slots[] = {{
    {{Py_tp_new, PyType_GenericNew}}, {{Py_tp_init, init}},
    {{Py_tp_methods, methods}}, {{Py_tp_members, members}}, {{0}}}};
static const char names[][{len(name) + 16}] = {{{names}}};
static int setup(PyObject *module) {{
    for (int number = 0; number < {count}; number++) {{
        PyType_Spec spec = {{names[number], sizeof(PyObject) + 16, 0, Py_TPFLAGS_BASETYPE, slots}};
        PyObject *type = PyType_FromSpec(&spec);
        int status = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
        Py_XDECREF(type);
        if (status < 0) return -1;
    }}
    return 0;
}}
static PyModuleDef_Slot steps[] = {{
    {{Py_mod_exec, setup}},
#ifdef Py_mod_gil
    {{Py_mod_gil, Py_MOD_GIL_NOT_USED}},
#endif
    {{0}}}};
static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}", .m_slots = steps}};
PyMODINIT_FUNC PyInit_{name}(void) {{ return PyModuleDef_Init(&definition); }}
"""


SOURCES = {"typereg": typereg, "cython": cython, "nanobind": nanobind, "floor": floor}
