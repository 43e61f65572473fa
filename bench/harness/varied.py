"""Writes a large module that is unlike the one in generate.py: it has docstrings, properties, special methods, and
methods whose written signatures are all different."""

import ast
import random
from collections.abc import Iterator
from typing import NamedTuple

from .generate import Call

NOUNS = ["width", "height", "depth", "scale", "offset", "weight", "limit", "start", "stop", "label", "mode", "ratio"]
VERBS = ["get", "set", "add", "find", "move", "make", "load", "save", "draw", "scan", "push", "pull", "sort", "fill"]
METHODS = 7


class Type(NamedTuple):
    c: str
    annotation: str
    cython: str
    default: str


NUMBERS = [
    Type("double", "float", "double", "1.5"),
    Type("float", "float", "float", "0.25"),
    Type("int", "int", "int", "3"),
    Type("uint32_t", "int", "unsigned int", "7"),
    Type("bool", "bool", "bint", "True"),
]
TYPES = [
    *NUMBERS,
    Type("const char *", "str", "str", "'abc'"),
    Type("TrObject *", "object", "object", "None"),
    Type("TrObject *", "list[int] | None", "list", "None"),
]


class Method(NamedTuple):
    name: str
    parameters: list[tuple[str, Type, str]]
    """Each one's name, type, and nothing or ` = default`."""
    result: Type


def _methods(number: int) -> Iterator[Method]:
    chance = random.Random(number)
    own = Type(f"const T{number} *", f"T{number}", f"T{number}", "")
    yield Method("__len__", [], NUMBERS[2])
    yield Method("__getitem__", [("index", NUMBERS[2], "")], NUMBERS[0])
    yield Method("__lt__", [("other", own, "")], NUMBERS[4])
    for verb in chance.sample(VERBS, METHODS):
        names = chance.sample(NOUNS, chance.choice([0, 1, 1, 2, 2, 3, 4]))
        required, types = chance.randint(0, len(names)), chance.choices(TYPES, k=len(names))
        defaults = [f" = {type.default}" if index >= required else "" for index, type in enumerate(types)]
        parameters = list(zip(names, types, defaults, strict=True))
        yield Method(f"{verb}_{chance.choice(NOUNS)}", parameters, chance.choice(NUMBERS))


def calls(count: int) -> Iterator[Call]:
    """Each method that is not special, with its parameters' defaults as arguments."""
    for number in range(count):
        for method, parameters, _ in _methods(number):
            if not method.startswith("__"):
                yield f"T{number}", [1], method, [ast.literal_eval(type.default) for _, type, _ in parameters]


def typereg(name: str, count: int) -> str:
    lines, setup = ["#include <typereg.h>"], []
    for number in range(count):
        t = f"T{number}"
        lines.append(f"typedef struct {{ int64_t id; TrObject *tag; }} {t};")
        lines.append(f"TR_FUNCTION(int64_t, {t}_next, const {t} *self) {{ return self->id + {number}; }}")
        setup += [
            f'type = TrType_Setup(module, "{t}", TR_STRUCT({t}));',
            f'TrType_Register(type, TR_TP_DOC, "Type number {number}.");',
            "TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);",
            f'TrType_RegisterMember(type, "id: int", TR_FIELD({t}, id), 0, NULL);',
            f'TrType_RegisterMember(type, "tag = None", TR_FIELD({t}, tag), 0, NULL);',
            f'TrType_RegisterProperty(type, "next: int", TR_DEF({t}_next), NULL, "The next id.");',
        ]
        for index, (method, parameters, result) in enumerate(_methods(number)):
            declared = ", ".join([f"{t} *self", *(f"{type.c} {each}" for each, type, _ in parameters)])
            lines.append(f"TR_FUNCTION({result.c}, {t}_{method}, {declared}) {{ return self->id + {index}; }}")
            written = ", ".join(["self", *(f"{each}: {type.annotation}{rest}" for each, type, rest in parameters)])
            signature, doc = f"{method}({written}) -> {result.annotation}", f"Does {method} for a {t}."
            setup.append(f'TrType_RegisterMethod(type, "{signature}", TR_DEF({t}_{method}), 0, "{doc}");')
        setup.append("if (TrType_Ready(&type) < 0) return -1;")
    lines += ["static int setup(TrModule *module) {", "TrType *type;", *setup, "return 0;", "}"]
    return "\n".join([*lines, f"TR_MODULE({name}, setup, TR_MODULE_THREAD_SAFE)", ""])


def cython(name: str, count: int) -> str:
    lines = ["# cython: language_level=3, auto_pickle=False, freethreading_compatible=True"]
    for number in range(count):
        lines += [
            f"cdef class T{number}:",
            f'    "Type number {number}."',
            "    cdef public long long id",
            "    cdef public object tag",
            "    def __init__(self, long long id, tag=None): self.id = id; self.tag = tag",
            "    @property",
            f'    def next(self): "The next id."; return self.id + {number}',
        ]
        for index, (method, parameters, result) in enumerate(_methods(number)):
            written = ", ".join(["self", *(f"{type.cython} {each}{rest}" for each, type, rest in parameters)])
            doc = f'"Does {method} for a T{number}."'
            lines.append(f"    def {method}({written}): {doc}; return <{result.cython}>(self.id + {index})")
    return "\n".join([*lines, ""])


SOURCES = {"typereg": typereg, "cython": cython}
