"""The runtime of extensions built with typereg. `python -m typereg` has the tools for their authors."""

# Every extension imports this package as it loads, so it imports nothing.
