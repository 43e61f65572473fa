"""Compare the resolution orders of a class or of proposed bases, and explain a conflict."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("classes", nargs="+", metavar="CLASS", help="module.Class; two or more are the bases of a proposed class")
    add("--name", help="the name of the proposed class (default: New); with it, one CLASS is a base too")
    add("-a", "--attribute", action="append", default=[], help="show which class supplies it; may be repeated")
    add("--dot", action="store_true", help="print a drawing for Graphviz instead")


def run(arguments: argparse.Namespace) -> int:
    from .. import _mro

    hierarchy = _mro.Hierarchy(_mro.find_classes(arguments.classes), arguments.name)
    show = _mro.drawing if arguments.dot else _mro.comparison
    # Graphviz reads UTF-8 whatever the locale is.
    encoding = "utf-8" if arguments.dot else sys.stdout.encoding
    sys.stdout.buffer.write(f"{show(hierarchy, arguments.attribute)}\n".encode(encoding, "backslashreplace"))
    return 1 if hierarchy.conflict else 0
