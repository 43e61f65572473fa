"""A registration is refused with a TypeError, or can be introspected and used, and C gets what its types say.

The input is `SIGNATURE@DECLARATION@BYTES`. The first byte chooses what it is registered as. The second chooses the
flags, and whether the types that it names are registered before it or after. The others spoil the kinds that a compiler
would give, as a descriptor that is filled in by hand may.
"""

import array
import ast
import ctypes as c
import inspect
import itertools
import pathlib
import re
import struct
import sys
import traceback
import unicodedata
import warnings
import zlib
from contextlib import suppress
from importlib.machinery import ModuleSpec
from typing import Any

import c_api as api
import thunk
from thunk import SIZES, STRUCTS, Declared

import native

FUNCTION, METHOD, SLOTTED_METHOD, CLASS_METHOD, STATIC_METHOD, MEMBER = range(6)
BASES = {
    **{"void": api.VOID, "bool": api.BOOL, "char": api.CHAR, "int": api.INT32, "Handle": api.INT32},
    **{"Mode": api.UINT32, "uint8_t": api.UINT8, "size_t": api.UINT64, "float": api.FLOAT, "double": api.DOUBLE},
    **{"TrObject": api.OBJECT, "TrText": api.TEXT, "TrBytes": api.BYTES},
}
ENUMS = {"Mode": b"Mode", "Colour": None}
CONVERTERS = {"Span": b"tuple[int, int] | None", "Handle": b"int"}
# Each converter keeps a pointer to its name.
C_NAMES = {name: name.encode() for name in CONVERTERS}
REJECTIONS = (TypeError, ValueError, OverflowError)
DEFINITION = api.module_init(b"fuzzed", native.setup, 0, api.ABI_VERSION)

# A declaration with no word to spare, and so no macro.
ITEM = rf" *(const )?({'|'.join([*BASES, *SIZES, 'TrView', 'TrCall'])})\b[ *]*[a-z_]*"
PLAIN = re.compile(rf"{ITEM}\({ITEM}(,{ITEM})*\)")

# The library evaluates defaults and imports dotted names. So that an input can only compute a small value, it may have
# no call, no product and no special name, and nothing more can be imported.
UNSAFE = re.compile(r"[(:=].*[(#]|__|%|<<|[^\s(,*][\s\\]*\*", re.DOTALL)
for module in ("annotationlib", "collections.abc", "copyreg", "linecache", "typing"):
    with suppress(ImportError):
        __import__(module)
sys.meta_path.clear()
warnings.simplefilter("ignore")

current: "Case"


def kind_of(text: str) -> int:
    """Return roughly what a C compiler makes of a declaration."""
    words = re.findall(r"\w+", text)
    base = next((base for word, base in BASES.items() if word in words), api.OTHER)
    stars = text.count("*") - (base == api.OBJECT)
    if base == api.OTHER or stars not in (0, 1):
        return api.OTHER
    return (
        api.CHAR_ARRAY if "char[" in text else base | stars * (api.CONST_POINTER if "const" in words else api.POINTER)
    )


def split(declaration: str) -> list[str]:
    """Return the result with the function's name, then each parameter."""
    head, _, rest = declaration.partition("(")
    return [head, *(piece for piece in rest.split(",") if piece.strip() not in (")", "void)"))]


class Case:
    """A module with one registration from the input, and the types that this names."""

    def __init__(self, signature: bytes, text: bytes, options: bytes) -> None:
        self.signature, self.text = signature, text
        role, choices, *spoilers = options.ljust(3 + api.MAX_PARAMETERS, b"\0")
        self.role, self.is_late = role % 6, bool(choices & 4)
        self.flags = (0, api.RESULT_OWNED, api.RESULT_BORROWED, api.RELEASE_GIL)[choices & 3]
        whole = text.decode(errors="replace")
        halves = [split(half) for half in whole.split(";")]
        # Where brackets may hide a comma, a word anywhere may be any parameter's.
        is_simple = all(re.fullmatch(r'[^()\["]*\([^()\["]*\)', half) for half in whole.split(";"))
        texts = map(" ".join, itertools.zip_longest(*halves, fillvalue="")) if is_simple else itertools.repeat(whole)
        pieces = zip(halves[-1][: 1 + api.MAX_PARAMETERS], spoilers, texts, strict=False)
        self.declaration = [Declared(kind_of(piece) ^ spoiler, words) for piece, spoiler, words in pieces]
        self.module: Any = api.create_module(DEFINITION, ModuleSpec("fuzzed", None), sys.api_version)
        self.call: thunk.Call

    def load(self) -> bool:
        global current
        current = self
        try:
            api.execute_module(self.module, DEFINITION)
        except TypeError as refusal:
            # Or it could be ctypes', about this file.
            assert "fuzzed" in str(refusal)
            return False
        return True

    def register_types(self, module: int) -> None:
        def is_named(*names: str) -> bool:
            return any(name.encode() in self.signature + self.text for name in names)

        for name, struct_name in STRUCTS.items():
            if is_named(name, struct_name) and (name != "Vec" or self.role in (FUNCTION, SLOTTED_METHOD, MEMBER)):
                api.type_ready(c.byref(start_class(module, name, struct_name, SIZES[struct_name])))
        for name in filter(is_named, ENUMS):
            item = api.EnumItem(b"ONE", thunk.ENUM_VALUE)
            api.register_enum(module, name.encode(), ENUMS[name], c.byref(item), 1, 0, None)
        for name in filter(is_named, CONVERTERS):
            functions = thunk.from_python, thunk.to_python, None, C_NAMES[name]
            converter = api.ConverterDef(c.sizeof(api.ConverterDef), *functions)
            api.register_converter(module, CONVERTERS[name], C_NAMES[name], SIZES[name], 4, c.byref(converter))

    def register(self, module: int) -> None:
        result, *parameters = self.declaration
        head = c.sizeof(api.FunctionDef), len(parameters), result.kind, tuple(it.kind for it in parameters)
        function = c.byref(api.FunctionDef(*head, result.size, 1, b"fuzzed.c", self.text, native.thunk))
        if self.role == FUNCTION:
            api.register_function(module, self.signature, function, self.flags, None)
        elif self.role == SLOTTED_METHOD:
            builder = c.c_void_p(api.slot_type_setup(b"fuzzed.Slotted", 0))
            api.slot_type_register(builder, api.PY_TP_MODULE, self.module)
            api.register_typed_method(builder, self.signature, function, self.flags, None)
            api.slot_type_ready(c.byref(builder))
            self.module.Slotted = c.cast(builder, c.py_object).value
            api.decref(builder)
        elif self.role == MEMBER:
            builder, flags = start_class(module, "Record", "Record", 32, 24), api.READONLY if self.flags else 0
            api.type_register(builder, api.TP_DERIVE, api.DERIVE_REPR)
            field = b"Record", 24 - result.size, result.size, result.kind
            api.register_member(builder, self.signature, *field, flags, None)
            api.type_ready(c.byref(builder))
        else:
            builder = start_class(module, "Vec", "Vec", SIZES["Vec"])
            sort = {CLASS_METHOD: api.CLASS_METHOD, STATIC_METHOD: api.STATIC_METHOD}.get(self.role, 0)
            api.register_method(builder, self.signature, function, self.flags | sort, None)
            api.type_ready(c.byref(builder))

    def function(self) -> Any:
        owner = {FUNCTION: "", SLOTTED_METHOD: "Slotted"}.get(self.role, "Vec")
        attributes = vars(getattr(self.module, owner, self.module)).values()
        (function,) = filter(inspect.isfunction, (getattr(it, "__func__", it) for it in attributes))
        return function

    def values(self, place: int) -> list[object]:
        """Return objects of many types. Most differ from those for any other place."""
        number, text = 40 + place, "text" + "+" * place
        values = [number, -number, number << 32, number + 0.5, True, None, (1, 2), [number], {text: 1}]
        values += [text, text + "\0", text.encode(), bytearray(text.encode()), pathlib.Path(text)]
        values += [array.array(code, [number] * 3) for code in "bhiqHIQfd"]
        for name, cls in vars(self.module).items():
            if isinstance(cls, type):
                values.append(cls.ONE if name in ENUMS else cls())
                if name in STRUCTS:
                    values[-1].tag = 1000 + place
        return values


def start_class(module: int, name: str, struct_name: str, size: int, tag_offset: int = 0) -> c.c_void_p:
    builder = c.c_void_p(api.type_setup(module, name.encode(), struct_name.encode(), size, 8))
    api.register_member(builder, b"tag", struct_name.encode(), tag_offset, 8, api.UINT64, 0, None)
    return builder


def on_setup(address: bytes) -> None:
    for step in [current.register_types, current.register][:: -1 if current.is_late else 1]:
        step(*struct.unpack("P", address))


def on_call(addresses: bytes) -> None:
    current.call.run(*struct.unpack("PPP", addresses))


def check_call(case: Case, function: Any, signature: inspect.Signature, style: int) -> bool:
    """Try other objects for whichever argument is rejected, until the thunk runs. Return whether it did.

    The styles are by position, by keyword, and by keyword without those that have a default.
    """
    parameters, choices = signature.parameters.values(), {}
    for place, name in enumerate(signature.parameters):
        values = case.values(place)
        start = zlib.crc32(case.signature + case.text + bytes([place, style])) % len(values)
        choices[name] = values[start:] + values[:start]
    while all(choices.values()):
        given, args, kwargs = [], [], {}
        for it in parameters:
            if it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
                given.append(() if it.kind == it.VAR_POSITIONAL else {})
            elif style == 2 and it.default is not it.empty:
                given.append(it.default)
            else:
                given.append(choices[it.name][-1])
                if it.kind == it.POSITIONAL_ONLY or (it.kind != it.KEYWORD_ONLY and style == 0):
                    args.append(given[-1])
                else:
                    kwargs[it.name] = given[-1]
        call = case.call = thunk.Call(case.declaration, given, case.flags, style == 1)
        try:
            result = function(*args, **kwargs)
        except thunk.NoResultError:
            return True
        except REJECTIONS as error:
            if call.results is None:
                name = re.search(r"\(\) argument '(.*?)'", str(error))
                assert name, "the error names no argument"
                choices[unicodedata.normalize("NFKC", name[1])].pop()
                continue
            # An object need not fit its annotation, nor a number its enum.
            assert re.search("the result of|Mode|Colour", str(error))
            return True
        assert call.results is not None, "the thunk did not run"
        results = result if len(call.results) > 1 else [result]
        for found, meanings in zip(results, call.results or [[None]], strict=True):
            assert thunk.meaning(found) in meanings, f"{found!r} is none of {meanings}"
        return True
    return False


def check_function(case: Case) -> tuple[list[object], bool]:
    """Return what tools see of the function, and whether it could be called."""
    function = case.function()
    signature = inspect.signature(function)
    assert function.__name__ in repr(function) and inspect.getfile(function) == "fuzzed.c"
    assert set(function.__annotations__) <= {*signature.parameters, "return"}
    with suppress(SyntaxError, ValueError):
        written = ast.parse(b"def " + case.signature + b": pass").body[0].args
        names = [*written.posonlyargs, *written.args, written.vararg, *written.kwonlyargs, written.kwarg]
        assert [it.arg for it in names if it] == list(signature.parameters)
    was_called = [check_call(case, function, signature, style) for style in range(3)]
    return [re.sub("0x[0-9a-f]+", "", str(signature)), was_called], any(was_called)


def check_member(case: Case) -> None:
    """What is assigned is rejected or reads back, and the next field stays as it was."""
    (name,) = {it["name"] for it in api.type_describe(case.module.Record)["members"]} - {"tag"}
    record = case.module.Record()
    with suppress(AttributeError):
        getattr(record, name)
    del case.module.Record
    for value in case.values(0):
        try:
            setattr(record, name, value)
        except (*REJECTIONS, AttributeError):
            continue
        found = getattr(record, name)
        assert found == value or found == type(found)(value), f"{value!r} reads back as {found!r}"
        assert record.tag == 0 and name in repr(record)


def is_known_fault(case: Case, error: Exception) -> bool:
    """Whether introspection failed on something that the import ought to refuse, and does not yet."""
    frames = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    # What is inside an annotation's brackets is first evaluated when it is read.
    if "<signature>" in (frames[-1], getattr(error, "filename", None)):
        return b"[" in case.signature
    # A parameter's name in C, such as `9a`, need not be a name in Python.
    words = re.findall(r"[\w\x80-\U0010ffff]+", case.text.decode())
    return isinstance(error, SyntaxError) and not all(word.isidentifier() for word in words)


def check(data: bytes) -> bool:
    signature, text, options = [*data.split(b"@", 2), b"", b""][:3]
    signature, text = signature.partition(b"\0")[0], text.partition(b"\0")[0]
    if UNSAFE.search(unicodedata.normalize("NFKC", signature.decode(errors="replace"))):
        return False
    case = Case(signature, text, options)
    if not case.load():
        return False
    try:
        if case.role == MEMBER:
            check_member(case)
            return True
        seen, was_called = check_function(case)
    except Exception as error:
        if is_known_fault(case, error):
            return False
        raise

    # Attributes, and macros that the expansion shows to be empty, change no type and no name.
    if PLAIN.fullmatch(text.decode(errors="replace")) and b"void)" not in text and len(text) < 1000:
        head, *pieces = re.split("[(,]", text.decode()[:-1])

        def spell(before: str, after: str) -> str:
            return f"{before} {head}({','.join(f'{before} {it} {after}' for it in pieces)})"

        twin = Case(signature, text, options)
        twin.text = (spell("IN", "tail") + ";" + spell("[[a(b)]]", '__attribute__((c(1, ")")))')).encode()
        assert twin.load() and check_function(twin)[0] == seen
    return was_called
