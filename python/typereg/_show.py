"""What `python -m typereg show` prints."""

import enum
import inspect
import os
import textwrap
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from . import _registered
from ._signatures import accessed, kind_of, variants
from ._slots import Origin, slots
from ._spelling import Speller
from ._text import indented, table, visible
from .commands import CommandError


def view(name: str, subject: Any, all_slots: bool) -> str:
    if isinstance(subject, ModuleType):
        lines = _module(subject, all_slots)
    elif isinstance(subject, type):
        lines = _class(subject, all_slots)
    elif inspect.isroutine(subject):
        lines = _function(subject.__name__, subject, None)
    else:
        raise CommandError(f"{name} is not a module, class or function but an instance of {type(subject).__name__}")
    return "".join(f"{visible(line)}\n" for line in lines)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = indented(lines)
    return ["", title, *body] if body else []


def _summary(doc: object) -> list[str]:
    return inspect.cleandoc(doc).splitlines()[:1] if isinstance(doc, str) else []


def _name(cls: type) -> str:
    return cls.__qualname__ if cls.__module__ == "builtins" else f"{cls.__module__}.{cls.__qualname__}"


def _module(module: ModuleType, all_slots: bool) -> Iterator[str]:
    contents = dict(_registered.attributes(module))
    classes = [contents.pop(name) for name in list(contents) if _registered.is_defined_in(module, name, contents[name])]
    yield f"module {module.__name__}"
    yield from indented([*_summary(module.__doc__), *_functions_and_constants(contents, None)])
    for cls in classes:
        yield ""
        yield from _class(cls, all_slots)


def _functions_and_constants(contents: dict[str, Any], owner: type | None) -> Iterator[str]:
    functions = {name: value for name, value in contents.items() if inspect.isroutine(value)}
    lines = (line for name, value in functions.items() for line in _function(name, value, owner))
    yield from _section("methods" if owner else "functions", lines)
    constants = (f"{name} = {value!r}" for name, value in contents.items() if name not in functions)
    yield from _section("constants", constants)


def _function(name: str, function: Any, owner: type | None) -> Iterator[str]:
    kind = kind_of(function, owner)
    for signature, each in variants(name, function, owner):
        yield f"{f'{kind} ' if kind else ''}{name}{Speller().signature(signature)}"
        if not inspect.isfunction(each):
            yield from indented([] if name.startswith("__") else _summary(each.__doc__))
            continue
        code = each.__code__
        place = (
            "" if code.co_filename.startswith("<") else f"({os.path.basename(code.co_filename)}:{code.co_firstlineno})"
        )
        if words := [*_summary(each.__doc__), *filter(None, [place])]:
            yield from indented([" ".join(words)])


def _class(cls: type, all_slots: bool) -> Iterator[str]:
    yield f"class {_name(cls)}"
    yield from indented(_summary(_registered.doc_of(cls)))
    if issubclass(cls, enum.Enum):
        yield from indented(_section("members", (f"{name} = {it.value!r}" for name, it in cls.__members__.items())))
        return
    facts = [("MRO", ", ".join(map(_name, cls.__mro__)))]
    if found := _registered.registration(cls):
        facts.append(("struct", found["struct"] and f"{found['struct']}, size {found['size']}"))
        facts += [("flags", " | ".join(found["flags"])), ("derives", " | ".join(found["derives"]))]
    contents, members = dict(_registered.attributes(cls)), _registered.members(cls)
    descriptors = {name: contents.pop(name) for name in list(contents) if inspect.isdatadescriptor(contents[name])}
    properties = [_property(cls, name, value) for name, value in descriptors.items() if name not in members]
    yield from indented(
        [
            "",
            *table([fact for fact in facts if fact[1]]),
            *_section("members", table([_member(each, descriptors.get(name)) for name, each in members.items()])),
            *_section("properties" if found else "attributes", table(properties)),
            *_functions_and_constants(contents, cls),
            *_section("slots", _slots(cls, all_slots)),
        ]
    )


def _member(member: _registered.Member, descriptor: object) -> list[str]:
    return [
        f"{member['name']}: {Speller().annotation(member['annotation'])}",
        f"{member['c_type']} at {member['offset']}",
        "private" if member["private"] else "read-only" if member["readonly"] else "",
        "".join(_summary(descriptor.__doc__)) if descriptor else "",
    ]


def _property(cls: type, name: str, descriptor: Any) -> list[str]:
    read, written = accessed(name, descriptor, cls)
    label = name if read is Any else f"{name}: {Speller().annotation(read)}"
    return [label, "read-only" if written is inspect.Parameter.empty else "", "".join(_summary(descriptor.__doc__))]


def _slots(cls: type, all_slots: bool) -> Iterator[str]:
    groups: dict[tuple[Origin, str], list[str]] = {}
    usual = [] if all_slots else [slot for slot in slots(object) if slot.origin is not Origin.OWN]
    for slot in slots(cls):
        name, origin, definer = slot
        if slot not in usual and (all_slots or definer is not object):
            groups.setdefault((origin, f"from {_name(definer)}" if definer else origin.name.lower()), []).append(name)
    rows = [
        ("" if index else title, line)
        for (_, title), names in sorted(groups.items())
        for index, line in enumerate(textwrap.wrap(" ".join(names), 80))
    ]
    return table(rows)
