"""Compiles the library, the loader and `typereg._runtime` for the running interpreter."""

import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from typereg.paths import SHARED_NAME

from . import CC, INCLUDE, NATIVE, header, run, table
from .environment import INTERPRETER, TARGET, WORK, digest

AR = shlex.split(os.environ.get("AR", "ar"))
MACOS = sys.platform == "darwin"
RUNTIME_NAME = f"_runtime{sysconfig.get_config_var('EXT_SUFFIX')}"
C_FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Os", "-fPIC", "-fvisibility=hidden", f"-I{INCLUDE}", f"-I{NATIVE}"]


def library(release: bool, features: Sequence[str]) -> Path:
    """Build the shared and the static library, and return their folder."""
    name = f"-Wl,-install_name,@rpath/{SHARED_NAME}" if MACOS else f"-Wl,-soname,{SHARED_NAME}"
    # Cargo skips link-time optimisation when it also builds the rlib, which only Rust tests use.
    kinds = ["--lib", "--crate-type=cdylib,staticlib"]
    options = [f"--profile={'release' if release else 'dev'}", f"--features={','.join(features)}"]
    environment = os.environ | {"PYO3_PYTHON": str(INTERPRETER), "CARGO_TARGET_DIR": str(WORK)}
    # Warnings are for clippy to report.
    run("cargo", "rustc", "--quiet", *kinds, *options, "--", "-Awarnings", f"-Clink-arg={name}", env=environment)
    return WORK / ("release" if release else "debug")


def generated_sources() -> dict[str, str]:
    return table.sources(table.entries(table.RECORD.read_text("utf-8")))


def compile_loader(folder: Path, sources: dict[str, str], cc: Sequence[str] = CC, ar: Sequence[str] = AR) -> None:
    """Write `sources` into `folder`, and make libtypereg_loader.a there."""
    for name, text in sources.items():
        (folder / name).write_text(text, "utf-8")
    units = [NATIVE / "loader.c", *(Path(name) for name in sources if name.endswith(".c"))]
    # A stub ends in a jump, so no unwinder meets its frame.
    run(*cc, *C_FLAGS, "-I.", "-fno-asynchronous-unwind-tables", "-c", *units, cwd=folder)
    objects = sorted(path.name for path in folder.iterdir() if path.suffix in (".o", ".obj"))
    run(*ar, "rcs", "libtypereg_loader.a", *objects, cwd=folder)


def loader() -> Path:
    """Return a folder with the loader and release.h. They are the same for every interpreter, so are built once."""
    sources = generated_sources()
    inputs = [Path(__file__), *sorted(NATIVE.glob("*.[ch]"))]
    key = digest(repr((CC, sources, header.read().text)).encode(), *(path.read_bytes() for path in inputs))
    folder = TARGET / "loader" / key
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            compile_loader(Path(scratch), sources)
            shutil.copytree(scratch, folder, dirs_exist_ok=True)
    return folder


def runtime(package: Path, loader: Path) -> None:
    """Build `typereg._runtime` against the shared library in `package`."""
    includes = [f"-I{loader}", f"-I{sysconfig.get_path('include')}"]
    link = ["-Wl,-rpath,@loader_path/lib,-undefined,dynamic_lookup"] if MACOS else ["-Wl,-rpath,$ORIGIN/lib"]
    inputs = [NATIVE / "runtime.c", package / "lib" / SHARED_NAME]
    run(*CC, *C_FLAGS, *includes, "-shared", *inputs, *link, "-o", package / RUNTIME_NAME)
