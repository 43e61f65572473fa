"""Print the type stub (.pyi) of an extension module."""

import argparse
from types import ModuleType

from . import CommandError, load, write


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("module", metavar="MODULE", help="the name under which it is imported")


def run(arguments: argparse.Namespace) -> None:
    from .. import _stubs

    module = load(arguments.module)
    if not isinstance(module, ModuleType):
        raise CommandError(f"{arguments.module} is not a module but an instance of {type(module).__name__}")
    # Type checkers read UTF-8 whatever the locale is.
    write(_stubs.stub(module), "utf-8")
