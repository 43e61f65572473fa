"""The examples in other languages, built by the commands in the manual."""

import os
import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from conftest import ROOT

pytestmark = pytest.mark.once
SAMPLES = ROOT / "samples"


@pytest.fixture
def check(run, tmp_path):
    def check(folder, heading, program, code):
        """Run the commands under `heading`, whose first tool is `program`, and then `code`. Return what it printed."""
        commands = re.search(
            rf"(?s)## {re.escape(heading)}\n\n```sh\n(.*?)```", (ROOT / "docs/languages.md").read_text()
        )
        work = shutil.copytree(SAMPLES / folder, tmp_path / folder)
        commands = re.sub(r"(?m)^zig ", "python-zig ", commands[1])
        path = os.pathsep.join([str(Path(sys.executable).parent), str(Path(program).parent), *os.get_exec_path()])
        run("sh", "-ec", commands, cwd=work, env={"PATH": path, "CC": "cc"})
        return run(sys.executable, "-c", textwrap.dedent(code), cwd=work).splitlines()

    return check


def test_cpp(check, tool):
    code = """
        from words import Words
        words = Words()
        try:
            words.commonest()
        except RuntimeError as error:
            print(error)
        print([words.add(word) for word in "to be or not be".split()], words.commonest(), words.total)
    """
    assert check("cpp", "C++", tool("c++"), code) == ["no words yet", "[1, 1, 1, 1, 2] be 5"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_has_no_warnings(build, tool, compiler):
    words = build("words", SAMPLES / "cpp/words.cpp", compiler=tool(compiler), std="c++17")
    assert words.Words().add(word="é") == 1


def test_zig(check, tool):
    code = """
        from average import Average
        average = Average()
        print(average.add(1), average.add(value=4.0), average)
        for wrong in (float("nan"), "3"):
            try:
                average.add(wrong)
            except Exception as error:
                print(type(error).__name__, average.count)
    """
    expected = ["1.0 2.5 Average(count=2, mean=2.5)", "ValueError 2", "TypeError 2"]
    assert check("zig", "Zig", tool("python-zig"), code) == expected


def test_go(check, tool):
    code = """
        import inspect
        from pattern import Pattern
        print(Pattern("é+").count(text="été\\0éé"), inspect.signature(Pattern.count))
        try:
            Pattern("(")
        except ValueError as error:
            print(error)
    """
    expected = ["3 (self, text: str) -> int", "error parsing regexp: missing closing ): `(`"]
    assert check("go", "Go", tool("go"), code) == expected
