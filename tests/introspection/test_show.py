"""`python -m typereg show`."""

import re

import pytest
from tooling import TYPED_EXAMPLES, line_of


@pytest.fixture(scope="module")
def show(command):
    """Return what it prints, with each run of spaces as one."""
    return lambda *arguments: re.sub(" +", " ", command("show", *arguments).stdout)


def test_a_module(specimen, show):
    text = show("specimen")
    for expected in [
        "scale(value: float, /, by: float = 2.0, *, negate: bool = False) -> float\n"
        f" Multiply a value. (specimen.c:{line_of('(double, scale,')})\n",
        "pick(x: bool) -> bool\n Of a bool.",
        "constants\n LIMIT = 10\n",
        "class specimen.Colour\n\n members\n RED = 0\n",
        "flags TR_TYPE_DICT | TR_TYPE_WEAKREF\n derives TR_DERIVE_INIT | TR_DERIVE_REPR\n",
        "total: int int64_t at 0 The sum so far.\n secret: int int32_t at 8 private\n",
        "label: str TrObject * at 16 read-only\n",
        "level: int The total again.\n Colour: int read-only\n",
        "classmethod empty(cls) -> Tally\n",
        "staticmethod twice(n: int) -> int\n",
    ]:
        assert expected in text
    assert all(line.isprintable() for line in text.split("\n"))


def origins(text):
    """Map each slot to the heading that it is listed under."""
    groups = re.findall(r"(own|fallback|stub|from \S+)((?:\s+\w\w_\w+)+)", text.partition("slots\n")[2])
    return {slot: heading for heading, slots in groups for slot in slots.split()}


def test_a_class_with_its_order_and_slots(example, show):
    example("diamond")
    text = show("diamond.Parcel")
    assert "MRO diamond.Parcel, diamond.Counted, diamond.Weighed, diamond.Record, object\n" in text
    assert origins(text)["tp_init"] == "own" and origins(text)["tp_dealloc"] == "from diamond.Record"
    assert not {"tp_repr", "nb_add", "nb_bool"} & set(origins(text))
    every = origins(show("diamond.Parcel", "--all-slots"))
    assert (every["tp_repr"], every["nb_add"], every["nb_bool"]) == ("from object", "stub", "fallback")


def test_a_slot_level_type(example, show):
    example("noddy")
    text = show("noddy.Noddy")
    assert "first First name.\n" in text and "Both names, joined." in text
    assert origins(text)["tp_traverse"] == "own"


def test_wide_letters_keep_the_columns(command, tmp_path):
    (tmp_path / "wide.py").write_text(
        "class C:\n    名前 = property(doc='One.')\n    names = property(doc='Two.')\n", "utf-8"
    )
    text = command("show", "wide.C", cwd=tmp_path, env={"PYTHONIOENCODING": "utf-8"}).stdout
    assert " 名前   read-only  One.\n" in text and " names  read-only  Two.\n" in text


@pytest.mark.once
@pytest.mark.parametrize("name", TYPED_EXAMPLES)
def test_every_example(example, show, name):
    public = [each for each in vars(example(name)) if not each.startswith("_")]
    text = show(name)
    assert public and all(re.search(rf"\b{each}\b", text) for each in public)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("specimen.Taly", "cannot import specimen.Taly: AttributeError"),
        ("specimen.LIMIT", "specimen.LIMIT is not a module, class or function"),
    ],
)
def test_mistakes(specimen, command, name, message):
    result = command("show", name, check=False)
    assert (result.returncode, result.stdout) == (1, "") and result.stderr.startswith(f"typereg: {message}")
