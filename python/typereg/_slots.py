"""Where the slots of a type come from."""

import re
from collections.abc import Iterator
from ctypes import POINTER, byref, c_uint32, c_void_p, py_object
from enum import IntEnum
from typing import NamedTuple

from ._library import export
from .paths import INCLUDE


class Origin(IntEnum):
    OWN = 1
    INHERITED = 2
    FALLBACK = 3
    STUB = 4


class Slot(NamedTuple):
    name: str
    origin: Origin
    definer: type | None


_find = export("TrSlot_Find", c_void_p, py_object, c_uint32, POINTER(c_uint32))


def slots(cls: type) -> Iterator[Slot]:
    """Yield each slot that holds a function."""
    for name, number in re.findall(r"^#define PY_(\w+) (\d+)$", (INCLUDE / "typereg_api.h").read_text("utf-8"), re.M):
        try:
            origin = _origin(cls, int(number))
        except TypeError:  # The slot holds data.
            continue
        definers = (base for base in cls.__mro__ if _origin(base, int(number)) is Origin.OWN)
        yield Slot(name.lower(), origin, next(definers, None) if origin is Origin.INHERITED else None)


def _origin(cls: type, slot: int) -> Origin:
    origin = c_uint32()
    _find(py_object(cls), slot, byref(origin))
    return Origin(origin.value)
