import pytest
from tally import Counter


def test_add() -> None:
    counter = Counter(count=2)
    assert counter.add() == 3
    assert counter.add(step=4) == 7
    assert counter == Counter(7)


def test_overflow_leaves_the_count() -> None:
    counter = Counter(2**63 - 1)
    with pytest.raises(OverflowError):
        counter.add()
    assert counter.count == 2**63 - 1
