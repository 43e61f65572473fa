"""python/builder/header.py reads C, however it is laid out."""

import sys

import pytest

from conftest import ROOT

sys.path.append(str(ROOT / "python"))
from builder import header, reference

pytestmark = pytest.mark.once

AWKWARD = r"""
#include <nowhere.h>
#define TR_SIZE /* void TrInComment(void); */ (1 \
    << 2)
#define TR_TWICE (uint32_t)(TR_SIZE * 2)
#define TR_TEXT "/* 1"
#define TR_REAL 1.5
#define TR_CALL other(1)
#define TR_OF(x) 1
#ifdef __cplusplus
void TrOnlyCpp(int &x);
#endif
/* A pair; of {two}. */
typedef struct TrPair {
    int32_t a, *b; // int c;
    const char *const names[TR_SIZE][2];
    void (*visit)(void (*each)(int item, int *more), void *data);
} TrPair;

typedef double _Complex (*TrRow)[3];
const TrPair*
  TrFirst(TrPair const*const*pairs,
          int(*test)(TrPair*pair,int at));void TrSecond(void);
/* Twice. */
static inline int TrDouble(int x) {
    return TrOther(x, 2);
}
"""


@pytest.fixture(scope="module")
def awkward():
    return header.Header(AWKWARD)


def test_exports(awkward):
    first, second = awkward.exports()
    assert (first.name, first.result) == ("TrFirst", "const TrPair *")
    assert first.parameters == {"pairs": "const TrPair *const *", "test": "int (*)(TrPair *, int)"}
    assert first.declare("f") == "const TrPair *f(const TrPair *const *pairs, int (*test)(TrPair *pair, int at))"
    assert (second.declare(second.name), second.parameters) == ("void TrSecond(void)", {})


def test_types(awkward):
    assert awkward.aliases() == {"TrRow": "double _Complex (*)[3]"}
    fields = {"a": "int32_t", "b": "int32_t *", "names": "const char *const [TR_SIZE][2]"}
    assert awkward.structs() == {"TrPair": fields | {"visit": "void (*)(void (*)(int, int *), void *)"}}


def test_constants(awkward):
    assert header.constants(awkward.macros) == ["TR_SIZE", "TR_TWICE"]


def test_the_reference_quotes_each_item_with_its_comment(awkward):
    items = {item.name: (item.code, item.doc) for item in reference.items(awkward)}
    assert items["TrPair"] == (AWKWARD[AWKWARD.index("typedef") : AWKWARD.index("\n\n")], "A pair; of {two}.")
    assert items["TrRow"] == ("typedef double _Complex (*TrRow)[3];", "")
    assert items["TrDouble"] == ("int TrDouble(int x)", "Twice.")


def test_what_is_not_c_is_refused_with_its_line():
    with pytest.raises(SystemExit, match=r"cannot parse broken\.h:3:"):
        header.Header("/* One,\n * two. */\nvoid TrBroken(Unknown *x);\n", "broken.h")
