"""Write a project that builds one wheel for every CPython."""

import argparse
import json
import keyword
import re
import sys
from pathlib import Path

from .. import paths
from . import CommandError

SAMPLES = paths.PACKAGE / "samples"
SAMPLE_NAME = "tally"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", type=Path, help="the folder to make; its last part names the project")
    parser.add_argument("--build-system", choices=["setuptools", "cmake", "meson"], default="setuptools")


def run(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.name
    module = module_name(folder.resolve().name)
    sample = SAMPLES / arguments.build_system
    pins = {operator: json.dumps(pin, ensure_ascii=False) for operator, pin in requirements().items()}
    try:
        if folder.exists() and any(folder.iterdir()):
            raise CommandError(f"{folder} is not empty; choose another name")
        for source in sorted(sample.rglob("*")):
            if source.is_file() and source.suffix != ".pyc":
                text = source.read_text("utf-8").replace(SAMPLE_NAME, module)
                target = folder / str(source.relative_to(sample)).replace(SAMPLE_NAME, module)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(re.sub(r'"typereg([=>]=).*?"', lambda found: pins[found[1]], text), "utf-8")
    except OSError as error:
        raise CommandError(f"cannot write {folder}: {error.strerror}") from None
    print(f"Wrote the module {module} in {folder}. Its README.md says how to build and test it.")


def module_name(project: str) -> str:
    module = re.sub(r"[- ]+", "_", project.strip())
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", module):
        raise CommandError(
            f"{project!r} cannot name a project: use ASCII letters, digits, - and _, "
            "start with a letter and end with a letter or digit"
        )
    if keyword.iskeyword(module) or module in sys.stdlib_module_names or module.lower() == "typereg":
        raise CommandError(f"`import {module}` would not reach your module; choose another name")
    return module


def requirements() -> dict[str, str]:
    """Return what the project needs to build (==) and to run (>=): this typereg, and this one or a later.

    An isolated build installs typereg anew, so it is sent to the wheel or repository that this one came from.
    """
    from importlib import metadata

    installed = metadata.distribution("typereg")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    exact = f"typereg @ {origin['url']}" if origin else f"typereg=={installed.version}"
    if "vcs_info" in origin:
        exact = "typereg @ {vcs}+{url}@{commit_id}".format(url=origin["url"], **origin["vcs_info"])
    return {"==": exact, ">=": f"typereg>={installed.version}"}
