"""What typereg asks of an exporter, what it grants a consumer, and views that C passes on."""

import ctypes
import itertools
import sys

import numpy as np
import pytest

from probe import Probe

WRITABLE, FORMAT, ND, STRIDES, C_ORDER, F_ORDER, ANY_ORDER, INDIRECT = 1, 4, 8, 0x18, 0x38, 0x58, 0x98, 0x118
SOURCE = """
#include <string.h>
TR_FUNCTION(TrBytes, raw, TrBytes data) { return data; }
TR_FUNCTION(void, fill, void *data, size_t size) { memset(data, 7, size); }
TR_FUNCTION(void, fill_first, TrView *view) { memset(view->data, 7, 1); }
TR_FUNCTION(size_t, reals, const double *x, size_t n) { return (void)x, n; }

typedef struct { TrView view; TrObject *owner; } Relay;
TR_FUNCTION(void, relay_init, Relay *self, const TrView *view, TrObject *owner) {
    self->view = *view, self->view.format = "d";
    TrObject_Store(&self->owner, owner);
}
TR_FUNCTION(void, relay_buffer, Relay *self, TrView *view) { *view = self->view; }
static void relay(TrModule *module) {
    TrType *type = TrType_Setup(module, "Relay", TR_STRUCT(Relay));
    TrType_RegisterMember(type, "owner", TR_FIELD(Relay, owner), TR_PRIVATE, NULL);
    TrType_RegisterMethod(type, "__init__", TR_DEF(relay_init), 0, NULL);
    TrType_RegisterMethod(type, "__buffer__", TR_DEF(relay_buffer), 0, NULL);
    TrType_Ready(&type);
}
"""
GRID = np.arange(6.0).reshape(2, 3)
ARRAYS = [GRID, GRID.T, GRID[:, ::2], GRID[::-1], GRID[0], np.array(7.0), np.broadcast_to(GRID[0], (2, 3))]
ARRAYS += [np.broadcast_to(7.0, shape) for shape in [(4,), (2, 3), (1, 4), (2,) * 7, (2,) * 7 + (1,)]]
python_exporters = pytest.mark.skipif(sys.version_info < (3, 12), reason="needs __buffer__ in Python")


@pytest.fixture(scope="module")
def m(build):
    return Probe(build, "buffer_requests", SOURCE).module("raw", "fill", "fill_first", "reals", "relay")


class Buffer(ctypes.Structure):
    _fields_ = (
        *[(name, ctypes.c_void_p) for name in ("buf", "obj")],
        *[(name, ctypes.c_ssize_t) for name in ("len", "itemsize")],
        *[(name, ctypes.c_int) for name in ("readonly", "ndim")],
        ("format", ctypes.c_char_p),
        *[(name, ctypes.POINTER(ctypes.c_ssize_t)) for name in ("shape", "strides", "suboffsets", "internal")],
    )


def granted(exporter, flags):
    view = Buffer()
    try:
        ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(exporter), ctypes.byref(view), flags)
    except BufferError:
        return None
    shape = view.shape[: view.ndim] if view.shape else None
    strides = [view.strides[axis] for axis in range(view.ndim) if shape[axis] > 1] if view.strides else None
    facts = view.buf, view.len, view.itemsize, view.readonly, view.ndim, view.format, shape, strides
    ctypes.pythonapi.PyBuffer_Release(ctypes.byref(view))
    return facts


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: f"{array.shape}{array.strides}")
def test_a_view_that_c_passes_on_answers_every_request_as_a_memoryview_does(m, array):
    relay = m.Relay(array, array)
    assert np.array_equal(np.asarray(relay), array)
    layouts = [ND, STRIDES, C_ORDER, F_ORDER, ANY_ORDER, C_ORDER | F_ORDER, F_ORDER | ANY_ORDER, INDIRECT]
    for flags in [0, WRITABLE, *map(sum, itertools.product(layouts, [0, WRITABLE], [0, FORMAT]))]:
        assert granted(relay, flags) == granted(memoryview(array), flags), hex(flags)


def test_a_view_that_could_not_be_told_from_c_order_is_refused(m):
    with pytest.raises(ValueError, match="repeat one item along all 8 dimensions"):
        m.Relay(np.broadcast_to(7.0, (2,) * 8), None)


@python_exporters
def test_an_exporter_is_told_when_c_will_write(m):
    class CopyOnWrite:
        data = bytes(2)

        def __buffer__(self, flags):
            if flags & WRITABLE:
                self.data = bytearray(self.data)
            return memoryview(self.data)

    for function, after in [(m.raw, bytes(2)), (m.fill, bytearray([7, 7])), (m.fill_first, bytearray([7, 0]))]:
        function(exporter := CopyOnWrite())
        assert (exporter.data, type(exporter.data)) == (after, type(after))


@python_exporters
def test_an_exporter_is_told_when_c_needs_one_piece(m):
    class Packing:
        def __buffer__(self, flags):
            scattered = memoryview(b"a-b-")[::2]
            return memoryview(bytes(scattered)) if flags & C_ORDER == C_ORDER else scattered

    class Simple:
        def __buffer__(self, flags):
            if flags & ~WRITABLE:
                raise BufferError("only plain bytes")
            return memoryview(b"ab")

    assert m.raw(Packing()) == m.raw(Simple()) == b"ab"


def test_items_with_no_format_are_raw_bytes_and_nothing_else(m):
    dates = np.arange(4).astype("M8[s]")
    assert m.raw(dates) == dates.tobytes()
    m.fill(dates)
    assert dates.tobytes() == b"\7" * 32
    with pytest.raises(TypeError, match="buffer of double, not of items with no format"):
        m.reals(dates)
    with pytest.raises(TypeError, match="whose items have a format"):
        m.fill_first(dates)
    with pytest.raises(ValueError, match="must be contiguous"):
        m.raw(dates[::2])
    dates.flags.writeable = False
    with pytest.raises(TypeError, match="must be a writable buffer"):
        m.fill(dates)


@pytest.mark.parametrize("dtype", ["M8[s],O", "T"])
def test_references_are_refused_without_a_format_too(m, dtype):
    with pytest.raises(TypeError, match="not of objects"):
        m.raw(np.zeros(2, dtype))
