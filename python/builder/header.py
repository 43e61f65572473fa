"""Reads declarations as cbindgen lays them out. It is no C parser."""

import re
from dataclasses import dataclass

from . import INCLUDE

PUBLIC_HEADERS = ["typereg_api.h", "typereg.h", "typereg_python.h"]


@dataclass(frozen=True)
class Export:
    name: str
    result: str
    parameters: tuple[str, ...]

    @property
    def prototype(self) -> str:
        return self.declare(self.name)

    def declare(self, declarator: str) -> str:
        space = "" if self.result.endswith("*") else " "
        return f"{self.result}{space}{declarator}({', '.join(self.parameters) or 'void'})"

    @property
    def arguments(self) -> list[str]:
        return [declared_name(parameter) for parameter in self.parameters]


def generated_header() -> str:
    return (INCLUDE / "typereg_api.h").read_text("utf-8")


def code(header: str) -> str:
    """Return the header without comments and line continuations."""
    return re.sub(r"(?s)/\*.*?\*/|\\\n", "", header)


def declared_name(declaration: str) -> str:
    """Return the name in `const char *name`, `int name[2]` or `void (*name)(int)`."""
    return "".join(re.findall(r"\(\*+(?:const )?(\w+)\)|(\w+)(?:\[\w*\])*$", declaration)[0])


def without_name(declaration: str) -> str:
    """Return the declared type, with no names of parameters either: the ABI does not depend on them."""
    if function := re.fullmatch(r"(.*?\(\*+)\w*\)\((.*)\)", declaration):
        return f"{function[1]})({', '.join(map(without_name, _split(function[2]))) or 'void'})"
    return re.sub(r"(?<=[ *])\w+((?:\[\w*\])*)$", r"\1", declaration).strip()


def unnamed(export: Export) -> str:
    return without_name(export.declare("(*)"))


def exports(header: str) -> list[Export]:
    found = re.findall(r"(?m)^(?!typedef)(\w[\w *]*?) ?\b(Tr\w+)\(([^;]*)\);", code(header))
    return [Export(name, result, _split(_one_line(parameters))) for result, name, parameters in found]


def aliases(code: str) -> dict[str, str]:
    """Return each typedef that is not a struct's definition."""
    declarations = map(_one_line, re.findall(r"(?m)^typedef ([^;{]*);", code))
    return {declared_name(declaration): without_name(declaration) for declaration in declarations}


def structs(code: str) -> dict[str, list[str]]:
    """Return the fields of each struct and union."""
    found = re.findall(r"(?m)^(?:typedef )?(?:struct|union) (\w+) \{([^}]*)\}", code)
    return {name: [_one_line(field) for field in body.split(";")[:-1]] for name, body in found}


def constants(code: str) -> list[str]:
    """Return the macros that are made of integers and of one another."""
    names: list[str] = []
    for name, body in re.findall(r"(?m)^#define (\w+) +([\w ()|&<>+*~-]+)$", code):
        words = set(re.findall(r"\b[A-Za-z_]\w*", body))
        if all(word in names or re.fullmatch(r"u?int\w*_t", word) for word in words):
            names.append(name)
    return names


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _split(parameters: str) -> tuple[str, ...]:
    return () if parameters == "void" else tuple(re.split(r", (?![^(]*\))", parameters))
