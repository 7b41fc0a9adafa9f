"""A page that sums the book up speaks only of the chapters that the site has."""

import re
from collections.abc import Collection
from pathlib import Path

from .chapters import Cell, tagged
from .links import LINK, locate

BLOCK = re.compile(r"(?<=\n\n)|(?<=\n)(?=- )")  # where a paragraph, table or list item starts


def of_what_is_left(cells: list[Cell], page: Path, absent: Collection[Path]) -> list[Cell]:
    """The cells, less each line that links to an absent chapter.

    A paragraph, list item or cell goes whole if that takes all its links to chapters. A cell
    takes the check below it along.
    """

    def chapters(text: str) -> set[Path]:
        targets = (link[3] or "" for link in LINK.finditer(text))
        return {locate(target, page) for target in targets if target.endswith(".ipynb")}

    def left(block: str) -> str:
        lines = block.splitlines(keepends=True)
        rest = "".join(line for line in lines if chapters(line).isdisjoint(absent))
        if chapters(rest) or not chapters(block):
            return rest
        return "\n" if block.endswith("\n\n") else ""

    kept = []
    dropped = False
    for cell in cells:
        if cell.cell_type == "markdown":
            before, cell.source = cell.source, "".join(map(left, BLOCK.split(cell.source)))
            dropped = bool(chapters(before)) and not chapters(cell.source)
        elif not tagged(cell, "check"):
            dropped = False
        if not dropped:
            kept.append(cell)
    return kept
