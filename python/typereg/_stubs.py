"""The `.pyi` file of a loaded extension."""

import enum
import inspect
import keyword
from collections.abc import Iterable, Iterator
from inspect import Parameter
from types import ModuleType
from typing import Any

from . import _registered
from ._signatures import accessed, for_type_checkers, kind_of, variants
from ._spelling import Speller, docstring
from ._text import indented

_HEADER = [
    "# Written by `python -m typereg stubs`.",
    # These are about how the extension is designed, which its stub can only report.
    '# mypy: disable-error-code="assignment, misc, overload-cannot-match, overload-overlap, override"',
]
_BASETYPE = 1 << 10
# The interpreter's version decides whether these slots have a wrapper, and `object` has a type for each.
_IMPLIED = {"__getattribute__", "__setattr__", "__delattr__"}


def stub(module: ModuleType) -> str:
    contents = dict(_attributes(module))
    classes = [value for name, value in contents.items() if _registered.is_defined_in(module, name, value)]
    inner = {name for cls in classes if not issubclass(cls, enum.Enum) for name, _ in _attributes(cls)}
    writer = _Writer(module, Speller(module.__name__, classes, contents, inner))
    body = _joined(writer.attribute(name, value, None) for name, value in contents.items())
    return "\n".join(_joined([[*_HEADER, *docstring(module.__doc__)], writer.spell.imports(), body])) + "\n"


def _attributes(owner: type | ModuleType) -> Iterator[tuple[str, Any]]:
    for name, value in _registered.attributes(owner):
        if not keyword.iskeyword(name) and not (name in _IMPLIED and not inspect.isfunction(value)):
            yield name, value


def _joined(blocks: Iterable[Iterable[str]]) -> list[str]:
    """Put a blank line between blocks, except between two that have one line each."""
    lines: list[str] = []
    was_long = False
    for block in filter(None, map(list, blocks)):
        is_long = len(block) > 1 or block[0].startswith(("class ", "from "))
        lines += [""] * bool(lines and (is_long or was_long)) + block
        was_long = is_long
    return lines


def _suite(heading: str, body: Iterable[str]) -> list[str]:
    lines = indented(body)
    return [f"{heading}:", *lines] if lines else [f"{heading}: ..."]


class _Writer:
    def __init__(self, module: ModuleType, spell: Speller) -> None:
        self.module, self.spell = module, spell

    def decorator(self, module: str, name: str) -> str:
        return f"@{self.spell.name(module, name)}"

    def attribute(self, name: str, value: Any, owner: type | None) -> Iterable[str]:
        if owner is None and _registered.is_defined_in(self.module, name, value):
            return self.class_(value)
        if isinstance(value, type) and owner is None:
            return [f"{name} = {self.spell.annotation(value)}"]
        if inspect.isroutine(value):
            return self.function(name, value, owner)
        if owner and inspect.isdatadescriptor(value):
            return self.descriptor(name, value, owner)
        if name in ("__match_args__", "__all__"):
            return [f"{name} = {self.spell.value(tuple(value))}"]
        if owner and issubclass(owner, BaseException) and name in (fields := inspect.get_annotations(owner)):
            return [f"{name}: {self.spell.annotation(fields[name])}"]
        kind = type[value] if isinstance(value, type) else type(value)
        return [f"{name}: {self.spell.name('typing', 'ClassVar' if owner else 'Final')}[{self.spell.annotation(kind)}]"]

    def function(self, name: str, function: object, owner: type | None) -> Iterator[str]:
        found, kind = for_type_checkers(variants(name, function, owner)), kind_of(function, owner)
        for signature, each in found:
            yield from [self.decorator("typing", "overload")] if len(found) > 1 else []
            yield from [self.decorator("builtins", kind)] if kind else []
            # What is derived or wraps a slot says nothing that its name does not.
            doc = None if name.startswith("__") and not inspect.isfunction(each) else each.__doc__
            yield from _suite(f"def {name}{self.spell.signature(signature)}", docstring(doc))

    def descriptor(self, name: str, descriptor: object, owner: type) -> list[str]:
        read, written = accessed(name, descriptor, owner)
        doc, annotation = docstring(descriptor.__doc__), self.spell.annotation(read)
        if written == read:
            return [f"{name}: {annotation}", *doc]
        getter = [self.decorator("builtins", "property"), *_suite(f"def {name}(self) -> {annotation}", doc)]
        if written is Parameter.empty:
            return getter
        return [*getter, f"@{name}.setter", f"def {name}(self, value: {self.spell.annotation(written)}) -> None: ..."]

    def class_(self, cls: type) -> list[str]:
        decorators = []
        blocks: list[Iterable[str]]
        if issubclass(cls, enum.Enum):
            blocks = [[f"{name} = {self.spell.value(item.value)}" for name, item in cls.__members__.items()]]
        else:
            blocks = [self.attribute(name, value, cls) for name, value in _attributes(cls)]
            blocks += [self.buffer(cls), self.signature_attribute(cls)]
            if not cls.__flags__ & _BASETYPE:
                decorators = [self.decorator("typing", "final")]
            elif _has_own_layout(cls):
                decorators = [self.decorator("typing_extensions", "disjoint_base")]
        bases = ", ".join(map(self.spell.annotation, _registered.bases(cls)))
        heading = f"class {cls.__name__}({bases})" if bases else f"class {cls.__name__}"
        doc, body = docstring(_registered.doc_of(cls)), _joined(blocks)
        return [*decorators, *_suite(heading, [*doc, "", *body] if doc and body else doc + body)]

    def signature_attribute(self, cls: type) -> list[str]:
        """Before 3.13, `inspect` may need this to see a constructor behind a builtin `__new__`."""
        has_constructor = inspect.isfunction(inspect.getattr_static(cls, "__init__"))
        if not (_registered.registration(cls) and "__new__" in vars(cls) and has_constructor):
            return []
        declaration = f"__signature__: {self.spell.name('typing', 'ClassVar')}[{self.spell.annotation(object)}]"
        return _suite(f"if {self.spell.module_name('sys')}.version_info < (3, 13)", [declaration])

    def buffer(self, cls: type) -> list[str]:
        """The protocol has had methods only since 3.12, but type checkers go by them for every version."""
        found = _registered.registration(cls)
        if not (found["exports_buffer"] if found else "__buffer__" in vars(cls)):
            return []
        flags, view = self.spell.annotation(int), self.spell.annotation(memoryview)
        get = f"def __buffer__(self, flags: {flags}, /) -> {view}: ..."
        release = f"def __release_buffer__(self, buffer: {view}, /) -> None: ..."
        return [
            *_suite(f"if {self.spell.module_name('sys')}.version_info >= (3, 12)", [get, release]),
            *_suite("else", [self.decorator("typing", "type_check_only"), get]),
        ]


def _has_own_layout(cls: type) -> bool:
    """Whether CPython refuses to combine it with another such class."""
    is_written_in_c = _registered.registration(cls) or "__weakref__" not in vars(cls)
    return bool(is_written_in_c and cls.__base__ and cls.__basicsize__ != cls.__base__.__basicsize__)
