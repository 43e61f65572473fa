"""Commands for setuptools: `setup(ext_modules=[...], cmdclass=COMMANDS)`.

They are for projects whose extensions are all at the typed level and include no Python.h.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.errors import ExecError

from .. import paths


class BuildExtensions(build_ext):
    """Links the portable loader, leaves the CPython version out of file names, and writes the stubs."""

    def get_ext_filename(self, fullname: str) -> str:
        return str(Path(*fullname.split("."))) + paths.SUFFIX

    def build_extensions(self) -> None:
        # Python.h would tie the binary to one CPython, and the wheel's tag would be false.
        kept = [folder for folder in self.compiler.include_dirs if not Path(folder, "Python.h").exists()]
        self.compiler.set_include_dirs([str(paths.INCLUDE), *kept])
        # Time stamps do not show that typereg has changed.
        self.force = True
        for extension in self.extensions:
            extension.extra_link_args = [*extension.extra_link_args, *paths.link_flags()]
        super().build_extensions()
        for extension in self.extensions:
            self.write_stubs(extension, Path(self.build_lib))

    def write_stubs(self, extension: Extension, root: Path) -> None:
        command = [sys.executable, "-B", "-X", "utf8", "-m", "typereg", "stubs", extension.name]
        stubs = subprocess.run(command, cwd=root, check=False, stdout=subprocess.PIPE)
        if stubs.returncode:
            # setuptools reports this with no traceback, which would bury the cause that the command has printed.
            raise ExecError(f"cannot write the stubs of {extension.name} (exit status {stubs.returncode})")
        *packages, module = extension.name.split(".")
        # Type checkers look for a top-level module's stubs only in a folder of this name.
        file = root.joinpath(*packages, f"{module}.pyi") if packages else root / f"{module}-stubs" / "__init__.pyi"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(stubs.stdout)
        if packages:
            (root / packages[0] / "py.typed").touch()


class PortableWheel(bdist_wheel):
    """Tags the wheel `py3-none-<platform>`."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


COMMANDS: dict[str, Any] = {"build_ext": BuildExtensions, "bdist_wheel": PortableWheel}
