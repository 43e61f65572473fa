"""The signatures that a type checker should see for a function or a method."""

import inspect
import typing
from collections.abc import Iterable, Iterator
from inspect import Parameter, Signature
from types import ClassMethodDescriptorType, GenericAlias
from typing import Any, NamedTuple

from . import _registered
from ._spelling import alternatives


class Self:
    """Stands for `typing.Self`, which 3.10 lacks."""


Self.__module__ = "typereg"


class Variant(NamedTuple):
    signature: Signature
    function: Any


# Derived methods and slot wrappers are builtins, which have no annotations: the result, then the operands.
_KNOWN: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(["__eq__", "__ne__", "__contains__"], (bool, object)),
    **dict.fromkeys(["__repr__", "__str__"], (str,)),
    **dict.fromkeys(["__hash__", "__len__", "__index__", "__int__"], (int,)),
    **dict.fromkeys(["__init__", "__setitem__", "__delitem__", "__setstate__", "__del__"], (None,)),
    "__bool__": (bool,),
    "__float__": (float,),
    "__getstate__": (object,),
    "__reduce__": (str | tuple[Any, ...],),
    "__reduce_ex__": (str | tuple[Any, ...], typing.SupportsIndex),
}
_KNOWN_IF_DERIVED: dict[str, tuple[object, ...]] = {
    **dict.fromkeys(["__lt__", "__le__", "__gt__", "__ge__"], (bool, Self)),
    **dict.fromkeys(["__enter__", "__copy__", "__replace__"], (Self,)),
    "__deepcopy__": (Self, dict[int, Any]),
    "__exit__": (None, object),
    "close": (None,),
}
_ANYTHING = (
    Parameter("args", Parameter.VAR_POSITIONAL, annotation=Any),
    Parameter("kwargs", Parameter.VAR_KEYWORD, annotation=Any),
)
_PROMOTED = {float: (int,), complex: (int, float)}


def kind_of(function: object, owner: type | None) -> str | None:
    """Name the decorator that a method would have in Python."""
    if isinstance(function, classmethod | ClassMethodDescriptorType):
        return "classmethod"
    return "staticmethod" if owner and isinstance(function, staticmethod) else None


def variants(name: str, function: object, owner: type | None) -> list[Variant]:
    """Return one variant for each overload."""
    receiver = {None: "self", "classmethod": "cls"}.get(kind_of(function, owner)) if owner else None
    return [Variant(_signature(name, each, owner, receiver), each) for each in _registered.overloads(function)]


def for_type_checkers(variants: Iterable[Variant]) -> list[Variant]:
    """Put the narrower overloads first: a call takes the nearest, but a type checker takes the first that fits."""
    waiting = list(variants)
    ordered: list[Variant] = []
    while waiting:
        first = next((each for each in waiting if not any(_is_narrower(it, each) for it in waiting)), waiting[0])
        waiting = [each for each in waiting if each is not first]
        # Overloads for two C types can be one to Python.
        if all(first.signature != earlier.signature for earlier in ordered):
            ordered.append(first)
    return ordered


def accessed(name: str, descriptor: object, owner: type) -> tuple[object, object]:
    """Return the types that an attribute gives and takes. It takes `Parameter.empty` if it is read-only."""
    if member := _registered.members(owner).get(name):
        return member["annotation"], Parameter.empty if member["readonly"] else member["annotation"]
    if isinstance(descriptor, property):
        read = _signature(name, descriptor.fget, None, "self").return_annotation if descriptor.fget else Any
        if not descriptor.fset:
            return read, Parameter.empty
        *_, value = _signature(name, descriptor.fset, None, "self").parameters.values()
        return read, value.annotation
    return (bool, Parameter.empty) if name == "closed" and _registered.registration(owner) else (Any, Any)


def _signature(name: str, function: Any, owner: type | None, receiver: str | None) -> Signature:
    if name == "__new__" and inspect.isbuiltin(function):
        return Signature([Parameter("cls", Parameter.POSITIONAL_ONLY), *_ANYTHING], return_annotation=Self)
    try:
        signature = inspect.signature(function)
    except ValueError:
        first = [Parameter(receiver, Parameter.POSITIONAL_ONLY)] if receiver else []
        signature = Signature([*first, *_ANYTHING])
    parameters, result = list(signature.parameters.values()), signature.return_annotation
    skipped = bool(receiver and parameters and parameters[0].kind <= Parameter.POSITIONAL_OR_KEYWORD)
    head, rest = parameters[:skipped], parameters[skipped:]
    operands: list[object] = []
    if owner and not inspect.isfunction(function):
        is_derived = _registered.registration(owner) is not None
        result, *operands = (_KNOWN | _KNOWN_IF_DERIVED if is_derived else _KNOWN).get(name, (Any,))
        if is_derived and name == "__replace__":
            rest = list(_replaceable(owner, head[0].name))
    elif owner and name in ("__eq__", "__ne__"):
        # It answers NotImplemented to any other type.
        operands = [object]
    for index, parameter in enumerate(rest):
        annotation = operands[index] if index < len(operands) else _or_any(parameter.annotation)
        rest[index] = parameter.replace(annotation=annotation)
    return Signature([*head, *rest], return_annotation=_or_any(result))


def _or_any(annotation: object) -> object:
    return Any if annotation is Parameter.empty else annotation


def _replaceable(cls: type, receiver: str) -> Iterator[Parameter]:
    members = {name: member for base in reversed(cls.__mro__) for name, member in _registered.members(base).items()}
    for name, member in members.items():
        if member["in_init"] and name != receiver:
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=..., annotation=member["annotation"])


def _is_narrower(one: Variant, other: Variant) -> bool:
    return _fits(one.signature, other.signature) and not _fits(other.signature, one.signature)


def _fits(narrow: Signature, wide: Signature) -> bool:
    """Whether the arguments that `narrow` needs would do for `wide`, as far as their positions tell."""
    needed = [each for each in narrow.parameters.values() if each.default is Parameter.empty]
    taken = list(wide.parameters.values())
    extra = next((each for each in taken if each.kind is Parameter.VAR_POSITIONAL), None)
    if extra:
        taken = taken[: taken.index(extra)]
        taken += [extra] * (len(needed) - len(taken))
    if len(needed) > len(taken) or any(each.default is Parameter.empty for each in taken[len(needed) :]):
        return False
    return all(_is_subtype(one.annotation, other.annotation) for one, other in zip(needed, taken, strict=False))


def _is_subtype(narrow: object, wide: object) -> bool:
    def classes(annotation: object) -> Iterator[type]:
        for each in alternatives(annotation):
            if typing.get_origin(each) is typing.Literal:
                yield from map(type, typing.get_args(each))
            else:
                cls = typing.get_origin(each) or each
                is_class = isinstance(cls, type) and not isinstance(cls, GenericAlias) and cls is not Any
                yield typing.cast(type, cls) if is_class else type(None) if cls is None else object

    def descends(cls: type, base: type) -> bool:
        try:
            return issubclass(cls, (base, *_PROMOTED.get(base, ())))
        except TypeError:  # A protocol that cannot be checked.
            return cls is base

    if typing.get_origin(wide) is typing.Literal:
        return narrow == wide
    return all(any(descends(cls, base) for base in classes(wide)) for cls in classes(narrow))
