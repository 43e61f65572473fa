"""Every conversion, there and back, at its edges."""

import array
import ctypes
import decimal
import enum
import fractions
import math
import os
import pickle
import random
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

from probe import RESULT_BORROWED, RESULT_OWNED, Probe

INTEGERS = {"signed char": "b", "unsigned char": "B", "short": "h", "unsigned short": "H", "int": "i", "unsigned": "I"}
INTEGERS |= {"long": "l", "unsigned long": "L", "long long": "q", "unsigned long long": "Q"}
NUMBERS = INTEGERS | {"float": "f", "double": "d", "bool": "?"}
SOURCE = "".join(
    f"""
TR_FUNCTION({c}, echo{ord(code)}, {c} x) {{ return x; }}
TR_FUNCTION(void, through{ord(code)}, const {c} *x, {c} *out) {{ *out = *x; }}
TR_FUNCTION({c}, last{ord(code)}, const {c} *x, size_t count) {{ return count ? x[count - 1] : 0; }}
"""
    for c, code in NUMBERS.items()
)
SOURCE += """
TR_FUNCTION(const char *, string, const char *x) { return x; }
TR_FUNCTION(TrText, text, TrText x) { return x; }
TR_FUNCTION(TrText, counted, const char *x, uint8_t x_len) { return (TrText){x, x_len}; }
TR_FUNCTION(TrBytes, bytes, TrBytes x) { return x; }
TR_FUNCTION(TrBytes, raw, const void *x, size_t size) { return (TrBytes){x, size}; }
TR_FUNCTION(TrObject *, object, TrObject *x) { return TrObject_Retain(x); }
TR_FUNCTION(TrObject *, null, void) { return NULL; }
TR_FUNCTION(int, third, TrBytes a, uint8_t *b, size_t size, int c) { return (int)(a.size + size) + c + !b; }
TR_FUNCTION(char *, duplicate, const char *x) { return strcpy(malloc(strlen(x) + 1), x); }
TR_FUNCTION(TrBytes, zeros, size_t size) { return (TrBytes){calloc(size, 1), size}; }
TR_FUNCTION(void, several, TrText *a, TrObject *x, TrObject **b, bool *c) {
    *a = (TrText){"abc", 2}, *b = TrObject_Retain(x), *c = true;
    if (x == TR_NONE)
        TrErr_Set(TR_EXC_VALUE, "none");
}
TR_FUNCTION(int, maybe, TrCall *call, int x) { return x ? x : TrCall_Return(call, TR_NONE); }
TR_FUNCTION(int, instead, TrCall *call, TrObject *x) { return TrCall_Return(call, x); }
TR_FUNCTION(TrObject *, object_instead, TrCall *call, TrObject *x) { return TrCall_Return(call, x), NULL; }
TR_FUNCTION(int, pair_instead, TrCall *call, TrObject *x, int *out) { return *out = TrCall_Return(call, x); }
TR_FUNCTION(double, corner, const TrView *view) {
    const char *at = view->data;
    for (uint32_t axis = 0; axis < view->dimensions; axis++)
        at += (ptrdiff_t)(view->shape[axis] - 1) * view->strides[axis];
    return strcmp(view->format, "d") == 0 && view->item_size == 8 ? *(const double *)at : -1;
}
TR_FUNCTION(int, draw, const char *text, int font_size) { return (int)strlen(text) * 100 + font_size; }
TR_FUNCTION(size_t, repeat, const char *text, size_t n) { return n + !text; }
TR_FUNCTION(size_t, scan, const char *text, size_t limit) { return limit + !text; }
TR_FUNCTION(size_t, sizes, const char *text, size_t nbytes, const void *data, int n_bytes, const int *base, int nmemb) {
    return nbytes * 100 + (size_t)(n_bytes * 10 + nmemb) + !text + !data + !base;
}
TR_FUNCTION(void, wipe, double *out, size_t nbytes) { memset(out, 0, nbytes); }
TR_FUNCTION(void, clear, double *out, size_t byte_count) { memset(out, 0, byte_count); }
TR_FUNCTION(size_t, sort, void *base, size_t nmemb, size_t size) { return nmemb * size + !base; }
TR_FUNCTION(size_t, write_items, const void *ptr, size_t size, size_t nmemb) { return size * nmemb + !ptr; }
TR_FUNCTION(size_t, write_text, const char *ptr, size_t size, size_t nitems) { return size * nitems + !ptr; }
TR_FUNCTION(size_t, shuffle, uint8_t *base, size_t n, size_t elem_size) { return n * elem_size + !base; }
TR_FUNCTION(size_t, read_some, void *buffer, size_t size, size_t count) { return size * count + !buffer; }
TR_FUNCTION(size_t, sort_some, void *base, size_t num, size_t size) { return num * size + !base; }
TR_FUNCTION(size_t, blocks, const uint8_t *data, size_t block_size) { return block_size + !data; }
TR_FUNCTION(size_t, words, const double *data, size_t byte_count) { return byte_count + !data; }
TR_FUNCTION(size_t, lengths, const uint8_t *key, size_t keyLen, const float *items, int n_items) {
    return keyLen * 10 + (size_t)n_items + !key + !items;
}
TR_FUNCTION(void, fill, double *out, size_t n) { while (n--) out[n] = 1; }

typedef enum { READ = 1, WRITE = 2 } Access;
TR_FUNCTION(Access, permit, Access x, Access *out) { return *out = WRITE, x; }
TR_FUNCTION(int, from_int, int x) { return x; }
static void enums(TrModule *module) {
    TrEnumItem items[] = {{"READ", READ}, {"WRITE", WRITE}, {"ALIAS", READ}};
    TrModule_RegisterEnum(module, "Access", "Access", items, 3, TR_ENUM_BITS, "Bits.");
    TrModule_RegisterEnum(module, "Sign", NULL, (TrEnumItem[]){{"MINUS", -1}, {"HUGE", INT64_MAX}}, 2, 0, NULL);
}

typedef struct { TrObject *held; } Handle;
static bool handle_in(TrObject *object, void *value, void *data) {
    (void)data;
    return TrObject_IsTrue(object) == 1 && (((Handle *)value)->held = TrObject_Retain(object));
}
static TrObject *handle_out(const void *value, void *data) {
    return (void)data, TrObject_Retain(((const Handle *)value)->held);
}
static void handle_release(void *value, void *data) { (void)data, TrObject_Release(((Handle *)value)->held); }
TR_FUNCTION(Handle, hold, const Handle *x, int fail) {
    if (fail)
        TrErr_Set(TR_EXC_VALUE, "failed");
    return (Handle){TrObject_Retain(x ? x->held : TR_NONE)};
}
typedef int64_t Millis;
static bool millis_in(TrObject *object, void *value, void *data) {
    double seconds = -1;
    bool is_read = object == TR_NONE || TrObject_AsFloat(object, &seconds);
    return (void)data, *(Millis *)value = (Millis)(seconds * 1000), is_read;
}
TR_FUNCTION(int64_t, millis, Millis x) { return x; }
TR_FUNCTION(int64_t, millis_at, const Millis *x) { return *x; }
static void converters(TrModule *module) {
    TrConverterDef handle = {sizeof handle, handle_in, handle_out, handle_release, NULL};
    TrModule_RegisterConverter(module, "list[int]", TR_STRUCT(Handle), &handle);
    TrConverterDef millis = {sizeof millis, millis_in, NULL, NULL, NULL};
    TrModule_RegisterConverter(module, "float | None", TR_STRUCT(Millis), &millis);
}

typedef struct { int64_t *value; } Cell;
TR_FUNCTION(void, cell_init, Cell *self, int64_t value) { *(self->value = malloc(sizeof value)) = value; }
TR_FUNCTION(void, cell_del, Cell *self) { free(self->value); }
TR_FUNCTION(int64_t, cell_add, const Cell *self, int64_t more) { return *self->value + more; }
TR_FUNCTION(int64_t, cell_wait, const Cell *self, Millis x) { return (void)self, x; }
TR_FUNCTION(Cell *, same_cell, Cell *x) { return x; }
TR_FUNCTION(int, close_cell, TrCall *call, Cell *x) { return TrObject_Close(TrCall_Object(call, x)) + (int)*x->value; }
TR_FUNCTION(Cell *, stray_cell, TrCall *call) { static Cell stray; return (void)call, &stray; }
static void cell(TrModule *module) {
    TrType *type = TrType_Setup(module, "Cell", TR_STRUCT(Cell));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMethod(type, "__init__", TR_DEF(cell_init), 0, NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(cell_del), 0, NULL);
    TrType_RegisterMethod(type, "add", TR_DEF(cell_add), 0, NULL);
    TrType_RegisterMethod(type, "wait(self, x: float)", TR_DEF(cell_wait), 0, NULL);
    TrType_Ready(&type);
}
"""


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "converting", SOURCE)


@pytest.fixture(scope="module")
def conversions(example):
    return example("conversions")


class Index:
    def __init__(self, compute):
        self.compute = compute

    def __index__(self):
        return self.compute()


def round_trips(probe, code, annotation):
    """Return a function that passes the number by value, and one that passes it in and out through pointers."""
    direct = probe.function("f", f"echo{ord(code)}")
    return (
        [direct]
        if code in "bB"
        else [direct, probe.function(f"f(x: {annotation}) -> {annotation}", f"through{ord(code)}")]
    )


@pytest.mark.parametrize("code", INTEGERS.values())
def test_integers(probe, code):
    rng, limits = random.Random(code), np.iinfo(code)
    values = [sign * 2**bits + step for sign in (1, -1) for bits in range(67) for step in (-1, 0, 1)]
    values += [10**400, *(rng.randint(limits.min, limits.max) for _ in range(50))]
    for f in round_trips(probe, code, "int"):
        for value in values:
            for given in (value, Index(lambda value=value: value)):
                if limits.min <= value <= limits.max:
                    assert repr(f(given)) == repr(value)
                    continue
                with pytest.raises(
                    OverflowError, match=rf"^f\(\) argument 'x' must be between {limits.min} and {limits.max}$"
                ):
                    f(given)
        assert [repr(f(each)) for each in (True, np.dtype(code).type(limits.max))] == ["1", str(limits.max)]
        for wrong in (1.0, "1", None, np.float32(1), decimal.Decimal(1)):
            with pytest.raises(TypeError, match="argument 'x' must be int, not"):
                f(wrong)
        with pytest.raises(ZeroDivisionError):
            f(Index(lambda: 1 // 0))


@pytest.mark.parametrize("code", "fd")
def test_reals(probe, code):
    rng = random.Random(code)
    values = [
        0.0,
        -0.0,
        5e-324,
        1e-45,
        0.1,
        3.4028235e38,
        3.4028235677973366e38,
        sys.float_info.max,
        math.inf,
        math.nan,
    ]
    values += [struct.unpack(each, rng.randbytes(struct.calcsize(each)))[0] for each in "fd" * 100]
    values += [True, 2**53 + 1, -(2**200), 10**400, fractions.Fraction(1, 3), decimal.Decimal("0.1"), Index(lambda: 3)]
    values += [np.float16(0.1), np.float32(0.1), np.float64(0.1), np.int64(3)]
    for f in round_trips(probe, code, "float"):
        for value in values:
            try:
                (expected,) = struct.unpack(f"={code}", struct.pack(f"={code}", float(value)))
            except OverflowError:
                with pytest.raises(OverflowError, match="argument 'x' is too large for a C"):
                    f(value)
            else:
                assert repr(f(value)) == repr(expected)
        for wrong in ("1", None, 1j, b"1"):
            with pytest.raises(TypeError, match="must be float"):
                f(wrong)


def test_bools(probe):
    for f in [*round_trips(probe, "?", "bool"), probe.function("f(x: bool) -> bool", "from_int")]:
        assert [repr(f(each)) for each in (True, False, np.True_, np.False_)] == ["True", "False"] * 2
        for wrong in (1, 0.0, "false", None, []):
            with pytest.raises(TypeError, match="must be bool"):
                f(wrong)
    assert probe.function("f(x) -> bool", "from_int")(256) is True


@pytest.mark.parametrize("name", ["string", "text", "counted"])
def test_text(probe, name):
    class Text(str):
        pass

    f, rng = probe.function("f", name), random.Random(name)
    alphabet = "a\x7f\x80é\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff\r\n"
    for value in ["", Text("é"), np.str_("a"), *("".join(rng.choices(alphabet, k=length)) for length in range(60))]:
        # The second call finds the UTF-8 cached.
        assert f(value) == f(value) == value
    with pytest.raises(UnicodeEncodeError):
        f("\ud800")
    with pytest.raises(TypeError, match="must be str, not bytes"):
        f(b"a")
    if name == "string":
        with pytest.raises(ValueError, match="argument 'x' must not contain a NUL"):
            f("a\0b")
    else:
        assert f("a\0b\0") == "a\0b\0"


def test_a_nul_is_found_wherever_it_is(probe):
    f = probe.function("f", "string")
    for length in range(40):
        for place in range(length):
            with pytest.raises(ValueError, match="NUL"):
                f("\1" * place + "\0" + "\1" * (length - place - 1))


def test_a_length_must_fit_its_type(probe):
    f = probe.function("f", "counted")
    assert f("a" * 255) == "a" * 255
    with pytest.raises(OverflowError, match="argument 'x'"):
        f("é" * 128)


def test_a_length_is_named_after_its_own_pointer(probe):
    assert probe.function("draw")("abc", 12) == 312
    assert probe.function("lengths")(b"abc", array.array("f", [0, 0])) == 32
    assert probe.function("sizes")("é", array.array("i", [0]), array.array("i", [0] * 3)) == 243
    for name in ("blocks", "words", "wipe", "sort"):
        with pytest.raises(TypeError, match="follow it with a length named"):
            probe.function(name)


def test_after_text_a_signature_says_what_a_count_is(probe):
    assert probe.function("f(text)", "repeat")("abc") == 3
    assert probe.function("f(text, n)", "repeat")("abc", 9) == 9
    for name in ("repeat", "scan"):
        with pytest.raises(TypeError, match=r"may or may not be the length of `const char \*text`"):
            probe.function(name)
    with pytest.raises(TypeError, match="an argument only by its C name"):
        probe.function("f(text, times)", "repeat")


@pytest.mark.parametrize(
    ("signature", "name"),
    [
        ("f(n) -> float", "fill"),
        ("f(nbytes) -> float", "wipe"),
        ("f(byte_count) -> float", "clear"),
        ("f(data: float, byte_count)", "words"),
        ("f(x: float, count)", f"last{ord('d')}"),
        ("f(x: Buffer, count)", f"last{ord('d')}"),
    ],
)
def test_python_never_chooses_how_far_c_reads_or_writes(probe, signature, name):
    with pytest.raises(TypeError, match="double \\*"):
        probe.function(signature, name)


def test_nor_a_number_that_multiplies_a_length(probe):
    for name, factor in [("write_items", "nmemb"), ("write_text", "nitems"), ("shuffle", "elem_size")]:
        for signature in ("f", f"f(data, {factor})", "f(data, times)"):
            with pytest.raises(TypeError, match=f"`size_t {factor}` multiplies the length"):
                probe.function(signature, name)
    for name, factor in [("read_some", "count"), ("sort_some", "size")]:
        for signature in ("f", "f(data, times)"):
            with pytest.raises(TypeError, match=f"`size_t {factor}` may or may not multiply the length"):
                probe.function(signature, name)
        assert probe.function(f"f(data, {factor})", name)(bytearray(3), 5) == 15


def test_terminated_bytes(probe):
    f = probe.function("f(x: bytes) -> bytes", "string")
    assert f(bytes(range(1, 256))) == bytes(range(1, 256))
    with pytest.raises(ValueError, match="NUL"):
        f(b"a\0")
    with pytest.raises(UnicodeDecodeError):
        probe.function("f(x: bytes) -> str", "string")(b"\xff")


@pytest.mark.parametrize("name", ["bytes", "raw"])
def test_untyped_buffers(probe, name):
    f, grid = probe.function("f", name), np.arange(6.0).reshape(2, 3)
    values = [b"", bytearray(), bytes(range(256)), memoryview(b"abc")[1:], array.array("i", [1]), grid, np.empty(0)]
    for value in [*values, (ctypes.c_short * 2)(1, 2), np.zeros(2, [("O", "i4")])]:
        assert f(value) == bytes(memoryview(value))
    for scattered in (grid.T, memoryview(b"abcd")[::2]):
        with pytest.raises(ValueError, match="argument 'x' must be contiguous"):
            f(scattered)
    for references in (np.array([None]), np.zeros(1, [("a", "i8"), ("b", "O")]), (ctypes.py_object * 1)(1)):
        with pytest.raises(TypeError, match="not of objects"):
            f(references)


@pytest.mark.parametrize("code", [code for code in NUMBERS.values() if code != "B"])
def test_typed_buffers_take_only_their_own_items(probe, code):
    f = probe.function("f", f"last{ord(code)}")
    assert f(np.empty(0, code)) == 0
    for other in [*NUMBERS.values(), "e", "F", ">i4", ">f8"]:
        values = np.array([[0, 0], [0, 1]], other)
        if values.dtype == np.dtype(code):
            assert f(values) == f(memoryview(values)) == f(np.ctypeslib.as_ctypes(values)) == 1
        else:
            with pytest.raises(TypeError, match=r"must be a buffer of \w+, not of format '"):
                f(values)


def test_buffers_are_written_in_place(conversions):
    for pixels in (bytearray(b"\0\xf0"), np.array([0, 0xF0], np.uint8), memoryview(bytearray(b"\0\xf0"))):
        conversions.invert(pixels)
        assert bytes(pixels) == b"\xff\x0f"
    for frozen in (b"ab", np.frombuffer(b"ab", np.uint8)):
        with pytest.raises(TypeError, match="argument 'pixels' must be a writable buffer"):
            conversions.invert(frozen)
    assert conversions.total(array.array("d", [1, 2.5])) == 3.5
    with pytest.raises(ValueError, match="aligned"):
        conversions.total(memoryview(bytearray(9))[1:].cast("d"))


def test_views_have_a_shape_and_strides(probe, conversions):
    corner, cube = probe.function("corner"), np.arange(24.0).reshape(2, 3, 4)
    for view in (cube, cube.T, cube[::-1, 1:, ::3], np.array(7.0)):
        assert corner(view) == view.flat[-1]
    assert conversions.rows(cube.T) == 4
    with pytest.raises(ValueError, match="at most 8 dimensions"):
        corner(np.zeros([1] * 9))


def test_buffers_are_released_when_a_later_argument_fails(probe):
    f, first, second = probe.function("third"), bytearray(1), bytearray(2)
    assert f(first, second, 4) == 7
    with pytest.raises(TypeError):
        f(first, second, "4")
    first.clear(), second.clear()
    with pytest.raises(BufferError):
        f(first, second, Index(lambda: second.extend(bytes(999))))


def test_an_argument_that_changes_self_leaves_no_stale_pointer(probe):
    cell = probe.module("cell", "converters").Cell(1)
    assert cell.add(Index(lambda: cell.__init__(10) or 5)) == 15
    with pytest.raises(ValueError, match="closed"):
        cell.add(Index(lambda: cell.close() or 5))


def test_paths(probe, conversions, tmp_path):
    f = probe.function("f(x: os.PathLike) -> Path", "string")
    for path in ("a b/é", os.fsdecode(b"\xff")):
        assert f(path) == f(os.fsencode(path)) == f(Path(path)) == Path(path)
    with pytest.raises(ValueError, match="NUL"):
        f("a\0")
    with pytest.raises(TypeError, match=r"must be str \| bytes \| os.PathLike, not int"):
        f(3)
    file = tmp_path / os.fsdecode(b"a \xff")
    file.touch()
    conversions.delete(file)
    with pytest.raises(FileNotFoundError) as caught:
        conversions.delete(file)
    assert (caught.value.filename, caught.value.strerror) == (str(file), os.strerror(caught.value.errno))


@pytest.mark.parametrize("spelling", ["{} | None", "None|{}", "Optional[{}]", "typing.Union[{}, None]", "'{} | None'"])
def test_none_is_null(probe, spelling):
    for name, value in [("string", "a"), ("text", ""), ("counted", ""), ("bytes", b""), ("raw", b""), ("object", 1)]:
        annotation = spelling.format(type(value).__name__)
        f = probe.function(f"f(x: {annotation} = None) -> {annotation}", name)
        assert (f(), f(None), f(value)) == (None, None, value)


def test_structs_by_pointer(probe):
    m = probe.module(("same(x: Cell | None) -> Cell | None", "same_cell"), "stray_cell", "cell", "converters")
    for cell in (m.Cell(1), type("Derived", (m.Cell,), {})(1), None):
        assert m.same(cell) is cell
    with pytest.raises(SystemError, match="not one of its arguments"):
        m.stray_cell()


def test_c_closes_the_object_around_a_struct_once_its_call_is_over(probe):
    m = probe.module("close_cell", "cell", "converters")
    cell = m.Cell(7)
    assert (m.close_cell(cell), cell.closed) == (7, True)


def test_optional_numbers(probe, conversions):
    assert (conversions.cap(5), conversions.cap(5, None), conversions.cap(5, limit=0)) == (5, 5, 0)
    f = probe.function("f(x) -> int | None", "maybe")
    assert (f(0), f(1)) == (None, 1)
    for signature in ("f(x: int | None)", "f(x) -> int | None", "f(x=None)"):
        with pytest.raises(TypeError, match="None"):
            probe.function(signature, "from_int")


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        ("list[int]", ["only the outside is checked"], ()),
        ("typing.List[int]", [], ()),
        ("int | str", "a", 1.0),
        ("Sequence[int]", range(1), {1}),
        ("collections.abc.Mapping", {}, []),
        ("Callable[[int], str]", len, 1),
        ("decimal.Decimal", decimal.Decimal(1), 1),
        ("numpy.ndarray", np.zeros(1), [0]),
        ("Literal['r', 1]", 1, True),
        ("Annotated[str, 'a, b']", "", b""),
        ("SupportsIndex", np.int8(1), 1.0),
        ("type[int]", int, 1),
    ],
)
def test_objects_are_checked_both_ways(probe, annotation, good, bad):
    for signature, subject in [(f"f(x: {annotation})", "argument 'x'"), (f"f(x) -> {annotation}", "the result")]:
        f = probe.function(signature, "object")
        assert f(good) is good
        with pytest.raises(TypeError, match=subject):
            f(bad)


@pytest.mark.parametrize(
    ("annotation", "name", "good", "bad"),
    [
        ("int", "instead", 2**100, None),
        ("int | None", "instead", None, 1.5),
        ("bool", "instead", True, 1),
        ("list[int]", "object_instead", [], None),
        ("tuple[int, int]", "pair_instead", (1, 2), 1),
    ],
)
def test_what_is_returned_instead_is_checked(probe, annotation, name, good, bad):
    f = probe.function(f"f(x) -> {annotation}", name)
    assert (f(good), f(NotImplemented)) == (good, NotImplemented)
    with pytest.raises(TypeError, match=rf"^the result of f\(\) must be {re.escape(annotation)}, not"):
        f(bad)


def test_an_annotation_that_would_go_unchecked_is_refused(probe):
    for signature, name in [("f(x: Literal[1])", "from_int"), ("f(x: Literal['r'])", "string")]:
        with pytest.raises(TypeError, match="does not fit the C type"):
            probe.function(signature, name)


def test_a_false_class_does_not_pass_for_a_real_one(probe):
    class Impostor:
        __class__ = list

    with pytest.raises(TypeError, match="must be list"):
        probe.function("f(x: list)", "object")(Impostor())


def test_null_results(probe):
    assert probe.function("f() -> int | None", "null")() is None
    with pytest.raises(SystemError, match=r"the result of f\(\) is NULL"):
        probe.function("f", "null")()


def test_allocated_results(probe, conversions):
    assert conversions.greet() + conversions.greet("Zoë") == "Hello, world!Hello, Zoë!"
    assert probe.function("duplicate", flags=RESULT_OWNED)("é") == "é"
    assert probe.function("string", flags=RESULT_BORROWED)("é") == "é"
    with pytest.raises(TypeError, match="does not say who frees its result"):
        probe.function("duplicate")
    with pytest.raises(TypeError, match="returns no text or bytes"):
        probe.function("from_int", flags=RESULT_OWNED)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_owned_results_are_freed(probe):
    def address_space():
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")

    zeros, before = probe.function("zeros", flags=RESULT_OWNED), address_space()
    assert all(len(zeros(2**18)) == 2**18 for _ in range(400))
    assert address_space() - before < 2**25


def test_outputs(probe, conversions):
    assert conversions.divide(2**64 - 1, 10) == divmod(2**64 - 1, 10)
    with pytest.raises(ZeroDivisionError):
        conversions.divide(1, 0)
    f, value = probe.function("f(x) -> tuple[str, list, bool]", "several"), []
    before = sys.getrefcount(value)
    assert f(value) == ("ab", value, True)
    assert sys.getrefcount(value) == before
    with pytest.raises(ValueError, match="none"):
        f(None)
    for result in ("", "-> tuple[str, list]", "-> tuple[str, list, bool] | None", "-> tuple[str, list, bool | None]"):
        with pytest.raises(TypeError, match=r"`(TrText \*a|bool \*c)`"):
            probe.function(f"f(x) {result}", "several")


def test_enums(probe, conversions):
    heading = conversions.Heading
    assert issubclass(heading, enum.IntEnum) and heading.__doc__ == "A point of the compass."
    assert conversions.turn_right(heading.WEST) is pickle.loads(pickle.dumps(heading.NORTH)) is heading.NORTH
    with pytest.raises(TypeError, match="must be Heading, not int"):
        conversions.turn_right(0)

    m = probe.module(
        ("both(x) -> tuple[Access, Access]", "permit"),
        ("sign(x) -> Sign", "from_int"),
        ("number(x: Sign)", "from_int"),
        "enums",
    )
    assert issubclass(m.Access, enum.IntFlag) and m.Access.ALIAS is m.Access.READ
    assert repr(m.both(m.Access(3))) == repr((m.Access.READ | m.Access.WRITE, m.Access.WRITE))
    assert m.sign(-1) is m.Sign.MINUS and m.number(m.Sign.MINUS) == -1
    for error, call in [
        (ValueError, lambda: m.sign(5)),
        (OverflowError, lambda: m.number(m.Sign.HUGE)),
        (TypeError, lambda: m.number(m.Access.READ)),
    ]:
        with pytest.raises(error):
            call()


def test_a_converter_releases_what_it_holds(probe):
    f, value = probe.function("hold", after=["converters"]), [1]
    before = sys.getrefcount(value)
    assert f(value, 0) is value
    with pytest.raises(ValueError, match="failed"):
        f(value, 1)
    with pytest.raises(TypeError, match="'fail'"):
        f(value, "1")
    assert sys.getrefcount(value) == before
    with pytest.raises(TypeError, match=r"argument 'x' must be list\[int\], not list"):
        f([], 0)
    with pytest.raises(ValueError, match="ambiguous"):
        f(np.zeros(2), 0)
    assert probe.function("f(x: list[ int ] | None, fail=0)", "hold", after=["converters"])(None) is None


@pytest.mark.parametrize("name", ["millis", "millis_at"])
@pytest.mark.parametrize("signature", ["f", "f(x: float | None)"])
def test_a_converter_of_a_number_that_admits_none(probe, signature, name):
    f = probe.function(signature, name, after=["converters"])
    assert (f(1.5), f(None)) == (1500, -1000)


def test_a_converter_may_come_after_the_class_that_uses_it(probe):
    assert probe.module("cell", "converters").Cell(0).wait(2) == 2000
