"""Show the signatures, members, resolution order and slots of a module or a class."""

import argparse

from . import load, write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="MODULE[.Type]", help="a module, or a class or function in one")
    parser.add_argument("--all-slots", action="store_true", help="also list the slots that are just as in object")


def run(arguments: argparse.Namespace) -> None:
    from .. import _show

    write(_show.view(arguments.name, load(arguments.name), arguments.all_slots))
