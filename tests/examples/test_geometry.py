"""examples-c/geometry.c and diamond.c, as a user meets them."""

import copy
import gc
import inspect
import pickle
import sys
import sysconfig
import weakref

import pytest


@pytest.fixture
def geometry(example):
    return example("geometry")


@pytest.fixture
def diamond(example):
    return example("diamond")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_compiler_builds_the_examples(example, tool, compiler):
    tool(compiler)
    assert example("geometry", compiler=compiler).Vec(1, 2).dot(example("geometry", compiler=compiler).Vec(3, 4)) == 11
    assert example("diamond", compiler=compiler).Parcel(weight=3).postage(2) == 6


def test_vec(geometry):
    Vec = geometry.Vec
    v = Vec(1.5, y=2)
    assert (v.x, v.y, Vec(7).y) == (1.5, 2.0, 0.0)
    assert repr(v + Vec(1, 1)) == "Vec(x=2.5, y=3.0)"
    assert v.dot(other=Vec(2, 3)) == 9.0
    assert v.shrink() is None
    assert v == Vec(0.75, 1) != Vec(0.75, 2)
    v.x = 4
    assert repr(v.x) == "4.0"
    with pytest.raises(ZeroDivisionError, match="cannot shrink by zero"):
        v.shrink(by=0)
    with pytest.raises(TypeError, match="unsupported operand"):
        v + 1
    with pytest.raises(TypeError, match=r"Vec.dot\(\) argument 'other' must be Vec, not int"):
        v.dot(1)
    with pytest.raises(TypeError, match=r"Vec.x must be float, not str"):
        v.x = "1"
    with pytest.raises(TypeError, match="unhashable"):
        hash(v)
    assert Vec.__mro__ == (Vec, object)
    assert (Vec.__doc__, Vec.x.__doc__) == ("A vector in the plane.", "Distance to the right.")


def test_a_plain_instance_is_the_header_and_the_struct(geometry):
    assert sys.getsizeof(geometry.Vec(1)) == object.__basicsize__ + 16


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_vec_pickles(geometry, protocol):
    v = geometry.Vec(1, 2)
    assert pickle.loads(pickle.dumps(v, protocol)) == copy.copy(v) == copy.deepcopy(v) == v
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(geometry.Pin("a"), protocol)


def test_pin(geometry):
    pin = geometry.Pin("a", rank=3)
    assert repr(pin) == "Pin(label='a', payload=None, rank=3)"
    pin.payload = pin
    assert repr(pin) == "Pin(label='a', payload=..., rank=3)"
    with pytest.raises(AttributeError):
        pin.label = "b"
    with pytest.raises(AttributeError):
        del pin.payload
    with pytest.raises(TypeError, match="'label' must be str, not int"):
        geometry.Pin(1)
    with pytest.raises(OverflowError, match=r"Pin\.rank must be between -2147483648 and 2147483647"):
        pin.rank = 2**31


def test_a_cycle_through_a_member_is_collected(geometry):
    class Witness:
        pass

    witness = Witness()
    witness.pin, alive = geometry.Pin("a", witness), weakref.ref(witness)
    del witness
    gc.collect()
    assert alive() is None


def test_clamp(geometry):
    clamp = geometry.clamp
    assert [clamp(300), clamp(-1), clamp(5, 7), clamp(9, high=8), clamp(2**62, high=2**63 - 1)] == [255, 0, 7, 8, 2**62]
    assert str(inspect.signature(clamp)) == "(value: int, /, low: int = 0, *, high: int = 255) -> int"
    with pytest.raises(TypeError, match=r"clamp\(\) takes from 1 to 2 positional arguments but 3 were given"):
        clamp(1, 2, 3)


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded build")
def test_the_gil_stays_off(geometry, run_python):
    assert run_python("import geometry, sys; print(sys._is_gil_enabled())").stdout == "False\n"


def test_diamond(diamond):
    Parcel = diamond.Parcel
    assert [each.__name__ for each in Parcel.__mro__] == ["Parcel", "Counted", "Weighed", "Record", "object"]
    assert list(inspect.signature(Parcel).parameters) == ["id", "weight", "count", "shipped"]
    parcel = Parcel(7, 30.0, count=4)
    assert (parcel.kind(), parcel.bump(), parcel.postage(0.5), parcel.id) == ("heavy", 5, 15.0, 7)
    assert diamond.Record.kind(parcel) == diamond.Counted().kind() == "record"
    parcel.shipped = True
    assert parcel.postage(0.5) == 0


def test_a_python_diamond(diamond):
    class Box(diamond.Counted, diamond.Weighed):
        pass

    box = Box(id=1, count=2, weight=25.0)
    assert (box.id, box.bump(), box.kind()) == (1, 3, "heavy")
