"""Fixtures that compile C against the installed package, and import or run the result."""

import gc
import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

from typereg import paths

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples-c"
SUPPORT = ROOT / "tests" / "support"
BINARIES = Path(os.environ.get("TYPEREG_TEST_BINARIES", ROOT / "target" / "test-binaries"))
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
# The macros hide their warnings from authors, but not from these tests.
STRICT = ["-Wall", "-Wextra", "-Werror", "-DTR_CHECK_MACROS_"]


def pytest_configure(config):
    config.addinivalue_line("markers", "once: slow, and needs only one interpreter of the matrix")
    config.addinivalue_line("markers", "keeps_memory: makes what is never freed, so the leak check runs it once")


def fingerprint(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


class Builder:
    """Compiles extensions. Binaries are kept by content, so one that can serve every interpreter does."""

    def __init__(self):
        self.binaries = {}
        self.modules = {}
        shipped = [*sorted(paths.INCLUDE.iterdir()), paths.LIB / "libtypereg_loader.a"]
        self.common = fingerprint(*(path.read_bytes() for path in [*shipped, SUPPORT / "common.h"]))

    def __call__(self, name, source, **options):
        """Compile and import. The same binary gives the same module, and an import error propagates."""
        path = self.compile(name, source, **options)
        if path not in self.modules:
            self.modules[path] = self.load(name, path)
        sys.modules[name] = self.modules[path]
        return self.modules[path]

    def compile(self, name, source, *, flags=(), compiler="cc", std="c11", link="portable", include=paths.INCLUDE):
        """Return the path of the extension. `source` is C text, a Path, or a list of them. `link` may be None."""
        sources = source if isinstance(source, list) else [source]
        texts = [each.read_text("utf-8") if isinstance(each, Path) else each for each in sources]
        headers = [
            h.read_bytes() for each in sources if isinstance(each, Path) for h in sorted(each.parent.glob("*.h"))
        ]
        # The free-threaded build has no limited API.
        flags = [flag for flag in flags if not (FREE_THREADED and flag.startswith("-DPy_LIMITED_API"))]
        # Optimised, as users ship them. The last such option counts.
        flags = ["-O2", *flags, *os.environ.get("TYPEREG_TEST_CFLAGS", "").split()]
        located = [str(each) for each in sources if isinstance(each, Path)]
        key = fingerprint(self.common, texts, located, headers, flags, compiler, std)
        path = BINARIES / self._audience(texts, flags, link) / key / f"{name}.so"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            files = [self._as_file(each, path, index, std) for index, each in enumerate(sources)]
            includes = [f"-I{include}", f"-I{sysconfig.get_path('include')}"]
            partial = path.with_suffix(f".{os.getpid()}")
            command = [compiler, f"-std={std}", *STRICT, "-shared", "-fPIC", *includes, *files, *flags]
            libraries = paths.link_flags(link) if link else []
            result = subprocess.run([*command, *libraries, "-o", partial], capture_output=True, text=True)
            if result.returncode:
                raise self.CompileError(result.stderr)
            partial.replace(path)
        self.binaries[name] = path
        return path

    class CompileError(Exception):
        """Holds the compiler's messages."""

    @staticmethod
    def load(name, path):
        """Import the binary afresh."""
        spec = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        sys.modules[name] = module
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def environment(self):
        """Return an environment in which Python imports the latest binary of each name."""
        folders = [str(path.parent) for path in self.binaries.values()]
        return os.environ | {"PYTHONPATH": os.pathsep.join(folders)}

    @staticmethod
    def _audience(texts, flags, link):
        """Name what the binary serves: any interpreter, those with the limited API, or only this one."""
        if link in ("shared", "static"):
            return f"{link}-{fingerprint(sys.prefix, paths.SHARED.read_bytes())}"
        if not any(re.search(r"#\s*include\s*[<\"]Python\.h", text) for text in texts):
            return "any"
        limited = any(flag.startswith("-DPy_LIMITED_API") for flag in flags)
        return "abi3" if limited else f"{sysconfig.get_config_var('SOABI')}-{fingerprint(sys.version)}"

    @staticmethod
    def _as_file(source, binary, index, std):
        if isinstance(source, Path):
            return source
        file = binary.with_name(f"{binary.stem}{index or ''}{'.cpp' if '++' in std else '.c'}")
        # Another interpreter's run may be compiling the same file.
        partial = file.with_suffix(f".{os.getpid()}.text")
        partial.write_text(source, "utf-8")
        return partial.replace(file)


@pytest.fixture(scope="session")
def build():
    return Builder()


@pytest.fixture(scope="session")
def example(build):
    """Import examples-c/NAME.c. Any -lNAME or -DNAME in its opening comment is passed to the compiler."""

    def example(name, **options):
        source = EXAMPLES / f"{name}.c"
        opening = source.read_text("utf-8").partition("*/")[0]
        return build(name, source, flags=re.findall(r"(?<!\S)-[lD][\w=]+", opening), **options)

    return example


@pytest.fixture(scope="session")
def python(build):
    """Run `python ARGUMENTS` where the modules built so far are importable. With `check` it must succeed."""

    def python(*arguments, check=True, env=(), timeout=120, **options):
        environment = build.environment() | dict(env)
        command = [sys.executable, *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout, **options)
        assert not check or result.returncode == 0, f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    return python


@pytest.fixture(scope="session")
def run_python(python):
    """Run a snippet, which may be indented, as `python` does. The result has stdout, stderr and returncode."""
    return lambda code, **options: python("-c", textwrap.dedent(code), **options)


@pytest.fixture(scope="session")
def tool():
    """Find a program beside this Python or on PATH. Without it the test skips, except in CI, where it fails."""

    def tool(name):
        found = shutil.which(name, path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
        return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return tool


@pytest.fixture(scope="session")
def run():
    """Run a command that must succeed, and return what it printed."""

    def run(*command, env=(), **options):
        environment = os.environ | {name: str(value) for name, value in dict(env).items()}
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, **options)
        assert result.returncode == 0, f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
        return result.stdout

    return run


@pytest.fixture(scope="session")
def specimen(build):
    """A typed module with one of everything that a tool can meet."""
    return build("specimen", ROOT / "tests" / "introspection" / "specimen.c")


@pytest.fixture(scope="session")
def command(python):
    """Run `python -m typereg ARGUMENTS`, as `python` does."""
    return lambda *arguments, **options: python("-m", "typereg", *arguments, encoding="utf-8", **options)


@pytest.fixture
def forest(build):
    """The module that tests/binding shares, with a check that the test leaves nothing of its library alive."""
    module = build("forest", ROOT / "tests/binding/forest.c", flags=["-D_GNU_SOURCE", "-lpthread"])
    gc.collect()
    before = module.count_alive()
    module.take_freed()
    yield module
    gc.collect()
    assert module.count_alive() == before


@pytest.fixture
def freed(forest):
    """A function that gives the ids of the nodes that were freed since it was last called."""
    return lambda: [int(word) for word in forest.take_freed().split()]
