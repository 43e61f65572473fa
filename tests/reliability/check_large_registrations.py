"""Memory runs out early in the largest registration that the limits allow. It must raise, and not abort."""

import ctypes
import sys

import pytest
from faults import library_allocations_fail
from workloads import HERE, THOROUGH

sys.path.append(str(HERE.parent / "stress"))
import api
from api import TR, call, function, ready
from test_limits import STATED

PY_TP_GETSET = 1003
TEXT = "x" * STATED["Bytes in a docstring or any other text"]


def enum(module):
    count = STATED["Items of an enum"]
    items = api.enum_items([f"A{index}" for index in range(count - 1)] + ["not a name"])
    return lambda: call("TrModule_RegisterEnum", module, "E", None, items, count, 0, None)


def methods(module):
    builder, method = call("TrType_Setup", module, "T", None, 0, 1), function("TrObject *self")
    for index in range(STATED["Methods, properties and constants of one class"]):
        call("TrType_RegisterMethod", builder, f"m{index}", method, 0, None)
    return lambda: ready(builder)


def members(module):
    count = STATED["Members of one class, with those that it inherits"]
    padding = TEXT[: 16000 if THOROUGH else 1500]
    builder = call("TrType_Setup", module, "T", "S", 8 * count, 8)
    call("TrType_Register", builder, TR.TP_DERIVE, TR.DERIVE_INIT | TR.DERIVE_PICKLE)
    for index in range(count):
        call("TrType_RegisterMember", builder, f"a{index}{padding}", "S", 8 * index, 8, TR.KIND_INT64, 0, None)
    return lambda: ready(builder)


def a_table_of_the_slot_level(_):
    texts = [ctypes.create_string_buffer(text.encode()) for text in [TEXT, *(f"g{index}" for index in range(100))]]
    doc, *names = map(ctypes.addressof, texts)
    getter = ctypes.cast(api.NOTHING, ctypes.c_void_p).value
    rows = (ctypes.c_size_t * 505)(*[word for name in names for word in (name, getter, 0, doc, 0)])
    builder = ctypes.c_void_p(call("TrSlotType_Setup", "m.T", 16))

    def register(texts=texts):
        call("TrSlotType_Register", builder, PY_TP_GETSET, ctypes.addressof(rows))
        call("TrSlotType_Ready", ctypes.byref(builder))

    return register


@pytest.mark.parametrize("steps", [0, 100])
@pytest.mark.parametrize("prepare", [enum, methods, members, a_table_of_the_slot_level])
def test_the_library_has_no_memory_left(prepare, steps):
    def setup(module):
        if error := library_allocations_fail(prepare(module), steps)[1]:
            raise error

    with pytest.raises(TypeError if prepare is enum else MemoryError):
        api.module(setup)
