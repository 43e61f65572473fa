"""Tools for the authors of typereg extensions."""

import argparse
import importlib
import pkgutil
import sys

from . import _flags, commands


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m typereg", description=__doc__)
    _flags.configure(parser)
    parser.set_defaults(run=_flags.run)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(sys.argv[1:] or ["--help"])
    try:
        return int(arguments.run(arguments) or 0)
    except commands.CommandError as error:
        print(f"typereg: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
