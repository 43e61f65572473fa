from setuptools import Extension, setup

from typereg.build.setuptools import COMMANDS

setup(ext_modules=[Extension("tally", ["tally.c"])], py_modules=[], cmdclass=COMMANDS)
