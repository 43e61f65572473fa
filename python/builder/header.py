"""Reads our headers: their declarations with pycparser, and the macros and comments that a parser never sees."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from pycparser import CParser, c_ast, c_generator, c_parser

from . import CC, INCLUDE

PUBLIC_HEADERS = ["typereg_api.h", "typereg.h", "typereg_python.h"]

# No #include is followed, so this stands for what the headers take from others. Only the names matter.
INTEGERS = [f"{sign}int{width}_t" for sign in ("", "u") for width in (8, 16, 32, 64, "ptr")]
FOREIGN_TYPES = [*INTEGERS, "bool", "size_t", "ptrdiff_t", "va_list", "PyObject", "PyTypeObject"]
FOREIGN_MACROS = ["Py_PYTHON_H", "TR_PRINTF_"]

# A literal is matched so that nothing in it is taken for a comment.
LEXEME = re.compile(
    r"""(?msx)
      (?P<comment> /\*.*?\*/ | //[^\n]* )
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    """
)
DIRECTIVE = re.compile(
    r"(?m)^[ \t]*#[ \t]*(?:include\b|define[ \t]+(?P<name>\w+)(?P<parameters>\([^)]*\))?)(?P<body>(?:\\\n|.)*)"
)


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: str  # With their parentheses, or empty.
    body: str
    start: int


@dataclass(frozen=True)
class Declaration:
    """A function or a type. `start` and `end` enclose its text, without the body of a function."""

    name: str
    is_function: bool
    start: int
    end: int


@dataclass(frozen=True)
class Export:
    name: str
    node: c_ast.FuncDecl

    def declare(self, declarator: str, *, named: bool = True) -> str:
        return spell(self.node, declarator, named=named)

    @property
    def result(self) -> str:
        return spell(self.node.type)

    @property
    def parameters(self) -> dict[str, str]:
        """The type of each, by name."""
        return {each.name: spell(each.type) for each in self.node.args.params if each.name}


class Header:
    """One header, as a C compiler sees it, except that its macros are not expanded."""

    def __init__(self, text: str, name: str = "header", types: tuple[str, ...] = ()) -> None:
        """`types` are those that it takes from another of our headers."""
        self.text = text
        self.comments = [found for found in LEXEME.finditer(text) if found["comment"]]
        plain = LEXEME.sub(lambda found: _blank(found[0]) if found["comment"] else found[0], text)
        self.macros = [
            Macro(found["name"], found["parameters"] or "", found["body"].replace("\\\n", "").strip(), found.start())
            for found in DIRECTIVE.finditer(plain)
            if found["name"]
        ]
        self._code = DIRECTIVE.sub(lambda found: _blank(found[0]), plain)
        source = f'{_typedefs(*FOREIGN_TYPES, *types)}\n#line 1 "{name}"\n{self._code}'
        try:
            nodes = CParser().parse(_preprocess(source)).ext
        except c_parser.ParseError as error:
            raise SystemExit(f"cannot parse {error} (python/builder/header.py lists the foreign names)") from None
        self._nodes = [node for node in nodes if node.coord.file == name]

    def exports(self) -> list[Export]:
        declared = [node for node in self._nodes if isinstance(node, c_ast.Decl) and "static" not in node.storage]
        return [Export(node.name, node.type) for node in declared if isinstance(node.type, c_ast.FuncDecl)]

    def aliases(self) -> dict[str, str]:
        """Return each typedef that is not a struct's definition."""
        typedefs = [node for node in self._nodes if isinstance(node, c_ast.Typedef)]
        return {node.name: spell(node.type) for node in typedefs if not any(map(_has_fields, _walk(node)))}

    def structs(self) -> dict[str, dict[str, str]]:
        """Return the type of each field of each struct and union."""
        found = [each for node in self._nodes for each in _walk(node) if _has_fields(each)]
        return {struct.name: {field.name: spell(field.type) for field in struct.decls} for struct in found}

    def declarations(self) -> Iterator[Declaration]:
        line_starts = [0, 0, *(found.end() for found in re.finditer("\n", self._code))]
        for node in self._nodes:
            has_body = isinstance(node, c_ast.FuncDef)
            head = node.decl if has_body else node
            start = line_starts[min(each.coord.line for each in _walk(head) if each.coord and each.coord.line)]
            end = self._code.index("{", start) if has_body else self._end_of_statement(start)
            is_function = isinstance(head, c_ast.Decl) and isinstance(head.type, c_ast.FuncDecl)
            yield Declaration(head.name or head.type.name, is_function, start, end)

    def _end_of_statement(self, start: int) -> int:
        end = self._code.index(";", start)
        while self._code.count("{", start, end) > self._code.count("}", start, end):
            end = self._code.index(";", end + 1)
        return end + 1


@cache
def read(name: str = PUBLIC_HEADERS[0]) -> Header:
    """Return a header of include/, by default the generated one."""
    types = () if name == PUBLIC_HEADERS[0] else (*read().aliases(), *read().structs())
    return Header((INCLUDE / name).read_text("utf-8"), name, types)


def constants(macros: list[Macro]) -> list[str]:
    """Return the macros that are made of integers and of one another."""
    names: list[str] = []
    parser, types = CParser(), _typedefs(*INTEGERS, "size_t")

    def is_integer(node: c_ast.Node) -> bool:
        if isinstance(node, c_ast.Cast):
            return "*" not in spell(node.to_type.type) and is_integer(node.expr)
        if isinstance(node, c_ast.UnaryOp | c_ast.BinaryOp):
            return all(map(is_integer, node))
        if isinstance(node, c_ast.Constant):
            return bool(node.type.endswith("int"))
        return isinstance(node, c_ast.ID) and node.name in names

    for macro in macros:
        try:
            if not macro.parameters and is_integer(parser.parse(f"{types} int x = ({macro.body});").ext[-1].init):
                names.append(macro.name)
        except c_parser.ParseError:
            continue  # It is no expression.
    return names


def spell(node: c_ast.Node, declarator: str = "", *, named: bool = False) -> str:
    """Write a type around `declarator`. The ABI record holds the result, so its spacing is not left to pycparser."""
    if isinstance(node, c_ast.PtrDecl):
        pointer = "*" + " ".join([*node.quals, declarator]).strip()
        is_grouped = isinstance(node.type, c_ast.FuncDecl | c_ast.ArrayDecl)
        return spell(node.type, f"({pointer})" if is_grouped else pointer, named=named)
    if isinstance(node, c_ast.ArrayDecl):
        size = c_generator.CGenerator().visit(node.dim) if node.dim else ""
        return spell(node.type, f"{declarator}[{size}]", named=named)
    if isinstance(node, c_ast.FuncDecl):
        parameters = [spell(each.type, (named and each.name) or "", named=named) for each in node.args.params]
        return spell(node.type, f"{declarator}({', '.join(parameters)})", named=named)
    base = node.type
    words = base.names if isinstance(base, c_ast.IdentifierType) else [type(base).__name__.lower(), base.name]
    return " ".join([*node.quals, *words, declarator]).strip()


def _preprocess(source: str) -> str:
    command = [*CC, "-E", "-std=c11", *(f"-D{name}=" for name in FOREIGN_MACROS), "-x", "c", "-"]
    try:
        return subprocess.check_output(command, input=source, encoding="utf-8")
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"building typereg needs a C compiler: {error}") from None


def _typedefs(*names: str) -> str:
    return f"typedef int {', '.join(names)};"


def _blank(text: str) -> str:
    """Return spaces in its place, so that all else keeps its line and its offset."""
    return re.sub(r"[^\n]", " ", text)


def _walk(node: c_ast.Node) -> Iterator[c_ast.Node]:
    yield node
    for child in node:
        yield from _walk(child)


def _has_fields(node: c_ast.Node) -> bool:
    return isinstance(node, c_ast.Struct | c_ast.Union) and node.decls is not None
