"""Every export, called through ctypes with the prototype that the header gives it."""

import ctypes
import functools
import importlib.machinery
import re
import sys
import types
from ctypes import c_char_p, c_void_p, py_object

from scenario import FOLDER

from typereg import paths

sys.path.append(str(FOLDER.parent.parent / "python"))
from builder.header import Header

HEADER = (paths.INCLUDE / "typereg_api.h").read_text("utf-8")
TR = types.SimpleNamespace(**{name: int(value, 0) for name, value in re.findall(r"#define TR_(\w+) (\d\w*)\n", HEADER)})
EXPORTS = {export.name: export for export in Header(HEADER).exports()}
LIBRARY = ctypes.PyDLL(str(paths.SHARED))
NUMBERS = {"void": None, "bool": ctypes.c_bool, "double": ctypes.c_double, "size_t": ctypes.c_size_t}
NUMBERS |= {"ptrdiff_t": ctypes.c_ssize_t, "uint8_t": ctypes.c_uint8, "int32_t": ctypes.c_int32}
NUMBERS |= {"uint32_t": ctypes.c_uint32, "int64_t": ctypes.c_int64, "uint64_t": ctypes.c_uint64}
KINDS = {"void": TR.KIND_VOID, "int64_t": TR.KIND_INT64, "double": TR.KIND_DOUBLE, "TrObject *": TR.KIND_OBJECT}
SETUP = ctypes.PYFUNCTYPE(ctypes.c_int32, c_void_p)
THUNK = ctypes.PYFUNCTYPE(None, c_void_p, c_void_p, c_void_p)


def parameter_types(name):
    return [each.replace("struct ", "") for each in EXPORTS[name].parameters.values()]


@functools.cache
def export(name):
    signature = [NUMBERS.get(each, c_void_p) for each in [EXPORTS[name].result, *parameter_types(name)]]
    return ctypes.PYFUNCTYPE(*signature)((name, LIBRARY))


def call(name, *arguments):
    """Text goes as UTF-8, and a pointer as an address or a ctypes object. An exception that is set is raised."""
    return export(name)(*[each.encode() if isinstance(each, str) else each for each in arguments])


def owned(value):
    """Return the address of an object, with a reference for an export to take over."""
    ctypes.pythonapi.Py_IncRef(py_object(value))
    return id(value)


class FunctionDef(ctypes.Structure):
    _fields_ = [
        ("size", ctypes.c_uint16),
        ("count", ctypes.c_uint8),
        ("result", ctypes.c_uint8),
        ("kinds", ctypes.c_uint8 * TR.MAX_PARAMETERS),
        ("result_size", ctypes.c_uint32),
        ("line", ctypes.c_uint32),
        ("file", c_char_p),
        ("declaration", c_char_p),
        ("thunk", THUNK),
        ("data", c_void_p),
    ]


NOTHING = THUNK(lambda *_: None)
CLEANUP = ctypes.PYFUNCTYPE(None, c_void_p)(lambda _: None)


def function(*parameters, thunk=NOTHING):
    """Describe a C function that returns `void`. Each parameter is a type, a space or a star, and a name."""
    kinds = [KINDS.get(re.sub(r" ?\w+$", "", each), TR.KIND_OTHER) for each in parameters][: TR.MAX_PARAMETERS]
    made = FunctionDef(ctypes.sizeof(FunctionDef), len(parameters), TR.KIND_VOID, (*kinds,), thunk=thunk)
    made.declaration = f"void f({', '.join(parameters)})".encode()
    return ctypes.pointer(made)


def enum_items(names):
    """Return a `TrEnumItem` array that numbers the names."""
    item = type("Item", (ctypes.Structure,), {"_fields_": [("name", c_char_p), ("value", ctypes.c_int64)]})
    return (item * len(names))(*[(name.encode(), value) for value, name in enumerate(names)])


def converter():
    """Return a `TrConverterDef` with no functions."""
    return (ctypes.c_size_t * 5)(5 * ctypes.sizeof(c_void_p))


def field():
    """Return a `TrFieldDef` with no type."""
    return (ctypes.c_size_t * 4)(4 * ctypes.sizeof(c_void_p))


setups, escaped = [], []


@SETUP
def run_setup(module):
    try:
        setups.pop()(module)
    except BaseException as error:
        escaped.append(error)
    return 0


def module(setup):
    """Import a module whose setup function is `setup(handle)`."""
    definition = c_void_p(call("TrModule_Init", "m", run_setup, TR.MODULE_THREAD_SAFE, TR.ABI_VERSION))
    create = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object, ctypes.c_int)
    spec = importlib.machinery.ModuleSpec("m", None)
    made = create(("PyModule_FromDefAndSpec2", ctypes.pythonapi))(definition, spec, sys.api_version)
    setups.append(setup)
    try:
        ctypes.pythonapi.PyModule_ExecDef(py_object(made), definition)
    finally:
        if escaped:
            raise escaped.pop()
    return made


def ready(builder):
    variable = c_void_p(builder)
    call("TrType_Ready", ctypes.byref(variable))
    return variable.value
