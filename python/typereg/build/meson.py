"""A build backend: meson-python, with typereg on pkg-config's path and the wheel tagged `py3-none-<platform>`.

meson-python has no setting for that tag.
"""

import os
import subprocess
import sys
from typing import Any

import mesonpy
from mesonpy import build_editable as build_editable
from mesonpy import build_sdist as build_sdist
from mesonpy import get_requires_for_build_editable as get_requires_for_build_editable
from mesonpy import get_requires_for_build_sdist as get_requires_for_build_sdist

from .. import paths

# A backend has a process to itself.
os.environ["PKG_CONFIG_PATH"] = os.pathsep.join(filter(None, [str(paths.PKGCONFIG), os.getenv("PKG_CONFIG_PATH")]))


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    return [*mesonpy.get_requires_for_build_wheel(config_settings), "wheel>=0.40"]


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    built = os.path.join(wheel_directory, mesonpy.build_wheel(wheel_directory, config_settings, metadata_directory))
    retag = [sys.executable, "-m", "wheel", "tags", "--remove", "--python-tag=py3", "--abi-tag=none", built]
    return subprocess.run(retag, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
