"""Links from Sphinx's pages to the C source. In `conf.py`, with the extension `sphinx.ext.linkcode`:

from typereg.sphinx import source_links

linkcode_resolve = source_links("https://example.org/project/blob/main/{path}#L{line}", root="..")

Or import `linkcode_resolve` itself, for links to the files on this machine.
"""

import inspect
import os
import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

__all__ = ["linkcode_resolve", "source_links"]


def linkcode_resolve(domain: str, info: Mapping[str, str]) -> str | None:
    """Return a `file:` URL for the source of what Sphinx is describing."""
    position = _position_of(domain, info)
    return position and f"{position[0].resolve().as_uri()}#L{position[1]}"


def source_links(url: str, root: str | os.PathLike[str]) -> Callable[[str, Mapping[str, str]], str | None]:
    """Make a `linkcode_resolve` that fills in `{path}`, counted from the folder `root`, and `{line}`."""
    if "{path}" not in url:
        raise ValueError(f"the URL {url!r} has no {{path}} to fill in")
    # Sphinx runs conf.py in its own folder, but does not stay there.
    folder = Path(root).resolve()
    if not folder.is_dir():
        raise NotADirectoryError(f"the root {str(folder)!r} is not a folder")

    def linkcode_resolve(domain: str, info: Mapping[str, str]) -> str | None:
        if not (position := _position_of(domain, info)):
            return None
        file = (folder / position[0]).resolve()
        if not (file.is_relative_to(folder) and file.is_file()):
            return None
        return url.replace("{line}", str(position[1])).replace("{path}", quote(file.relative_to(folder).as_posix()))

    return linkcode_resolve


def _position_of(domain: str, info: Mapping[str, str]) -> tuple[Path, int] | None:
    if domain != "py" or not info["module"]:
        return None
    try:
        return _position(pkgutil.resolve_name(f"{info['module']}:{info['fullname']}"))
    except (ImportError, AttributeError, ValueError):  # A page can describe what does not exist.
        return None


def _position(described: object) -> tuple[Path, int] | None:
    """A class has no line of its own, so it goes by its constructor, or else by its first method."""
    if isinstance(described, type):
        own = vars(described)
        positions = [_position(each) for each in own.values() if not isinstance(each, type)]
        return _position(own.get("__init__")) or min(filter(None, positions), default=None)
    function = described.fget if isinstance(described, property) else getattr(described, "__func__", described)
    if not callable(function) or not inspect.isfunction(function := inspect.unwrap(function)):
        return None
    code = function.__code__
    return None if code.co_filename.startswith("<") else (Path(code.co_filename), code.co_firstlineno)
