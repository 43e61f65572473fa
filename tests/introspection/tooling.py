"""What the tests of the tools share."""

from pathlib import Path

from conftest import EXAMPLES

SPECIMEN = Path(__file__).with_name("specimen.c")
TYPED_EXAMPLES = sorted(path.stem for path in EXAMPLES.glob("*.c") if "\nTR_MODULE(" in path.read_text("utf-8"))


def line_of(text, file=SPECIMEN):
    [number] = [number for number, line in enumerate(file.read_text("utf-8").splitlines(), 1) if text in line]
    return number
