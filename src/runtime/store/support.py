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


def _slots(cls: type) -> dict[str, MemberDescriptorType]:
    """Find the descriptor of each slot, even where a subclass has put a property in front of it."""
    slots: dict[str, MemberDescriptorType] = {}
    for base in cls.__mro__:
        # Not items(), on which CPython crashes if memory runs out.
        for name in vars(base) if "__slots__" in vars(base) else ():
            if isinstance(slot := vars(base)[name], MemberDescriptorType):
                slots.setdefault(name, slot)
    return slots


def extra_state(instance: object) -> object:
    """Return what an instance holds outside its structs: None, or its dict and its slots."""
    slots, values = _slots(type(instance)), {}
    for name in slots:
        with suppress(AttributeError):
            values[name] = slots[name].__get__(instance)
    attributes = dict(getattr(instance, "__dict__", ()))
    return (attributes, values) if attributes or values else None


def as_extra_state(instance: object, state: object) -> object:
    """Read the result of a `__getstate__` as pickle does where there is no `__setstate__`."""
    parts: Any = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
    if not all(part is None or isinstance(part, dict) for part in parts):
        raise _refusal(instance, "its state is not a dict, and it has no __setstate__ of its own")
    attributes, values = parts[0] or {}, parts[1] or {}
    if not hasattr(instance, "__dict__") and (attributes or not all(hasattr(type(instance), it) for it in values)):
        raise _refusal(instance, "its state needs a __dict__ or a __setstate__ of its own")
    return attributes, values


def restore_extra_state(instance: object, extra: tuple[dict[str, object], dict[str, object]]) -> None:
    attributes, values = extra
    if attributes:
        vars(instance).update(attributes)
    slots = _slots(type(instance)) if values else {}
    for name in list(values):
        if name in slots:
            slots[name].__set__(instance, values[name])
        else:
            object.__setattr__(instance, name, values[name])


def _refusal(instance: object, reason: str) -> TypeError:
    return TypeError(f"cannot pickle {type(instance).__name__!r} object: {reason}")


def _reduce_by_new(instance: "Any", args: tuple[object, ...]) -> "tuple[Any, ...]":
    """Reduce as protocol 2 does, but with no state. The older protocols can write the result too."""
    import copyreg

    cls, kwargs = type(instance), {}
    if hasattr(cls, "__getnewargs_ex__"):
        args, kwargs = instance.__getnewargs_ex__()
    elif hasattr(cls, "__getnewargs__"):
        args = instance.__getnewargs__()
    if not isinstance(args, tuple) or not isinstance(kwargs, dict):
        raise _refusal(instance, "the arguments for its __new__ are not a tuple and a dict")
    if isinstance(cls.__new__, FunctionType):
        import inspect

        try:
            inspect.signature(cls.__new__, follow_wrapped=False).bind(cls, *args, **kwargs)
        except TypeError as error:
            raise _refusal(instance, f"its __new__ needs a __getnewargs__ that fits ({error})") from None
    items = iter(instance) if isinstance(instance, list) else None
    entries = iter(instance.items()) if isinstance(instance, dict) else None
    if kwargs:
        return vars(copyreg)["__newobj_ex__"], (cls, args, kwargs), None, items, entries
    return vars(copyreg)["__newobj__"], (cls, *args), None, items, entries


def _reduce_base(instance: "Any", base: "Any", is_derived: bool) -> "tuple[Any, ...]":
    """Reduce what the builtin base holds."""
    # An exception's own way calls the class with its `args`, which `__init__` need not take.
    if issubclass(base, BaseException) and base.__basicsize__ == BaseException.__basicsize__:
        return _reduce_by_new(instance, instance.args)
    if base.__reduce_ex__ is not object.__reduce_ex__:
        reduced = base.__reduce_ex__(instance, 2)
    elif base.__reduce__ is not object.__reduce__:
        reduced = base.__reduce__(instance)
    elif base in (object, list, dict) or hasattr(base, "__getnewargs__") or not is_derived:
        return _reduce_by_new(instance, ())
    else:
        raise _refusal(instance, f"the contents of its base {base.__name__!r} would be lost")
    reduced = (*reduced, None, None, None)[:5]
    if hasattr(base, "__setstate__") and reduced[2] is not None and reduced[2] is not getattr(instance, "__dict__", 0):
        raise _refusal(instance, f"the state of its base {base.__name__!r} would be lost")
    return tuple(reduced)


def reduction(
    instance: "Any", base: "Any", state: object, members: object, key: object, is_derived: bool
) -> tuple[object, ...]:
    """Assemble the result of `__reduce__`. `key` is loaded with the instance, and `members` before the state."""
    cls = type(instance)
    contents: object = None
    make, args, _, items, entries = _reduce_base(instance, base, is_derived)
    if key is not None:
        make, args = cls._typereg_new, (key, make, args)
    if is_derived and base in (list, dict):
        # Pickle would call an override before the members are there, and may add the items of a key twice.
        used = ("append", "extend", "__iter__") if base is list else ("__setitem__", "items")
        if key is not None or any(getattr(cls, name) is not getattr(base, name) for name in used):
            contents, items, entries = list.copy(instance) if base is list else dict(dict.items(instance)), None, None
    elif is_derived and isinstance(instance, BaseException) and isinstance(cls.__new__, FunctionType):
        # It need not pass its arguments on.
        contents = instance.args
    if members is None and contents is None:
        return make, args, state, items, entries
    return make, args, (members, contents, state), items, entries, cls._typereg_setstate


class _DerivedState(tuple[object, ...]):
    """The derived state, for a `__setstate__` that may instead expect the `__dict__`, which Python would give it."""

    def __getattr__(self, name: str) -> "Any":
        return getattr(self[2][0] if self[2] else {}, name)

    def __getitem__(self, key: "Any") -> "Any":
        return self.__getattr__("__getitem__")(key) if isinstance(key, str) else super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        return key in self.keys()


def set_state(instance: "Any", contents: "Any", state: "Any", is_derived: bool) -> None:
    if isinstance(contents, list):
        list.__setitem__(instance, slice(None), contents)
    elif isinstance(contents, dict):
        dict.update(instance, contents)
    elif contents is not None:
        instance.args = contents
    if state is not None:
        instance.__setstate__(_DerivedState(state) if is_derived else state)


def copy_by_reduction(instance: object, memo: dict[int, object] | None) -> object:
    """Copy as `copy` does when a class has no `__copy__`, and as pickle does where `copy` falls short of that."""
    import copy
    import copyreg

    reducer = copyreg.dispatch_table.get(type(instance))
    reduced: Any = reducer(instance) if reducer else instance.__reduce_ex__(4)
    if isinstance(reduced, str):
        return instance
    make, args, *rest = reduced
    state, items, entries, setter = [*rest, None, None, None, None][:4]
    if memo is not None:
        args = [copy.deepcopy(each, memo) for each in args]
        # An argument led back to the instance, which was copied there.
        if id(instance) in memo:
            return memo[id(instance)]
    made = vars(copy)["_reconstruct"](
        instance, memo, lambda: make(*args), (), None if setter else state, items, entries
    )
    if setter and state is not None:
        setter(made, state if memo is None else copy.deepcopy(state, memo))
    return made
