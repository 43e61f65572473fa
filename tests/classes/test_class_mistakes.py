"""Classes that Ready refuses, each with the cause and the remedy."""

from pathlib import Path

import pytest

MISTAKES = {
    "two lines": ["'A' and 'B' both carry data", "TR_TYPE_MIXIN"],
    "one mixin": ["'A' and 'B' both carry data", "TR_TYPE_MIXIN"],
    "conflict": ["X puts A before B", "Y puts B before A"],
    "order": ["X puts X before A", "X, A"],
    "repeated": ["A", "once"],
    "slots": ["'Slotted'", "__slots__"],
    "two builtins": ["'list' and 'dict'", "member"],
    "data and list": ["'A' and 'list'", "member"],
    "mixin on builtin": ["cannot extend 'list'", "TR_TYPE_MIXIN"],
    "variable size": ["'tuple' vary in size"],
    "final": ["'A' is final", "TR_TYPE_FINAL"],
    "shadow": ["member 'a'", "base 'A'"],
    "skipped": ["constructor of 'A'", "TrCall_Next"],
    "late": ["member 'b'", "TR_KEYWORD_ONLY"],
    "gap": ["offset 8", "TR_PRIVATE"],
    "later gap": ["no member of 'B'"],
    "pointer": ["member 'text'", "__reduce__"],
    "resource": ["'A' has a destructor", "__reduce__"],
    "set": ["base 'set'", "__reduce__"],
    "mutable default": ["member 'item'", "mutable list"],
    "close": ["TR_DERIVE_CLOSE", "__del__"],
    "traverse": ["__traverse__", "__del__"],
    "new": ["__new__", "__init__"],
    "cython": ["__dealloc__", "__del__"],
    "dotted": ["leave the module's name out"],
    "clash": ["method 'a'", "already has"],
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake(build, monkeypatch, mistake):
    monkeypatch.setenv("MISTAKE", mistake)
    with pytest.raises(TypeError) as caught:
        build("class_mistakes", Path(__file__).with_name("class_mistakes.c"))
    for words in ["type 'class_mistakes.", *MISTAKES[mistake]]:
        assert words in str(caught.value)
