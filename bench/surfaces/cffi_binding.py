"""cffi's API mode. The harness compiles cffi_binding.cdef into the module that this imports."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

_compiled = import_module("_cffi_binding")
_ffi, _lib = _compiled.ffi, _compiled.lib
_new_handle, _from_handle, _feed = _ffi.new_handle, _ffi.from_handle, _lib.counter_feed

counter_add = _lib.counter_add


def counter_new() -> Any:
    return _ffi.gc(_lib.counter_new(), _lib.counter_free)


def _call(data: Any, index: int) -> Any:
    return _from_handle(data)(index)


_ffi.def_extern("ask", error=-1)(_call)
_ask = _lib.ask


class Counter:
    __slots__ = ("it",)

    def __init__(self) -> None:
        self.it = counter_new()

    def add(self, step: int) -> Any:
        return counter_add(self.it, step)

    def feed(self, times: int, source: Callable[[int], int]) -> Any:
        return _feed(self.it, times, _ask, _new_handle(source))
