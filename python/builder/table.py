"""The function table: its order, and the C that both of its ends are generated as."""

import re

from . import ROOT, VERSION, header
from .header import Export

RECORD = ROOT / "abi" / "record.txt"
SIGNED = re.compile(r"int|long|int\d+_t|intptr_t|ptrdiff_t")


def entries(record: str) -> list[Export]:
    """Return the recorded exports at their positions, then any that are not recorded yet."""
    unplaced = {export.name: export for export in header.read().exports()}
    recorded = re.findall(r"(?m)^entry (\w+)", record)
    if lost := [name for name in recorded if name not in unplaced]:
        problem = f"the header lacks {', '.join(lost)}, which abi/record.txt promises"
        raise SystemExit(f"{problem}: restore it or, if it was never published, run scripts/abi reset")
    placed = [unplaced.pop(name) for name in recorded]
    return [*placed, *unplaced.values()]


def sources(table: list[Export]) -> dict[str, str]:
    """Return the generated C by file name: release.h, and the loader's stub of each export."""
    release = f"""\
#define TR_RELEASE "{VERSION}"
#define TR_ENTRY_COUNT {len(table)}
#define TR_ENTRIES {", ".join(f"(TrEntry){export.name}" for export in table)}
"""
    return {"release.h": release} | {f"{export.name}.c": _stub(export, at) for at, export in enumerate(table)}


def _stub(export: Export, position: int) -> str:
    call = f"(({export.declare('(*)')})tr_entries[{position}])({', '.join(export.parameters)})"
    failure = "-1" if SIGNED.fullmatch(export.result) else f"({export.result}){{0}}"
    body = f"if (tr_entries) {call}" if export.result == "void" else f"return tr_entries ? {call} : {failure}"
    return f"""\
#include "loader.h"
{export.declare(export.name)} {{
    const TrEntry *tr_entries = tr_loader_get();
    {body};
}}
"""
