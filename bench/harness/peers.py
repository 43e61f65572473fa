"""How each peer turns its source into a module."""

import importlib.util
import re
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from . import ROOT, SURFACES
from .cache import Cache, Command, digest_files

FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
COMMON = ["-fPIC", "-fvisibility=hidden", "-DNDEBUG", f"-I{sysconfig.get_path('include')}"]
SHARED = ["-shared", "-s", "-Wl,--gc-sections"]

# Each peer's library, and the extension of its source. A dash starts the name of a variant.
SUFFIXES = {
    "typereg": ".c",
    "typereg-shared": ".c",
    "typereg-static": ".c",
    "cython": ".pyx",
    "cython-builtin": ".pyx",
    "nanobind": ".cpp",
    "pyo3": "",
    "pybind11": ".cpp",
    "tutorial": ".c",
    "floor": ".c",
    "msgspec": ".py",
    "python": ".py",
    "cffi": ".cdef",
    "sqlite3": ".py",
    "apsw": ".py",
}

# The source has includes, a blank line, and then the declarations.
CFFI = """import cffi, sys
includes, _, declarations = open(sys.argv[2]).read().partition("\\n\\n")
ffi = cffi.FFI()
ffi.cdef(declarations)
ffi.set_source(sys.argv[1], includes)
ffi.emit_c_code("module.c")"""


@dataclass
class Module:
    name: str
    path: Path
    seconds: float
    imports: "Module | None" = None

    def load(self) -> ModuleType:
        if self.imports:
            self.imports.load()
        spec = importlib.util.spec_from_file_location(self.name, self.path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[self.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def build_surface(cache: Cache, peer: str, surface: str) -> Module:
    """Build surfaces/LIBRARY_SURFACE with this peer. typereg's may be examples-c/SURFACE.c instead."""
    path = SURFACES / f"{peer.partition('-')[0]}_{surface}{SUFFIXES[peer]}"
    if peer == "typereg" and not path.exists():
        path = ROOT / "examples-c" / f"{surface}.c"
    if peer == "cffi":
        return Module(path.stem, path.with_suffix(".py"), 0, build(cache, peer, path.stem, _with_includes(path)))
    if path.suffix == ".py":
        return Module(path.stem, path, 0)
    if path.is_dir():
        return build(cache, peer, path.name, {file.name: file.read_text("utf-8") for file in sorted(path.glob("*.*"))})
    return build(cache, peer, path.stem, _with_includes(path))


def _with_includes(path: Path) -> dict[str, str]:
    files = {path.name: path.read_text("utf-8")}
    for name in re.findall(r'(?m)^(?:#?include|cdef extern from) "([^<"]+)"', files[path.name]):
        files |= _with_includes(path.with_name(name))
    return files


def build(cache: Cache, peer: str, name: str, files: dict[str, str], optimise: str = "-O3") -> Module:
    """Build the module `name` from `files`, one of which is named after it."""
    library, _, variant = peer.partition("-")
    source, key = name + SUFFIXES[peer], None
    if peer == "cython-builtin":
        name += "_builtin"
    elif peer == "cffi":
        name = f"_{name}"
    output = f"{name}.so"
    flags = [optimise, *COMMON, *SHARED, "-o", output]
    commands: Sequence[Command]
    if library == "typereg":
        paths = import_module("typereg.paths")
        link = variant or "portable"
        # An example names its libraries in its opening comment.
        libraries = re.findall(r"(?<!\S)-l\w+", files[source].partition("*/")[0])
        commands = [["cc", *flags, f"-I{paths.INCLUDE}", source, *libraries, *paths.link_flags(link)]]
        linked = {"portable": "libtypereg_loader.a", "shared": paths.SHARED.name, "static": "libtypereg.a"}[link]
        key = digest_files([*paths.INCLUDE.iterdir(), paths.LIB / linked])
    elif library == "cython":
        options = ["-X", "binding=False"] if variant else []
        translate = [sys.executable, "-m", "cython", *options, "--module-name", name, source, "-o", "module.c"]
        commands = [translate, ["cc", *flags, "module.c"]]
    elif library == "nanobind":
        commands = [["c++", *flags, f"-DNB_DOMAIN={name}", source, *_nanobind(cache)]]
    elif library == "cffi":
        commands = [[sys.executable, "-c", CFFI, name, source], ["cc", *flags, "module.c"]]
    elif library == "pybind11":
        commands = [["c++", "-std=c++17", "-flto", *flags, f"-I{import_module('pybind11').get_include()}", source]]
    elif library == "pyo3":
        # PyO3's guide recommends these two for speed.
        rustflags = "--cfg pyo3_disable_reference_pool --cfg pyo3_leak_on_drop_without_reference_pool"
        target = cache.folder / "cargo"
        settings = [f"PYO3_PYTHON={sys.executable}", f"RUSTFLAGS={rustflags}", f"CARGO_TARGET_DIR={target}"]
        commands = [
            ["env", *settings, "cargo", "build", "--release", "-j1"],
            ["cp", target / "release" / f"lib{output}", output],
        ]
    else:
        commands = [["cc", *flags, source]]
    built = cache.build(f"{name}-{variant}" if library == "typereg" and variant else name, files, commands, key)
    return Module(name, built.folder / output, built.seconds)


def _nanobind(cache: Cache) -> list[str]:
    """Build nanobind's own library with the flags of its CMake build, and return the flags that use it."""
    home = Path(import_module("nanobind").include_dir()).parent
    flags = ["-std=c++17", "-fno-stack-protector", "-ffunction-sections", "-fdata-sections", "-DNB_COMPACT_ASSERTIONS"]
    flags += [f"-I{home / 'include'}", f"-I{home / 'ext/robin_map/include'}"]
    flags += ["-DNB_FREE_THREADED"] if FREE_THREADED else []
    own = ["-O3", "-DNB_BUILD", "-fno-strict-aliasing"]
    own += ["-mtls-dialect=gnu2"] if sysconfig.get_platform().endswith("x86_64") else []
    command = ["c++", *COMMON, *flags, *own, "-c", str(home / "src/nb_combined.cpp"), "-o", "nanobind.o"]
    return [*flags, str(cache.build("nanobind", {}, [command]).folder / "nanobind.o")]
