"""The options that print compiler flags and paths."""

import argparse
import os
import re
import shlex
import sysconfig
from pathlib import Path
from typing import get_args

from . import paths
from .commands import CommandError

PLACES = {
    "--includedir": (paths.INCLUDE, "the folder of the headers"),
    "--pkgconfigdir": (paths.PKGCONFIG, "the folder to put in PKG_CONFIG_PATH"),
    "--cmakedir": (paths.CMAKE, "the folder to put in CMake's typereg_DIR"),
    "--library": (paths.SHARED, "the path of the shared library"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cflags", action="store_true", help="print the flags that compile an extension")
    parser.add_argument("--libs", action="store_true", help="print the flags that link one; they go after the sources")
    parser.add_argument("--link", choices=get_args(paths.Link), default="portable", help="how (default: portable)")
    for option, (path, what) in PLACES.items():
        parser.add_argument(option, dest="places", action="append_const", const=path, help=f"print {what}")


def run(arguments: argparse.Namespace) -> None:
    flags = []
    if arguments.cflags:
        flags += [f"-I{_spell(folder)}" for folder in (paths.INCLUDE, Path(sysconfig.get_path("include")))]
    if arguments.libs:
        # A relative run path would be looked up from wherever the process runs.
        lib = str(paths.LIB) if arguments.link == "shared" else _spell(paths.LIB)
        flags += paths.link_flags(arguments.link, lib)
    if not flags and not arguments.places:
        raise CommandError("--link goes with --libs")
    if flags:
        print(*(flag if _is_plain(flag) else shlex.quote(flag) for flag in flags))
    for place in arguments.places or ():
        print(place)


def _is_plain(word: str) -> bool:
    return re.fullmatch(r"(?:[\w@%+=:,./-]|[^\0-\x7f])+", word) is not None


def _spell(folder: Path) -> str:
    """A shell splits `$(...)` at spaces, quoted or not, so avoid them by a relative path if that can."""
    if _is_plain(folder.as_posix()) or folder.anchor != Path.cwd().anchor:
        return folder.as_posix()
    relative = Path(os.path.relpath(folder.resolve())).as_posix()
    return f"./{relative}" if _is_plain(relative) else folder.as_posix()
