"""What the check needs of typereg_api.h, written out by hand as another language would."""

import ctypes as c
from typing import Any

import native

OTHER, VOID, BOOL, CHAR, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT, DOUBLE = range(14)
OBJECT, TEXT, BYTES, CHAR_ARRAY, POINTER, CONST_POINTER = 14, 15, 16, 17, 64, 128
READONLY, CLASS_METHOD, STATIC_METHOD, RELEASE_GIL, RESULT_OWNED, RESULT_BORROWED = 1, 16, 32, 64, 128, 256
TP_DERIVE, DERIVE_INIT, DERIVE_REPR, PY_TP_MODULE = 10003, 1 << 20, 1 << 21, 1011
MAX_PARAMETERS, ABI_VERSION = 28, 2
WORD, VALUE_SIZE = c.sizeof(c.c_void_p), 16

# The code of each kind of number in `struct` and `array`.
FORMATS = dict(zip(range(BOOL, OBJECT), "?bbhiqBHIQfd", strict=True))

FromPython = c.PYFUNCTYPE(c.c_bool, c.py_object, c.c_void_p, c.c_char_p)
ToPython = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p)


class FunctionDef(c.Structure):
    _fields_ = (
        ("size", c.c_uint16),
        ("count", c.c_uint8),
        ("result", c.c_uint8),
        ("kinds", c.c_uint8 * MAX_PARAMETERS),
        ("result_size", c.c_uint32),
        ("line", c.c_uint32),
        ("file", c.c_char_p),
        ("declaration", c.c_char_p),
        ("thunk", c.c_void_p),
        ("data", c.c_void_p),
    )


class ConverterDef(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("from_python", FromPython),
        ("to_python", ToPython),
        ("release", c.c_void_p),
        ("data", c.c_char_p),
    )


class EnumItem(c.Structure):
    _fields_ = (("name", c.c_char_p), ("value", c.c_int64))


def _function(name: str, result: Any, *parameters: Any) -> Any:
    return c.PYFUNCTYPE(result, *parameters)(getattr(native, name, None) or (name, c.pythonapi))


_p, _s, _z, _i, _o = c.c_void_p, c.c_char_p, c.c_size_t, c.c_int32, c.py_object
module_init = _function("TrModule_Init", _p, _s, _p, _i, _i)
register_converter = _function("TrModule_RegisterConverter", _i, _p, _s, _s, _z, _z, _p)
register_enum = _function("TrModule_RegisterEnum", _i, _p, _s, _s, _p, _z, _i, _s)
register_function = _function("TrModule_RegisterFunction", _i, _p, _s, _p, _i, _s)
type_setup = _function("TrType_Setup", _p, _p, _s, _s, _z, _z)
type_register = _function("TrType_Register", _i, _p, _i, _z)
register_member = _function("TrType_RegisterMember", _i, _p, _s, _s, _z, _z, c.c_uint8, _i, _s)
register_method = _function("TrType_RegisterMethod", _i, _p, _s, _p, _i, _s)
type_ready = _function("TrType_Ready", _i, _p)
type_describe = _function("TrType_Describe", _o, _o)
slot_type_setup = _function("TrSlotType_Setup", _p, _s, _z)
slot_type_register = _function("TrSlotType_Register", _i, _p, _i, _o)
register_typed_method = _function("TrSlotType_RegisterTypedMethod", _i, _p, _s, _p, _i, _s)
slot_type_ready = _function("TrSlotType_Ready", _i, _p)

create_module = _function("PyModule_FromDefAndSpec2", _o, _p, _o, _i)
execute_module = _function("PyModule_ExecDef", _i, _o, _p)
incref = _function("Py_IncRef", None, _o)
decref = _function("Py_DecRef", None, _p)
strdup = c.CFUNCTYPE(_p, _s)(("strdup", c.CDLL(None)))
