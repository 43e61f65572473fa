"""The sections on large modules: what they cost to build, ship and import."""

import ast
import json
import os
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module

from . import BENCH, generate, varied
from .generate import Call
from .peers import SUFFIXES, Module, build
from .report import Target
from .session import VERSION, Session

# What each project's own build uses. nanobind compiles bindings for size, which is also the quickest.
OPTIMISE = {"typereg": "-O2", "cython": "-O2", "nanobind": "-Os", "floor": "-O2"}


def _module(session: Session, peer: str, count: int, optimise: str) -> Module:
    name = f"{peer}_{count}_types"
    source = generate.SOURCES[peer](name, count)
    return build(session.cache, peer, name, {name + SUFFIXES[peer]: source}, optimise)


def _varied_module(session: Session, peer: str) -> Module:
    name = f"{peer}_varied"
    return build(session.cache, peer, name, {name + SUFFIXES[peer]: varied.SOURCES[peer](name, 100)}, OPTIMISE[peer])


def _probe(module: Module, calls: Sequence[Call]) -> dict[str, float]:
    path = os.pathsep.join([str(module.path.parent), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", (BENCH / "harness" / "probe.py").read_text("utf-8"), module.name]
    environment = os.environ | {"PYTHONPATH": path}
    output = subprocess.check_output(
        command, input=json.dumps(calls), env=environment, cwd=module.path.parent, text=True
    )
    return dict(ast.literal_eval(output))


def _measure(session: Session, modules: Mapping[str, Module], calls: Sequence[Call]) -> dict[str, dict[str, float]]:
    """The least of each figure for each module, over fresh processes that take turns."""
    rounds = range(max(3, session.rounds // 5))
    runs = [{key: _probe(module, calls) for key, module in modules.items()} for _ in rounds]
    best = {key: {what: min(run[key][what] for run in runs) for what in runs[0][key]} for key in modules}
    for key, module in modules.items():
        best[key] |= {"compile": module.seconds, "size": module.path.stat().st_size / 1000}
    return best


def scale(session: Session) -> None:
    modules = session.build(list(OPTIMISE), lambda peer: _module(session, peer, 100, OPTIMISE[peer]))
    others = session.build(list(varied.SOURCES), partial(_varied_module, session))
    if not modules:
        return
    found = _measure(session, modules, generate.calls(100))
    if len({figures["sum"] for peer, figures in found.items() if peer != "floor"}) > 1:
        raise SystemExit(f"the peers disagree on the sum of all methods: {found}")
    if "typereg" in found:
        found["typereg"]["runtime size"] = import_module("typereg.paths").SHARED.stat().st_size / 1000
    if "floor" in found:
        del found["floor"]["compile"], found["floor"]["size"]
    rivals = [peer for peer in modules if peer != "floor"]
    vectors = {peer: module.Vec(1.0, 2.0) for peer, module in session.load("calls", rivals).items()}
    for peer, vector in vectors.items():
        found[peer]["instance"] = sys.getsizeof(vector)
    labels = {
        "compile": "Compile, CPU seconds",
        "size": "Stripped size, KB",
        "import": "Import, ms",
        "first calls": "Then call each method once, ms",
        "memory": "Private memory after import, KiB",
        "runtime": "Load the runtime, ms",
        "runtime size": "Size of the runtime, KB",
        "instance": "An instance with two doubles, bytes",
    }
    grid = {label: {peer: found[peer][what] for peer in found if what in found[peer]} for what, label in labels.items()}
    session.report.heading(f"Scale, CPython {VERSION}")
    session.report.grid("100 types of 10 methods", grid)
    if others:
        also = _measure(session, others, list(varied.calls(100)))
        rows = {
            labels[what]: {peer: also[peer][what] for peer in also}
            for what in ("size", "import", "first calls", "memory")
        }
        session.report.grid("100 varied types", rows)

    def ratio(what: str, peer: str, other: str) -> float:
        return found[peer][what] / found[other][what]

    bare = object.__basicsize__ + struct.calcsize("dd")
    targets = [
        Target("Compiles faster than nanobind", lambda: ratio("compile", "nanobind", "typereg"), at_least=5),
        Target("Size, over nanobind's", lambda: ratio("size", "typereg", "nanobind"), at_most=0.5),
        Target("Imports faster than Cython", lambda: ratio("import", "cython", "typereg"), at_least=2),
        Target(
            "Loading the runtime, over Cython's import",
            lambda: found["typereg"]["runtime"] / found["cython"]["import"],
            at_most=0.5,
        ),
        Target("Bytes beyond the header and the struct", lambda: found["typereg"]["instance"] - bare, at_most=0),
    ]
    session.report.targets(targets)


def growth(session: Session) -> None:
    """Only the library's work counts here, so the modules are not optimised, which would take minutes."""
    counts = {"100 types": 100, "1,000 types": 1000}
    modules = {
        label: module
        for label, count in counts.items()
        for module in session.build(["typereg"], partial(_module, session, count=count, optimise="-O0")).values()
    }
    if not modules:
        return
    found = _measure(session, modules, [])
    labels = {"import": "Import, µs", "memory": "Private memory, bytes"}
    factors = {"import": 1000, "memory": 1024}
    grid = {labels[what]: {key: found[key][what] * factors[what] / counts[key] for key in counts} for what in labels}
    session.report.heading(f"Growth, CPython {VERSION}")
    session.report.grid("For each type", grid)

    def flat(what: str) -> Target:
        small, large = grid[labels[what]].values()
        return Target(f"{what.capitalize()} for each type, at 1,000 over at 100", lambda: large / small, at_most=1.2)

    session.report.targets([flat("import"), flat("memory")])
