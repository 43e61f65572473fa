"""The portable, the shared and the static link, by compiler flags, pkg-config and CMake."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from conftest import EXAMPLES, ROOT
from typereg import paths

TALLY = ROOT / "samples/setuptools/tally.c"
LINKS = ["portable", "shared", "static"]
USE = "import sys, tally; print(tally.Counter(40).add(2), 'typereg' in sys.modules)"
elf = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files")


def exported(run, binary):
    return set(run("nm", "--dynamic", "--defined-only", "--format=just-symbols", binary).split())


def test_an_extension_of_several_files(build):
    shapes = build("shapes", sorted((EXAMPLES / "several-files").glob("*.c")))
    assert shapes.square(3).area() == 9


@pytest.mark.parametrize("link", ["portable", "shared"])
def test_only_the_portable_link_imports_the_package(build, run_python, link):
    build.compile("tally", TALLY, link=link)
    assert run_python(USE).stdout == f"42 {link == 'portable'}\n"


@pytest.mark.parametrize("order", ["tally, geometry", "geometry, tally"])
def test_shared_and_portable_extensions_have_one_runtime(build, example, run_python, order):
    build.compile("tally", TALLY, link="shared")
    example("geometry")
    run_python(f"import {order}; assert type(vars(tally.Counter)['add']) is type(vars(geometry.Vec)['dot'])")


def test_another_cpython_refuses_a_shared_extension(build):
    found = [shutil.which("python3", path=folder) for folder in os.get_exec_path()]
    asked = ["-c", "import sys; print(sys.version_info[:2])"]
    versions = {each: subprocess.run([each, *asked], capture_output=True, text=True).stdout for each in found if each}
    other = next((each for each, version in versions.items() if version not in ("", f"{sys.version_info[:2]}\n")), None)
    if other is None:
        pytest.skip("no other version of CPython is on the path")
    folder = build.compile("tally", TALLY, link="shared").parent
    result = subprocess.run([other, "-c", "import tally"], cwd=folder, capture_output=True, text=True)
    # The dynamic linker may refuse it first, for a symbol that the other version lacks.
    assert re.search("ImportError: .*(built for CPython|undefined symbol)", result.stderr)


@elf
@pytest.mark.once
def test_two_static_extensions_work_side_by_side_and_export_only_their_init(build, run, python):
    for name, source in (("tally", TALLY), ("geometry", EXAMPLES / "geometry.c")):
        assert exported(run, build.compile(name, source, link="static")) == {f"PyInit_{name}"}
    # -S leaves the package out of reach.
    assert python("-S", "-c", f"import geometry; print(geometry.clamp(300)); {USE}").stdout == "255\n42 False\n"


@elf
@pytest.mark.once
def test_an_operator_tells_its_own_types_from_those_of_another_copy_of_the_library(build, python):
    source = """
        #include <typereg.h>
        typedef struct { int64_t n; } Term;
        TR_FUNCTION(int64_t, add, const Term *self, const Term *other) { return 7 + self->n + other->n; }
        static int setup(TrModule *module) {
            TrType *type = TrType_Setup(module, "Term", TR_STRUCT(Term));
            TrType_RegisterMethod(type, "__add__", TR_DEF(add), 0, NULL);
            return TrType_Ready(&type);
        }
        TR_MODULE(terms, setup, 0)
    """
    build.compile("terms", source, link="static")
    build.compile("geometry", EXAMPLES / "geometry.c", link="static")
    code = """if True:
        import geometry, terms
        term, vec = terms.Term(), geometry.Vec(1, 2)
        for left, right in (term, term), (term, vec), (vec, term), (1, term):
            try:
                print(left + right)
            except TypeError as error:
                print(str(error).partition(":")[0])
    """
    assert python("-c", code).stdout.splitlines() == ["7", *3 * ["unsupported operand type(s) for +"]]


@elf
def test_a_portable_extension_holds_only_the_stubs_that_it_calls(build, run):
    binary = build.compile("tally", TALLY)
    assert exported(run, binary) == {"PyInit_tally"}
    symbols = run("nm", "--format=just-symbols", binary).split()
    assert "TrType_Ready" in symbols
    assert "TrRuntime_Version" not in symbols


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, python):
    """A system install, made twice as an upgrade is, and moved afterwards as a distribution's package is."""
    folder = tmp_path_factory.mktemp("system")
    for _ in range(2):
        python("-m", "typereg", "install", folder / "staged")
    return (folder / "staged").rename(folder / "usr local")


@pytest.fixture(scope="module")
def pkg_config(prefix, run, tool):
    environment = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    return lambda name: shlex.split(run(tool("pkg-config"), "--cflags", "--libs", name, env=environment))


@elf
@pytest.mark.once
def test_a_system_install_has_a_soname(prefix, run):
    assert (prefix / "lib/libtypereg.so").readlink() == Path("libtypereg.so.1")
    assert "[libtypereg.so.1]" in run("readelf", "--dynamic", prefix / "lib/libtypereg.so")


@pytest.mark.once
@pytest.mark.parametrize("name", ["typereg", "typereg-portable", "typereg-static"])
def test_pkg_config(prefix, pkg_config, run, tmp_path, name):
    run("cc", "-shared", "-fPIC", TALLY, *pkg_config(name), "-o", tmp_path / "tally.so")
    environment = {"LD_LIBRARY_PATH": prefix / "lib"} if name == "typereg" else {}
    assert run(sys.executable, "-c", USE, cwd=tmp_path, env=environment) == f"42 {'portable' in name}\n"


@pytest.mark.once
def test_cmake(prefix, run, tool, tmp_path):
    targets = "".join(
        f"""add_library({link} MODULE "{TALLY}")
        target_link_libraries({link} typereg::{link})
        set_target_properties({link} PROPERTIES OUTPUT_NAME tally PREFIX "" LIBRARY_OUTPUT_DIRECTORY {link})
        """
        for link in LINKS
    )
    head = "cmake_minimum_required(VERSION 3.18)\nproject(use C)\nfind_package(typereg 0.1 CONFIG REQUIRED)\n"
    (tmp_path / "CMakeLists.txt").write_text(head + targets, "utf-8")
    options = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}", f"-DCMAKE_PREFIX_PATH={prefix}"]
    run(tool("cmake"), *options, ".", cwd=tmp_path)
    run(tool("cmake"), "--build", tmp_path)
    for link in LINKS:
        assert run(sys.executable, "-c", USE, cwd=tmp_path / link) == f"42 {link == 'portable'}\n"


@pytest.mark.once
@pytest.mark.parametrize("link", ["shared", "static"])
def test_a_program_that_embeds_python(run, tmp_path, link):
    config = sysconfig.get_config_var
    library = next(
        filter(Path.exists, [Path(config("LIBDIR"), config("LDLIBRARY")), Path(config("LIBPL"), config("LIBRARY"))]),
        None,
    )
    if library is None:
        pytest.skip("this Python has no library to embed")
    python = [library, f"-Wl,-rpath,{library.parent}", *shlex.split(f"{config('LINKFORSHARED')} {config('LIBS')} -lm")]
    includes = [f"-I{paths.INCLUDE}", f"-I{sysconfig.get_path('include')}"]
    run(
        "cc", *includes, EXAMPLES / "embedding/main.c", TALLY, *paths.link_flags(link), *python, "-o", tmp_path / "host"
    )
    assert run(tmp_path / "host", env={"PYTHONHOME": sys.base_prefix}) == "42\n"
