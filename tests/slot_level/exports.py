"""The slot level's exports, called through ctypes, so that a test can spell any sequence of calls in Python."""

import ctypes
import gc
import re
import sys
import types
from ctypes import c_char_p, c_int, c_ssize_t, c_uint32, c_void_p, py_object

from typereg import paths
from typereg._library import export

HEADER = (paths.INCLUDE / "typereg_api.h").read_text("utf-8")
CONSTANTS = {name: int(value) for name, value in re.findall(r"#define (\w+) (\d+)\n", HEADER)}
SLOTS = {name[3:].lower(): value for name, value in CONSTANTS.items() if name.startswith("PY_")}
DATA = "doc methods members getset base bases flags itemsize weaklistoffset dictoffset vectorcall_offset"
FUNCTION_SLOTS = [name for name in SLOTS if name[3:] not in [*DATA.split(), "module", "metaclass", "token"]]

HEAD, POINTER = object.__basicsize__, ctypes.sizeof(c_void_p)
HEAPTYPE, BASETYPE, HAVE_VECTORCALL, HAVE_GC = 1 << 9, 1 << 10, 1 << 11, 1 << 14
VARARGS, KEYWORDS, NOARGS, ONE, CLASS, STATIC, FASTCALL, METHOD = 1, 2, 4, 8, 16, 32, 128, 512
T_INT, T_DOUBLE, T_OBJECT, T_OBJECT_EX, T_PYSSIZET, READONLY, RELATIVE = 1, 4, 6, 16, 19, 1, 8
MODULE = types.ModuleType("m")

setup = export("TrSlotType_Setup", c_void_p, c_char_p, c_ssize_t)
register = export("TrSlotType_Register", c_int, c_void_p, c_uint32, c_ssize_t)
method = export("TrSlotType_RegisterMethod", c_int, c_void_p, c_char_p, c_void_p, c_int, c_char_p, c_char_p, c_uint32)
typed_method = export("TrSlotType_RegisterTypedMethod", c_int, c_void_p, c_char_p, c_void_p, c_uint32, c_char_p)
member = export("TrSlotType_RegisterMember", c_int, c_void_p, c_char_p, c_int, c_ssize_t, c_int, c_char_p)
getset = export("TrSlotType_RegisterGetSet", c_int, c_void_p, c_char_p, c_void_p, c_void_p, c_char_p, c_void_p)
attribute = export("TrSlotType_RegisterAttribute", c_int, c_void_p, c_char_p, c_void_p)
ready = export("TrSlotType_Ready", c_int, c_void_p)
ready_in_place = export("TrSlotType_ReadyInPlace", c_int, c_void_p)
find = export("TrSlot_Find", c_void_p, c_void_p, c_uint32, c_void_p)


def cpython(name):
    """Return the address of one of CPython's functions."""
    return ctypes.cast(getattr(ctypes.pythonapi, name), c_void_p).value


NEW, SELF = cpython("PyType_GenericNew"), cpython("PyObject_SelfIter")


def references(cls):
    """Count them after a collection. A free-threaded build needs a second to merge in what the first released."""
    gc.collect()
    gc.collect()
    return sys.getrefcount(cls)


def encode(text):
    return text.encode() if isinstance(text, str) else text


class Builder:
    """Each call returns the builder. A keyword names a slot: `tp_base=list`."""

    def __init__(self, name="m.T", size=0, **slots):
        self.variable = c_void_p(setup(encode(name), size))
        for slot, value in slots.items():
            self.slot(SLOTS[slot], value)

    def slot(self, slot, value):
        if isinstance(value, bytes):
            register(self.variable, slot, ctypes.cast(value, c_void_p).value)
        else:
            register(self.variable, slot, value if isinstance(value, int) else id(value))
        return self

    def method(self, name, flags=NOARGS, function=SELF, doc=None):
        method(self.variable, encode(name), function, flags, encode(doc), None, 0)
        return self

    def member(self, name, kind=T_OBJECT_EX, offset=HEAD, flags=0):
        member(self.variable, encode(name), kind, offset, flags, None)
        return self

    def getset(self, name, get=SELF):
        getset(self.variable, encode(name), get, None, None, None)
        return self

    def attribute(self, name, value):
        attribute(self.variable, encode(name), None if value is None else id(value))
        return self

    def ready(self):
        try:
            ready(ctypes.byref(self.variable))
        except BaseException:
            assert self.variable.value is None
            raise
        made = ctypes.cast(self.variable, py_object).value
        if made.__flags__ & HEAPTYPE:
            ctypes.pythonapi.Py_DecRef(py_object(made))
        return made
