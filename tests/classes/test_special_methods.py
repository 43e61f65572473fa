"""Special methods, against Python classes with the same bodies: the same calls, in order, and the same outcome."""

import asyncio
import itertools
import math
import operator
import os
import random
import zlib
from pathlib import Path

import pytest

import class_helpers

BINARY = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]


def python_class(name, bases, methods):
    def method(label):
        return lambda self, *arguments: class_helpers.respond(label, self, arguments)

    return type(
        name, bases, {f"__{stem}__": method(f"{name}.{stem}") for stem in methods} | {"__module__": "operators"}
    )


@pytest.fixture
def twins(build, monkeypatch):
    """Make the classes twice, as two dicts: with those that have a sort registered, and all in Python."""
    binary = build.compile("operators", Path(__file__).with_name("operators.c"))

    def twins(classes):
        plan = [
            (name, sort, bases, [(f"__{stem}__(self, /, *args)", f"{name}.{stem}") for stem in methods])
            for name, sort, bases, methods in classes
            if sort
        ]
        monkeypatch.setattr(class_helpers, "plan", plan, raising=False)
        module, both = build.load("operators", binary), ({}, {})
        for made, (name, sort, bases, methods) in itertools.product(both, classes):
            bases = tuple(made.get(base) or {"list": list}[base] for base in bases)
            made[name] = getattr(module, name) if sort and made is both[0] else python_class(name, bases, methods)
        return both

    return twins


@pytest.fixture
def observe(monkeypatch):
    """Run `action`, with `answer` giving each method's result by its label."""

    def observe(action, answer):
        calls = []

        def respond(label, self, arguments):
            calls.append((label, type(self).__name__, [type(each).__name__ for each in arguments]))
            return answer(label)

        monkeypatch.setattr(class_helpers, "respond", respond, raising=False)
        try:
            result = action()
        except Exception as error:
            return calls, type(error), str(error)
        is_plain = type(result).__module__ == "builtins"
        return calls, result if is_plain else type(result).__name__

    return observe


def hierarchy(rng, stems):
    """Four registered classes, then three Python classes on top of them."""
    style, classes = rng.choice(["empty", "data", "mixin", "list"]), []
    for index in range(7):
        names = [name for name, *_ in classes]
        count = rng.choice([0, 1, 1, 2] if style in ("empty", "mixin") else [0, 1, 1])
        # Latest first is an order that C3 accepts.
        bases = sorted(rng.sample(names, min(count, len(names))), reverse=True) or ["list"] * (style == "list")
        classes.append((f"C{index}", style * (index < 4), bases, [stem for stem in stems if rng.random() < 0.4]))
        try:
            made = {"list": list}
            for name, _, bases, _ in classes:
                made[name] = type(name, tuple(made[base] for base in bases), {})
        except TypeError:
            classes[-1][2].pop()
    return classes


@pytest.mark.parametrize("seed", range(60))
def test_operator_dispatch(twins, observe, seed):
    rng = random.Random(seed)
    if seed % 4 == 0:
        stems = [*COMPARISONS, "hash"]
        functions = [*(getattr(operator, stem) for stem in COMPARISONS), lambda left, right: hash(left) == 1]
    elif seed % 20 == 1:
        stems, functions = ["divmod", "rdivmod"], [divmod]
    else:
        # Those that sequences have too come up most.
        stem = rng.choice(["add", "mul"]) if seed % 4 == 2 else BINARY[seed // 2 % len(BINARY)]
        stems = [stem, f"r{stem}", f"i{stem}"]
        functions = [getattr(operator, f"__{stem}__"), getattr(operator, f"__i{stem}__")]
        functions += [lambda left, right: pow(left, right, 5)] * (stem == "pow")
    classes = hierarchy(rng, stems)
    worlds = [made | {"int": lambda: 2, "list": list} for made in twins(classes)]

    def answer(label):
        if label.endswith("hash"):
            return 1
        return NotImplemented if zlib.crc32(f"{seed}{label}".encode()) % 3 else label

    for left, right, function in itertools.product(worlds[0], worlds[0], functions):
        ours, theirs = (
            observe(lambda world=world: function(world[left](), world[right]()), answer)  # noqa: B023
            for world in worlds
        )
        assert ours == theirs, (classes, left, function, right)


def test_overriding_only_radd_keeps_add(twins, observe):
    made, _ = twins([("Base", "data", [], ["add"]), ("C", "data", ["Base"], ["radd"]), ("P", "", ["Base"], ["radd"])])
    for name in "CP":
        assert observe(lambda cls=made[name]: cls() + 1, str)[1] == "Base.add"
        assert observe(lambda cls=made[name]: made["Base"]() + cls(), str)[1] == f"{name}.radd"


def with_block(it):
    with it as entered:
        return entered


def suppressed(it):
    with it:
        raise KeyError
    return "suppressed"


async def with_async_block(it):
    async with it as entered:
        return entered


async def awaited(it):
    return await it


async def first_async(it):
    return await anext(aiter(it))


def owner_of(it):
    return type("Owner", (), {"attribute": it})()


def ready(value):
    return asyncio.sleep(0, value)


def finish(coroutine):
    try:
        while True:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


# The methods, what uses them, and the results to try.
PROTOCOLS = [
    *((stem, getattr(operator, stem), [1]) for stem in ["neg", "pos", "abs", "invert"]),
    *((function.__name__, function, [1, -1, 2**70, 1.5, "text", b"", 1j, True]) for function in [repr, str, bytes]),
    *((function.__name__, function, [1, -1, 2**70, 1.5, "text", 1j]) for function in [int, float, complex]),
    *(
        (function.__name__, function, [1, -1, 2**62, 2**70, -(2**70), True, 1.5, Index(2**70)])
        for function in [hash, len]
    ),
    *((function.__name__, function, [1]) for function in [round, reversed, math.floor, math.ceil, math.trunc]),
    ("bool", bool, [False, 1]),
    ("len", bool, [0, 1]),
    ("index", lambda it: [5, 6][it], [1, 1.5]),
    ("format", lambda it: f"{it:>3}", ["text", 1]),
    ("dir", dir, [["b", "a"]]),
    ("fspath", os.fspath, ["path", 1]),
    ("length_hint", operator.length_hint, [3]),
    ("call", lambda it: it(1, "a"), [1]),
    ("contains", lambda it: 1 in it, [[], "yes"]),
    ("getitem", lambda it: (it[-1], it[1:2], it[1, 2], 7 in it, next(iter(it))), [7]),
    ("setitem", lambda it: operator.setitem(it, slice(1), 2), [1]),
    ("setitem", lambda it: operator.delitem(it, 1), [1]),
    ("delitem", lambda it: operator.setitem(it, 1, 2), [1]),
    ("setitem delitem", lambda it: operator.delitem(it, 1), [1]),
    ("iter", list, [lambda: iter([1]), 1]),
    ("next", next, [1]),
    ("enter exit", with_block, [1]),
    ("enter exit", suppressed, [True, False]),
    ("enter", with_block, [1]),
    ("await", lambda it: finish(awaited(it)), [lambda: ready(1).__await__(), 1]),
    ("aenter aexit", lambda it: finish(with_async_block(it)), [lambda: ready(1)]),
    ("anext", lambda it: finish(anext(it)), [lambda: ready(1)]),
    ("aiter", lambda it: finish(first_async(it)), [1]),
    ("get set_name", lambda it: owner_of(it).attribute, [1]),
    ("set", lambda it: setattr(owner_of(it), "attribute", 1), [1]),
    ("delete", lambda it: delattr(owner_of(it), "attribute"), [1]),
    ("getattr", lambda it: it.missing, [1]),
    ("getattribute", lambda it: it.__doc__, [1]),
    ("setattr delattr", lambda it: (setattr(it, "a", 1), delattr(it, "a")), [1]),
    ("class_getitem", lambda it: type(it)[int], [1]),
    ("instancecheck", lambda it: isinstance(1, it), [True]),
]


@pytest.mark.parametrize(("stems", "use", "results"), PROTOCOLS, ids=[row[0] for row in PROTOCOLS])
def test_protocol(request, twins, observe, stems, use, results):
    if use is hash:
        # Early releases of CPython 3.11 lose a reference to a hash that is not an int.
        request.applymarker(pytest.mark.keeps_memory)
    classes = [("A", "data", [], stems.split()), ("B", "data", ["A"], []), ("P", "", ["B"], [])]
    classes += [("M", "mixin", [], []), ("N", "mixin", [], stems.split()), ("O", "mixin", ["M", "N"], [])]
    worlds = twins(classes)
    for name, result in itertools.product("ABPO", results):
        ours, theirs = (
            observe(lambda world=world: use(world[name]()), lambda _: result() if callable(result) else result)  # noqa: B023
            for world in worlds
        )
        assert ours == theirs, (name, result)


def test_a_foreign_operand_is_left_to_its_own_type(example):
    class Other:
        def __radd__(self, left):
            return "reflected"

    it = example("matrix").Matrix([[1]])
    assert it.__add__(1) is it.__iadd__(1) is it.__eq__(1) is NotImplemented
    it += Other()
    assert it == "reflected"
