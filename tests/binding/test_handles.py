"""Handles and their owners. The library aborts if it is given a pointer that it has freed."""

import array
import copy
import errno
import functools
import gc
import inspect
import itertools
import os
import pickle
import random
import threading
import weakref

import pytest


def test_a_handle_is_constructed_used_and_freed_once(forest, freed):
    node = forest.Node(4)
    assert (node.id, forest.id_of(node), freed()) == (4, 4, [])
    with pytest.raises(RuntimeError, match="initialised only once"):
        node.__init__(5)
    with node:
        pass
    node.close()
    for use in lambda: node.id, lambda: node.grow(1), lambda: forest.Node().append(node), lambda: forest.id_of(node):
        with pytest.raises(ValueError, match="closed Node"):
            use()
    node = None
    assert freed() == [4, 0]


def test_what_is_no_live_handle_is_refused(forest):
    with pytest.raises(RuntimeError, match="not initialised"):
        forest.Node.__new__(forest.Node).grow(1)
    with pytest.raises(TypeError, match="cannot create"):
        forest.Counted()
    with pytest.raises(TypeError, match="must be Node, not Token"):
        forest.Node().append(forest.Token())
    for duplicate in copy.copy, copy.deepcopy, pickle.dumps:
        with pytest.raises(TypeError, match="cannot pickle"):
            duplicate(forest.Node())


def test_a_pointer_that_comes_with_a_failure_is_seen_by_the_check_and_freed(forest, freed):
    for make in forest.Node, forest.open:
        with pytest.raises(ValueError, match=r"^code 3 of 3$"):
            make(-3)
        assert freed() == [3]
    node = forest.Node.__new__(forest.Node)
    with pytest.raises(ValueError):
        node.__init__(-1)
    node.__init__(2)
    assert (node.id, forest.open(6).id) == (2, 6)


def test_statuses_constants_and_errno(forest, tmp_path):
    node = forest.Node(1)
    assert (node.fail(0), node.succeed()) == (None, 0)
    with pytest.raises(ValueError, match="code 5 of 1"):
        node.fail_5()
    with pytest.raises(MemoryError, match="no node -1"):
        forest.new(-1)
    with pytest.raises(FileNotFoundError) as caught:
        forest.rmdir(tmp_path / "absent")
    assert caught.value.filename == tmp_path / "absent"
    with pytest.raises(OSError) as caught:
        forest.getpgid(-1)
    assert caught.value.errno == errno.ESRCH
    assert forest.getpgid(0) == os.getpgid(0)


def test_text_is_freed_by_the_library(forest):
    node = forest.Node(8)
    assert (node.describe(), node.explanation(), node.explain(0)) == ("node 8", "node 8", None)
    with pytest.raises(ValueError, match=r"^node 8$"):
        node.explain(1)


def test_python_sees_none_of_the_facts(forest):
    shown = {name: str(inspect.signature(getattr(forest.Node, name))) for name in ("spawn", "fail_5", "explanation")}
    assert shown == {
        "spawn": "(self, id: int) -> forest.Node",
        "fail_5": "(self) -> None",
        "explanation": "(self) -> str",
    }
    assert str(inspect.signature(forest.Node)) == "(id: int = 0) -> None"


def test_one_pointer_is_one_object(forest):
    class Child(forest.Node):
        pass

    root = Child(1)
    root.grow(2)
    with pytest.raises(RuntimeError, match="no object"):
        root.known_first()
    assert root.first is root.first and root.spawn(3).owner() is root and root.owner() is None


def test_a_typedef_of_a_pointer_is_a_handle_and_no_buffer(forest):
    assert forest.Token().size(12) == 12


def test_a_struct_that_c_owns_is_copied(forest):
    point = forest.origin()
    point.x += 1
    assert (point.x, forest.origin().x) == (4, 3)


def test_a_counted_handle_holds_one_reference(forest):
    assert forest.peek() is None
    one = forest.counted()
    assert forest.counted() is forest.peek() is one and one.count() == 1
    del one
    assert forest.peek() is None


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("how", ["drop", "close", "collect"])
def test_children_go_first_in_every_order(forest, freed, order, how):
    nodes = [forest.Node(0)]
    nodes.append(nodes[0].spawn(1))
    nodes.append(nodes[1].spawn(2))
    if how == "collect":
        nodes[order[0]].all = list(nodes)
    for index in order:
        if how == "close":
            nodes[index].close()
            assert all(node.closed for node in nodes[index:])
        else:
            nodes[index] = None
    gc.collect()
    assert freed() == [2, 1, 0]


def test_a_borrowed_handle_keeps_its_owner_and_is_closed_with_it(forest, freed):
    root = forest.Node(1)
    root.grow(2)
    first, owner = root.first, weakref.ref(root)
    del root
    assert (first.id, freed()) == (2, [])
    owner().prune()
    assert first.closed and not owner().closed and freed() == [2]
    owner().grow(3)
    second = owner().first
    second.close()
    assert freed() == [] and owner().first is not second and owner().first.id == 3
    third = owner().first
    owner().close()
    assert third.closed and freed() == [3, 1]


def test_a_call_that_takes_a_handle_closes_it(forest, freed):
    root = forest.Node(1)
    child = root.spawn(2)
    root.free()
    assert root.closed and child.closed and freed() == [2, 1]
    with pytest.raises(ValueError, match="closed Node"):
        root.free()


def test_ownership_moves_in_and_out(forest, freed):
    root, child, refused = forest.Node(1), forest.Node(2), forest.Node(13)
    root.append(child)
    with pytest.raises(ValueError, match="code 13"):
        root.append(refused)
    for give in child.free, lambda: refused.append(child):
        with pytest.raises(ValueError, match="belongs to another object"):
            give()
    for give in lambda: child.append(root), lambda: root.append(root):
        with pytest.raises(ValueError, match="to itself, or to what it owns"):
            give()
    assert root.first is child and root.detach() is child
    root = refused = give = None
    assert (sorted(freed()), child.id) == ([1, 13], 2)
    child = None
    assert freed() == [2]


def test_what_is_kept_outlasts_its_keeper(forest, freed):
    keeper, friend = forest.Node(1), forest.Node(2)
    keeper.befriend(friend)
    with pytest.raises(RuntimeError, match="in use"):
        friend.free()
    friend.close()
    assert (friend.closed, keeper.id, freed()) == (True, 1, [])
    del keeper
    assert freed() == [1, 2]

    keeper, friend = forest.Node(3), forest.Node(4)
    keeper.befriend(friend)
    friend.keeper = keeper
    del keeper, friend
    gc.collect()
    assert freed() == [3, 4]

    keeper, friend = forest.Node(5), forest.Node(6)
    keeper.befriend(friend)
    keeper.forget(friend)
    del friend
    assert freed() == [6]


def test_text_and_buffers_are_kept_even_through_a_borrowed_handle(forest):
    root = forest.Node(1)
    root.grow(2)
    values = array.array("d", [1.5])
    root.first.set_label("".join(["a label", " that was made"]))
    root.first.set_values(values)
    with pytest.raises(BufferError):
        values.append(2)
    clutter = ["".join(["another", " text of its size"]) for _ in range(100)]
    assert (root.first.label(), root.first.value(), len(clutter)) == ("a label that was made", 1.5, 100)
    root.close()
    values.append(2)


def test_a_function_that_removes_a_part_takes_only_a_borrowed_handle(forest, freed):
    root = forest.Node(1)
    root.grow(2)
    first = root.first
    with pytest.raises(ValueError, match="not part of another"):
        root.remove(root)
    with pytest.raises(ValueError, match="one of its own arguments"):
        root.remove_all(first)
    assert first.id == 2
    root.remove(first)
    assert first.closed and freed() == [2]


def test_what_is_kept_for_a_part_goes_with_it(forest, freed):
    root = forest.Node(1)
    root.grow(2)
    root.first.befriend(forest.Node(3))
    part = root.detach()
    root.close()
    assert (part.id, freed()) == (2, [1])
    part.close()
    assert freed() == [2, 3]


def test_a_borrowed_handle_that_is_kept_and_closed_can_be_had_again(forest):
    root, keeper = forest.Node(1), forest.Node(2)
    root.grow(3)
    keeper.befriend(root.first)
    root.first.close()
    assert root.first.id == 3


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_handles_that_keep_each_other_go_before_what_else_they_keep(forest, freed, order):
    nodes = {index: forest.Node(index) for index in order}
    space, joint, body = nodes[0], nodes[1], nodes[2]
    space.grow(3)
    for keeper, kept in (space, body), (space, joint), (joint, space.first), (joint, body):
        keeper.befriend(kept)
    del nodes, space, joint, body, keeper, kept
    gc.collect()
    assert freed() == [3, 0, 1, 2]


def test_a_keeper_shares_its_lock_with_what_it_keeps(forest):
    keeper, kept, events = forest.Node(1), forest.Node(2), []
    keeper.befriend(kept)
    thread = threading.Thread(target=lambda: events.append(kept.id))
    keeper.watch(lambda given: thread.start() or thread.join(0.2) or events.append("done") or 0)
    keeper.notify()
    thread.join()
    assert events == ["done", 2]


def test_a_long_line_of_owners_takes_bounded_stack(forest):
    for end in "close", "drop":
        last = root = forest.Node()
        for _ in range(20_000):
            last = last.spawn(1)
        if end == "close":
            root.close()
            assert last.closed
        del root, last


def shuffle(forest, nodes, chance):
    def pick():
        return chance.choice(nodes)

    def put(node):
        if node is not None:
            nodes[chance.randrange(len(nodes))] = node

    steps = [
        lambda: put(forest.Node()),
        lambda: put(forest.Node()),
        lambda: put(pick().spawn(1)),
        lambda: put(pick().first),
        lambda: put(pick().detach()),
        lambda: pick().append(forest.Node()),
        lambda: pick().grow(2),
        lambda: pick().prune(),
        lambda: pick().free(),
        lambda: pick().close(),
        lambda: pick().id,
        lambda: setattr(pick(), "cycle", pick()),
        lambda: pick().listen(functools.partial(lambda held, given: 0, pick())),
        lambda: pick().notify(),
        lambda: pick().walk(lambda child: pick().close() or child.id * 0),
        lambda: gc.collect(0),
    ]
    for _ in range(1500):
        try:
            chance.choice(steps)()
        except (ValueError, RuntimeError) as error:
            assert any(words in str(error) for words in ("closed Node", "belongs to another", "in use", "deadlock"))


@pytest.mark.parametrize("seed", range(8))
def test_random_uses_never_reach_freed_memory(forest, seed):
    shuffle(forest, [forest.Node() for _ in range(6)], random.Random(seed))


def test_the_same_from_several_threads(forest):
    nodes = [forest.Node() for _ in range(6)]
    threads = [threading.Thread(target=shuffle, args=(forest, nodes, random.Random(seed))) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
