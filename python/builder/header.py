"""Reads the exports from the header that cbindgen writes."""

import re
from dataclasses import dataclass

from . import INCLUDE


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


def declared_name(declaration: str) -> str:
    """Return the name in `const char *name`, `int name[2]` or `void (*name)(int)`."""
    return "".join(re.findall(r"\(\*+(?:const )?(\w+)\)|(\w+)(?:\[\w*\])*$", declaration)[0])


def exports(header: str) -> list[Export]:
    code = re.sub(r"(?s)/\*.*?\*/", "", header)
    found = re.findall(r"(?m)^(?!typedef)(\w[\w *]*?) ?\b(Tr\w+)\(([^;]*)\);", code)
    return [Export(name, result, _split(" ".join(parameters.split()))) for result, name, parameters in found]


def _split(parameters: str) -> tuple[str, ...]:
    return () if parameters == "void" else tuple(re.split(r", (?![^(]*\))", parameters))
