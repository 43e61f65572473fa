"""The C side of a call: it reads each argument by its declared kind, and writes each result by its own."""

import array
import ctypes as c
import os
import pathlib
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import c_api as api
from c_api import BOOL, BYTES, CHAR, CONST_POINTER, FLOAT, FORMATS, OBJECT, OTHER, POINTER, TEXT, UINT8, VOID, WORD

# The struct of each class starts with the member `tag`, which tells its instances apart.
STRUCTS = {"Vec": "Vec", "Box": "Box", "Crate": "Box"}
SIZES = {"Vec": 16, "Box": 8, "Span": 16, "Handle": 4}
ENUM_VALUE = 100


class Declared(NamedTuple):
    """A parameter, a result or a field."""

    kind: int
    text: str

    def names(self, *words: str) -> list[str]:
        return [word for word in words if re.search(rf"\b{word}\b", self.text, re.ASCII)]

    @property
    def size(self) -> int:
        if self.kind in FORMATS:
            return struct.calcsize(FORMATS[self.kind])
        if self.kind == OTHER and "*" not in self.text:
            return SIZES[(self.names(*SIZES) or ["Vec"])[0]]
        return {VOID: 0, TEXT: 2 * WORD, BYTES: 2 * WORD}.get(self.kind, WORD)


Argument = tuple[Declared, bytes]


class NoResultError(Exception):
    """The function must return one of its arguments, and none will do."""


def converted(name: str, given: object) -> bytes | None:
    """Return what the converter of that name makes of an object."""
    if name == "Handle":
        return struct.pack("i", given) if type(given) is int and 0 <= given < 1000 else None
    return {type(None): b"n" * 16, tuple: b"t" * 16}.get(type(given))


@api.FromPython
def from_python(given: object, value: int, name: bytes) -> bool:
    data = converted(name.decode(), given)
    return data is not None and bool(c.memmove(value, data, len(data)))


@api.ToPython
def to_python(value: int, name: bytes) -> object:
    return name.decode(), c.string_at(value, SIZES[name.decode()])[:8]


def points_to(address: int, data: bytes | None) -> bool:
    """Compare a byte at a time, since the memory may be another argument's, and shorter."""
    if not address or data is None:
        return False
    return all(c.c_uint8.from_address(address + index).value == byte for index, byte in enumerate(data))


def is_number(kind: int, found: float, given: Any) -> bool:
    if kind < FLOAT:
        return isinstance(given, bool if kind == BOOL else int) and found == given
    return isinstance(given, int | float) and found in (float(given), c.c_float(given).value if kind == FLOAT else None)


def readings(declared: Declared, value: bytes, given: Any) -> Iterator[int | None]:
    """Yield each way in which a TrValue can stand for an object: the length that must follow it, or None."""
    kind, base, (address, size) = declared.kind, declared.kind % POINTER, struct.unpack_from("PN", value)
    conversions = [data for name in declared.names("Span", "Handle") if (data := converted(name, given))]
    is_buffer = isinstance(given, bytes | bytearray | array.array)
    is_text = isinstance(given, str | pathlib.Path)
    data = bytes(given) if is_buffer else os.fsencode(given) if is_text else None
    may_write = is_buffer and not isinstance(given, bytes)

    if kind in FORMATS:
        (found,) = struct.unpack_from("d" if kind >= FLOAT else "Q" if kind >= UINT8 else "q", value)
        bits = [struct.unpack(FORMATS[kind], each)[0] for each in conversions if len(each) == declared.size]
        yield from [None] * (is_number(kind, found, given) or found in bits)
    elif not address:
        if given is ... or (given is None and kind != OBJECT):
            yield from (None, 0)
    elif kind == OBJECT:
        found = c.cast(address, c.py_object).value
        yield from [None] * (found is given or (type(found) in (tuple, dict) and found == given))
    elif kind in (TEXT, BYTES):
        if isinstance(given, str) if kind == TEXT else is_buffer:
            yield from [None] * (size == len(data) and points_to(address, data + b"\0" * is_text))
    elif any(points_to(address, each) for each in conversions):
        yield None
    elif (name := type(given).__name__) in STRUCTS:
        yield from [None] * bool(declared.names(STRUCTS[name]) and points_to(address, struct.pack("Q", given.tag)))
    elif kind == OTHER:
        if name == "Slotted":
            yield from [None] * (address == id(given))
        elif declared.names("TrView") and (may_write or "const" in declared.text):
            yield from [None] * (is_buffer and points_to(c.c_void_p.from_address(address).value, data))
    elif data is None:
        if kind & CONST_POINTER and base in FORMATS:
            (found,) = struct.unpack(FORMATS[base], c.string_at(address, struct.calcsize(FORMATS[base])))
            yield from [None] * is_number(base, found, given)
    elif points_to(address, data) and (may_write or kind & CONST_POINTER):
        if base == CHAR and kind & CONST_POINTER and b"\0" not in data and points_to(address, data + b"\0"):
            yield None
        if base == CHAR or (is_buffer and base in (VOID, UINT8)):
            yield len(data)
        elif is_buffer and memoryview(given).format == FORMATS.get(base):
            yield len(given)


def find_outputs(arguments: Sequence[Argument], given: Sequence[object]) -> list[Argument] | None:
    """Account for each C argument as the next object, its length or an output. Return None if there is no way."""
    if not arguments:
        return None if given else []
    (declared, value), *rest = arguments
    for length in readings(declared, value, given[0]) if given else ():
        is_counted = rest and CHAR <= rest[0][0].kind < FLOAT and struct.unpack_from("Q", rest[0][1]) == (length,)
        if length is None or is_counted:
            outputs = find_outputs(rest[length is not None :], given[1:])
            if outputs is not None:
                return outputs
    target = Declared(declared.kind - POINTER, declared.text)
    if BOOL <= target.kind <= BYTES and points_to(struct.unpack_from("P", value)[0], bytes(target.size)):
        outputs = find_outputs(rest, given)
        return None if outputs is None else [(target, value), *outputs]
    return None


def write(declared: Declared, address: int, is_owned: bool, is_extreme: bool) -> list[object]:
    """Write a valid value, and return what Python may make of it."""
    kind, text = declared.kind, b"abc"
    if kind in FORMATS:
        bits = 8 * declared.size
        extreme = 2**bits - 1 if kind >= UINT8 else -(2 ** (bits - 1))
        number = True if kind == BOOL else 2.5 if kind >= FLOAT else extreme if is_extreme else ENUM_VALUE
        data, meanings = struct.pack(FORMATS[kind], number), [number] if kind >= FLOAT else [number, True]
    elif kind == OBJECT:
        api.incref(text)
        data, meanings = struct.pack("P", id(text)), [text]
    elif kind in (TEXT, BYTES, CHAR | POINTER, CHAR | CONST_POINTER):
        data = struct.pack("PN", api.strdup(text) if is_owned else c.cast(text, c.c_void_p).value, len(text))
        meanings = {TEXT: ["abc"], BYTES: [text]}.get(kind, ["abc", text, pathlib.Path("abc")])
    else:
        data, meanings = b"r" * declared.size, []
    c.memmove(address, data, declared.size)
    return meanings + [(name, data[:8]) for name in declared.names(*SIZES) if SIZES[name] == declared.size]


def meaning(result: Any) -> object:
    """Put an instance in the form that `write` and `to_python` give a registered type."""
    name = STRUCTS.get(type(result).__name__)
    return (name, struct.pack("Q", result.tag)) if name else result


class Call:
    """One call, with the objects that it gives the function's parameters."""

    def __init__(self, declaration: list[Declared], given: list[Any], flags: int, is_extreme: bool) -> None:
        self.declaration, self.given, self.flags, self.is_extreme = declaration, given, flags, is_extreme
        # Once the thunk has run, what Python may make of each result.
        self.results: list[list[object]] | None = None

    def run(self, call: int, values: int, room: int) -> None:
        assert self.results is None, "the thunk ran twice"
        (result, *parameters), self.results = self.declaration, []
        c.memset(room, 0, result.size)
        arguments = [(it, c.string_at(values + i * api.VALUE_SIZE, api.VALUE_SIZE)) for i, it in enumerate(parameters)]
        if call:
            declared, value = arguments.pop(0)
            assert declared.kind == OTHER and declared.names("TrCall") and struct.unpack_from("P", value) == (call,)
        outputs = find_outputs(arguments, self.given)
        assert outputs is not None, f"{self.given} arrived as {arguments}"

        if "*" in result.text and (structs := result.names("Vec", "Box")):
            self.results.append(self.return_argument(structs, arguments, room))
        elif result.kind != VOID:
            self.results.append(write(result, room, self.flags == api.RESULT_OWNED, self.is_extreme))
        for target, value in outputs:
            self.results.append(write(target, struct.unpack_from("P", value)[0], False, self.is_extreme))

    def return_argument(self, structs: list[str], arguments: list[Argument], room: int) -> list[object]:
        # A text that still has a bracket is the whole declaration, whose star may be a parameter's.
        is_pointer = self.declaration[0].kind == OTHER and "(" not in self.declaration[0].text
        for given in self.given:
            if is_pointer and [STRUCTS.get(type(given).__name__)] == structs:
                for declared, value in arguments:
                    if declared.kind == OTHER and None in readings(declared, value, given):
                        c.memmove(room, value, WORD)
                        return [meaning(given)]
        raise NoResultError
