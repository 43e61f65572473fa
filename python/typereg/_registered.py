"""What a loaded extension holds, as the `stubs` and `show` commands see it."""

import inspect
import sys
from collections.abc import Iterator
from ctypes import py_object
from types import ModuleType
from typing import Any, TypedDict

from ._library import export

# The interpreter's own bookkeeping, much of which depends on its version.
_BOOKKEEPING = frozenset(
    f"__{stem}__"
    for stem in """abstractmethods annotate annotate_func annotations annotations_cache builtins cached classdictcell
        dict dictoffset doc file firstlineno loader module name orig_bases package parameters path slotnames slots spec
        static_attributes subclasshook vectorcalloffset weaklistoffset weakref buffer release_buffer""".split()  # noqa: SIM905
)
# What typereg puts in a typed class for its own ends.
_MACHINERY = {"__new__", "__init_subclass__", "__signature__"}
_MACHINERY |= {"__reduce__", "__reduce_ex__", "_typereg_new", "_typereg_setstate"}


class Member(TypedDict):
    name: str
    annotation: object
    c_type: str
    offset: int
    readonly: bool
    private: bool
    in_init: bool


class Registration(TypedDict):
    struct: str
    size: int
    flags: tuple[str, ...]
    derives: tuple[str, ...]
    exports_buffer: bool
    native: type
    members: tuple[Member, ...]


_describe = export("TrType_Describe", py_object, py_object)


def registration(cls: type) -> Registration | None:
    """Return what a typed class was registered with."""
    found: Registration | None = _describe(py_object(cls))
    return found


def members(cls: type) -> dict[str, Member]:
    """Return the members that the class itself registered."""
    found = registration(cls)
    return {member["name"]: member for member in found["members"]} if found else {}


def attributes(owner: type | ModuleType) -> Iterator[tuple[str, Any]]:
    """Yield what the author put in a module or a class."""
    is_typed = isinstance(owner, type) and registration(owner) is not None
    for name, stored in list(vars(owner).items()):
        # A module's dict may hold a lazy import, which only getattr resolves.
        value = stored if isinstance(owner, type) else getattr(owner, name)
        is_machinery = is_typed and name in _MACHINERY and not inspect.isfunction(overloads(value)[0])
        if name.isidentifier() and name not in _BOOKKEEPING and not name.startswith("_abc_") and not is_machinery:
            yield name, value


def is_defined_in(module: ModuleType, name: str, value: object) -> bool:
    """Whether `value` is a class that the module defines under this name, as opposed to an alias of one."""
    if not isinstance(value, type) or value.__name__ != name:
        return False
    # A slot-level type often names the package that exports it, or no module at all.
    home = value.__module__
    return f"{module.__name__}.".startswith(f"{home}.") or getattr(sys.modules.get(home), name, None) is not value


def doc_of(cls: type) -> str | None:
    """Return the class's own docstring."""
    doc = vars(cls).get("__doc__")
    # 3.10 writes this where the author wrote nothing.
    return doc if isinstance(doc, str) and doc != "An enumeration." else None


def bases(cls: type) -> list[type]:
    """Return the bases that the author gave, without the class that typereg may add to hold the struct."""
    found = registration(cls)
    return [base for base in cls.__bases__ if base is not object and not (found and base is found["native"])]


def overloads(function: object) -> tuple[Any, ...]:
    """Return each signature of a function as a function of its own."""
    function = getattr(function, "__func__", function)
    return getattr(function, "__overloads__", ()) or (function,)
