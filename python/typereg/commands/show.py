"""Show the signatures, members, resolution order and slots of a module or a class."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="MODULE[.Type]", help="a module, or a class or function in one")
    parser.add_argument("--all-slots", action="store_true", help="also list the slots that are just as in object")


def run(arguments: argparse.Namespace) -> None:
    from .. import _registered, _show

    text = _show.view(arguments.name, _registered.load(arguments.name), arguments.all_slots)
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
