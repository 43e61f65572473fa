"""The ABI guard: compares the headers and the length words with abi/record.txt, and that with each release's."""

import argparse
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from typereg.paths import LINK_NAME

from . import CC, INCLUDE, NATIVE, ROOT, VERSION, header, lengths, native, run, table

RELEASES = ROOT / "abi" / "releases"
FROZEN_EXAMPLES = ["geometry.c", "noddy.c", "diamond.c"]
PREAMBLE = "# Written by scripts/abi. It may only grow. Sizes and offsets are those of 64-bit platforms.\n"

# What each item, such as "constant TR_READONLY", is.
Facts = dict[str, str]


def read(record: str) -> Facts:
    return dict(re.findall(r"(?m)^(\w[^:\n]*): (.*)", record))


def measure(record: str) -> Facts:
    """Return the facts of the present headers, with the table laid out as `record` says."""
    facts = {}
    for position, export in enumerate(table.entries(record)):
        facts[f"entry {export.name}"] = f"{position} {export.declare('(*)', named=False)}"
    for name, definition in header.read().aliases().items():
        facts[f"type {name}"] = definition
    return _ask_compiler() | facts


def _questions() -> Iterator[tuple[str, ...]]:
    """Yield a printf format and its arguments for each fact that takes a C compiler."""
    macros = [macro for name in header.PUBLIC_HEADERS for macro in header.read(name).macros]
    for name in header.constants(macros):
        yield ("level: %lld" if name == "TR_ABI_VERSION" else f"constant {name}: %lld"), f"(long long)({name})"
    for name, fields in header.read().structs().items():
        # A struct that starts with its own size may get more fields.
        if next(iter(fields)) != "size":
            yield f"struct {name}: %zu bytes", f"sizeof({name})"
        for field, spelling in fields.items():
            yield f"field {name}.{field}: at %zu, {spelling}", f"offsetof({name}, {field})"


def _ask_compiler() -> Facts:
    includes = "".join(f"#include <{name}>\n" for name in ["Python.h", *header.PUBLIC_HEADERS])
    calls = "".join(f'printf("{text}\\n", {argument});\n' for text, argument in _questions())
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "facts.c"), Path(folder, "facts")
        source.write_text(f"{includes}int main(void) {{\n{calls}}}\n", "utf-8")
        run(*CC, "-O1", f"-I{INCLUDE}", f"-I{sysconfig.get_path('include')}", source, "-o", program)
        return read(subprocess.check_output([program], text=True))


def breaks(promised: Facts, present: Facts, promise: str) -> list[str]:
    problems = [
        f"{item} was `{fact}` in {promise}, and is {f'`{present[item]}`' if item in present else 'gone'}"
        for item, fact in promised.items()
        if item != "level" and present.get(item) != fact
    ]
    if int(present["level"]) < int(promised.get("level", 0)):
        problems.append(f"TR_ABI_VERSION is lower than in {promise}")
    return problems


def release_problems(releases: dict[str, str], present: Facts) -> Iterator[str]:
    for version, record in releases.items():
        released, name = read(record), f"release {version}"
        yield from breaks(released, present, name)
        added = [item for item in present if item not in released]
        if added and present["level"] == released["level"]:
            yield f"{name} has this ABI level but lacks {', '.join(added)}: raise TR_ABI_VERSION"


def freeze() -> None:
    """Keep all that an extension of this release is compiled from."""
    folder = RELEASES / VERSION
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    examples = [path for path in (ROOT / "examples-c").iterdir() if path.name in FROZEN_EXAMPLES]
    for path in (table.RECORD, *INCLUDE.glob("*.h"), *NATIVE.glob("loader.[ch]"), NATIVE / "table.h", *examples):
        shutil.copy(path, folder)
    sources = native.generated_sources()
    (folder / "release.h").write_text(sources.pop("release.h"), "utf-8")
    (folder / "stubs.c").write_text("".join(sources.values()), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/abi", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("check", help="fail if the ABI broke, or has grown unrecorded")
    actions.add_parser("record", help="add what is new to the record")
    actions.add_parser("release", help="record, then keep this version's headers and loader as a fixture")
    actions.add_parser("reset", help="record anew whatever no release has, after changing or removing some of it")
    parser.add_argument(
        "--library", type=Path, help="the shared library to ask for its length words; else one is built"
    )
    arguments = parser.parse_args()
    action = arguments.action

    releases = {path.parent.name: path.read_text("utf-8") for path in RELEASES.glob("*/record.txt")}
    if action == "release" and VERSION in releases:
        raise SystemExit(f"{VERSION} is released already: raise the version in Cargo.toml")
    record = table.RECORD.read_text("utf-8")
    if action == "reset":
        # The length words are older than their place in the record, so they stay even if no release has them.
        kept = "".join(line for line in record.splitlines(keepends=True) if line.startswith(lengths.PREFIX))
        record = max(releases.values(), key=len, default="") + kept

    recorded, present = read(record), measure(record)
    present.update(lengths.facts(arguments.library or native.library(release=False, features=[]) / LINK_NAME))
    problems = [*breaks(recorded, present, "the record"), *release_problems(releases, present)]
    if action == "check" and not problems:
        problems = [f"{item} is not recorded: run scripts/abi record" for item, _ in present.items() - recorded.items()]
    if problems:
        raise SystemExit("\n".join(sorted(problems)))
    if action != "check":
        lines = [f"{item}: {fact}\n" for item, fact in ({"level": ""} | recorded | present).items()]
        table.RECORD.write_text(PREAMBLE + "".join(lines), "utf-8")
    if action == "release":
        freeze()
    print(f"ABI level {present['level']}: {len(present) - 1} items hold")


if __name__ == "__main__":
    main()
