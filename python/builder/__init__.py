"""Builds the package `typereg` from a checkout or an sdist. It is not installed."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
NATIVE = ROOT / "python" / "native"
CC = shlex.split(os.environ.get("CC", "cc"))
VERSION: str = re.findall(r'(?m)^version = "(.+)"', (ROOT / "Cargo.toml").read_text("utf-8"))[0]


def run(*command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> None:
    """Run a tool, and stop without a traceback if it is missing or fails."""
    try:
        subprocess.run(command, cwd=cwd, env=env, check=True)
    except FileNotFoundError:
        raise SystemExit(f"building typereg needs `{command[0]}`, which is not on PATH") from None
    except subprocess.CalledProcessError:
        raise SystemExit(f"failed: {shlex.join(map(str, command))}") from None
