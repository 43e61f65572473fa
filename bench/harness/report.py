"""Prints results as they come, as aligned text or as Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .timing import Grid

TITLES = {
    "typereg-shared": "typereg, shared",
    "typereg-static": "typereg, static",
    "cython": "Cython",
    "cython-builtin": "Cython, binding=False",
    "pyo3": "PyO3",
    "tutorial": "Tutorial C",
    "floor": "Floor",
    "python": "Python",
}


def title(peer: str) -> str:
    return TITLES.get(peer, peer)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.{1 if value >= 10 else 2}f}"


@dataclass
class Target:
    what: str
    measure: Callable[[], float]
    """Raises KeyError if a peer that it needs was left out."""
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[str]:
        goal = f"at most {self.at_most:g}" if self.at_least is None else f"at least {self.at_least:g}"
        try:
            value = self.measure()
        except KeyError:
            return [self.what, "-", goal, "not measured"]
        met = (self.at_least is None or value >= self.at_least) and (self.at_most is None or value <= self.at_most)
        return [self.what, f"{value:.2f}", goal, "met" if met else "MISSED"]


@dataclass
class Report:
    markdown: bool

    def heading(self, text: str) -> None:
        self.note(f"### {text}" if self.markdown else f"{text}\n{'=' * len(text)}")

    def note(self, text: str) -> None:
        print(text, end="\n\n", flush=True)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """The first column is text, and the others are aligned right."""
        if self.markdown:
            lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
            escaped = [[cell.replace("|", r"\|").replace("*", r"\*") for cell in line] for line in lines]
            self.note("\n".join(f"| {' | '.join(line)} |" for line in escaped))
            return
        first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
        aligned = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in [header, *rows])
        self.note("\n".join("  ".join(line) for line in aligned))

    def grid(self, unit: str, grid: Grid) -> None:
        peers = list(dict.fromkeys(peer for cells in grid.values() for peer in cells))
        rows = [[name, *(figure(cells[p]) if p in cells else "-" for p in peers)] for name, cells in grid.items()]
        self.table([unit, *map(title, peers)], rows)

    def targets(self, targets: Sequence[Target]) -> None:
        self.table(["Target", "Measured", "Goal", "Result"], [target.cells() for target in targets])
