"""Print the type stub (.pyi) of an extension module."""

import argparse
import sys
from types import ModuleType

from . import CommandError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("module", metavar="MODULE", help="the name under which it is imported")


def run(arguments: argparse.Namespace) -> None:
    from .. import _registered, _stubs

    module = _registered.load(arguments.module)
    if not isinstance(module, ModuleType):
        raise CommandError(f"{arguments.module} is not a module but an instance of {type(module).__name__}")
    # Type checkers read UTF-8 whatever the locale is.
    sys.stdout.buffer.write(_stubs.stub(module).encode())
