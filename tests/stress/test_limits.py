"""Each limit of the typed level in docs/limits.md: the limit itself is accepted, and one more is refused by name."""

import re

import api
import pytest
from api import TR, call, function, ready

from conftest import ROOT


def register(module, signature, *parameters):
    call("TrModule_RegisterFunction", module, signature, function(*parameters), 0, None)


def signature_bytes(module, count):
    register(module, "f(a='" + "x" * (count - 7) + "')", "TrObject *a")


def declaration_bytes(module, count):
    register(module, "f", "int64_t " + "a" * (count - 16))


def brackets(module, count):
    register(module, f"f(a={'[' * count}{']' * count})", "TrObject *a")


def dots(module, count):
    register(module, f"f(a=int{'.__class__' * count})", "TrObject *a")


def parameters(module, count):
    register(module, "f", *[f"int64_t a{index}" for index in range(count)])


def overloads(module, count):
    for index in range(count):
        register(module, "f", f"int64_t a{index}")


def enum_items(module, count):
    # The limit is checked before any item is read, and `enum` itself takes seconds over so many.
    items = api.enum_items(["not a name"] * count)
    call("TrModule_RegisterEnum", module, "E", None, items, count, 0, None)


def members(module, count):
    base = None
    for name, size in [("A", count // 2), ("B", count - count // 2)]:
        builder = call("TrType_Setup", module, name, name, 8 * size, 8)
        if base:
            call("TrType_RegisterBase", builder, base)
        call("TrType_Register", builder, TR.TP_DERIVE, TR.DERIVE_INIT | TR.DERIVE_PICKLE)
        for index in range(size):
            call("TrType_RegisterMember", builder, f"{name}{index}", name, 8 * index, 8, TR.KIND_INT64, 0, None)
        base = ready(builder)


def constants(module, count):
    builder = call("TrType_Setup", module, "T", None, 0, 1)
    for index in range(count):
        call("TrType_RegisterConstant", builder, f"a{index}", api.owned(None))
    ready(builder)


def text_bytes(module, count):
    call("TrModule_RegisterDoc", module, "x" * count)


def calls(module, count):
    for _ in range(count):
        call("TrModule_RegisterDoc", module, None)


def bases(module, count):
    builder = call("TrType_Setup", module, "T", None, 0, 1)
    for index in range(count):
        call("TrType_RegisterBase", builder, ready(call("TrType_Setup", module, f"B{index}", None, 0, 1)))
    ready(builder)


def struct_bytes(module, count):
    ready(call("TrType_Setup", module, "T", "S", count, 1))


def alignment(module, count):
    count = 1 << (count - 1).bit_length()
    ready(call("TrType_Setup", module, "T", "S", count, count))


LIMITS = {
    "Bytes in a signature or a member's declaration": signature_bytes,
    "Bytes in a C declaration": declaration_bytes,
    "Brackets inside one another": brackets,
    "Dots in a name": dots,
    "Parameters of a C function": parameters,
    "Overloads of one name": overloads,
    "Items of an enum": enum_items,
    "Members of one class, with those that it inherits": members,
    "Methods, properties and constants of one class": constants,
    "Bytes in a docstring or any other text": text_bytes,
    "Setup, Register and Ready calls of one module": calls,
    "Direct bases of one class": bases,
    "Bytes in a struct": struct_bytes,
    "Alignment of a struct": alignment,
}
PAGE = (ROOT / "docs" / "limits.md").read_text("utf-8").partition("## Registration")[2].partition("\n## ")[0]
STATED = {what: int(limit.replace(",", "")) for what, limit in re.findall(r"(?m)^\| (.+?) \| ([\d,]+) \|", PAGE)}


@pytest.mark.once
@pytest.mark.parametrize("what", sorted(STATED.keys() | LIMITS.keys()))
def test_a_limit_is_as_stated(what):
    limit, setup = STATED[what], LIMITS[what]
    if setup is enum_items:
        with pytest.raises(TypeError, match="not a name"):
            api.module(lambda module: setup(module, limit))
    else:
        api.module(lambda module: setup(module, limit))
    with pytest.raises(TypeError, match=rf"\b{limit}\b") as refusal:
        api.module(lambda module: setup(module, limit + 1))
    assert len(str(refusal.value)) < 1000


@pytest.mark.once
def test_a_module_holds_only_so_many_objects():
    signature = f"(a: {'|'.join(['int', 'str'] * 2000)})"

    def setup(module):
        for index in range(300):
            register(module, f"f{index}{signature}", "TrObject *a")

    with pytest.raises(TypeError, match="more than 1048576 objects"):
        api.module(setup)
    assert "1,048,576 objects" in PAGE


@pytest.mark.parametrize(
    "text", ["a" + ".a" * 8000, "-" * 16000 + "1", "1" + "+1" * 8000, "lambda:" * 500 + "1"], ids=len
)
def test_a_default_as_deep_as_its_length_allows(run_python, text):
    code = f"""
        import sys
        sys.path.insert(0, {str(api.FOLDER)!r})
        import api, scenario
        def setup(module):
            api.call("TrModule_RegisterFunction", module, "f(a={text})", api.function("TrObject *a"), 0, None)
        print(type(scenario.attempt(api.module, setup)).__name__)
    """
    assert run_python(code).stdout.strip() in ("module", "TypeError", "MemoryError")
