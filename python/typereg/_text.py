"""Laying out the text that the commands print."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

# `repr` would follow the interpreter's version of Unicode.
_UNREADABLE = re.compile(
    "[\x00-\x1f\x7f-\xa0\xad\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufffe\uffff]"
)


def visible(text: str) -> str:
    """Escape what cannot be seen, or would act on a terminal."""
    return _UNREADABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align the cells as a terminal shows them, without the columns that are empty."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True) if width)
        yield "  ".join(cells).rstrip()


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
