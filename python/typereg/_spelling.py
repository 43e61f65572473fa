"""Annotations, values and signatures as source text that is the same on every interpreter."""

import builtins
import collections.abc
import enum
import importlib
import inspect
import math
import os
import re
import sys
import types
import typing
from collections.abc import Collection, Iterable
from inspect import Parameter, Signature

from ._text import visible

# What 3.10 lacks. Type checkers bring their own typing_extensions.
_BACKPORTED = {"Buffer", "LiteralString", "Never", "Self"}
_HOMES_OF_BACKPORTED = {"typing", "collections.abc", "typereg"}


def _escaped(text: str) -> str:
    return visible(text.replace("\\", "\\\\"))


def docstring(text: str | None) -> list[str]:
    """Return the lines of a literal whose cleaned value is that of `text`."""
    lines = [re.sub('"(?=""|$)', r'\\"', _escaped(line)) for line in inspect.cleandoc(text or "").split("\n")]
    if len(lines) == 1:
        return [f'"""{lines[0]}"""'] if lines[0].strip() else []
    return [f'"""{lines[0]}', *lines[1:], '"""']


def alternatives(annotation: object) -> tuple[object, ...]:
    """Return the members of a union, or the annotation alone."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def _home(cls: type) -> tuple[str, str] | None:
    """Find the public module and name of a class. CPython moves classes between private modules."""
    module, name = cls.__module__, cls.__qualname__
    public = module.partition("._")[0].lstrip("_")
    for candidate in (public, module) if public in sys.stdlib_module_names else (module,):
        found: object = importlib.import_module(public) if candidate != module else sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is cls:
            return candidate, name
    return next((("types", name) for name, value in vars(types).items() if value is cls), None)


class Speller:
    """Spells for one module, and notes what that text must import."""

    def __init__(
        self,
        module: str = "",
        classes: Collection[type] = (),
        globals: Collection[str] = (),
        locals: Collection[str] = (),
    ) -> None:
        """The module defines `classes`. `globals` are all its names, and `locals` the names in those classes."""
        self.module, self.classes, self.globals, self.locals = module, classes, globals, locals
        self.aliases: dict[tuple[str, str], str] = {}
        self.expanding: list[object] = []

    def name(self, module: str, name: str) -> str:
        """Refer to something by a name that nothing hides."""
        head, dot, rest = name.partition(".")
        if module == self.module and head not in self.locals:
            return name
        if head in _BACKPORTED and module in _HOMES_OF_BACKPORTED:
            module = "typing_extensions"
        if (module, head) not in self.aliases:
            alias = head
            while self._is_taken(alias) or (module != "builtins" and hasattr(builtins, alias)):
                alias = f"_{alias}" if alias == head else f"{alias}_"
            self.aliases[module, head] = alias
        return self.aliases[module, head] + dot + rest

    def module_name(self, module: str) -> str:
        return self.name(".", module)

    def _is_taken(self, name: str) -> bool:
        return name in self.globals or name in self.locals or name in self.aliases.values()

    def imports(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for (module, name), alias in sorted(self.aliases.items()):
            if module != "builtins" or alias != name:
                names.setdefault(module, []).append(name if alias == name else f"{name} as {alias}")
        return [
            f"{f'from {module} ' if module != '.' else ''}import {', '.join(each)}" for module, each in names.items()
        ]

    def annotation(self, annotation: object) -> str:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if annotation is None or annotation is types.NoneType:
            return "None"
        if annotation is ...:
            return "..."
        if isinstance(annotation, list):
            return f"[{self._each(annotation)}]"
        if type(origin or annotation).__name__ in ("TypeAliasType", "NewType"):
            return self._alias(origin or annotation, arguments)
        if len(alternatives(annotation)) > 1:
            return " | ".join(map(self.annotation, arguments))
        if origin is typing.Annotated:
            return self.annotation(arguments[0])
        if origin is typing.Literal:
            return f"{self.name('typing', 'Literal')}[{', '.join(map(self.value, arguments))}]"
        if origin is tuple and arguments in ((), ((),)) and annotation is not typing.Tuple:  # noqa: UP006
            return f"{self._class(tuple)}[()]"
        if origin is not None and arguments:
            return f"{self._class(origin)}[{self._each(arguments)}]"
        if isinstance(annotation, str | typing.ForwardRef):
            name = getattr(annotation, "__forward_arg__", annotation)
            return self.name(self.module, str(name)) if name in self.globals else self.name("typing", "Any")
        if annotation is os.PathLike:
            return self.annotation(os.PathLike[typing.Any])
        if (origin or annotation) is collections.abc.Callable:
            return self.annotation(collections.abc.Callable[..., typing.Any])
        return self._class(origin or annotation)

    def _alias(self, alias: typing.Any, arguments: tuple[object, ...]) -> str:
        """Name it if another module has it. Otherwise spell what it stands for, with `Any` where it recurs."""
        module, name = alias.__module__, alias.__name__
        if module != self.module and getattr(sys.modules.get(module), name, None) is alias:
            return self.name(module, name) + (f"[{self._each(arguments)}]" if arguments else "")
        if alias in self.expanding:
            return self.name("typing", "Any")
        self.expanding.append(alias)
        text = self.annotation(getattr(alias, "__supertype__", None) or getattr(alias, "__value__", None))
        self.expanding.pop()
        return text

    def _each(self, annotations: Iterable[object]) -> str:
        return ", ".join(map(self.annotation, annotations))

    def _class(self, cls: object) -> str:
        module, name = getattr(cls, "__module__", ""), getattr(cls, "__name__", "")
        if cls in self.classes:
            return self.name(self.module, name)
        if (module == "typing" and getattr(typing, name, None) is cls) or (module == "typereg" and name in _BACKPORTED):
            return self.name(module, name)
        home = _home(cls) if isinstance(cls, type) and cls is not Parameter.empty else None
        return self.name(*home or ("typing", "Any"))

    def value(self, value: object) -> str:
        """Spell a default, or write `...` for one that has no literal."""
        return self._literal(value) or "..."

    def _literal(self, value: typing.Any) -> str | None:
        kind = type(value)
        if isinstance(value, enum.Enum):
            is_named = value.name in kind.__members__ and _home(kind)
            return f"{self._class(kind)}.{value.name}" if is_named else None
        if kind is str:
            return '"' + _escaped(value).replace('"', '\\"') + '"'
        if value is None or kind in (bool, int, bytes) or (kind is float and math.isfinite(value)):
            return repr(value)
        if kind is tuple:
            items = [item for item in map(self._literal, value) if item]
            return f"({', '.join(items)}{',' * (len(items) == 1)})" if len(items) == len(value) else None
        return repr(value) if kind in (list, dict) and not value else None

    def signature(self, signature: Signature) -> str:
        """Spell all that follows a function's name."""
        parameters = [
            parameter.replace(annotation=self._wrapped(parameter.annotation), default=self._default(parameter))
            for parameter in signature.parameters.values()
        ]
        return str(Signature(parameters, return_annotation=self._wrapped(signature.return_annotation)))

    def _wrapped(self, annotation: object) -> object:
        return annotation if annotation is Parameter.empty else _Verbatim(self.annotation(annotation))

    def _default(self, parameter: Parameter) -> object:
        return parameter.default if parameter.default is Parameter.empty else _Verbatim(self.value(parameter.default))


class _Verbatim:
    """Text that a `Signature` prints as it is."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text
