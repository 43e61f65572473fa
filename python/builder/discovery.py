"""Writes the pkg-config and CMake files. Both find everything relative to themselves."""

import re
from pathlib import Path
from typing import get_args

from typereg import paths

from . import NATIVE, VERSION


def write(lib: Path) -> None:
    cmake = {"SHARED_NAME": paths.SHARED_NAME, "SUFFIX": paths.SUFFIX}
    for link in get_args(paths.Link):
        flags = paths.link_flags(link, "${libdir}")
        # The plain name is what a system's packages expect, and they want no run path.
        name = "typereg" if link == "shared" else f"typereg-{link}"
        _write(lib / "pkgconfig" / f"{name}.pc", _pkg_config(name, link, [f for f in flags if "-rpath" not in f]))
        cmake[link.upper()] = " ".join(f for f in flags if "${libdir}" not in f and not re.match("-l.*typereg", f))
    config = re.sub(r"@(\w+)@", lambda name: cmake[name[1]], (NATIVE / "typereg-config.cmake").read_text("utf-8"))
    _write(lib / "cmake" / "typereg" / "typereg-config.cmake", config)
    _write(lib / "cmake" / "typereg" / "typereg-config-version.cmake", CMAKE_VERSION)


CMAKE_VERSION = f"""\
# A release serves every earlier one.
set(PACKAGE_VERSION {VERSION})
if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""


def _pkg_config(name: str, link: str, flags: list[str]) -> str:
    return f"""\
prefix=${{pcfiledir}}/../..
includedir=${{prefix}}/include
libdir=${{prefix}}/lib

Name: {name}
Description: CPython types and functions by registration ({link} link)
Version: {VERSION}
Cflags: -I${{includedir}}
Libs: {" ".join(flags)}
"""


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
