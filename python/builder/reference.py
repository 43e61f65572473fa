"""Prints docs/reference.md, from the comments in the headers. It fails if a public item has none."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from . import header
from .header import PUBLIC_HEADERS, Header

# Lower-case names, and those that end in or double an underscore, are the headers' own helpers.
PUBLIC = re.compile(r"(?!\w*__)(Tr|TR_|Py|PY_)\w*(?<!_)")
INTRODUCTION = """\
# Reference

`scripts/reference` generates this page from the headers. Include `<typereg.h>` for the typed level, or
`<typereg_python.h>` after `<Python.h>` for the slot level. Both bring in the functions, types and constants.
"""


@dataclass(frozen=True)
class Item:
    kind: Literal["function", "type", "constant", "macro"]
    name: str
    code: str
    doc: str


def items(source: Header) -> Iterator[Item]:
    """Yield a header's macros, and then its declarations."""
    constants = header.constants(source.macros)
    for macro in source.macros:
        doc = _doc(source, macro.start)
        if macro.name in constants:
            yield Item("constant", macro.name, macro.body, doc)
        else:
            yield Item("macro", macro.name, f"#define {macro.name}{macro.parameters}", doc)
    for each in source.declarations():
        code = source.text[each.start : each.end].rpartition("static inline ")[2].strip()
        code = re.sub(r"/\*\*\n +\* (.*)\n +\*/", r"/* \1 */", code)
        yield Item("function" if each.is_function else "type", each.name, code, _doc(source, each.start))


def _doc(source: Header, start: int) -> str:
    """A comment at the margin covers what follows it, up to the next empty line."""
    for comment in reversed(source.comments):
        if comment.end() <= start and source.text.startswith("\n/*", comment.start() - 1):
            return "" if "\n\n" in source.text[comment.end() : start] else _prose(comment[0])
    return ""


def _prose(comment: str) -> str:
    text = re.sub(r"(?m)^ *\* ?", "", re.sub(r"^/\*+ ?|\s*\*/$", "", comment)).strip()
    return re.sub(r"\n+(Ownership|NULL|Errors|Threads): ", r"\n\n**\1:** ", text)


def _grouped(found: list[Item], key: Callable[[str], str]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in found:
        groups.setdefault(key(item.name), []).append(item)
    return groups


def _entries(found: list[Item]) -> Iterator[str]:
    for item in found:
        yield f"### {item.name}\n\n```c\n{item.code}\n```\n\n{item.doc}\n"


def _tables(constants: list[Item]) -> Iterator[str]:
    families = _grouped(constants, lambda name: "_".join(name.split("_")[:2]))
    others = [members[0] for members in families.values() if len(members) == 1]
    tables = {f"`{family}_*`": members for family, members in families.items() if len(members) > 1}
    for title, members in (tables | ({"Other constants": others} if others else {})).items():
        cells = [(f"`{item.name}`", f"`{item.code}`", " ".join(item.doc.split())) for item in members]
        rows = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in cells]
        yield f"### {title}\n\n| Name | Value | Meaning |\n|---|---|---|\n{''.join(rows)}"


def page(found: list[Item]) -> str:
    kinds = {kind: [item for item in found if item.kind == kind] for kind in ("function", "macro", "type", "constant")}
    families = _grouped(kinds["function"], lambda name: name.partition("_")[0])
    sections = {"Macros": _entries(kinds["macro"])}
    sections |= {f"{family} functions": _entries(families[family]) for family in sorted(families)}
    sections |= {"Types": _entries(kinds["type"]), "Constants": _tables(kinds["constant"])}
    contents = "".join(f"- [{title}](#{title.lower().replace(' ', '-')})\n" for title in sections)
    return "\n".join([INTRODUCTION, contents, *("\n".join([f"## {t}\n", *parts]) for t, parts in sections.items())])


def main() -> None:
    public: dict[tuple[str, str], Item] = {}
    for name in PUBLIC_HEADERS:
        for item in items(header.read(name)):
            # What is defined for C and again for C++ needs one comment.
            key = item.kind, item.name
            if PUBLIC.fullmatch(item.name) and not (key in public and public[key].doc):
                public[key] = item
    if undocumented := [item.name for item in public.values() if not item.doc]:
        raise SystemExit(f"no comment directly above: {', '.join(undocumented)}")
    sys.stdout.buffer.write(page(list(public.values())).encode())


if __name__ == "__main__":
    main()
