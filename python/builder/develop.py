"""The part of scripts/dev that runs in its virtual environment: install the checkout there, then run pytest."""

import argparse
import os
import py_compile
import shutil
import sys
import sysconfig
from pathlib import Path

from . import ROOT, VERSION, run
from .environment import install, when_changed
from .stage import stage


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/dev", usage="%(prog)s [options] PYTHON [pytest arguments]")
    parser.add_argument("--release", action="store_true", help="optimise the library")
    parser.add_argument("--features", default="", help="cargo features, as --features=a,b")
    parser.add_argument("--tools", action="store_true", help="also install tests/requirements-once.txt")
    parser.add_argument("--build-only", action="store_true", help="print the environment's python, and run no test")
    parser.add_argument("python", help=argparse.SUPPRESS)
    parser.add_argument("pytest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    if arguments.tools:
        install(ROOT / "tests" / "requirements-once.txt")
    header = ROOT / "include" / "typereg_api.h"
    inputs = [header, ROOT / "cbindgen.toml", *(ROOT / "src").rglob("*.rs")]
    when_changed("header", inputs, lambda: run("cbindgen", "--quiet", "--output", header))

    package = Path(sysconfig.get_path("platlib"), "typereg")
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(ROOT / "python" / "typereg", package)
    # As an installer would. Without it, loading the runtime starts Python's compiler.
    py_compile.compile(str(package / "__init__.py"))
    stage(package, release=arguments.release, features=[arguments.features])
    metadata = package.with_name("typereg.dist-info")
    metadata.mkdir(exist_ok=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: typereg\nVersion: {VERSION}\n")

    if arguments.build_only:
        print(sys.executable)
    else:
        os.environ["TYPEREG_TEST_PROFILE"] = "release" if arguments.release else "dev"
        # As in CI, so that a slot-level example does not turn the GIL on for the tests after it.
        options = ["-X", "gil=0"] if sysconfig.get_config_var("Py_GIL_DISABLED") else []
        os.execv(sys.executable, [sys.executable, *options, "-m", "pytest", *arguments.pytest])
