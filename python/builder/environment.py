"""Prints the python of the running interpreter's virtual environment under target/, having brought it up to date.

The scripts start here, so this needs only the standard library.
"""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path

from . import ROOT, run


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


# Virtual environments of one interpreter share its build.
INTERPRETER = Path(sys.executable).resolve()
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WORK = TARGET / f"{sysconfig.get_config_var('SOABI')}-{digest(bytes(INTERPRETER))}"
VENV = WORK / "venv"
PYTHON = VENV / "bin" / "python"


def when_changed(name: str, inputs: Iterable[Path], action: Callable[[], None]) -> None:
    """Run `action` unless it last left `inputs` as they are now."""
    paths = sorted(inputs)
    stamp = VENV / f"{name}.stamp"

    def state() -> str:
        return digest(*(path.read_bytes() for path in paths if path.exists()))

    if not stamp.exists() or stamp.read_text() != state():
        action()
        stamp.write_text(state())


def install(requirements: Path) -> None:
    pip = [str(INTERPRETER), "-m", "pip", "--python", str(PYTHON), "--disable-pip-version-check"]
    when_changed(requirements.stem, [requirements], lambda: run(*pip, "install", "-q", "-r", requirements))


def main() -> None:
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", "--without-pip", VENV)
    install(ROOT / "tests" / "requirements.txt")
    print(PYTHON)


if __name__ == "__main__":
    main()
