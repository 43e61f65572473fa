"""Runs a build once, and keeps its folder under a digest of everything that went in."""

import fcntl
import hashlib
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


class BuildError(Exception):
    """Holds the path of the build's log."""


@dataclass
class Built:
    folder: Path
    seconds: float
    """User and system time of the commands."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    return digest(*(path.read_bytes() for path in sorted(paths) if path.is_file()))


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _run(folder: Path, files: Mapping[str, str], commands: Sequence[Command]) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file, text in files.items():
        (folder / file).write_text(text, "utf-8")
    start = _children_seconds()
    with open(folder / "build.log", "w", encoding="utf-8") as log:
        for command in commands:
            words = ["nice", "-n", "19", *map(str, command)]
            print("$", shlex.join(words), file=log, flush=True)
            if subprocess.run(words, cwd=folder, stdout=log, stderr=log).returncode:
                raise BuildError(log.name)
    return _children_seconds() - start


@dataclass
class Cache:
    folder: Path
    rebuild: bool = False
    fresh: set[Path] = field(default_factory=set)

    def build(self, name: str, files: Mapping[str, str], commands: Sequence[Command], key: object = None) -> Built:
        """Run `commands` in a folder that holds `files`. `key` stands for any other input."""
        folder = self.folder / f"{name}-{digest(files, commands, key)}"
        seconds = folder / "seconds"
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not seconds.exists() or (self.rebuild and folder not in self.fresh):
                print(f"building {name}", file=sys.stderr)
                self.fresh.add(folder)
                seconds.write_text(repr(_run(folder, files, commands)))
            return Built(folder, float(seconds.read_text()))
