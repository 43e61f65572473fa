"""Random functions, called in each way that has a path of its own. C says what it got, and Python what it should."""

import itertools
import random
import sys
from dataclasses import dataclass

import pytest

from probe import RELEASE_GIL

STRUCTS = {"Plain": "0", "Pinned": "0", "Locked": "TR_TYPE_LOCK", "Mixin": "TR_TYPE_MIXIN"}
PRELUDE = """
#include <typereg.h>
static char seen[2000];
#define SEE(...) snprintf(seen + strlen(seen), sizeof seen - strlen(seen), __VA_ARGS__)
TR_FUNCTION(TrObject *, take_seen, void) { TrObject *text = TrObject_FromString(seen); return *seen = 0, text; }
typedef enum { LOW = -1, HIGH = 1 << 30 } Level;
static const TrEnumItem levels[] = {{"LOW", LOW}, {"HIGH", HIGH}};
static bool fails;
TR_FUNCTION(void, set_fails, bool value) { fails = value; }
static void end(void) { if (fails) TrErr_Set(TR_EXC_KEY, NULL); }
""" + "".join(f"typedef struct {{ int n; }} {name};\n" for name in STRUCTS)


@dataclass
class Sort:
    """A parameter or a result, with `@` for its name in C. `values` are Python's text for each, and what C prints."""

    c: str
    see: str
    values: dict
    annotation: str = ""


def numbers(c, *values):
    shown = {repr(each): f"{float(each):.17g}" for each in values}
    return Sort(f"{c} @", '"%.17g", (double)@', shown)


def struct(name, nullable):
    values = {f"{name}{generation}({3 + generation})": str(3 + generation) for generation in range(3)}
    return Sort(
        f"const {name} *@",
        '"%d", @ ? @->n : -1',
        ({"None": "-1"} if nullable else {}) | values,
        name + " | None" * nullable,
    )


TEXTS = {repr(text): text for text in ["", "a", "sixteen letters.", "seventeen letters", "é"]}
BYTES = {"b''": "", "b'abc'": "abc", "bytearray(b'abc')": "abc"}
COMMON = [numbers("int64_t", 1, -(2**30), 2**60, True), numbers("double", 1.5, 2, 2**70), struct("Plain", False)]
SORTS = [
    *COMMON,
    numbers("uint8_t", 0, 255),
    numbers("uint64_t", 0, 2**63),
    numbers("float", 0.5, 3),
    numbers("bool", True, False),
    Sort("int32_t @", '"%d", (int)@', {"4": "4", "Level.HIGH": str(2**30), "Odd(-6)": "-6"}),
    Sort("Level @", '"%d", (int)@', {"Level.LOW": "-1", "Level.HIGH": str(2**30)}),
    Sort("const char *@", '"%s", @', TEXTS),
    Sort("const char *@", '"%s", @ ? @ : "NULL"', {"None": "NULL"} | TEXTS, "str | None"),
    Sort("TrText @", '"%.*s", (int)@.size, @.data', TEXTS),
    Sort("const char *@, size_t @_size", '"%.*s", (int)@_size, @ ? @ : ""', {"None": ""} | TEXTS, "str | None"),
    Sort("TrBytes @", '"%.*s", (int)@.size, @.data ? (const char *)@.data : ""', BYTES | {"None": ""}, "Buffer | None"),
    Sort("const void *@, size_t @_size", '"%.*s", (int)@_size, (const char *)@', BYTES),
    Sort("const double *@", '"%g", @ ? *@ : -1', {"None": "-1", "2.5": "2.5"}, "float | None"),
    *(struct(name, nullable) for name in STRUCTS for nullable in (False, True)),
]
# Each C type, what is returned, and the repr of what Python gets.
RESULTS = [("void", "", "None"), ("double", "2.5", "2.5"), ("float", "0.5f", "0.5"), ("bool", "true", "True")]
RESULTS += [("int64_t", "-7000", "-7000"), ("int32_t", "7000", "7000"), ("uint64_t", "UINT64_MAX", str(2**64 - 1))]
RESULTS += [("int8_t", "-5", "-5"), ("const char *", '"text"', "'text'"), ("TrObject *", "TrObject_FromInt(9)", "9")]
RESULTS += [("uint32_t", "UINT32_MAX", str(2**32 - 1)), ("Level", "LOW", "<Level.LOW: -1>")]
RESULTS += [(name, f"({name}){{8}}", f"{name}(n=8)") for name in ("Plain", "Pinned")]


class Function:
    def __init__(self, number):
        rng = random.Random(number)
        self.name, self.result = f"f{number}", rng.choice(RESULTS)
        count = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5, 8, 9])
        self.sorts = rng.choices(rng.choice([COMMON, SORTS]), k=count)
        self.owner = rng.choice([None, None, *STRUCTS]) if count else None
        if self.owner:
            self.sorts[0] = struct(self.owner, False)
        first = bool(self.owner)
        self.required, self.positional = (rng.choice([count, rng.randint(first, count)]) for _ in range(2))
        self.takes_call = rng.random() < 0.2
        may_detach = not any(sort.annotation.startswith(("Plain", "Pinned", "Mixin")) for sort in self.sorts)
        self.flags = RELEASE_GIL * (may_detach and rng.random() < 0.2)
        self.names = ["self"] * first + [f"p{index}" for index in range(first, count)]

    def default(self, index):
        """Its text, and what C prints. The module has only the first generation of each class."""
        text, shown = next(iter(self.sorts[index].values.items()))
        return text.replace("0(", "("), shown

    def source(self):
        named = list(zip(self.names, self.sorts, strict=True))
        parameters = ["TrCall *call"] * self.takes_call + [sort.c.replace("@", name) for name, sort in named]
        body = "(void)call; " * self.takes_call + "".join(
            f'SEE({it.see.replace("@", n)}), SEE(";"); ' for n, it in named
        )
        c, returned, _ = self.result
        return (
            f"TR_FUNCTION({c}, {self.name}, {', '.join(parameters) or 'void'}) {{ {body}end(); return {returned}; }}\n"
        )

    def registration(self):
        words = []
        for index, (name, sort) in enumerate(zip(self.names, self.sorts, strict=True)):
            annotation = f": {sort.annotation}" if sort.annotation and name != "self" else ""
            words += ["*"] * (index == self.positional)
            words += [name + annotation + (f" = {self.default(index)[0]}" if index >= self.required else "")]
        target = f"TrType_RegisterMethod({self.owner}_" if self.owner else "TrModule_RegisterFunction(module"
        return f'{target}, "{self.name}({", ".join(words)})", TR_DEF({self.name}), {self.flags}, NULL);\n'


FUNCTIONS = list(map(Function, range(240)))


def module_source():
    setup = "".join(
        f"""TrType *{name}_ = TrType_Setup(module, "{name}", TR_STRUCT({name}));
        TrType_Register({name}_, TR_TP_FLAGS, {flags});
        TrType_Register({name}_, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR);
        TrType_RegisterMember({name}_, "n", TR_FIELD({name}, n), 0, NULL);
        """
        for name, flags in STRUCTS.items()
    )
    setup += 'TrType_RegisterMethod(Pinned_, "__del__", TR_DEF(destroy), 0, NULL);'
    setup += "".join(
        f'TrModule_RegisterFunction(module, "{n}", TR_DEF({n}), 0, NULL);' for n in ("take_seen", "set_fails")
    )
    setup += 'TrModule_RegisterEnum(module, "Level", "Level", levels, TR_COUNT(levels), 0, NULL);'
    setup += "".join(each.registration() for each in FUNCTIONS)
    setup += "".join(f"TrType_Ready(&{name}_);" for name in STRUCTS)
    return f"""{PRELUDE}{"".join(each.source() for each in FUNCTIONS)}
        TR_FUNCTION(void, destroy, Pinned *self) {{ (void)self; }}
        static int setup(TrModule *module) {{ {setup} return 0; }}
        TR_MODULE(paths, setup, TR_MODULE_THREAD_SAFE)
    """


@pytest.fixture(scope="module")
def module(build):
    return build("paths", module_source())


@pytest.fixture(scope="module")
def values(module):
    """Each value by its text. Each generation of subclasses is recognised in another way."""
    # As in `operator.index`, an int is not asked for its value.
    classes = {"Level": module.Level, "Odd": type("Odd", (int,), {"__index__": lambda self: 0})}
    for name in STRUCTS:
        classes[f"{name}0"] = getattr(module, name)
        for generation in (1, 2):
            classes[f"{name}{generation}"] = type(name, (classes[f"{name}{generation - 1}"],), {})
    return {text: eval(text, classes) for sort in SORTS for text in sort.values}


def calls(function, rng):
    """Yield how many arguments go by position, and which go by keyword, in what order."""
    for _ in range(12):
        by_position = rng.choice([function.positional, rng.randint(0, function.positional)])
        rest = range(by_position, len(function.sorts))
        named = [index for index in rest if index < function.required or rng.random() < 0.5]
        yield by_position, rng.choice([named, named, rng.sample(named, len(named))])


@pytest.mark.parametrize("group", range(8))
def test_c_gets_what_python_gave(module, values, group):
    rng = random.Random(group)
    for function in FUNCTIONS[group::8]:
        callee = getattr(getattr(module, function.owner) if function.owner else module, function.name)
        for (by_position, named), ending in zip(calls(function, rng), itertools.cycle("rrkt")):
            given = {index: rng.choice(list(function.sorts[index].values)) for index in [*range(by_position), *named]}
            shown = [
                sort.values[given[at]] if at in given else function.default(at)[1]
                for at, sort in enumerate(function.sorts)
            ]
            arguments, expected = {at: values[text] for at, text in given.items()}, function.result[2]
            if ending == "k":
                expected = KeyError
            elif ending == "t" and given:
                wrong = rng.choice(list(given))
                arguments[wrong] = rng.choice([object(), None]) if "None" not in function.sorts[wrong].values else 1j
                expected, shown = TypeError, []
            module.set_fails(ending == "k")
            keywords = {sys.intern(function.names[at]): arguments[at] for at in named}
            try:
                result = repr(callee(*map(arguments.get, range(by_position)), **keywords))
            except (KeyError, TypeError) as error:
                result = type(error)
            assert (result, module.take_seen().split(";")[:-1]) == (expected, shown), (function.registration(), given)
    # This is refused while a call has a claim.
    for generation in range(3):
        values[f"Pinned{generation}({3 + generation})"].__init__(3 + generation)
