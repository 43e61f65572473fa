"""The library's exports, for the tools in this package."""

import ctypes
from collections.abc import Callable
from typing import Any

from .paths import SHARED

# PyDLL keeps the GIL, and raises the exception that an export leaves set.
_library = ctypes.PyDLL(str(SHARED))


def export(name: str, result: type | None, *parameters: type) -> Callable[..., Any]:
    """Return the export `name` with these ctypes types. Use `py_object` for a `TrObject *` that is a new reference."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, _library))
