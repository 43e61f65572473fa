"""What `python -m typereg mro` finds out about Python classes, as a table or as a drawing."""

import builtins
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from ._graph import Code, Graph, GraphError, Order
from ._text import indented, table, visible
from .commands import CommandError, load

TITLES = {
    Order.C3: "C3",
    Order.CLASSIC: "classic",
    Order.DOCUMENTED_22: "2.2 documented",
    Order.IMPLEMENTED_22: "2.2 implemented",
}


def find_classes(words: Sequence[str]) -> list[type]:
    """Import classes by name. The names may be written as in a class statement, with brackets and commas."""
    names = re.findall(r"[^\s,()]+", " ".join(words))
    if not names:
        raise CommandError("no class is named; write module.Class")
    return [_find_class(name) for name in names]


def _find_class(name: str) -> type:
    try:
        found: Any = getattr(builtins, name) if hasattr(builtins, name) else load(name)
    except CommandError as error:
        raise CommandError(f"{error}; write module.Class") from error
    if not issubclass(type(found), type):
        raise CommandError(f"{name} is not a class but an instance of {type(found).__name__}; write module.Class")
    cls: type = found
    return cls


def _real(cls: type, attribute: str) -> Any:
    """Read what the interpreter uses, whatever a metaclass claims."""
    return vars(type)[attribute].__get__(cls)


def _printable(text: str) -> str:
    escaped = visible(text)
    return escaped if escaped.strip() else repr(escaped)


def _distinct_names(classes: Sequence[type], reserved: Sequence[str]) -> list[str]:
    """Short names, but qualified and then numbered where they would be the same."""
    names = [_printable(_real(cls, "__name__")) for cls in classes]
    counts = Counter([*names, *reserved])
    for index, cls in enumerate(classes):
        if counts[names[index]] > 1:
            names[index] = _printable(f"{getattr(cls, '__module__', '?')}.{_real(cls, '__qualname__')}")
    counts = Counter([*names, *reserved])
    return [name if counts[name] == 1 else f"{name}#{index}" for index, name in enumerate(names)]


class Hierarchy:
    """The ancestors of a class or of a proposed one, by their numbers in the graph, and its orders."""

    def __init__(self, given: Sequence[type], name: str | None) -> None:
        # By identity, since a metaclass can redefine equality.
        self.numbers: dict[int, int] = {}
        self.classes: list[type] = []
        given_numbers = [self._number(cls) for cls in given]
        # The list grows as the loop meets ancestors.
        self.bases = [[self._number(base) for base in _real(cls, "__bases__")] for cls in self.classes]
        proposed = [_printable(name or "New")] if name is not None or len(given) > 1 else []
        self.names = _distinct_names(self.classes, proposed) + proposed
        self.bases += [given_numbers] if proposed else []
        self.subject = len(self.classes) if proposed else 0

        self.conflict: GraphError | None = None
        self.orders: dict[Order, Sequence[int]] = {}
        self.breaches: dict[Order, GraphError] = {}
        graph = Graph()
        for each, bases in zip(self.names, self.bases, strict=True):
            graph.add(each, bases)
        for order in Order:
            self._resolve(graph, order)

    def _number(self, cls: type) -> int:
        number = self.numbers.setdefault(id(cls), len(self.classes))
        if number == len(self.classes):
            self.classes.append(cls)
        return number

    def _resolve(self, graph: Graph, order: Order) -> None:
        try:
            self.orders[order] = graph.linearize(self.subject, order)
            graph.check_monotonic(self.subject, order)
        except GraphError as error:
            if error.code is Code.CONFLICT:
                self.conflict = error
            elif error.code is Code.NOT_MONOTONIC:
                self.breaches[order] = error
            else:
                raise CommandError(error) from error

    def defines(self, number: int, attribute: str) -> bool:
        return number < len(self.classes) and attribute in _real(self.classes[number], "__dict__")

    def winner(self, order: Order, attribute: str) -> int | None:
        return next((each for each in self.orders.get(order, ()) if self.defines(each, attribute)), None)


def comparison(hierarchy: Hierarchy, attributes: Sequence[str]) -> str:
    names, orders = hierarchy.names, hierarchy.orders
    columns = [[names[each] for each in orders[order]] if order in orders else ["(none)"] for order in Order]
    rows = [["", *TITLES.values()]]
    rows += [[str(place), *cells] for place, cells in enumerate(zip_longest(*columns, fillvalue=""), 1)]
    monotonic = ("-" if order not in orders else "no" if order in hierarchy.breaches else "yes" for order in Order)
    rows += [[""] * len(rows[0]), ["monotonic", *monotonic]]
    for attribute in attributes:
        winners = (hierarchy.winner(order, attribute) for order in Order)
        rows.append([f".{_printable(attribute)}", *("-" if each is None else names[each] for each in winners)])

    notes = [f"{TITLES[order]}: {str(error).rpartition('; ')[0]}" for order, error in hierarchy.breaches.items()]
    notes += [f"C3: {hierarchy.conflict}"] if hierarchy.conflict else []
    for name, cls in zip(names, hierarchy.classes, strict=False):
        if type(cls).mro is not type.mro:
            actual = ", ".join(_printable(_real(each, "__name__")) for each in _real(cls, "__mro__"))
            notes.append(f"The metaclass of {name} overrides mro(), which the table ignores. Its real order: {actual}")
    return "\n".join([*table(rows), *([""] if notes else []), *notes])


def _label(*lines: str) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return 'label="' + "\\n".join(escaped) + '"'


def drawing(hierarchy: Hierarchy, attributes: Sequence[str]) -> str:
    names = hierarchy.names
    cycle = hierarchy.conflict.constraints if hierarchy.conflict else []
    places = {number: place for place, number in enumerate(hierarchy.orders.get(Order.C3, ()), 1)}
    lines = ["graph [rankdir=BT, nodesep=0.6, ranksep=0.8]", "node [shape=box]", "edge [arrowhead=empty, fontsize=10]"]
    for number, name in enumerate(names):
        defined = [each for each in attributes if hierarchy.defines(number, each)]
        marks = (f".{_printable(a)}{' wins' if hierarchy.winner(Order.C3, a) == number else ''}" for a in defined)
        style = ", color=red" if any(number == each.before for each in cycle) else ""
        style += ", style=bold" if number == hierarchy.subject else ""
        lines.append(f"n{number} [{_label(f'{places[number]}. {name}' if places else name, *marks)}{style}]")
    for number, bases in enumerate(hierarchy.bases):
        for place, base in enumerate(bases, 1):
            lines.append(f"n{number} -> n{base}" + (f' [label=" {place}"]' if len(bases) > 1 else ""))
    for before, after, imposed_by in cycle:
        label = _label(f"{names[imposed_by]} puts", f"{names[before]} before {names[after]}")
        style = "color=red, fontcolor=red, style=dashed, arrowhead=normal, constraint=false"
        lines.append(f"n{before} -> n{after} [{label}, {style}]")
    return "\n".join(["digraph mro {", *indented(lines), "}"])
