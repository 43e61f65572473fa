"""Special methods whose results are C values, against Python classes that give the same values."""

import operator

import pytest

from class_helpers import EDGES, INTEGERS, outcome

pytest_plugins = ["objects_fixtures"]

UPDATES = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"]
UNARY = [len, hash, bool, int, float, repr, str, abs, operator.index, operator.neg, operator.pos, operator.invert]


def twin(values):
    class Answer:
        def __init__(self, bits, fails=False):
            self.bits, self.fails = bits, fails

        def read(self):
            if self.fails:
                raise KeyError
            return self.bits

        def __len__(self):
            return (self.read() - values.start) % (values.stop - values.start) + values.start

        __hash__ = __index__ = __int__ = __neg__ = __pos__ = __abs__ = __invert__ = __len__

        def __bool__(self):
            return self.read() % 2 == 1

        def __float__(self):
            return float(self.read())

        def __repr__(self):
            return "odd" if self else "even"

        def __call__(self, a, b=2):
            return self.read() ^ (a * 256 + b)

    return Answer


def family(cls):
    """Each generation reaches the C function by another path."""
    child = type("Child", (cls,), {})
    return cls, child, type("Grandchild", (child,), {})


@pytest.mark.parametrize("c_type", INTEGERS)
def test_unary_slots(sort, c_type):
    python, classes = twin(INTEGERS[c_type]), family(sort(f"_{c_type}"))
    for arguments in [*((edge % 2**64,) for edge in EDGES), (1, True)]:
        expected = [repr(outcome(use, python(*arguments))) for use in UNARY]
        for cls in classes:
            assert [repr(outcome(use, cls(*arguments))) for use in UNARY] == expected, (cls, arguments)


def test_a_result_that_is_kept_never_changes(sort):
    cls, numbers = sort("_int64_t"), range(2000, 2100)
    for use in (operator.neg, float, lambda it: it.bits):
        kept = [(use(cls(number + 500)) and None, use(cls(number)))[1] for number in numbers]
        assert kept == list(numbers)


@pytest.mark.parametrize("fails", [False, True])
def test_calling_an_instance(sort, fails):
    calls = [((1,), {}), ((1, 3), {}), ((1,), {"b": 3}), ((), {"b": 3, "a": 1}), ((), {}), ((1,), {"a": 1})]
    calls += [((1,) * count, {}) for count in (3, 7, 8, 9)] + [((1,), {"self": 1}), ((1,), {1: 1})]

    def outcomes(it):
        return [outcome(lambda each: it(*each[0], **each[1]), each) for each in calls]

    for cls in family(sort("_int8_t")):
        assert outcomes(cls(2**63, fails)) == outcomes(twin(INTEGERS["int8_t"])(2**63, fails))


@pytest.mark.parametrize("stem", UPDATES)
def test_an_in_place_operator_that_returns_void_gives_self(sort, stem):
    class Other:
        pass

    setattr(Other, f"__r{stem}__", lambda *_: "reflected")
    update = getattr(operator, f"__i{stem}__")
    for cls in family(sort("_int8_t")):
        it = cls(6)
        assert update(it, 3) is update(it, True) is it
        assert [outcome(update, it, each) for each in (256, None, Other())] == [OverflowError, TypeError, "reflected"]
        it.fails = True
        assert (outcome(update, it, 0), it.bits) == (KeyError, 4)
