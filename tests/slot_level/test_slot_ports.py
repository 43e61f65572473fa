"""Outside extensions pass their own test suites with every type built through typereg.

Each is downloaded from PyPI and adapted in a temporary folder, by rules that know nothing of it.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

import pytest
from exports import FUNCTION_SLOTS, SLOTS

from conftest import BINARIES
from typereg import paths


class Project(NamedTuple):
    requirement: str
    source: str
    """The C file, which is built under its own name where it stands."""
    module: str
    tests: str
    types: int
    passed: int
    """The fewest tests that pass on any interpreter; the project may skip others."""


def files(names):
    return " ".join(f"tests/test_{name}.py" for name in names.split())


IMMUTABLES = f"--noconftest {files('map none_keys issue24 pattern_matching')}"
# Its conftest.py, which leaves out the files for Python 2, does not load in today's pytest.
WRAPT = "--noconftest --ignore-glob *py2.py --ignore-glob *py27.py tests"
# Its own settings need plugins.
MULTIDICT = f"-c {os.devnull} --rootdir . {files('multidict mutable_multidict pickle istr types copy abc update')}"
SLOWER = [
    Project("immutables==0.21", "immutables/_map.c", "immutables._map", IMMUTABLES, 11, 158),
    Project("wrapt==1.17.3", "src/wrapt/_wrappers.c", "wrapt._wrappers", WRAPT, 6, 400),
    Project("multidict==6.6.4", "multidict/_multidict.c", "multidict._multidict", MULTIDICT, 11, 1100),
]
PROJECTS = [
    Project("lru-dict==1.4.1", "src/lru/_lru.c", "lru._lru", "test/test_lru.py", 2, 26),
    *(pytest.param(project, marks=pytest.mark.once) for project in SLOWER),
]

SUITES = {"nb": "number", "sq": "sequence", "mp": "mapping", "am": "async", "bf": "buffer"}
DEFINITION = re.compile(r"(?ms)^(static\s+)?PyTypeObject\s+(\w+)\s*=\s*\{.*?^\};")


def prelude(log):
    data = ["tp_doc", "tp_methods", "tp_members", "tp_getset"]
    numbers = ["tp_flags", "tp_itemsize", "tp_weaklistoffset", "tp_dictoffset", "tp_vectorcall_offset"]
    holders = {"tp": "old"} | {prefix: f"old->tp_as_{suite}" for prefix, suite in SUITES.items()}
    in_structs = " ".join(f"SLOT(PY_{it.upper()}, {holders[it[:2]]}, {it})" for it in FUNCTION_SLOTS + data + numbers)
    since_314 = () if sys.version_info >= (3, 14) else ("tp_vectorcall", "tp_token")
    in_specs = [slot for slot in SLOTS if slot not in (*numbers, "tp_module", "tp_metaclass", *since_314)]
    return f"""
        #define PY_SSIZE_T_CLEAN
        #define PORT_LOG "{log}"
        #define STRUCT_SLOTS {in_structs}
        #define SPEC_SLOTS {" ".join(f"SLOT(PY_{slot.upper()}, Py_{slot})" for slot in in_specs)}
        #include "{Path(__file__).with_name("port.h")}"
    """


def adapt(text, names):
    """Keep each static struct only as a description, and have every use of it go through a pointer."""
    if not names:
        return text
    name = f"({'|'.join(names)})"
    text = re.sub(rf"\b{name}\b", r"(*\1)", text)
    text = re.sub(rf"PyType_Ready\s*\(\s*&\s*\(\*{name}\)", r"PyType_Ready(&\1", text)
    text = re.sub(rf"\bPyTypeObject\s+\(\*{name}\)\s*;", r"PyTypeObject *\1, \1_old;", text)
    text = re.sub(rf"\bPyTypeObject\s+\(\*{name}\)\s*=", r"PyTypeObject *\1, \1_old =", text)
    text = re.sub(r"(?ms)\w+_old =\s*\{.*?^\};", lambda it: re.sub(rf"\(\*{name}\)", r"\1_old", it[0]), text)
    calls = "".join(f"{it} = port_struct(&{it}_old); " for it in names)
    builder_of = "".join(f"base == &{it}_old ? {it} : " for it in names)
    for it in names:
        calls += f"if ((base = {it}_old.tp_base)) PyType_Register({it}, PY_TP_BASE, {builder_of}base); "
    return re.sub(r"(PyInit_\w+\s*\(\s*(void)?\s*\)\s*\{)", rf"\1 {{ PyTypeObject *base; {calls} }}", text)


def download(requirement, scratch):
    """Return the sdist, which is kept for the other interpreters."""
    kept = BINARIES / "sdists" / f"{requirement}.tar.gz"
    if not kept.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", scratch]
        subprocess.run([*pip, "--no-binary", requirement.partition("==")[0], requirement], check=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        partial = kept.with_suffix(f".{scratch.parent.parent.name}")
        Path(shutil.move(next(scratch.glob("*.tar.gz")), partial)).replace(kept)
    return kept


@pytest.mark.skipif(hasattr(sys, "gettotalrefcount"), reason="lru-dict fails its own tests on a debug build")
@pytest.mark.parametrize("project", PROJECTS, ids=lambda project: project.requirement)
def test_its_own_suite_passes(project, tmp_path, python):
    (tmp_path / "source").mkdir()
    sdist = download(project.requirement, tmp_path / "download")
    subprocess.run(["tar", "-xf", sdist, "-C", tmp_path / "source"], check=True)
    (root,) = (tmp_path / "source").iterdir()
    source, log = root / project.source, tmp_path / "types.log"
    sources = [path for path in source.parent.rglob("*") if path.suffix in (".c", ".h")]
    names = [found[2] for path in sources for found in DEFINITION.finditer(path.read_text("utf-8"))]
    for path in sources:
        path.write_text(adapt(path.read_text("utf-8"), names), "utf-8")
    (tmp_path / "prelude.h").write_text(prelude(log))

    includes = [f"-I{paths.INCLUDE}", f"-I{sysconfig.get_path('include')}", "-include", tmp_path / "prelude.h"]
    command = ["cc", "-shared", "-fPIC", "-w", "-DNDEBUG", *includes, source, *paths.link_flags()]
    subprocess.run([*command, "-o", source.with_suffix(".so")], check=True)

    options = {"cwd": root, "env": {"PYTHONPATH": str(source.parent.parent)}}
    python("-c", f"import {project.module}", **options)
    assert len(log.read_text().split()) == project.types
    summary = python("-m", "pytest", "-q", "-p", "no:cacheprovider", *project.tests.split(), **options).stdout
    assert int(re.findall(r"(\d+) passed", summary)[-1]) >= project.passed, summary
    print(summary.splitlines()[-1])
