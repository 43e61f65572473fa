"""Each module here is a command of `python -m typereg`.

Its docstring is the command's one line of help. It defines `configure(parser)`, which adds the arguments, and
`run(arguments)`, which may return an exit status. Every run imports all of them, so `run` imports what is heavy.
"""


class CommandError(Exception):
    """The user's mistake. It is printed without a traceback, and the exit status is 1."""
