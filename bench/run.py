"""Builds the same surface with typereg and its peers, times them side by side, and compares with the targets."""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from harness import BENCH, ROOT, scale, sections
from harness.cache import BuildError, Cache, digest, digest_files
from harness.peers import SUFFIXES
from harness.report import Report
from harness.session import VERSION, Session

SECTIONS = {
    "calls": sections.calls,
    "records": sections.records,
    "wide": sections.wide,
    "classes": sections.classes,
    "binding": sections.binding,
    "mixins": sections.mixins,
    "links": sections.links,
    "threads": sections.threads,
    "scale": scale.scale,
    "growth": scale.growth,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run.py", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    add("--python", default=sys.executable, help="the interpreter to measure (default: this one)")
    add("--peers", default=",".join(SUFFIXES), help="only these, with commas between (default: %(default)s)")
    add("--rows", default="", type=re.compile, metavar="REGEX", help="only the rows whose label or statement matches")
    add("--rounds", default=150, type=int, help="how many short runs to take the fastest of (default: %(default)s)")
    add("--dev", action="store_true", help="use the package that scripts/dev --release builds, not pip install")
    add("--markdown", action="store_true", help="print Markdown")
    add(
        "--charts", default=ROOT / "build" / "bench", type=Path, help="the folder for SVG charts (default: build/bench)"
    )
    cache = os.environ.get("TYPEREG_BENCH_CACHE", ROOT / "target" / "bench")
    add("--cache", default=cache, type=Path, help="for builds (default: $TYPEREG_BENCH_CACHE, or target/bench)")
    add("--rebuild", action="store_true", help="build the chosen modules again, which also times their compilers again")
    add("--build-only", action="store_true", help="time nothing")
    add("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    arguments.peers = arguments.peers.replace(",", " ").lower().split()
    for given, known in ((arguments.sections, SECTIONS), (arguments.peers, SUFFIXES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]} is not one of {', '.join(known)}")
    if arguments.rounds < 1:
        parser.error("--rounds is at least 1")
    return arguments


def ask(python: str | Path, expression: str) -> str:
    return subprocess.check_output([python, "-c", f"import sys, sysconfig; print({expression})"], text=True).strip()


def install_typereg(arguments: argparse.Namespace, cache: Cache, python: Path) -> str:
    """Return the folder that holds the package. It stays out of the environment, which checkouts can share."""
    if arguments.dev:
        command = [str(ROOT / "scripts" / "dev"), "--release", "--build-only", arguments.python]
        return ask(subprocess.check_output(command, text=True).splitlines()[-1], "sysconfig.get_path('platlib')")
    inputs = [
        *ROOT.glob("*.*"),
        *(path for name in ("abi", "include", "python", "src") for path in (ROOT / name).rglob("*")),
    ]
    key = digest_files(path for path in inputs if path.suffix != ".pyc")
    return str(
        cache.build("typereg", {}, [[python, "-m", "pip", "install", "--target", "site", ROOT]], key).folder / "site"
    )


def enter_environment(arguments: argparse.Namespace) -> None:
    """Make a virtual environment with the peers, and run this script again inside it."""
    abi, *identity = ask(arguments.python, "sysconfig.get_config_var('SOABI'), sys.base_prefix, sys.version").split()
    requirements = (BENCH / "requirements.txt").read_text("utf-8")
    cache = Cache(arguments.cache.resolve() / f"{abi}-{digest(identity, requirements)}")
    interpreter = Path(ask(arguments.python, "sys.executable")).resolve()
    python = cache.build("environment", {}, [[interpreter, "-m", "venv", "venv"]]).folder / "venv" / "bin" / "python"
    # One at a time, so that a peer with no release for this interpreter costs only its own column.
    for requirement in re.findall(r"(?m)^\w\S+", requirements):
        try:
            cache.build(requirement, {}, [[python, "-m", "pip", "install", requirement]])
        except BuildError as error:
            print(f"SKIPPED: {requirement} does not install; see {error}")
    needed = any(peer.startswith("typereg") for peer in arguments.peers)
    environment = os.environ | {"PYTHONPATH": install_typereg(arguments, cache, python) if needed else ""}
    sys.stdout.flush()
    os.execve(python, [str(python), __file__, *sys.argv[1:], "--inside", str(cache.folder)], environment)


def describe_machine() -> str:
    processor = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    compiler = subprocess.check_output(["cc", "--version"], text=True).splitlines()[0]
    machine = f"{processor[1] if processor else platform.machine()}, load {os.getloadavg()[0]:.1f}"
    return f"CPython {platform.python_version()} ({VERSION}); {compiler}; {machine}."


def main() -> None:
    arguments = parse()
    if not arguments.inside:
        enter_environment(arguments)
    report = Report(arguments.markdown)
    cache = Cache(arguments.inside, arguments.rebuild)
    session = Session(
        cache, report, arguments.peers, arguments.rows, arguments.rounds, arguments.charts, arguments.build_only
    )
    report.note(describe_machine())
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](session)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(f"{Path(str(error)).read_text('utf-8', 'replace')}\nA build failed; that is {error}.")
