"""The modules that the detectors run, and something to do with each thing in them. Both are found, not listed."""

import copy
import enum
import gc
import importlib
import inspect
import os
import pickle
import re
import sys
import weakref
from array import array
from contextlib import suppress
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
THOROUGH = bool(os.environ.get("TYPEREG_THOROUGH"))

SOURCES = {
    source.stem: source
    for source in (
        *sorted((TESTS.parent / "examples-c").glob("*.c")),
        TESTS / "introspection/specimen.c",
        TESTS / "binding/forest.c",
        HERE / "everything.c",
        HERE / "stateless.c",
    )
}
# A slot-level type is by default as permanent as the static type that it replaces.
TYPED = [name for name, source in SOURCES.items() if "TR_MODULE(" in source.read_text("utf-8")]


def binary(build, name, flags=()):
    opening = SOURCES[name].read_text("utf-8").partition("*/")[0]
    return build.compile(name, SOURCES[name], flags=[*re.findall(r"(?<!\S)-[lD][\w=]+", opening), *flags])


def importer(build, name):
    """Return a function that imports the module afresh."""
    return partial(build.load, name, binary(build, name))


class Rotation(complex):
    """Converts by the longer way, as a subclass."""


# By a word in the annotation. The first that is found counts.
SAMPLES = {
    "], int]": lambda: lambda *_: 0,
    "Callable": lambda: str,
    # There is no such file, and SQLite makes none.
    "Path": lambda: Path(":memory:"),
    "tuple": lambda: (0, 1),
    "list": lambda: [1],
    "Buffer": lambda: array("d", [1, 2]),
    "bytes": lambda: b"bytes",
    "complex": lambda: Rotation(),
    "bool": lambda: True,
    "int": lambda: 2,
    "float": lambda: 1.5,
    "str": lambda: "téxt",
    "": lambda: [[1.0, 2.0], [3.0, 4.0]],
}
# For a parameter whose type says too little.
BY_NAME = {"sql": lambda: "select ?, ?, 'téxt'"}


def sample(annotation):
    """Return a function that makes a value of this type."""
    if isinstance(annotation, enum.EnumMeta):
        return lambda: next(iter(annotation))
    if isinstance(annotation, type) and annotation.__module__ in SOURCES:
        return call(annotation)
    return next(make for word, make in SAMPLES.items() if word in str(annotation))


def call(function, owner=None, by_keyword=False):
    """Return a function that calls this one with samples. A method is called on what `owner` makes."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = []
    positional, named = [], {}
    for each in parameters:
        make = owner if each.name == "self" and owner else BY_NAME.get(each.name) or sample(each.annotation)
        if each.kind == each.VAR_POSITIONAL:
            positional += [make] * 10
        elif each.kind >= each.KEYWORD_ONLY or (by_keyword and each.kind == each.POSITIONAL_OR_KEYWORD):
            named[each.name] = make
        else:
            positional.append(make)
    # CPython crashes if it runs out of memory while it starts on a dict's items.
    return lambda: function(*[make() for make in positional], **{name: named[name]() for name in named})


ATTRIBUTES = ["__code__", "__doc__", "__annotations__", "__defaults__", "__kwdefaults__", "__overloads__", "__module__"]
USES = {
    "repr": repr,
    "hash": hash,
    "compare": lambda it: it == copy.copy(it),
    "deepcopy": copy.deepcopy,
    "pickle": lambda it: pickle.loads(pickle.dumps(it)),
    "weakref": weakref.ref,
    "memoryview": memoryview,
    "iterate": lambda it: next(iter(it)),
}


def of_function(label, function, owner=None):
    yield f"{label}(...)", call(function, owner)
    yield f"{label}(name=...)", call(function, owner, by_keyword=True)
    yield f"{label}(unknown=...)", lambda: function(unknown=1)
    yield f"{label}(wrong)", lambda: function(Ellipsis)
    yield f"{label}.__*__", lambda: (repr(function), [getattr(function, name, None) for name in ATTRIBUTES])


def of_class(label, cls):
    make = call(cls)
    yield f"{label}(...)", make
    yield f"{label}(name=...)", call(cls, by_keyword=True)
    yield f"subclass of {label}", lambda: (lambda sub: sub.__new__(sub))(type(cls)("Sub", (cls,), {}))
    for name, use in USES.items():
        yield f"{name} of {label}", lambda use=use: use(make())
    for name, attribute in list(vars(cls).items()):
        if inspect.isdatadescriptor(attribute):
            yield f"{label}.{name}", lambda name=name: (lambda it: setattr(it, name, getattr(it, name)))(make())
        elif inspect.isroutine(attribute) and name not in ("__new__", "__signature__"):
            yield from of_function(f"{label}.{name}", getattr(cls, name), make)


def operations(module):
    """Map labels to functions that each do one thing with the module. Some are meant to raise."""
    sys.modules[module.__name__] = module
    found = {}
    for name, value in list(vars(module).items()):
        if inspect.isfunction(value):
            found.update(of_function(name, value))
        elif isinstance(value, type) and not isinstance(value, enum.EnumMeta):
            found.update(of_class(name, value))
    return found


def exercise(name):
    """Import a module, do everything with it, and drop it. Return how many of the operations succeeded."""
    succeeded = 0
    for operation in operations(importlib.import_module(name)).values():
        with suppress(Exception):
            operation()
            succeeded += 1
    del sys.modules[name]
    gc.collect()
    return succeeded


if __name__ == "__main__":
    print(sum(exercise(name) for name in SOURCES))
