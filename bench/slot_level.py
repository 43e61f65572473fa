"""Times a registered slot-level type against the static struct that it replaces. It needs the package installed."""

import argparse
import tempfile
from pathlib import Path

from harness import peers
from harness.cache import Cache
from harness.report import Report, figure
from harness.rows import Row
from harness.timing import time_rows

WAYS = ("static", "registered", "derived")
BOX = "b = Box(None, 1.5)"
DEEP = "cls = Box\nfor _ in range({}): cls = type('Sub', (cls,), {{}})"
ROWS = [
    Row("Box(None, 1.5)"),
    *(Row(statement, BOX) for statement in ("b.twice()", "b.echo(1)", "b[1]", "len(b)", "b.first", "b.x")),
    Row("b.x = 2.5", BOX, check="b.x"),
    Row("find(cls)", DEEP.format(1), "TrSlot_Find, 1 class down"),
    Row("find(cls)", DEEP.format(200), "TrSlot_Find, 200 classes down"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markdown", action="store_true", help="print Markdown")
    report = Report(parser.parse_args().markdown)
    shared = (Path(__file__).parent / "surfaces" / "slot_level.c").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        modules = {}
        for way in WAYS:
            files = {f"{way}.c": f"#define {way.upper()}\n#define NAME PyInit_{way}\n{shared}"}
            modules[way] = peers.build(Cache(Path(folder)), "typereg", way, files).load()
    rows = []
    for name, times in time_rows(ROWS, modules, 300).items():
        others = (f"{figure(times[way])} ({times[way] / times['static']:.2f}x)" for way in WAYS[1:])
        rows.append([name, figure(times["static"]), *others])
    report.table(["Nanoseconds", "Static struct", "Registered", "With derived dealloc"], rows)


if __name__ == "__main__":
    main()
