"""What the sections share: the options of one run, and the modules built so far."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from . import chart, timing
from .cache import BuildError, Cache
from .peers import FREE_THREADED, Module, build_surface
from .report import Report, title
from .rows import Row

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}{'t' if FREE_THREADED else ''}"


@dataclass
class Session:
    cache: Cache
    report: Report
    peers: Sequence[str]
    row_pattern: re.Pattern[str]
    rounds: int
    charts: Path
    build_only: bool
    loaded: dict[Path, ModuleType] = field(default_factory=dict)

    def build(self, peers: Sequence[str], make: Callable[[str], Module]) -> dict[str, Module]:
        """Build for those of `peers` that were asked for. One that fails is skipped, unless it is typereg."""
        modules = {}
        for peer in (peer for peer in peers if peer in self.peers):
            try:
                modules[peer] = make(peer)
            except BuildError as error:
                if peer.startswith("typereg"):
                    raise
                self.report.note(f"SKIPPED: {title(peer)} does not build on {VERSION}; see {error}")
        return {} if self.build_only else modules

    def load(self, surface: str, peers: Sequence[str]) -> dict[str, ModuleType]:
        modules = {}
        for peer, module in self.build(peers, lambda peer: build_surface(self.cache, peer, surface)).items():
            try:
                modules[peer] = self.loaded[module.path] = self.loaded.get(module.path) or module.load()
            except ImportError as error:
                if peer.startswith("typereg"):
                    raise
                self.report.note(f"SKIPPED: {title(peer)} does not import on {VERSION}: {error}")
        return modules

    def chosen(self, rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows if self.row_pattern.search(row.name) or self.row_pattern.search(row.statement)]

    def time(self, section: str, surface: str, peers: Sequence[str], rows: Sequence[Row]) -> timing.Grid:
        """Time the chosen rows, print them and draw them. The result is empty if nothing was chosen."""
        chosen = self.chosen(rows)
        modules = self.load(surface, peers) if chosen else {}
        if not modules:
            return {}
        grid = timing.time_rows(chosen, modules, self.rounds)
        self.report.heading(f"{section.capitalize()}, CPython {VERSION}")
        self.report.grid("Nanoseconds", {name: _with_ratio(cells) for name, cells in grid.items()})
        path = self.charts / f"{section}-{VERSION}.svg"
        chart.draw(path, f"{section.capitalize()} on CPython {VERSION}: nanoseconds, shorter is faster", grid)
        print(f"drew {path}", file=sys.stderr)
        if len(chosen) < len(rows):
            self.report.note(f"Only {len(chosen)} of {len(rows)} rows were timed.")
        return grid


def against_best_peer(cells: dict[str, float]) -> float:
    """typereg's time over its fastest peer's. Raises KeyError if either is missing."""
    rivals = [value for peer, value in cells.items() if peer != "floor" and not peer.startswith("typereg")]
    if not rivals:
        raise KeyError("no peer")
    return cells["typereg"] / min(rivals)


def _with_ratio(cells: dict[str, float]) -> dict[str, float]:
    try:
        return cells | {"typereg / best peer": against_best_peer(cells)}
    except KeyError:
        return cells
