"""valgrind and the sanitizers report nothing on any example, and do report a planted defect."""

import subprocess
import sys

import pytest
from workloads import HERE, SOURCES, binary

SANITIZE = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
USE_AFTER_FREE = "import defects; defects.remember(defects.Cell(1)); defects.recall()"


@pytest.fixture
def checked(build, run, tool, tmp_path):
    """Run Python under a checker, with every module built for it."""

    def checked(checker, *arguments):
        if checker == "valgrind":
            flags, prefix = (
                [],
                [tool("valgrind"), "--quiet", "--error-exitcode=1", f"--suppressions={HERE}/valgrind.supp"],
            )
        else:
            runtime = run("cc", "-print-file-name=libasan.so").strip()
            flags, prefix = SANITIZE, ["env", f"LD_PRELOAD={runtime}", "ASAN_OPTIONS=detect_leaks=0"]
        for name in SOURCES:
            binary(build, name, flags)
        build.compile("defects", HERE / "defects.c", flags=flags)
        environment = build.environment() | {"PYTHONMALLOC": "malloc"}
        command = [*prefix, sys.executable, *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=900)

    return checked


@pytest.mark.parametrize("checker", ["valgrind", "sanitizers"])
def test_nothing_is_reported(checked, checker):
    result = checked(checker, HERE / "workloads.py")
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    assert int(result.stdout) > 500


@pytest.mark.parametrize(
    ("checker", "code", "report"),
    [
        ("valgrind", USE_AFTER_FREE, "free'd"),
        ("sanitizers", USE_AFTER_FREE, "heap-use-after-free"),
        ("sanitizers", "import defects; defects.successor(2**63 - 1)", "signed integer overflow"),
    ],
)
def test_a_planted_defect_is_reported(checked, checker, code, report):
    result = checked(checker, "-c", code)
    assert result.returncode != 0
    assert report in result.stderr
