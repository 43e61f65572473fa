"""Signatures and argument binding, with `def` as the oracle."""

import inspect
import random
import re

import pytest

from probe import Probe

NAMES = [*"abcdeghijklmnopqrstuvw", "größe", "数", "self", "args"]
COUNTS = [*range(10), 16, 28]
# A few parameters of one C type each have call code of their own, and a `TrCall *` takes the general path.
TYPES = {
    "o": ("TrObject *", "TrObject_Retain"),
    "i": ("int64_t ", "TrObject_FromInt"),
    "d": ("double ", "TrObject_FromFloat"),
}
SHAPES = ["o" * count for count in COUNTS] + ["i", "d", "ii", "id", "do", "iii", "ddd", "oidio"]


def c_name(shape, takes_call):
    return f"{'general' if takes_call else 'echo'}_{shape}"


def echo(shape, takes_call):
    declared = ["TrCall *call"] * takes_call + [f"{TYPES[code][0]}p{index}" for index, code in enumerate(shape)]
    items = "".join(f"{TYPES[code][1]}(p{index}), " for index, code in enumerate(shape))
    body = f"{'(void)call;' * takes_call} return TrObject_NewTuple((TrObject *[]){{{items}NULL}}, {len(shape)});"
    return f"TR_FUNCTION(TrObject *, {c_name(shape, takes_call)}, {', '.join(declared) or 'void'}) {{{body}}}"


ECHOES = [(shape, takes_call) for shape in SHAPES for takes_call in (False, True) if len(shape) + takes_call <= 28]
SOURCE = (
    "\n".join(echo(*each) for each in ECHOES)
    + """
TR_FUNCTION(const char *, presence, TrObject *x) { return !x ? "omitted" : x == TR_NONE ? "None" : "given"; }
TR_FUNCTION(int, keyword_names, int from, int to) { return to - from; }
static int subtract(int a, int b) { return a - b; }
TR_BIND(int, subtract, int, int);
"""
)


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "binding", SOURCE)


def generate_signature(rng, shape):
    names = rng.sample([*NAMES, "x", "y"], len(shape))
    positional = rng.randint(0, len(shape))
    first_default, words = rng.randint(0, positional), []
    for index, (name, code) in enumerate(zip(names, shape, strict=True)):
        can_collect = code == "o" and rng.random() < 0.3
        if index == positional and can_collect:
            words.append(f"*{name}")
        elif index == len(shape) - 1 and index >= positional and can_collect:
            words.append(f"**{name}")
        else:
            has_default = index >= first_default if index < positional else rng.random() < 0.5
            words += ["*"] * (index == positional) + [name + f"={-index}" * has_default]
    if positional and rng.random() < 0.5:
        words.insert(rng.randint(1, positional), "/")
    gap = rng.choice(["", " ", "\n    ", "\r\n\t", "  # a comment, (\n", "  # an old Mac's\r"])
    return f"f({gap}{f',{gap}'.join(words)}{',' * (bool(words) and rng.random() < 0.3)}{gap})", names


def twin(signature, names):
    scope = {}
    exec(f"def {signature}: return ({''.join(f'{name},' for name in names)})", scope)
    return scope["f"]


def outcome(function, /, *args, **keywords):
    try:
        return function(*args, **keywords)
    except TypeError as error:
        return str(error)


def unannotated(function):
    return [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize(("shape", "takes_call"), ECHOES)
def test_generated_calls_bind_as_def_does(probe, shape, takes_call):
    rng, bound = random.Random(f"{shape}{takes_call}"), 0
    for _ in range(10):
        signature, names = generate_signature(rng, shape)
        ours, theirs = probe.function(signature, c_name(shape, takes_call)), twin(signature, names)
        assert unannotated(ours) == unannotated(theirs)
        most = theirs.__code__.co_argcount
        for _ in range(25):
            args = range(100, 100 + rng.choice([most, rng.randint(0, most), rng.randint(0, most + 2)]))
            share = rng.choice([1, 1, 0.5, 0])
            keys = [name for name in names[len(args) :] if rng.random() < share]
            keys += rng.sample([*names, "stray"], rng.random() < 0.2)
            rng.shuffle(keys)
            keywords = {key: 200 + index for index, key in enumerate(keys)}
            expected = outcome(theirs, *args, **keywords)
            assert outcome(ours, *args, **keywords) == expected, (signature, args, keywords)
            bound += isinstance(expected, tuple)
    assert 25 < bound < 250


def test_a_positional_only_name_is_free_for_keywords(probe):
    assert probe.function("f(other=(), /, **kw)", "echo_oo")(other=1) == ((), {"other": 1})


@pytest.mark.parametrize("name", ["echo_oo", "general_oo"])
def test_unusual_keywords(probe, name):
    class Text(str):
        pass

    f = probe.function("f(first, second=2)", name)
    assert f(**{"".join(["fir", "st"]): 1}) == f(**{Text("first"): 1}) == (1, 2)
    with pytest.raises(TypeError, match="unexpected keyword"):
        f(1, **{"\ud800": 1})
    with pytest.raises(TypeError, match="multiple values"):
        f(1, **{Text("first"): 1})


def test_names_are_normalised_as_python_does(probe):
    assert probe.function("f(\N{MICRO SIGN}, \N{LATIN SMALL LIGATURE FI})", "echo_oo")(fi=2, μ=1) == (1, 2)
    with pytest.raises(TypeError, match="as one name"):
        probe.function("f(fi, \N{LATIN SMALL LIGATURE FI})", "echo_oo")


def test_omitted_is_not_none(probe):
    f = probe.function("f(x=...)", "presence")
    assert (f(), f(None), f(x=0)) == ("omitted", "None", "given")
    with pytest.raises(TypeError, match="cannot tell that it was left out"):
        probe.function("f(x=...)", "echo_i")


@pytest.mark.parametrize(
    "default",
    [
        *["-0.0", "1e400", "1_000", "0x1e", "2**70", "1j", "1.", "-  3", "1 if 0 else 2", "float('inf')", "math.pi"],
        *["''", "'a,b)'", '"it\'s"', r"'\n\''", "'''a\nb'''", r"r'\d'", "b'x'", "'é' '#'", "f'{1 + 1}'"],
        *["(1, [2, {3: 4}])", "dict(a=1)", "os.path.sep", "[x * 2 for x in range(2)]", "'a.b'.split('.')"],
    ],
)
def test_defaults_are_python_expressions(probe, default):
    expected = eval(default, {"math": __import__("math"), "os": __import__("os")})
    assert repr(probe.function(f"f(x={default})", "echo_o")()[0]) == repr(expected)


def test_a_default_is_evaluated_once(probe):
    f = probe.function("def f(x=[]) -> tuple:", "echo_o")
    assert f()[0] is f()[0]


def test_extra_arguments_are_checked_one_by_one(probe):
    f = probe.function("f(*numbers: int, **texts: str | None)", "echo_oo")
    assert f(1, 2, a="x", b=None) == ((1, 2), {"a": "x", "b": None})
    assert outcome(f, 1, "2") == "f() argument 'numbers' must be int, not str"
    assert outcome(f, a=1) == "f() argument 'texts' must be str | None, not int"


def test_a_bare_name_takes_the_c_names(probe):
    assert probe.function("f", "echo_id")(p1=2, p0=1) == (1, 2.0)
    assert str(inspect.signature(probe.function("keyword_names"))) == "(arg0: int, /, to: int) -> int"
    assert str(inspect.signature(probe.function("subtract"))) == "(arg0: int, arg1: int, /) -> int"
    assert probe.function("f(left, right)", "subtract")(right=1, left=5) == 4


@pytest.mark.parametrize(
    ("signature", "expected", "position"),
    [
        ("f(a, b", "',' or ')'", "column 7"),
        ("f(é b)", "',' or ')'", "column 5"),
        ("f(a,\n  , b)", "a name", "line 2, column 3"),
        ("f(a=1, b)", "a default", "column 8"),
        ("f(a, a)", "a name that is not yet used", "column 6"),
        ("f(a, class)", "a name that is not a keyword", "column 6"),
        ("f(a, b, *)", "a keyword-only parameter", "column 10"),
        ("f(/, a, b)", "a parameter", "column 3"),
        ("f(**a, b)", "')'", "column 8"),
        ("f(a, b='x)", "this string to be closed", "column 8"),
        ("f(a, b=[1)", "the matching bracket", "column 10"),
        ("f(a, b=)", "an expression", "column 8"),
        ("f(a: 3, b)", "the name of a type", "column 6"),
        ("f(a, b) int", "'->' or the end", "column 9"),
        ("1f(a, b)", "a name", "column 1"),
    ],
)
def test_a_malformed_signature_is_reported_with_its_position(probe, signature, expected, position):
    with pytest.raises(TypeError, match=f"expected {re.escape(expected)}.* at {position} of"):
        probe.module((signature, "echo_oo"))


def test_mangled_signatures_are_accepted_only_if_python_accepts_them(probe):
    rng, accepted = random.Random(4), 0
    tokens = ["a", "b", "c", "*", "**", "/", "=1", ": int", ",", ",", ",", " ", "(", ")", "é", "'"]
    for _ in range(1500):
        signature = f"f({''.join(rng.choices(tokens, k=rng.randint(1, 6)))})"
        try:
            expected = unannotated(twin(signature, []))
        except (SyntaxError, NameError, TypeError):
            with pytest.raises(TypeError):
                probe.module((signature, f"echo_{'o' * (signature.count(',') + 1)}"))
        else:
            ours = probe.function(signature, f"echo_{'o' * len(expected)}")
            assert unannotated(ours) == expected, signature
            accepted += 1
    assert accepted > 100
