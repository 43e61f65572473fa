"""examples-c/hooks.c, which docs/binding.md quotes."""

from array import array

import pytest

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"


@pytest.fixture(scope="module")
def hooks(example):
    return example("hooks")


def test_sort(hooks):
    values = array("d", [2, -3, 1])
    hooks.sort(values, lambda a, b: int(abs(a) - abs(b)))
    assert list(values) == [1, 2, -3]


def test_a_progress_handler_stops_a_query_until_it_is_removed(hooks):
    answers = [True, False, False]
    with hooks.Database(":memory:") as db:
        db.on_progress(1, answers.pop)
        with pytest.raises(RuntimeError, match="interrupted"):
            db.run(ENDLESS)
        assert answers == []
        with pytest.raises(IndexError):
            db.run(ENDLESS)
        db.on_progress(1)
        db.run("create table t (v); insert into t values (1)")
