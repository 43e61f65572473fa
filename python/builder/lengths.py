"""Finds the names by which a built library takes an integer for the length of the pointer before it.

It asks as an extension of ABI level 1 would, and tries every word in src/, wherever and however the lists are written.
"""

import ctypes
import re
import sys
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_uint8, c_uint16, c_uint32, c_void_p, py_object
from importlib.machinery import ModuleSpec
from pathlib import Path

from . import ROOT

PREFIX = "length "
# Values of ABI level 1, which never change.
VOID, CHAR, INT32, UINT8, UINT64, DOUBLE, CONST_POINTER, MAX_PARAMETERS = 1, 3, 6, 8, 11, 13, 128, 28
ITEMS = {"char": CHAR, "void": VOID, "uint8_t": UINT8, "double": DOUBLE}
# With a digit in it, the pointer's name is part of no word that is tried.
POINTER = "p1"
SPELLINGS = ["LEN", "_len_", "p1_len", "p1Len", "len_p1", "lenP1", "p2_len", "len_p2", "p1_len_p1", "len2"]

SETUP = ctypes.PYFUNCTYPE(c_int, c_void_p)


class FunctionDef(ctypes.Structure):
    _fields_ = (
        ("size", c_uint16),
        ("count", c_uint8),
        ("result", c_uint8),
        ("kinds", c_uint8 * MAX_PARAMETERS),
        ("result_size", c_uint32),
        ("line", c_uint32),
        ("file", c_char_p),
        ("declaration", c_char_p),
        ("thunk", SETUP),  # It is never called.
        ("data", c_void_p),
    )


class Probe:
    """A module with one function, whose signature lists only its pointer. It imports if the integer is the length."""

    def __init__(self, path: Path) -> None:
        library = ctypes.PyDLL(str(path))
        init = ctypes.PYFUNCTYPE(c_void_p, c_char_p, SETUP, c_uint32, c_uint32)(("TrModule_Init", library))
        prototype = ctypes.PYFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, c_uint32, c_char_p)
        self.register = prototype(("TrModule_RegisterFunction", library))
        self.callback = SETUP(self.setup)
        self.function = FunctionDef(ctypes.sizeof(FunctionDef), 2, VOID, thunk=self.callback)
        self.definition = init(b"probe", self.callback, 0, 1)

    def setup(self, module: int) -> int:
        try:
            self.register(module, f"f({POINTER})".encode(), ctypes.addressof(self.function), 0, None)
        except TypeError:
            return -1
        return 0

    def is_length(self, item: str, integer: str, kind: int = INT32) -> bool:
        self.function.kinds[:2] = ITEMS[item] | CONST_POINTER, kind
        self.function.declaration = f"void f(const {item} *{POINTER}, {integer})".encode()
        create = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object, c_int)
        execute = ctypes.PYFUNCTYPE(c_int, py_object, c_void_p)
        spec = ModuleSpec("probe", None)
        module = create(("PyModule_FromDefAndSpec2", ctypes.pythonapi))(self.definition, spec, sys.api_version)
        try:
            execute(("PyModule_ExecDef", ctypes.pythonapi))(module, self.definition)
        except TypeError:
            return False
        return True


def candidates() -> list[str]:
    """Return the words and names in the source, in lower case and without underscores, as lengths are compared."""
    source = " ".join(path.read_text("utf-8") for path in ROOT.glob("src/**/*.rs"))
    return sorted(set(re.findall(r"[a-z]+", source.lower().replace("_", ""))))


def facts(library: Path) -> Iterator[tuple[str, str]]:
    """Yield items of the ABI record. Each is a whole list, so that a word more is a change as much as a word less."""
    probe, words = Probe(library), candidates()
    for item in ITEMS:
        found = [word for word in words if probe.is_length(item, f"int {word}")]
        yield f"{PREFIX}words after const {item} *", " ".join(found)
    found = [f"int {name}" for name in SPELLINGS if probe.is_length("void", f"int {name}")]
    found += [name for name in ("size_t", "uint64_t", "size_t other") if probe.is_length("void", name, UINT64)]
    yield f"{PREFIX}spellings after const void *{POINTER}", ", ".join(found)
