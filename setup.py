"""Hands the compiled part of the package to python/builder."""

import shutil
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build import build
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent / "python"))

from builder import ROOT, VERSION
from builder.stage import stage


class Build(build):
    def run(self) -> None:
        # What an earlier build left there would go into the wheel.
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()


class BuildNative(build_ext):
    def run(self) -> None:
        stage(ROOT / "python" / "typereg" if self.editable_mode else Path(self.build_lib, "typereg"))


setup(
    version=VERSION,
    ext_modules=[Extension("typereg._runtime", ["python/native/runtime.c"])],
    cmdclass={"build": Build, "build_ext": BuildNative},
)
