"""The flags and paths that `python -m typereg` prints, and what `new` writes and refuses."""

import re
import shlex
import shutil
import sys
from importlib import metadata
from pathlib import Path

import pytest

from conftest import ROOT
from typereg import paths


@pytest.fixture
def typereg(command, tmp_path):
    return lambda *arguments, **options: command(*arguments, cwd=tmp_path, **options)


def test_each_printed_path_holds_what_it_should(typereg):
    include, pkgconfig, cmake, library = typereg(
        "--includedir", "--pkgconfigdir", "--cmakedir", "--library"
    ).stdout.splitlines()
    for path in (f"{include}/typereg.h", f"{pkgconfig}/typereg.pc", f"{cmake}/typereg-config.cmake", library):
        assert Path(path).is_file()


def test_a_path_with_spaces_is_quoted_when_no_relative_path_avoids_them(run, tmp_path):
    site = tmp_path / "it's $here"
    shutil.copytree(paths.PACKAGE, site / "typereg", ignore=shutil.ignore_patterns("lib", "samples"))
    flags = run(sys.executable, "-m", "typereg", "--cflags", "--libs", cwd=tmp_path, env={"PYTHONPATH": site})
    assert {f"-I{site}/typereg/include", f"-L{site}/typereg/lib"} <= set(shlex.split(flags))


def test_new_names_the_module_after_the_folder(typereg, tmp_path):
    typereg("new", "some where/word-count")
    project = tmp_path / "some where/word-count"
    assert "TR_MODULE(word_count," in (project / "word_count.c").read_text()
    assert (project / "tests/test_word_count.py").exists()
    assert not [path for path in project.rglob("*") if path.is_file() and "tally" in path.read_text()]


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("café", "use ASCII letters"),
        ("3d", "start with a letter"),
        ('a");system("b', "use ASCII letters"),
        ("class", "would not reach your module"),
        ("json", "would not reach your module"),
        ("typereg", "would not reach your module"),
    ],
)
def test_new_refuses_a_name_that_cannot_work(typereg, tmp_path, name, reason):
    result = typereg("new", name, check=False)
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert reason in result.stderr


@pytest.mark.parametrize(("existing", "reason"), [("mine/mine.c", "is not empty"), ("mine", "cannot write mine")])
def test_new_overwrites_nothing(typereg, tmp_path, existing, reason):
    (tmp_path / existing).parent.mkdir(exist_ok=True)
    (tmp_path / existing).write_text("precious")
    assert reason in typereg("new", "mine", check=False).stderr
    assert (tmp_path / existing).read_text() == "precious"


def test_the_samples_ask_for_this_version():
    text = "".join(path.read_text() for path in ROOT.glob("samples/*/pyproject.toml"))
    assert set(re.findall(r'"typereg[=>]=(.*?)"', text)) == {metadata.version("typereg")}
