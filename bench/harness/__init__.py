"""Builds the same surface with typereg and its peers, times them side by side, and reports."""

from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
SURFACES = BENCH / "surfaces"
