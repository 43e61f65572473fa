"""Compare the resolution orders of a class or of proposed bases, and explain a conflict."""

import argparse

from . import write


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
    write(f"{show(hierarchy, arguments.attribute)}\n", "utf-8" if arguments.dot else None)
    return 1 if hierarchy.conflict else 0
