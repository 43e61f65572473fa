"""Draws times as an SVG with one panel of bars for each row."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from .report import figure, title
from .timing import Grid

COLUMNS = 3
LABEL, BARS, VALUE, LINE, MARGIN = 135, 130, 55, 16, 14
# A bar this many times typereg's is cut short, so that one slow peer does not flatten the others.
CUT = 4


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name.replace("_", "-"): str(value) for name, value in attributes.items()})
    element.text = text
    return element


def _panel(panel: Element, name: str, cells: dict[str, float]) -> None:
    _add(panel, "text", name, y=LINE, font_weight="bold")
    full = min(max(cells.values()), CUT * cells.get("typereg", float("inf")))
    for line, (peer, value) in enumerate(cells.items(), 2):
        colour = "#d9480f" if peer.startswith("typereg") else "#ced4da" if peer == "floor" else "#748ba3"
        width, y = round(BARS * min(value / full, 1), 1), line * LINE
        _add(panel, "text", title(peer), x=LABEL - 6, y=y, text_anchor="end")
        _add(panel, "rect", x=LABEL, y=y - 10, width=width, height=12, fill=colour)
        if value > full:
            _add(panel, "path", d=f"M{LABEL + width - 14},{y + 3} l5,-14", stroke="white", stroke_width=3)
        _add(panel, "text", figure(value), x=LABEL + width + 4, y=y)


def draw(path: Path, heading: str, grid: Grid) -> None:
    panel_width, panel_height = LABEL + BARS + VALUE, (max(map(len, grid.values())) + 2) * LINE
    top = 2 * LINE
    width, height = COLUMNS * panel_width + 2 * MARGIN, top + -(-len(grid) // COLUMNS) * panel_height
    size = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "font-size": "11"} | size)
    _add(svg, "title", heading)
    _add(svg, "rect", width=width, height=height, fill="white")
    _add(svg, "text", heading, x=MARGIN, y=LINE + 6, font_size=14, font_weight="bold")
    for index, (name, cells) in enumerate(grid.items()):
        row, column = divmod(index, COLUMNS)
        place = f"translate({MARGIN + column * panel_width},{top + row * panel_height})"
        _panel(_add(svg, "g", transform=place), name, cells)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(svg).write(path, encoding="utf-8")
