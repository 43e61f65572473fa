"""Times rows so that noise cannot favour a peer: many short runs in shuffled order, of which the fastest counts."""

import os
import random
import threading
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from types import ModuleType
from typing import TypeVar

from .rows import PRELUDE, Row

Key = TypeVar("Key")
Modules = Mapping[str, ModuleType]
Grid = dict[str, dict[str, float]]
"""Figures by row, then by peer."""

RUN_SECONDS = 0.0004
THREAD_SECONDS = 0.01
# Where a loop's code and objects happen to lie moves its time, so each cell has several.
COPIES = 3


def _namespace(module: ModuleType) -> dict[str, object]:
    names = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    exec(PRELUDE, names)
    return names


def _plain(value: object) -> object:
    """Turn a result into builtin values, which compare across peers."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    members = {name: getattr(value, name) for name in ("x", "y", "first", "last", "age") if hasattr(value, name)}
    return members or (type(value), value)


def check_agreement(rows: Sequence[Row], modules: Modules) -> None:
    for row in rows:
        results = {}
        for peer, module in modules.items():
            if peer != "floor":
                names = _namespace(module)
                exec(f"{row.setup}\n{row.statement}", names)
                results[peer] = _plain(eval(row.check or row.statement, names))
        if len(set(map(repr, results.values()))) > 1:
            raise SystemExit(f"the peers disagree on {row.name}: {results}")


def _timer(row: Row, module: ModuleType) -> timeit.Timer:
    # timeit turns the collector off, which would hide what tracked objects cost.
    return timeit.Timer(row.statement, f"import gc; gc.enable()\n{row.setup}", globals=_namespace(module))


def _loops(timer: timeit.Timer, seconds: float) -> int:
    """How many loops take about this long. Finding out also warms the loop up."""
    estimate = min(timer.timeit(20) for _ in range(10)) / 20
    return max(5, round(seconds / estimate))


def fastest(runs: Sequence[tuple[Key, Callable[[], float]]], rounds: int) -> dict[Key, float]:
    """The least result for each key, of which several runs may share one."""
    best = {key: float("inf") for key, _ in runs}
    shuffler = random.Random(0)
    for _ in range(rounds):
        for key, run in shuffler.sample(runs, len(runs)):
            best[key] = min(best[key], run())
    return best


def _nanoseconds(timer: timeit.Timer, loops: int) -> float:
    return timer.timeit(loops) / loops * 1e9


def time_rows(rows: Sequence[Row], modules: Modules, rounds: int) -> Grid:
    """Nanoseconds for each statement, the loop included."""
    check_agreement(rows, modules)
    timers = [((row, peer), _timer(row, modules[peer])) for row in rows for peer in modules for _ in range(COPIES)]
    runs = [(key, partial(_nanoseconds, timer, _loops(timer, RUN_SECONDS))) for key, timer in timers]
    best = fastest(runs, -(-rounds // COPIES))
    return {row.name: {peer: best[row, peer] for peer in modules} for row in rows}


def _in_threads(row: Row, module: ModuleType, count: int, loops: int) -> float:
    """Seconds from the first start to the last end. Each thread compiles the loop and runs the setup itself.

    Constants that another thread made would be counted atomically, and could share a cache line.
    """
    barrier = threading.Barrier(count)
    moments: list[float] = []

    def work(core: int) -> None:
        # A run is over before the scheduler would move a thread to the idle core.
        os.sched_setaffinity(0, {core})
        timer = _timer(row, module)
        timer.timeit(100)
        barrier.wait()
        moments.append(time.perf_counter())
        timer.timeit(loops)
        moments.append(time.perf_counter())

    cores = cycle(sorted(os.sched_getaffinity(0)))
    threads = [threading.Thread(target=work, args=[next(cores)]) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(moments) == 2 * count, "a thread failed"
    return max(moments) - min(moments)


def thread_speedups(rows: Sequence[Row], modules: Modules, rounds: int) -> Grid:
    """The throughput of two threads over that of one."""
    check_agreement(rows, modules)
    runs = []
    for row in rows:
        for peer, module in modules.items():
            loops = _loops(_timer(row, module), THREAD_SECONDS)
            runs += [((row, peer, count), partial(_in_threads, row, module, count, loops)) for count in (1, 2)]
    best = fastest(runs, rounds)
    return {row.name: {peer: 2 * best[row, peer, 1] / best[row, peer, 2] for peer in modules} for row in rows}
