"""Between plain grids and the cells of a true table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness.core.errors import InputError
from harness.core.table import Grid
from harness.core.truth import Cell, TrueTable
from harness.corpus.limits import check_shape, check_text

Span = tuple[int, int, int, int]
"""Row, column, rows spanned, columns spanned."""

_LABEL = re.compile(
    r"\W*(?:(?:supp\w*\.?|appendix|extended data)\s+)?(?i:tab(?:le|leau|elle|ella|ela|la)?)\b\.?\s*"
    r"(?P<number>(?:[A-Z]{1,2}[.-]?)?\d+(?:[.-]\d+)*[a-z]?(?![a-z])|[IVXL]+\b|[A-Z]\b)",
    re.IGNORECASE,
)


def label_number(caption: str) -> str:
    """`S1` of `Table S1. Doses`, or nothing if the text does not open with a table's label."""
    match = _LABEL.match(caption)
    return match["number"] if match else ""


def with_ids(tables: Iterable[TrueTable]) -> tuple[TrueTable, ...]:
    """Each table named by the id it has, else by its label's number, else by its position."""
    named: dict[str, TrueTable] = {}
    for position, table in enumerate(tables, 1):
        name = table.id or label_number(table.label or table.caption or "") or f"n{position}"
        while name in named:
            name += f"_n{position}"
        named[name] = replace(table, id=name)
    return tuple(named.values())


def shape_of(cells: Sequence[Cell]) -> tuple[int, int]:
    return (
        max((cell.row + cell.rowspan for cell in cells), default=0),
        max((cell.col + cell.colspan for cell in cells), default=0),
    )


def grid_of(cells: Sequence[Cell], *, down: bool = False, across: bool = False) -> list[list[str]]:
    """A merged cell's text stands in its first place, and is repeated in the directions asked for."""
    height, width = shape_of(cells)
    grid = [[""] * width for _ in range(height)]
    for cell in cells:
        for row in range(cell.row, cell.row + (cell.rowspan if down else 1)):
            for col in range(cell.col, cell.col + (cell.colspan if across else 1)):
                grid[row][col] = cell.text or grid[row][col]
    return grid


def cells_of(grid: Grid, spans: Iterable[Span], where: str) -> tuple[Cell, ...]:
    height, width = len(grid), max(map(len, grid), default=0)
    check_shape(height, width, where)
    places = {(r, c): row[c] if c < len(row) else "" for r, row in enumerate(grid) for c in range(width)}
    cells = []
    for row, col, rowspan, colspan in spans:
        name = f"{where}: the merged cell at row {row}, column {col} (from 0)"
        if row + rowspan > height or col + colspan > width:
            raise InputError(f"{name} reaches outside the table of {height} by {width}")
        covered = [places.pop((row + r, col + c), None) for r in range(rowspan) for c in range(colspan)]
        if None in covered:
            raise InputError(f"{name} overlaps another")
        if len(texts := {text for text in covered if text}) > 1:
            raise InputError(f"{name} covers cells with different text")
        cells.append(Cell(row, col, texts.pop() if texts else "", rowspan, colspan))
    cells += [Cell(row, col, text) for (row, col), text in places.items()]
    for cell in cells:
        check_text(cell.text, where)
    return tuple(sorted(cells, key=lambda cell: (cell.row, cell.col)))


def joined_header(rows: Grid, joint: str = " / ") -> list[str]:
    """Stacked header rows as one, from rows in which merged cells are repeated."""
    columns = zip(*rows, strict=True)
    return [
        joint.join(text for above, text in zip(("", *column), column, strict=False) if text and text != above)
        for column in columns
    ]
