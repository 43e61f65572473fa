"""Lays out what the package holds besides its Python source."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from typereg.paths import LINK_NAME, SHARED_NAME

from . import INCLUDE, ROOT, discovery, native


def stage(package: Path, *, release: bool = True, features: Sequence[str] = ()) -> None:
    built = native.library(release, features)
    loader = native.loader()
    lib = package / "lib"
    shutil.copytree(INCLUDE, package / "include", dirs_exist_ok=True)
    lib.mkdir(exist_ok=True)
    shutil.copy(built / LINK_NAME, lib / SHARED_NAME)
    shutil.copy(built / "libtypereg.a", lib)
    shutil.copy(loader / "libtypereg_loader.a", lib)
    # A wheel cannot hold the symbolic link that -ltypereg looks for.
    if native.MACOS:
        shutil.copy(lib / SHARED_NAME, lib / LINK_NAME)
    else:
        (lib / LINK_NAME).write_text(f"INPUT({SHARED_NAME})\n")
    native.runtime(package, loader)
    discovery.write(lib)
    litter = shutil.ignore_patterns("build", "dist", "*.egg-info", "__pycache__", ".*_cache", ".venv")
    # Those that `python -m typereg new` copies.
    for project in (path.parent for path in ROOT.glob("samples/*/pyproject.toml")):
        shutil.copytree(project, package / "samples" / project.name, ignore=litter, dirs_exist_ok=True)
