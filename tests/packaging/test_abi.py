"""Extensions of every release still run, and the guard notices each kind of break."""

import re
import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from conftest import ROOT
from typereg import paths

RELEASES = sorted((ROOT / "abi/releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def compile_as_of(build, release, name, *flags):
    sources = [release / f"{name}.c", release / "loader.c", release / "stubs.c"]
    build.compile(name, sources, flags=flags, link=None, include=release)


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text("utf-8"), count=1)
    assert count == 1
    path.write_text(text, "utf-8")


@each_release
def test_the_typed_sample_of_a_release_runs(build, run_python, release):
    compile_as_of(build, release, "geometry")
    code = """
        import inspect, pickle
        from geometry import Pin, Vec, clamp
        v = Vec(3, y=4) + Vec(1)
        v.shrink()
        print(v, v.dot(v), pickle.loads(pickle.dumps(v)) == v, Pin("a", rank=2), clamp(300, high=7))
        print(list(inspect.signature(clamp).parameters))
        try:
            v.shrink(0)
        except ZeroDivisionError as error:
            print(error)
    """
    assert run_python(code).stdout.splitlines() == [
        "Vec(x=2.0, y=2.0) 8.0 True Pin(label='a', payload=None, rank=2) 7",
        "['value', 'low', 'high']",
        "cannot shrink by zero",
    ]


@each_release
def test_the_slot_level_sample_of_a_release_runs(build, run_python, release):
    compile_as_of(build, release, "noddy", "-DPy_LIMITED_API=0x030A0000")
    code = "from noddy import Noddy; n = Noddy('a', 'b', number=3); print(n.name(), n.number, Noddy.__doc__)"
    assert run_python(code).stdout == "a b 3 Noddy objects\n"


@pytest.mark.once
def test_an_extension_of_a_later_release_gives_both_versions(build, python, tmp_path):
    later = shutil.copytree(RELEASES[-1], tmp_path / "later")
    edit(later / "typereg_api.h", r"TR_ABI_VERSION \d+", "TR_ABI_VERSION 999")
    edit(later / "release.h", r'".*"', '"99.0"')
    compile_as_of(build, later, "geometry")
    error = python("-c", "import geometry", check=False).stderr.splitlines()[-1]
    installed = metadata.version("typereg")
    assert error.startswith(
        f"ImportError: this extension needs typereg 99.0 (ABI level 999), but {installed} (ABI level"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF file")
def test_the_library_exports_what_the_table_holds_and_nothing_else(run):
    exports = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", paths.SHARED).split()
    stubs = run("nm", "--extern-only", "--defined-only", "--format=just-symbols", paths.LIB / "libtypereg_loader.a")
    assert sorted(exports) == sorted(re.findall(r"(?m)^Tr\w+", stubs))


@pytest.mark.once
class TestGuard:
    @pytest.fixture
    def header(self, tmp_path):
        """The header in a copy of the checkout, which has just been released."""
        for folder in ("include", "python/builder", "python/native", "python/typereg", "examples-c"):
            shutil.copytree(ROOT / folder, tmp_path / folder)
        shutil.copy(ROOT / "Cargo.toml", tmp_path)
        # The real source has thousands of words to try.
        (tmp_path / "src").mkdir()
        (tmp_path / "src/any.rs").write_text('const WORDS: [&str; 4] = ["len", "nmemb", "size", "total"];')
        (tmp_path / "abi").mkdir()
        (tmp_path / "abi/record.txt").touch()
        self.root = tmp_path
        assert self.problems("reset") == self.problems("release") == ""
        return tmp_path / "include/typereg_api.h"

    def problems(self, action):
        command = [sys.executable, "-m", "builder.abi", "--library", paths.SHARED, action]
        result = subprocess.run(command, cwd=self.root / "python", capture_output=True, text=True)
        assert bool(result.returncode) == bool(result.stderr)
        return result.stderr

    @pytest.mark.parametrize(
        ("pattern", "replacement", "problem"),
        [
            (r"uint32_t TrRuntime_Version\(void\);", "", "lacks TrRuntime_Version"),
            (r"uint32_t TrRuntime_Version", "uint64_t TrRuntime_Version", "entry TrRuntime_Version was"),
            (r"(#define TR_READONLY) .*", r"\1 12345", "constant TR_READONLY was"),
            (r"(struct TrFunctionDef \{\n)", r"\1    double first;\n", "field TrFunctionDef."),
            (r"typedef void \(\*TrThunk\)", "typedef int (*TrThunk)", "type TrThunk was"),
        ],
    )
    def test_a_break_can_be_neither_checked_nor_recorded(self, header, pattern, replacement, problem):
        edit(header, pattern, replacement)
        assert problem in self.problems("check")
        assert problem in self.problems("record")
        assert problem in self.problems("reset")

    def test_the_record_cannot_be_reordered(self, header):
        edit(self.root / "abi/record.txt", r"(entry \w+): 0 (.*\n)(entry \w+): 1 (.*\n)", r"\3: 0 \4\1: 1 \2")
        assert "in release" in self.problems("check")

    def test_an_addition_needs_a_new_level_and_goes_last(self, header):
        edit(header, r"(?m)^uint32_t TrRuntime_Version", r"void TrNew(void);\n\g<0>")
        assert "raise TR_ABI_VERSION" in self.problems("record")
        edit(header, r"TR_ABI_VERSION \d+", "TR_ABI_VERSION 999")
        assert "entry TrNew is not recorded" in self.problems("check")
        assert self.problems("record") == self.problems("check") == ""
        assert re.findall(r"entry (\w+)", (self.root / "abi/record.txt").read_text())[-1] == "TrNew"

    @pytest.mark.parametrize("recorded", ["", "nmemb total "], ids=["the library adds one", "the library drops one"])
    def test_the_length_words_cannot_change_even_before_a_release(self, header, recorded):
        shutil.rmtree(self.root / "abi/releases")
        edit(self.root / "abi/record.txt", "nmemb ", recorded)
        for action in ("check", "record", "reset"):
            assert "length words after const double * was" in self.problems(action)
