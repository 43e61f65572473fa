"""Where the installed headers and libraries are, and the flags that use them."""

import sys
from pathlib import Path
from typing import Literal

Link = Literal["portable", "shared", "static"]

PACKAGE = Path(__file__).parent
INCLUDE = PACKAGE / "include"
LIB = PACKAGE / "lib"
PKGCONFIG = LIB / "pkgconfig"
CMAKE = LIB / "cmake" / "typereg"

# The ABI only grows, so the number in these names never changes.
SHARED_NAME = {"win32": "typereg.dll", "darwin": "libtypereg.1.dylib"}.get(sys.platform, "libtypereg.so.1")
SHARED = LIB / SHARED_NAME
LINK_NAME = "libtypereg.dylib" if sys.platform == "darwin" else "libtypereg.so"

# The ending of an extension's file name that every CPython imports.
SUFFIX = ".pyd" if sys.platform == "win32" else ".so"


def link_flags(link: Link = "portable", lib: str = str(LIB)) -> list[str]:
    """Return the flags that go after an extension's sources. `lib` spells the folder of the libraries."""
    flags = {
        "portable": [f"-L{lib}", "-ltypereg_loader"],
        "shared": [f"-L{lib}", "-ltypereg", f"-Wl,-rpath,{lib}"],
        "static": [
            f"-L{lib}",
            "-l:libtypereg.a",
            "-Wl,--exclude-libs,libtypereg.a,--gc-sections",
            "-pthread",
            "-ldl",
            "-lm",
        ],
    }
    if sys.platform == "darwin":
        flags["static"] = [f"-L{lib}", "-Wl,-hidden-ltypereg,-dead_strip"]
        return [*flags[link], "-Wl,-undefined,dynamic_lookup"]
    return flags[link]
