"""The orders of the graph API, against CPython's `type`, published results and each rule applied naively."""

import gc
import itertools
import random
import subprocess
from collections import Counter

import pytest

from conftest import EXAMPLES
from typereg import paths
from typereg._graph import Code, Graph, GraphError, Order


def graph_of(hierarchy):
    """`hierarchy` has the bases of each class, by number."""
    graph = Graph()
    for number, bases in enumerate(hierarchy):
        assert graph.add(f"C{number}", bases) == number
    return graph


class Named:
    """A graph written as "A B X:A,B", where a class without bases derives from O. Its last class is the subject."""

    def __init__(self, text):
        classes = [("O", "", ""), *(word.partition(":") for word in text.split())]
        self.names = [name for name, _, _ in classes]
        self.graph = Graph()
        for name, _, bases in classes:
            self.graph.add(name, [] if name == "O" else [self.names.index(b) for b in (bases or "O").split(",")])
        self.last = len(classes) - 1

    def order(self, order):
        return " ".join(self.names[each] for each in self.graph.linearize(self.last, order))


def failure(call, *arguments):
    with pytest.raises(GraphError) as caught:
        call(*arguments)
    return caught.value


CROSSED = "A B X:A,B Y:B,A Z:X,Y"
PEDRONI = "A B C D E K1:A,B,C K2:D,B,E K3:D,A Z:K1,K2,K3"


@pytest.mark.parametrize(
    ("classes", "order", "expected"),
    [
        # PEP 253.
        ("B C D:B,C", Order.CLASSIC, "D B O C"),
        ("B C D:B,C", Order.DOCUMENTED_22, "D B C O"),
        # Guido van Rossum, "Method Resolution Order".
        (CROSSED, Order.DOCUMENTED_22, "Z X Y B A O"),
        (CROSSED, Order.IMPLEMENTED_22, "Z X Y A B O"),
        # Michele Simionato, "The Python 2.3 Method Resolution Order".
        ("F E:F G:F,E", Order.IMPLEMENTED_22, "G E F O"),
        (PEDRONI, Order.IMPLEMENTED_22, "Z K1 K3 A K2 D B C E O"),
        (PEDRONI, Order.C3, "Z K1 K2 K3 D A B C E O"),
    ],
)
def test_published_orders(classes, order, expected):
    assert Named(classes).order(order) == expected


def test_the_published_breach_of_monotonicity():
    named = Named(PEDRONI)
    named.graph.check_monotonic(named.last, Order.C3)
    error = failure(named.graph.check_monotonic, named.last, Order.IMPLEMENTED_22)
    assert str(error).startswith("K3 puts D before A, but the order of Z reverses them")


@pytest.mark.parametrize(
    ("classes", "explanation"),
    [
        (CROSSED, "X puts A before B, Y puts B before A; no order of these bases works"),
        ("A B P:A,B Q:P X:Q Y:B,A Z:X,Y", "P puts A before B, Y puts B before A; no order"),
        ("A B C X:A,B Y:B,C W:C,A Z:X,Y,W", "X puts A before B, Y puts B before C, W puts C before A; no order"),
        (
            "A B:A Z:A,B",
            "Z puts A before B, B puts B before A (a class precedes its ancestors); list the bases as (B, A)",
        ),
        # The merge first stops at the cycle of three.
        ("A B C D E X:A,B Y:B,C W:C,A U:D,E V:E,D Z:X,Y,W,U,V", "U puts D before E, V puts E before D; no order"),
    ],
)
def test_a_conflict_explains_itself(classes, explanation):
    message = str(failure(Named(classes).order, Order.C3))
    assert message.startswith(f"Z has no consistent method resolution order (MRO): {explanation}")


def test_a_conflict_in_an_ancestor_names_that_ancestor():
    named = Named(f"{CROSSED} Sub:Z")
    error = failure(named.order, Order.C3)
    assert (error.code, named.names[error.node]) == (Code.CONFLICT, "Z")


def has(order, before, after):
    return before in order and after in order[order.index(before) + 1 :]


def shortest_cycle_length(lists):
    steps = {pair for each in lists for pair in itertools.combinations(each, 2)}
    paths_so_far = steps
    for length in range(2, len({item for each in lists for item in each}) + 1):
        paths_so_far = {(start, end) for start, middle in paths_so_far for other, end in steps if other == middle}
        if any(start == end for start, end in paths_so_far):
            return length
    return None


def make(bases):
    try:
        return type("C", tuple(bases), {"__slots__": ()})
    except TypeError as error:
        assert "consistent method resolution" in str(error)
        return None


def check_conflict(error, hierarchy, orders, classes):
    subject, bases, cycle = len(orders), hierarchy[-1], error.constraints
    assert (error.code, error.node) == (Code.CONFLICT, subject)
    assert [each.after for each in cycle] == [each.before for each in cycle[1:] + cycle[:1]]
    assert len(cycle) == shortest_cycle_length([bases, *(orders[base] for base in bases)])
    for before, after, by in cycle:
        if by == subject:
            assert has(bases, before, after)
        else:
            assert has(orders[by], before, after) and any(by in orders[base] for base in bases)
            assert not any(has(orders[base], before, after) for base in hierarchy[by])
    if error.suggestion:
        assert sorted(error.suggestion) == sorted(bases)
        assert make(classes[base] for base in error.suggestion)
    else:
        assert not any(make(each) for each in itertools.permutations(classes[base] for base in bases))


def compare_with_type(seed, seen):
    """Grow a hierarchy until CPython refuses a class, or it is complete."""
    chance = random.Random(seed)
    hierarchy, classes, orders = [[]], [object], [[0]]
    graph = graph_of(hierarchy)
    roots = chance.randint(1, 5)
    # Layers of pairs make the long cycles that a free choice of bases almost never does.
    pairs = chance.choice([0, roots])
    for number in range(1, roots + pairs + chance.randint(2, 6)):
        if number <= roots:
            bases = [0]
        elif number <= roots + pairs:
            bases = chance.sample(range(1, roots + 1), min(2, roots))
        else:
            choices = range(1 + pairs, number)
            bases = chance.sample(choices, min(len(choices), chance.randint(1, 4)))
            bases = sorted(bases, reverse=True) if chance.random() < 0.7 else bases
        hierarchy.append(bases)
        graph.add("C", bases)
        classes.append(make(classes[base] for base in bases))
        if classes[-1] is None:
            error = failure(graph.linearize, number, Order.C3)
            check_conflict(error, hierarchy, orders, classes)
            seen.update([f"cycle of {len(error.constraints)}", "mendable" if error.suggestion else "hopeless"])
            return
        orders.append([classes.index(each) for each in classes[-1].__mro__])
        assert number <= roots or graph.linearize(number, Order.C3) == orders[-1], hierarchy
    graph.check_monotonic(number, Order.C3)
    seen["accepted"] += 1


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.once)])
def test_c3_agrees_with_type(count):
    seen = Counter()
    for seed in range(count):
        compare_with_type(seed, seen)
    gc.collect()
    assert min(seen[kind] for kind in ("accepted", "mendable", "hopeless")) > count / 20
    assert seen["cycle of 3"] > count / 1000


def with_repeats(hierarchy, number):
    return [number, *(each for base in hierarchy[number] for each in with_repeats(hierarchy, base))]


def merged_as_in_22(hierarchy, number):
    """The rule of Python 2.2: at the first known class that the base's order has too, insert what is new before it."""
    result = [number]
    for base in hierarchy[number]:
        rest = merged_as_in_22(hierarchy, base)
        while shared := [each for each in result if each in rest]:
            here, there = result.index(shared[0]), rest.index(shared[0])
            result[here:here] = [each for each in rest[:there] if each not in result]
            rest = rest[there + 1 :]
        result += rest
    return result


NAIVE = {
    Order.CLASSIC: lambda *arguments: list(dict.fromkeys(with_repeats(*arguments))),
    Order.DOCUMENTED_22: lambda *arguments: list(dict.fromkeys(with_repeats(*arguments)[::-1]))[::-1],
    Order.IMPLEMENTED_22: merged_as_in_22,
}


@pytest.mark.parametrize("order", NAIVE)
def test_the_older_orders_follow_their_rules(order):
    breaches = 0
    for seed in range(400):
        chance = random.Random(seed)
        hierarchy = [chance.sample(range(number), chance.randint(0, min(number, 4))) for number in range(10)]
        graph = graph_of(hierarchy)
        orders = [NAIVE[order](hierarchy, number) for number in range(10)]
        assert [graph.linearize(number, order) for number in range(10)] == orders, hierarchy
        if all([each for each in orders[9] if each in orders[by]] == orders[by] for by in orders[9]):
            graph.check_monotonic(9, order)
        else:
            error = failure(graph.check_monotonic, 9, order)
            [(before, after, by)] = error.constraints
            assert error.code is Code.NOT_MONOTONIC
            assert by in orders[9] and has(orders[by], before, after) and has(orders[9], after, before)
            breaches += 1
    assert 20 < breaches < 380


def test_the_22_merge_keeps_its_places_when_many_classes_go_in_at_one_point():
    chance = random.Random(0)
    hierarchy = [[], *[[0]] * 300, *(chance.sample(range(1, 301), 4) for _ in range(100)), range(1, 401)]
    assert graph_of(hierarchy).linearize(401, Order.IMPLEMENTED_22) == merged_as_in_22(hierarchy, 401)


@pytest.mark.parametrize("order", Order)
@pytest.mark.parametrize(
    ("hierarchy", "node", "message"),
    [
        ([[0]], 0, "C0 is its own ancestor: C0 -> C0;"),
        ([[1], [2], [3], [1]], 1, "C1 is its own ancestor: C1 -> C2 -> C3 -> C1;"),
        ([[1], [2, 3, 2], [], []], 1, "C1 has the duplicate base C2;"),
        ([[1], [7]], 1, "C1 has base number 7, which the graph does not have;"),
        ([[-1]], 0, "C0 has base number -1, which"),
        ([], -1, "the graph has no class number 0;"),
    ],
)
def test_a_malformed_graph_is_refused(hierarchy, node, message, order):
    graph = graph_of(hierarchy)
    for call in (graph.linearize, graph.check_monotonic):
        error = failure(call, 0, order)
        assert (error.code, error.node) == (Code.INVALID, node)
        assert str(error).startswith(message)


def test_a_fault_elsewhere_in_the_graph_does_not_matter_and_a_base_may_come_later():
    graph = graph_of([[2], [1]])
    assert failure(graph.linearize, 0, Order.C3).code is Code.INVALID
    graph.add("late", [])
    assert graph.linearize(0, Order.C3) == [0, 2]


def stacked_diamonds(count):
    return [[], *(bases for top in range(0, 3 * count, 3) for bases in ([top], [top], [top + 1, top + 2]))]


def test_deep_and_wide_graphs():
    size = 30_000
    chain = graph_of([[], *([number] for number in range(size))])
    fan = graph_of([[], *[[0]] * size, range(1, size + 1)])
    for order in Order:
        assert chain.linearize(size, order) == list(range(size, -1, -1))
        chain.check_monotonic(size, order)
        assert [each for each in fan.linearize(size + 1, order) if each] == [size + 1, *range(1, size + 1)]


@pytest.mark.parametrize("order", Order)
def test_stacked_diamonds_stay_bounded(order):
    assert sorted(graph_of(stacked_diamonds(200)).linearize(600, order)) == list(range(601))


def test_a_long_cycle_is_given_whole_and_its_message_stays_short():
    size = 10_000
    pairs = [[number, (number + 1) % size] for number in range(size)]
    error = failure(graph_of([*[[]] * size, *pairs, range(size, 2 * size)]).linearize, 2 * size, Order.C3)
    assert error.constraints == [(*pair, size + number) for number, pair in enumerate(pairs)]
    assert "... 9980 more" in str(error) and len(str(error)) < 1000


@pytest.mark.once
def test_a_graph_past_the_limit_is_refused():
    size = 200_000
    # Each of the last class's bases has the whole chain in its order.
    graph = graph_of([[], *([number] for number in range(size)), range(size, size - 1000, -1)])
    error = failure(graph.linearize, size + 1, Order.C3)
    assert (error.code, str(error).partition(";")[0]) == (Code.TOO_LARGE, "the answer takes more than 134217728 steps")
    assert len(graph.linearize(size + 1, Order.CLASSIC)) == size + 2


def test_running_out_of_memory_is_an_error(run_python):
    code = """
        import resource
        from typereg._graph import Graph, GraphError, Order
        graph = Graph()
        for number in range(10_000):
            graph.add("C", [number - 1][:number])
        last = graph.add("C", range(9_999, 0, -1))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**23, used + 2**23))
        try:
            graph.linearize(last, Order.C3)
        except GraphError as error:
            print(error.code.name, error)
    """
    assert run_python(code).stdout.startswith("TOO_LARGE out of memory")


PROGRAM = r"""
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <typereg_api.h>

#define REFUSED(graph, call, text) assert((call) == -1 && strstr(TrGraph_Error(graph)->message, text))

int main(void) {
    TrGraph *graph = TrGraph_New();
    int32_t a = TrGraph_Add(graph, "A", NULL, 0);
    int32_t b = TrGraph_Add(graph, "B", &a, 1);
    int32_t c = TrGraph_Add(graph, "C", (int32_t[]){a, b}, 2);
    const int32_t *order;
    assert(TrGraph_Linearize(graph, c, TR_ORDER_CLASSIC, &order) == 3 && order[1] == a && !TrGraph_Error(graph));
    assert(TrGraph_Linearize(graph, c, TR_ORDER_22_DOCUMENTED, &order) == 3 && order[1] == b);
    assert(TrGraph_Linearize(graph, c, TR_ORDER_22_IMPLEMENTED, NULL) == 3);
    assert(TrGraph_CheckMonotonic(graph, c, TR_ORDER_CLASSIC) == -1);
    assert(TrGraph_Error(graph)->code == TR_GRAPH_NOT_MONOTONIC);

    assert(TrGraph_Linearize(graph, c, TR_ORDER_C3, &order) == -1 && !order);
    const TrGraphError *error = TrGraph_Error(graph);
    assert(error->code == TR_GRAPH_CONFLICT && error->node == c && error->constraint_count == 2);
    assert(error->constraints[0].imposed_by == c && error->suggestion_count == 2 && error->suggestion[0] == b);
    puts(error->message);

    REFUSED(graph, TrGraph_Add(graph, NULL, NULL, 0), "the name is NULL");
    REFUSED(graph, TrGraph_Add(graph, "\xff", NULL, 0), "not UTF-8");
    REFUSED(graph, TrGraph_Add(graph, "D", NULL, 1), "the bases are NULL");
    REFUSED(graph, TrGraph_Add(graph, "D", &a, SIZE_MAX), "at most 16777216");
    REFUSED(graph, TrGraph_Linearize(graph, c, 4, &order), "there is no order 4");
    REFUSED(graph, TrGraph_CheckMonotonic(graph, -1, TR_ORDER_C3), "no class number -1");
    REFUSED(NULL, TrGraph_Add(NULL, "A", NULL, 0), "the graph is NULL");
    REFUSED(NULL, TrGraph_Linearize(NULL, 0, TR_ORDER_C3, NULL), "the graph is NULL");
    REFUSED(NULL, TrGraph_CheckMonotonic(NULL, 0, TR_ORDER_C3), "the graph is NULL");
    TrGraph_Free(NULL);
    TrGraph_Free(graph);
}
"""


@pytest.mark.once
@pytest.mark.parametrize("source", [PROGRAM, (EXAMPLES / "graph" / "main.c").read_text()], ids=["checks", "example"])
def test_a_c_program_needs_no_python(tmp_path, source):
    program = tmp_path / "program"
    compiler = ["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-fsanitize=address", f"-I{paths.INCLUDE}"]
    command = [*compiler, "-xc", "-", "-xnone", *paths.link_flags("static"), "-o", program]
    subprocess.run(command, input=source, text=True, check=True)
    assert subprocess.check_output([program], text=True).endswith("; list the bases as (B, A)\n")
