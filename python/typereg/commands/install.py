"""Copy the headers, the libraries and the pkg-config and CMake files under a prefix such as /usr/local."""

import argparse
import shutil
from pathlib import Path

from .. import paths
from . import CommandError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prefix", metavar="PREFIX", type=Path, help="gets include/ and lib/, and can be moved later")


def run(arguments: argparse.Namespace) -> None:
    prefix: Path = arguments.prefix
    if prefix.resolve() == paths.PACKAGE.resolve():
        raise CommandError(f"{prefix} is the package itself; choose another prefix")
    try:
        for source in (*paths.INCLUDE.rglob("*"), *paths.LIB.rglob("*")):
            if source.is_file():
                _install(source, prefix / source.relative_to(paths.PACKAGE))
    except OSError as error:
        raise CommandError(f"cannot install under {prefix}: {error}") from None


def _install(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Writing into a library would crash the processes that have it loaded.
    target.unlink(missing_ok=True)
    if source.name == paths.LINK_NAME:
        target.symlink_to(paths.SHARED_NAME)
    else:
        shutil.copy(source, target)
