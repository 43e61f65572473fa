"""Times each resolution order as a class gets ten times the bases. It needs the package typereg installed."""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from harness.report import Report
from harness.timing import fastest
from typereg import _graph
from typereg._graph import Graph, Order

Hierarchy = list[Sequence[int]]
SIZES = (100, 1000, 10_000, 100_000)


def one_root(count: int) -> Hierarchy:
    return [[], *[[0]] * count, range(1, count + 1)]


def shared_parents(count: int) -> Hierarchy:
    """Each base has two parents, and shares one with each of its neighbours."""
    return [[], *[[0]] * (count + 1), *([n, n + 1] for n in range(1, count + 1)), range(count + 2, 2 * count + 2)]


def ring(count: int) -> Hierarchy:
    """The same, but the last base has the first one's parent, so that the only cycle runs through them all."""
    return [[], *[[0]] * count, *([n, n % count + 1] for n in range(1, count + 1)), range(count + 1, 2 * count + 1)]


CASES: list[tuple[str, Callable[[int], Hierarchy], Order]] = [
    ("C3, one root", one_root, Order.C3),
    ("C3, shared parents", shared_parents, Order.C3),
    ("C3, explaining a cycle through every base", ring, Order.C3),
    ("Classic, shared parents", shared_parents, Order.CLASSIC),
    ("2.2 documented, shared parents", shared_parents, Order.DOCUMENTED_22),
    ("2.2 implemented, shared parents", shared_parents, Order.IMPLEMENTED_22),
]


def microseconds(graph: Graph, node: int, order: Order, fails: bool) -> float:
    start = time.perf_counter()
    # The export itself, without copying its result into a list.
    count = _graph._linearize(graph._handle, node, order, None)
    elapsed = time.perf_counter() - start
    assert count == (-1 if fails else node + 1)
    return elapsed * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markdown", action="store_true", help="print Markdown")
    report = Report(parser.parse_args().markdown)
    runs = []
    for name, shape, order in CASES:
        for size in SIZES:
            graph = Graph()
            nodes = [graph.add("C", bases) for bases in shape(size)]
            runs.append(((name, size), partial(microseconds, graph, nodes[-1], order, shape is ring)))
    # Three runs in a row, so that a small graph is not timed only on cold caches.
    best = fastest([(key, partial(lambda run: min(run() for _ in range(3)), run)) for key, run in runs], 10)
    rows = []
    for name, _, _ in CASES:
        times = [best[name, size] for size in SIZES]
        rows.append([name, f"{times[0]:,.1f}", *(f"{now:,.0f} ({now / last:.1f}x)" for last, now in pairwise(times))])
    report.table(["Microseconds", *(f"{size:,} bases" for size in SIZES)], rows)


if __name__ == "__main__":
    main()
