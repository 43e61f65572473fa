"""A fact that is missing, wrong or misspelt fails the import, with the line to write."""

import inspect
import random
import re
import subprocess

import pytest

from probe import Probe
from typereg import paths

SOURCE = """
#include <time.h>
typedef struct db db;
typedef struct cursor cursor;
TR_BIND(struct tm *, gmtime, const time_t *seconds);
TR_FUNCTION(db *, connect, void) { return NULL; }
TR_FUNCTION(int, prepare, db *owner, cursor **out, const char **tail) { return (void)owner, (void)out, (void)tail, 0; }
TR_FUNCTION(void, drop, db *it) { (void)it; }
TR_FUNCTION(char *, text, int where) { return (void)where, NULL; }
TR_FUNCTION(void, message, char **out) { (void)out; }
TR_FUNCTION(void, each, db *it, int (*f)(void *, int), void *data) { (void)it, (void)f, (void)data; }
TR_FUNCTION(void, check, int8_t code) { (void)code; }
TR_CALLBACK(int, step, void *, data, int, count);
TR_CALLBACK(int, other, void *, data, double, count);
TR_CALLBACK(int, unsaid, void *, data, int, count);
static void types(TrModule *module) {
    TrType *type = TrType_Setup(module, "Db", TR_HANDLE(db *));
    TrType_RegisterMethod(type, "__del__", TR_DEF(drop), 0, NULL);
    TrType_Ready(&type);
    type = TrType_Setup(module, "Cursor", TR_HANDLE(cursor *));
    TrType_Ready(&type);
    type = TrType_Setup(module, "Time", TR_STRUCT(struct tm));
    TrType_RegisterMember(type, "year", TR_FIELD(struct tm, tm_year), 0, NULL);
    TrType_Ready(&type);
    TrModule_RegisterHelper(module, "narrow", TR_DEF(check));
    TrModule_RegisterCallback(module, "step where failure = 1", TR_DEF(step));
    TrModule_RegisterCallback(module, "other where failure = 1", TR_DEF(other));
    TrModule_RegisterCallback(module, "unsaid", TR_DEF(unsaid));
}
"""
BORROWED = "out is borrowed from owner, tail = NULL"


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "missing_facts", SOURCE)


@pytest.mark.parametrize(
    ("signature", "advice"),
    [
        ("gmtime(seconds: int)", "add `where result is copied`"),
        ("connect", "add `where result is new`"),
        ("connect where result is copied", "a handle cannot be copied"),
        ("connect where result is counted", "no __retain__"),
        ("connect where result is new, result is static", "another fact says who owns it"),
        ("connect where result is shiny", "fact 'result is shiny': typereg knows no such fact"),
        ("connect where it is new", "C has no parameter `it`"),
        ("connect where result is new; 3", "expected ',' or the end at column 15"),
        ("prepare where tail = NULL", "as in `where out is new`"),
        ("prepare where out is borrowed from owner", "add `where tail = NULL`"),
        ("prepare where out is new, tail = NULL", "nothing would free a new 'Cursor'"),
        ("prepare where out is ignored, tail = NULL", "might never be freed"),
        (f"prepare where {BORROWED}, result is a status", 'TrModule_RegisterHelper(module, "check"'),
        (f"prepare where {BORROWED}, result is checked by narrow", "cannot hold `int prepare`"),
        (f"prepare where {BORROWED}, result is new", "not a handle that C gives"),
        ("drop where it is new", "not a place for C to leave"),
        ("text", "add `where result is freed by HELPER`"),
        ("text where result is static, where = 2**40", "it is not a C int32_t"),
        ("text where result is static, where is taken", "`where` is not an argument that is a handle"),
        ("message where out is an output", "add `where out is freed by free`"),
        ("each", "add `where f calls CALLBACK`"),
        ("each where f calls step with data", "write `f is temporary`"),
        ("each where f calls step, data = NULL", "write `f calls step with DATA`"),
        ("each where f calls other with data, f is temporary", "does not have the prototype"),
        ("each where f calls unsaid with data, f is temporary", "add `where failure = 0`"),
        ("each where f calls absent with data, f is temporary", "no callback `absent`"),
    ],
)
def test_the_import_says_what_to_write(probe, signature, advice):
    with pytest.raises(TypeError, match=re.escape(advice)):
        probe.function(signature, re.match(r"\w+", signature)[0], after=["types"])


def test_the_advice_works(probe):
    gmtime = probe.function("gmtime(seconds: int) where result is copied", "gmtime", after=["types"])
    assert [gmtime(0).year, gmtime(10**9).year] == [70, 101]


@pytest.mark.parametrize(
    "signature",
    [
        "where(where=1) -> str | None where result is static",
        "def where(where = 1) -> str | None:\r\n  where\r\n    result  is static,\r\n",
        "where(where=1) -> 'str | None' # where it goes\nwhere return is static # really",
    ],
)
def test_facts_may_be_laid_out_freely_and_where_is_still_a_name(probe, signature):
    function = probe.function(signature, "text")
    assert function() is None and list(inspect.signature(function).parameters) == ["where"]


SUBJECTS = ["result", "self", "module", "failure", "owner", "out", "tail", "it", "f", "data", "where", "seconds"]
PHRASES = """is new|is counted|is static|is copied|is known|is a child of {}|is borrowed from {}|is an output
    |is ignored|is taken|is taken by {}|is kept by {}
    |is kept by {} until {}|is kept by {} until released|is set on {}|is dropped by {}
    |is removed|is cleared|is shared|is unlocked|is temporary|is a status checked by errno|is checked by narrow
    |is checked by step|is freed by free|is freed by narrow|calls step|calls step with {}|calls narrow
    |= NULL|= 1|= 'text'|= Db"""
FUNCTIONS = {
    "gmtime": ["seconds"],
    "connect": [],
    "prepare": ["owner", "out", "tail"],
    "drop": ["it"],
    "text": ["where"],
    "message": ["out"],
    "each": ["it", "f", "data"],
}


@pytest.mark.keeps_memory
def test_random_facts_are_refused_or_give_a_function_that_can_be_inspected(probe):
    chance, phrases, accepted = random.Random(0), PHRASES.split("|"), set()
    for _ in range(3000):
        name = chance.choice(list(FUNCTIONS))
        names = [*FUNCTIONS[name], "result"] * 6 + SUBJECTS
        facts = [
            f"{{}} {it}".format(*chance.choices(names, k=3)) for it in chance.choices(phrases, k=chance.randint(1, 3))
        ]
        try:
            function = probe.function(f"{name} where {', '.join(facts)}", name, after=["types"])
        except TypeError as error:
            assert "; " in str(error)
        else:
            accepted.add(str(inspect.signature(function)))
    assert len(accepted) > 5


@pytest.mark.once
def test_a_struct_by_value_is_one_short_error(tool):
    source = "#include <typereg.h>\ntypedef struct { int x; } Vec;\nTR_FUNCTION(int, f, Vec v) { return v.x; }\n"
    for compiler in "gcc", "clang":
        command = [tool(compiler), "-fsyntax-only", f"-I{paths.INCLUDE}", "-xc", "-"]
        errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
        assert errors.count("error:") == 1 and "typereg_needs_a_pointer_to_this_type" in errors
        assert compiler == "clang" or len(errors.splitlines()) < 12
