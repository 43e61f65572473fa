"""examples-c/porting, which docs/porting.md and docs/slot-level.md quote."""

import inspect

import pytest

from conftest import EXAMPLES

pytestmark = pytest.mark.once
HEAP_TYPE = 1 << 9


@pytest.mark.parametrize("style", ["static", "registered", "heap"])
def test_each_style_gives_the_class(build, style):
    squares = build("squares", EXAMPLES / "porting" / f"{style}.c").Squares(length=4)
    assert list(squares) == [0, 1, 4, 9]
    squares.clear()
    assert list(squares) == []
    assert bool(type(squares).__flags__ & HEAP_TYPE) == (style == "heap")


def test_a_signature_and_the_slot_lookup(build):
    squares = build("squares", EXAMPLES / "porting" / "heap.c").Squares(2)
    assert str(inspect.signature(squares.longer_than)) == "(other, /)"
    assert squares.longer_than({1: 1})
    assert not squares.longer_than("ab")
    with pytest.raises(TypeError, match="has no len"):
        squares.longer_than(1)
