"""cJSON, whose nodes own one another as a tree, against Python's json."""

import json
import random
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def tree(build):
    return build("tree", Path(__file__).with_name("tree.c"), flags=["-lcjson"])


@pytest.mark.parametrize("seed", range(4))
def test_nodes_move_between_arrays_as_items_do_between_lists(tree, seed):
    chance, nodes, lists = random.Random(seed), [tree.array(), tree.parse("[1]")], [[], [1]]
    for step in range(300):
        source, target = chance.choices(range(2), k=2)
        index = chance.randrange(len(lists[source]) + 1)
        seen = nodes[source].at(index) if chance.random() < 0.5 else None
        if index == len(lists[source]):
            nodes[source].append(tree.parse(f'{{"step": [{step}]}}'))
            lists[source].append({"step": [step]})
        elif chance.random() < 0.3:
            nodes[source].delete_at(index)
            del lists[source][index]
            assert seen is None or seen.closed
        else:
            moved = nodes[source].pop_at(index)
            assert seen is None or seen is moved
            nodes[target].append(moved)
            lists[target].append(lists[source].pop(index))
        assert [json.loads(node.dumps()) for node in nodes] == lists


def test_text_that_a_node_points_to_follows_it_out_of_its_tree(tree):
    root = tree.parse("[[]]")
    root.at(0).append(tree.string_reference("".join(["made", " here"])))
    part = root.pop_at(0)
    root.close()
    clutter = ["".join(["some", " text"]) for _ in range(100)]
    assert (part.dumps(), len(clutter)) == ('["made here"]', 100)


def test_failures_and_outputs(tree):
    with pytest.raises(ValueError, match="invalid JSON"):
        tree.parse("[")
    node, rest = tree.parse_prefix("[1] and more")
    assert (node.dumps(), rest, node.at(1)) == ("[1]", " and more", None)
    with pytest.raises(ValueError, match="refused"):
        node.dump_into(bytearray(2))
