"""From an empty folder and a typereg wheel to a published extension, as a new user goes."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from conftest import BINARIES, ROOT

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def home(tmp_path_factory, run):
    """A folder with an awkward name, a wheel and a new virtual environment."""
    home = tmp_path_factory.mktemp("user") / "mes projets d été"
    run(sys.executable, "-m", "venv", home / "env")
    run(home / "env/bin/python", "-m", "pip", "wheel", "--wheel-dir", home, ROOT)
    return home


@pytest.fixture(scope="module")
def shell(home, run):
    """Run commands there with the environment active and no Rust, starting with those of the README."""
    path = [str(home / "env/bin"), *(folder for folder in os.get_exec_path() if not Path(folder, "cargo").exists())]
    # Where Rust shares a folder with the C compiler, it has to stay.
    path = path if shutil.which("cc", path=os.pathsep.join(path)) else [path[0], *os.get_exec_path()]

    def shell(commands):
        return run("sh", "-ec", commands.replace(" && ", "\n"), cwd=home, env={"PATH": os.pathsep.join(path)})

    shell(readme_block("pip install typereg-"))
    return shell


def readme_block(start):
    return re.search(f"(?s)```sh\n({re.escape(start)}.*?)```", (ROOT / "README.md").read_text("utf-8"))[1]


def test_the_readme_leads_to_documentation_and_checked_types(home, shell):
    page = re.sub("<.*?>", "", (home / "tally/build/html/index.html").read_text("utf-8"))
    assert re.search(r"add\(step: int = 1\)", page)
    assert "Add to the count" in page
    (home / "wrong.py").write_text("import tally\ntally.Counter().add('one')\n")
    assert 'incompatible type "str"; expected' in shell("! mypy wrong.py")


def test_the_readme_compiles_a_single_file(home, shell):
    (home / "single").mkdir()
    shutil.copy(home / "tally/tally.c", home / "single")
    check = "python -c 'import tally; print(tally.__file__, tally.Counter(1).add())'"
    assert shell(f"cd single\n{readme_block('cc -shared')}\n{check}") == f"{home}/single/tally.so 2\n"


@pytest.mark.parametrize("system", ["setuptools", "cmake", "meson"])
def test_a_new_project_gives_one_wheel_for_every_interpreter(home, shell, run, tool, system):
    shell(f"""
        python -m typereg new {system}/tally --build-system {system}
        cd {system}/tally
        pip wheel --no-deps --wheel-dir dist .
        pip install --force-reinstall --no-deps dist/*.whl
        pytest
        mypy --strict tests
    """)
    (wheel,) = (home / system).glob("tally/dist/*")
    assert re.fullmatch(r"tally-0\.1\.0-py3-none-(?!any)\w+\.whl", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        files = {name for name in archive.namelist() if "dist-info" not in name and not name.endswith("/")}
    assert files == {"tally.so", "tally-stubs/__init__.pyi"}

    if sys.platform == "linux":
        # CI installs what is left here on every interpreter.
        kept = BINARIES / "wheels" / system
        shutil.rmtree(kept, ignore_errors=True)
        path = os.pathsep.join([str(Path(tool("patchelf")).parent), *os.get_exec_path()])
        run(tool("auditwheel"), "repair", "--wheel-dir", kept, wheel, env={"PATH": path})
        (repaired,) = kept.iterdir()
        assert "-py3-none-manylinux" in repaired.name
        with zipfile.ZipFile(repaired) as archive:
            assert not [name for name in archive.namelist() if ".libs" in name]


def test_an_extension_inside_a_package_gets_its_stubs_beside_it(home, shell):
    shell("python -m typereg new nested/inner")
    project = home / "nested/inner"
    (project / "outer").mkdir()
    (project / "outer/__init__.py").write_text("from .inner import Counter as Counter\n")
    setup = project / "setup.py"
    setup.write_text(
        setup.read_text().replace('"inner",', '"outer.inner",').replace("py_modules=[", 'packages=["outer"')
    )
    shell("pip install ./nested/inner")
    (home / "use.py").write_text("from outer import Counter\nreveal_type(Counter().add())\n")
    assert re.search(r'Revealed type is "(builtins\.)?int"', shell("mypy use.py"))


def test_python_h_is_kept_out_of_a_wheel_for_every_interpreter(home, shell):
    shell("python -m typereg new tied")
    source = home / "tied/tied.c"
    source.write_text("#include <Python.h>\n" + source.read_text())
    assert "Python.h" in shell("! pip wheel --no-deps ./tied 2>&1")


def test_a_mistake_in_registration_is_not_buried(home, shell):
    shell("python -m typereg new mistaken")
    source = home / "mistaken/mistaken.c"
    source.write_text(source.read_text().replace("step=1", "step: str"))
    output = shell("! pip wheel --no-deps ./mistaken 2>&1")
    assert "parameter 'step'" in output
    assert "Traceback" not in output


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_our_own_wheel_needs_no_library_beyond_manylinux(home, run, tool):
    (wheel,) = home.glob("typereg-*.whl")
    assert re.search(r'platform tag: "manylinux_', " ".join(run(tool("auditwheel"), "show", wheel).split()))


@pytest.mark.parametrize("script", ["demo", "test"])
@pytest.mark.parametrize(("variable", "missing"), [("CC", "a C compiler"), ("PYTHON", "Python 3.10 or later")])
def test_the_readme_commands_name_what_is_missing(script, variable, missing):
    environment = os.environ | {variable: "no-such-program"}
    result = subprocess.run(ROOT / "scripts" / script, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"missing: {missing} (no-such-program is")
