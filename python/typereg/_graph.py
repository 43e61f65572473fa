"""The library's inheritance graphs."""

import weakref
from collections.abc import Sequence
from ctypes import POINTER, Structure, byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from enum import IntEnum
from typing import NamedTuple

from ._library import export


class Order(IntEnum):
    C3 = 0
    CLASSIC = 1
    DOCUMENTED_22 = 2
    IMPLEMENTED_22 = 3


class Code(IntEnum):
    INVALID = 1
    CONFLICT = 2
    NOT_MONOTONIC = 3
    TOO_LARGE = 4


class Constraint(NamedTuple):
    before: int
    after: int
    imposed_by: int


class _Error(Structure):
    _fields_ = (
        ("code", c_uint32),
        ("node", c_int32),
        ("message", c_char_p),
        ("constraints", POINTER(c_int32 * 3)),
        ("constraint_count", c_size_t),
        ("suggestion", POINTER(c_int32)),
        ("suggestion_count", c_size_t),
    )


class GraphError(Exception):
    """A copy of a `TrGraphError`."""

    def __init__(self, error: _Error) -> None:
        super().__init__(error.message.decode())
        self.code = Code(error.code)
        self.node: int = error.node
        self.constraints = [Constraint(*numbers) for numbers in error.constraints[: error.constraint_count]]
        self.suggestion: list[int] = error.suggestion[: error.suggestion_count]


_new = export("TrGraph_New", c_void_p)
_free = export("TrGraph_Free", None, c_void_p)
_add = export("TrGraph_Add", c_int32, c_void_p, c_char_p, POINTER(c_int32), c_size_t)
_linearize = export("TrGraph_Linearize", c_int32, c_void_p, c_int32, c_uint32, POINTER(POINTER(c_int32)))
_check_monotonic = export("TrGraph_CheckMonotonic", c_int32, c_void_p, c_int32, c_uint32)
_error = export("TrGraph_Error", POINTER(_Error), c_void_p)


class Graph:
    def __init__(self) -> None:
        self._handle = _new()
        weakref.finalize(self, _free, self._handle)

    def add(self, name: str, bases: Sequence[int]) -> int:
        return self._checked(_add(self._handle, name.encode(), (c_int32 * len(bases))(*bases), len(bases)))

    def linearize(self, node: int, order: Order) -> Sequence[int]:
        classes = POINTER(c_int32)()
        count = self._checked(_linearize(self._handle, node, order, byref(classes)))
        return list(classes[:count])

    def check_monotonic(self, node: int, order: Order) -> None:
        self._checked(_check_monotonic(self._handle, node, order))

    def _checked(self, result: int) -> int:
        if result < 0:
            raise GraphError(_error(self._handle).contents)
        return result
