"""Each module here is a command of `python -m typereg`.

Its docstring is the command's one line of help. It defines `configure(parser)`, which adds the arguments, and
`run(arguments)`, which may return an exit status. Every run imports all of them, so `run` imports what is heavy.
"""

import pkgutil
import sys
from contextlib import redirect_stdout


class CommandError(Exception):
    """The user's mistake. It is printed without a traceback, and the exit status is 1."""


def load(name: str) -> object:
    """Import a module, or something in one."""
    try:
        # What a module prints must not end up in a stub or a drawing.
        with redirect_stdout(sys.stderr):
            return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise CommandError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def write(text: str, encoding: str | None = None) -> None:
    """Print with escapes for what the encoding, by default the terminal's, cannot hold."""
    sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
