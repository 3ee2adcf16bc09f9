"""The fair ways of writing one table as a plain grid. Content is scored against the one that fits best."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from harness.core.table import Grid
from harness.core.truth import Cell, TrueTable
from harness.corpus.cells import grid_of, joined_header, shape_of
from harness.metrics.grits import padded
from harness.metrics.normalise import normalise

_JOINT = " / "
_BRACKETED_NUMBER = re.compile(r"[(\[][^A-Za-z]*\d[^A-Za-z]*[)\]][^\d]{0,4}")
_MAX_HEADER_ROWS = 8
_REPEATS = ((False, False), (True, False), (True, True), (False, True))
"""Whether a merged cell is repeated down, and across."""


@dataclass(frozen=True)
class Form:
    """A rectangular grid with no empty rows or columns."""

    written: list[list[str]]
    rows: list[tuple[int, ...]]
    """For each row, the rows of the original that it was made from."""
    cols: list[int]
    header_rows: int

    @cached_property
    def grid(self) -> list[list[str]]:
        return [[normalise(text) for text in row] for row in self.written]

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.cols)

    def head(self, rows: int) -> "Form":
        return replace(self, written=self.written[:rows], rows=self.rows[:rows])


def _form(grid: Grid, sources: Sequence[tuple[int, ...]], header_rows: int) -> Form:
    full = padded(grid)
    filled = [[bool(normalise(text)) for text in row] for row in full]
    rows = [index for index, row in enumerate(filled) if any(row)]
    cols = [index for index, column in enumerate(zip(*filled, strict=True)) if any(column)]
    written = [[full[row][col] for col in cols] for row in rows]
    return Form(written, [sources[row] for row in rows], cols, sum(row < header_rows for row in rows))


def _holds_errors(above: Sequence[str], row: Sequence[str]) -> bool:
    """Whether `row` is only the bracketed standard errors of the numbers above it."""
    pairs = list(zip(above, row, strict=True))
    values = [(upper, text) for upper, text in pairs[row[0] == above[0] :] if text]
    return bool(values) and all(
        _BRACKETED_NUMBER.fullmatch(text) and re.search(r"\d", upper) for upper, text in values
    )


def _errors_folded(form: Form) -> Form:
    written: list[list[str]] = []
    rows: list[tuple[int, ...]] = []
    for index, row in enumerate(form.written):
        if index > form.header_rows and _holds_errors(form.grid[index - 1], form.grid[index]):
            repeated_label = form.grid[index][0] == form.grid[index - 1][0]
            below = ["" if repeated_label else row[0], *row[1:]]
            written[-1] = [f"{a}\n{b}".strip() for a, b in zip(written[-1], below, strict=True)]
            rows[-1] += form.rows[index]
        else:
            written.append(row)
            rows.append(form.rows[index])
    return replace(form, written=written, rows=rows) if len(rows) < len(form.rows) else form


def _distinct(forms: Sequence[Form]) -> list[Form]:
    seen: dict[tuple[tuple[str, ...], ...], Form] = {}
    for form in (variant for plain in forms for variant in (plain, _errors_folded(plain))):
        seen.setdefault(tuple(map(tuple, form.grid)), form)
    return [form for form in seen.values() if form.size]


def predicted_forms(grid: Grid, header_rows: int) -> list[Form]:
    """Empty if the grid holds no text."""
    return _distinct([_form(grid, [(row,) for row in range(len(grid))], header_rows)])


def spanned_header_rows(cells: Sequence[Cell]) -> int:
    """How deep merged cells show the header to be, since formats often mark too few rows or none."""
    height, width = shape_of(cells)
    depth = 1
    for cell in sorted(cells, key=lambda cell: cell.row):
        if cell.row < depth:
            heads_columns = bool(cell.text) and 1 < cell.colspan < width
            depth = max(depth, cell.row + cell.rowspan + heads_columns)
    return min(depth, height, _MAX_HEADER_ROWS)


def _stacked(header: Sequence[str]) -> list[Cell]:
    """A header joined with slashes, taken apart again."""
    paths = [text.split(_JOINT, _MAX_HEADER_ROWS - 1) for text in header]
    depth = max(map(len, paths))
    cells: list[Cell] = []
    for level in range(depth):
        for col, path in enumerate(paths):
            is_parent = level < len(path) - 1
            if is_parent and col and paths[col - 1][:-1][: level + 1] == path[: level + 1]:
                cells[-1] = replace(cells[-1], colspan=cells[-1].colspan + 1)
            elif level < len(path):
                cells.append(Cell(level, col, path[level], 1 if is_parent else depth - level))
    return cells


def _headers(cells: Sequence[Cell], depth: int, marked: int) -> Iterator[tuple[list[list[str]], int]]:
    """Each way of writing the first rows, with the number of rows that it stands for."""
    filled = grid_of(cells, down=True, across=True)
    for rows in sorted({depth, *range(2, min(marked, _MAX_HEADER_ROWS) + 1)}, reverse=True):
        for joint in (_JOINT, " "):
            yield [joined_header(filled[:rows], joint)], rows
    head = [cell for cell in cells if cell.row < max(depth, marked)]
    if len(filled[:depth]) == 1 and any(_JOINT in text for text in filled[0]):
        head, depth, marked = _stacked(filled[0]), 1, 1
        yield [joined_header(grid_of(head, down=True, across=True), " ")], 1
        rows_shown = None
    else:
        rows_shown = max(depth, marked)
    # A heading that is merged downward is also written in the lowest of its rows.
    lowered = [replace(cell, row=cell.row + cell.rowspan - 1, rowspan=1) for cell in head]
    for layout in (head, lowered) if shape_of(head)[0] <= (rows_shown or _MAX_HEADER_ROWS) else (head,):
        for down, across in _REPEATS:
            yield grid_of(layout, down=down, across=across)[:rows_shown], max(depth, marked)


def true_forms(table: TrueTable) -> list[Form]:
    """Merged cells once or repeated, headers stacked or joined, standard errors folded in or not."""
    if not table.cells:
        return []
    marked = table.header_rows or 0
    bodies = [grid_of(table.cells, down=down, across=across) for down, across in _REPEATS]
    distinct = [body for index, body in enumerate(bodies) if body not in bodies[:index]]
    own_rows = [(row,) for row in range(len(bodies[0]))]
    forms = [_form(body, own_rows, marked or 1) for body in distinct]
    made: list[tuple[list[list[str]], list[list[str]]]] = []
    for header, depth in _headers(table.cells, spanned_header_rows(table.cells), marked):
        sources = own_rows[:depth] if len(header) == depth else [tuple(range(depth))] * len(header)
        for rest in (body[depth:] for body in distinct):
            if (header, rest) not in made and [*header, *rest] not in distinct:
                made.append((header, rest))
                forms.append(_form([*header, *rest], [*sources, *own_rows[depth:]], len(header)))
    return _distinct(forms)
