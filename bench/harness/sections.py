"""The sections that time statements, each with its targets."""

import os
import sys
from importlib import import_module
from statistics import geometric_mean

from . import rows, timing
from .peers import FREE_THREADED
from .report import Target, title
from .session import VERSION, Session, against_best_peer
from .timing import Grid


def _faster(grid: Grid, peer: str, goal: float) -> Target:
    return Target(
        f"Times faster than {title(peer)}, geometric mean",
        lambda: geometric_mean(cells[peer] / cells["typereg"] for cells in grid.values()),
        at_least=goal,
    )


def _worst_row(grid: Grid) -> Target:
    return Target("Worst row, over its fastest peer", lambda: max(map(against_best_peer, grid.values())), at_most=1.1)


def calls(session: Session) -> None:
    peers = ["typereg", "cython", "cython-builtin", "nanobind", "pyo3", "pybind11", "tutorial", "floor"]
    if not (grid := session.time("calls", "calls", peers, rows.CALLS)):
        return

    def above_floor(peer: str) -> float:
        return sum(cells[peer] - cells["floor"] for cells in grid.values())

    overhead = "Summed time above the floor, over Cython's"
    targets = [Target(overhead, lambda: above_floor("typereg") / above_floor("cython"), at_most=0.5)]
    goals = {"cython": 1.25, "nanobind": 1.8, "pyo3": 1.8, "cython-builtin": 1.0}
    session.report.targets([*targets, *(_faster(grid, *goal) for goal in goals.items()), _worst_row(grid)])


def records(session: Session) -> None:
    if grid := session.time("records", "records", ["typereg", "cython", "nanobind", "msgspec", "floor"], rows.RECORDS):
        goals = {"cython": 2.0, "nanobind": 2.0, "msgspec": 1.0}
        session.report.targets([_faster(grid, *goal) for goal in goals.items()])
        if {"nanobind", "floor"} <= set(next(iter(grid.values()))):
            bound = geometric_mean(cells["nanobind"] / cells["floor"] for cells in grid.values())
            session.report.note(f"The floor, which does nothing, is {bound:.2f} times faster than nanobind.")


def _against_both(session: Session, surface: str, chosen: list[rows.Row]) -> None:
    if grid := session.time(surface, surface, ["typereg", "cython", "nanobind"], chosen):
        session.report.targets([_faster(grid, "cython", 1.0), _faster(grid, "nanobind", 1.0), _worst_row(grid)])


def wide(session: Session) -> None:
    _against_both(session, "wide", rows.WIDE)


def classes(session: Session) -> None:
    _against_both(session, "classes", rows.CLASSES)


def binding(session: Session) -> None:
    peers = ["typereg", "cython", "nanobind", "cffi"]
    if grid := session.time("binding", "binding", peers, [*rows.HANDLE_CALLS, *rows.CALLBACKS]):

        def faster(row: rows.Row, peer: str, goal: float) -> Target:
            what = f"Times faster than {title(peer)}, {row.name}"
            return Target(what, lambda: grid[row.name][peer] / grid[row.name]["typereg"], at_least=goal)

        goals = {"cython": 1.0, "nanobind": 1.0, "cffi": 5.0}
        targets = [faster(row, "cffi", 3.0) for row in rows.HANDLE_CALLS]
        session.report.targets([*targets, *(faster(row, *goal) for row in rows.CALLBACKS for goal in goals.items())])
    _queries(session)


def _queries(session: Session) -> None:
    # A process loads one libsqlite3.so.0. This makes it the one that Python was built for, which lite.c then shares.
    if "sqlite3" in session.peers:
        import_module("sqlite3")
    peers = ["typereg", "sqlite3", "apsw"]
    if grid := session.time("queries", "lite", peers, rows.QUERIES):
        session.report.targets([_worst_row(grid)])
        versions = [
            f"{next(module.Connection(':memory:').execute('select sqlite_version()'))[0]} in {peer}"
            for peer, module in session.load("lite", peers).items()
        ]
        session.report.note(f"SQLite is {', '.join(versions)}.")


def mixins(session: Session) -> None:
    if not (grid := session.time("mixins", "wide", ["typereg"], rows.MIXINS)):
        return

    def ratio(mixin: rows.Row, plain: rows.Row) -> Target:
        what = f"Time of {mixin.name} / {plain.name}"
        return Target(what, lambda: grid[mixin.name]["typereg"] / grid[plain.name]["typereg"], at_most=1.2)

    plain, mixin, second, plain_subclass, mixin_subclass = rows.MIXINS
    session.report.targets([ratio(mixin, plain), ratio(second, plain), ratio(mixin_subclass, plain_subclass)])


def links(session: Session) -> None:
    # The last two rows call back into the library, which is where the ways of linking differ.
    chosen = [*rows.CALLS, *(row for row in rows.WIDE if row.name in ("raising: from C", "callback: a builtin"))]
    session.time("links", "wide", ["typereg", "typereg-shared", "typereg-static"], chosen)


def threads(session: Session) -> None:
    if not FREE_THREADED:
        session.report.note(f"SKIPPED: the section on threads needs a free-threaded build, and this is {VERSION}.")
        return
    chosen = session.chosen(rows.CALLS)
    if not chosen or not (modules := session.load("calls", ["typereg", "cython", "nanobind", "python"])):
        return
    if vars(sys)["_is_gil_enabled"]():
        raise SystemExit("a module has turned the GIL on")
    grid = timing.thread_speedups(chosen, modules, max(3, session.rounds // 10))
    session.report.heading(f"Threads, CPython {VERSION}, {len(os.sched_getaffinity(0))} cores")
    session.report.grid("Two threads over one", grid)
    worst = Target("Two threads over one, worst row", lambda: min(c["typereg"] for c in grid.values()), at_least=1.8)
    session.report.targets([worst])
    if any(cells["python"] < 1.8 for cells in grid.values() if "python" in cells):
        session.report.note("Pure Python falls short on some rows too. Unless two cores were idle, run this again.")
