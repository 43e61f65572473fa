"""The cold parts of introspection and pickling. The library embeds this file, and runs it on first need."""

import sys
from collections.abc import Callable
from contextlib import suppress
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POSITIONAL_ONLY, EITHER, EXTRA_POSITIONAL, KEYWORD_ONLY, EXTRA_KEYWORDS = range(5)


class _ForeignLines(list[str]):
    """The lines of a file that is not Python. They can be read, but not as the start of a block to tokenize."""

    def __getitem__(self, index: "Any") -> "Any":
        if isinstance(index, slice) and index.stop is None:
            raise OSError("the source is not Python")
        return super().__getitem__(index)


def _mark_foreign(file: str) -> None:
    """Have `inspect.getsource` raise OSError, which tools expect of C, and not take the file for Python."""
    import linecache

    if (lines := linecache.getlines(file)) and not isinstance(lines, _ForeignLines):
        linecache.cache[file] = (0, None, _ForeignLines(lines), file)


def code(name: str, qualname: str, parameters: tuple[tuple[str, int], ...], file: str, line: int) -> CodeType:
    """Make code that has a C function's parameters and position. Running it can only raise."""
    groups: list[list[str]] = [[], [], [], [], []]
    for parameter, kind in parameters:
        groups[kind].append(parameter)
    words = [
        *groups[POSITIONAL_ONLY],
        *["/"] * bool(groups[POSITIONAL_ONLY]),
        *groups[EITHER],
        *["*" + "".join(groups[EXTRA_POSITIONAL])] * bool(groups[EXTRA_POSITIONAL] or groups[KEYWORD_ONLY]),
        *groups[KEYWORD_ONLY],
        *["**" + parameter for parameter in groups[EXTRA_KEYWORDS]],
    ]
    message = f"{qualname}() is written in C, so its __code__ cannot be run; call the function itself"
    source = f"def f({', '.join(words)}): raise TypeError({message!r})"
    made = next(each for each in compile(source, "", "exec").co_consts if isinstance(each, CodeType))
    _mark_foreign(file)
    made = made.replace(co_name=name, co_filename=file, co_firstlineno=line)
    if sys.version_info >= (3, 11):
        made = made.replace(co_qualname=qualname)
    return made


def twin(
    code: CodeType, qualname: str, defaults: tuple[object, ...] | None, kwdefaults: dict[str, object] | None
) -> FunctionType:
    """Make a Python function that binds as the C function does, so that CPython words each refusal itself."""
    # The values do not matter. Without the GIL, the collector could not tell that only the module holds them here.
    made = FunctionType(code, {}, None, defaults and (None,) * len(defaults))
    made.__qualname__, made.__kwdefaults__ = qualname, kwdefaults and dict.fromkeys(kwdefaults)
    return made


def annotate(function: FunctionType) -> Callable[[int], dict[str, object]]:
    """Make the `__annotate__` through which 3.14 copies annotations."""

    def __annotate__(format: int, /) -> dict[str, object]:
        annotations = dict(function.__annotations__)
        if format == 4:  # annotationlib.Format.STRING
            annotations = __import__("annotationlib").annotations_to_string(annotations)
        return annotations

    return __annotate__


if sys.version_info >= (3, 12):
    from collections.abc import Buffer as Buffer
else:

    class _Exporters(type):
        def __instancecheck__(cls, instance: object) -> bool:
            try:
                memoryview(instance).release()  # type: ignore[arg-type]
            except TypeError:
                return False
            return True

    class Buffer(metaclass=_Exporters):
        """Anything that has the buffer protocol. From 3.12 this is `collections.abc.Buffer`."""


def _alternatives(alias: "Any", home: dict[str, object], depth: int = 0) -> list[tuple["Any", tuple[object, ...]]]:
    """Take a type apart into classes and `Literal`s, each with its arguments. Strings are evaluated in `home`."""
    import types
    import typing

    if depth == 32:
        raise TypeError("the alias leads back to itself, or through too many others")
    origin: Any = typing.get_origin(alias) or alias
    arguments = typing.get_args(alias)
    if origin is typing.Union or origin is types.UnionType:
        parts = arguments
    elif origin is typing.Annotated:
        parts = arguments[:1]
    elif isinstance(alias, str | typing.ForwardRef):
        parts = (eval(getattr(alias, "__forward_arg__", alias), dict(home)),)
    elif isinstance(alias, typing.TypeVar):
        parts = alias.__constraints__ or (alias.__bound__ or object,)
    elif type(origin).__name__ == "NewType":
        parts = (origin.__supertype__,)
    elif type(origin).__name__ == "TypeAliasType":
        value, given = origin.__value__, dict(zip(origin.__type_params__, arguments, strict=False))
        if given and all(isinstance(each, typing.TypeVar) for each in given):
            # Subscripting puts the arguments in, at any depth.
            whole: Any = types.GenericAlias(tuple, (value,))
            if whole.__parameters__:
                value = whole[tuple(given.get(each, each) for each in whole.__parameters__)].__args__[0]
        parts = (value,)
    else:
        plain = [(None, type(None)), (typing.Any, object), (getattr(typing, "LiteralString", str), str)]
        origin = next((cls for special, cls in plain if origin is special), origin)
        if not isinstance(origin, type) and not (origin is typing.Literal and arguments):
            raise TypeError(f"{alias!r} is not a type")
        return [(origin, arguments)]
    return [each for part in parts for each in _alternatives(part, home, depth + 1)]


def alias_checks(alias: object, home: dict[str, object]) -> tuple[object, ...]:
    """Return what to check an object against: classes, and tuples of literal values."""

    def check(cls: object, arguments: tuple[object, ...]) -> object:
        if not isinstance(cls, type):
            return arguments
        try:
            isinstance(None, cls)
        except TypeError:
            # A protocol or a TypedDict. Whoever named it directly can name something else, unlike an alias's user.
            if cls is alias:
                raise
            return dict if issubclass(cls, dict) else object
        return cls

    checks = [check(*each) for each in _alternatives(alias, home)]
    # To a type checker an int is a float, and a float a complex. Beside an abstract class, C relies on no layout.
    if any(isinstance(each, type) and type(each) is not type for each in checks):
        checks += [float, int] if complex in checks else [int] if float in checks else []
    return tuple(checks)


def spell_alias(alias: object, home: dict[str, object], is_outermost: bool = True) -> str:
    """Write a type as a signature would. Only a tuple keeps its arguments, which may be several results."""

    def spell(cls: "Any", arguments: tuple[object, ...]) -> str:
        if not isinstance(cls, type):
            return f"typing.Literal[{', '.join(map(repr, arguments))}]"
        if cls is tuple and is_outermost and arguments and ... not in arguments:
            return f"tuple[{', '.join(spell_alias(each, home, False) for each in arguments)}]"
        module = "pathlib" if cls.__module__.startswith("pathlib.") else cls.__module__
        name = cls.__qualname__.replace("<locals>", "_")
        return "None" if cls is type(None) else name if module == "builtins" else f"{module}.{name}"

    return " | ".join(spell(*each) for each in _alternatives(alias, home))


class ConstructorSignature:
    """A class's `__signature__`, for an `inspect` that does not look past the class's own builtin `__new__`."""

    def __get__(self, instance: object, owner: type[object]) -> object:
        import inspect

        if instance is not None or not isinstance(vars(owner).get("__new__"), BuiltinFunctionType):
            raise AttributeError("__signature__")
        return inspect.signature(MethodType(owner.__init__, owner))


def extra_state(instance: object) -> object:
    """Return what an instance holds outside its structs: None, or its dict and its slots."""
    slots = {}
    for cls in type(instance).__mro__:
        # Not items(), on which CPython crashes if memory runs out.
        for name in vars(cls) if "__slots__" in vars(cls) else ():
            if isinstance(slot := vars(cls)[name], MemberDescriptorType):
                with suppress(AttributeError):
                    slots[name] = slot.__get__(instance)
    attributes = dict(getattr(instance, "__dict__", ()))
    return (attributes, slots) if attributes or slots else None


def restore_extra_state(instance: object, extra: tuple[dict[str, object], dict[str, object]]) -> None:
    attributes, slots = extra
    if attributes:
        vars(instance).update(attributes)
    for name in list(slots):
        object.__setattr__(instance, name, slots[name])


def copy_by_reduction(instance: object, memo: dict[int, object] | None) -> object:
    """Copy as `copy` does when a class has no `__copy__`, so that a subclass's own pickling methods count."""
    import copy
    import copyreg

    reducer = copyreg.dispatch_table.get(type(instance))
    reduced = reducer(instance) if reducer else instance.__reduce_ex__(4)
    return instance if isinstance(reduced, str) else copy._reconstruct(instance, memo, *reduced)  # type: ignore[attr-defined]
