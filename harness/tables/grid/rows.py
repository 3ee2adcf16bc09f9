"""The entries of a table's body to cells, and the cells to rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.core.geometry import Box
from harness.tables.grid.columns import Entry
from harness.tables.grid.reading import Strain
from harness.tables.grid.ruling import Ruling
from harness.tables.grid.text import join_lines
from harness.tables.grid.wraps import Body

_CLOSE_CALL = 1.5  # in log-odds

# In ems.
_LEVEL = 0.45  # between baselines in one row
_MIN_ROW_STEP = 0.95
_MAX_OFF_CENTRE = 0.45


@dataclass(eq=False)
class Cell:
    entries: list[Entry]

    @property
    def column(self) -> int:
        return min(entry.first for entry in self.entries)

    @property
    def top(self) -> float:
        return self.entries[0].phrase.baseline

    @property
    def foot(self) -> float:
        return self.entries[-1].phrase.baseline

    @property
    def box(self) -> Box:
        return Box.around(entry.box for entry in self.entries)


Row = list[Cell]


def read_rows(
    lines: Sequence[Sequence[Entry]], extents: Sequence[Box], ruling: Ruling
) -> tuple[list[list[str]], Strain]:
    if not lines:
        return [], Strain()
    body = Body(lines, extents, ruling)
    cells, close_calls = _entries_to_cells(lines, body)
    rows, floating = _cells_to_rows(cells, body)
    moved = _raise_spanning_cells(rows, floating, body)
    straddling = moved + sum(
        any(e.last > e.first for e in c.entries) for row in rows if len(row) > 1 for c in row
    )
    return [_texts(row, extents, ruling.em) for row in rows if row], Strain(close_calls, straddling)


def _entries_to_cells(lines: Sequence[Sequence[Entry]], body: Body) -> tuple[list[Cell], int]:
    odds = {pair: body.odds(pair) for pair in body.pairs}
    above = {pair.lower: pair.upper for pair, value in odds.items() if value > 0}
    cells: dict[Entry, Cell] = {}
    for entry in (entry for line in lines for entry in line):
        cells[entry] = cells[above[entry]] if entry in above else Cell([])
        cells[entry].entries.append(entry)
    return list(dict.fromkeys(cells.values())), sum(abs(value) < _CLOSE_CALL for value in odds.values())


def _cells_to_rows(cells: Sequence[Cell], body: Body) -> tuple[list[Row], list[Cell]]:
    """A row lasts until one of its cells has ended. Also returned: the cells that stand between two rows."""
    rows: list[Row] = []
    for cell in sorted(cells, key=lambda cell: cell.top):
        if rows and cell.top <= min(other.foot for other in rows[-1]) + _LEVEL * body.em:
            rows[-1].append(cell)
        else:
            rows.append([cell])
    kept: list[Row] = []
    floating: list[Cell] = []
    for row, below in zip(rows, [*rows[1:], None], strict=True):
        if kept and below and _floats(row, kept[-1], below, body.em):
            floating += row
        elif kept and _is_same_row(kept[-1], row, body):
            kept[-1] += row
        else:
            kept.append(row)
    return kept, floating


def _columns(row: Row) -> set[int]:
    return {column for cell in row for entry in cell.entries for column in entry.columns}


def _floats(row: Row, above: Row, below: Row, em: float) -> bool:
    """Whether the cells are centred on a group of rows, and so happen to be level with none."""
    if not _columns(row).isdisjoint(_columns(above) | _columns(below)) or _columns(above).isdisjoint(
        _columns(below)
    ):
        return False
    step = min(cell.top for cell in below) - max(cell.foot for cell in above)
    return step < 2 * _MIN_ROW_STEP * em or (
        step < 2.6 * em
        and len(row) < min(len(above), len(below))
        and row[0].top - max(c.foot for c in above) < 1.1 * em
    )


def _is_same_row(upper: Row, lower: Row, body: Body) -> bool:
    """Whether cells that are not level still belong together, as when some are centred and some are not."""
    if not _columns(upper).isdisjoint(_columns(lower)):
        return False
    foot, top = max(cell.foot for cell in upper), min(cell.top for cell in lower)
    if body.ruling.between(min(cell.foot for cell in upper), top - body.em / 2):
        return False
    return body.rows_are_ruled or top - foot < _MIN_ROW_STEP * body.em


def _raise_spanning_cells(rows: list[Row], floating: Sequence[Cell], body: Body) -> int:
    """Move each cell that is centred on several rows to the first of them. Returns how many moved."""
    places = {cell: index for index, row in enumerate(rows) for cell in row}
    bands = [_band(row) for row in rows]
    for cell in floating:
        places[cell] = max(0, sum(band.mid_y < cell.box.mid_y for band in bands) - 1)
        rows[places[cell]].append(cell)
    moves: dict[Cell, int] = {}
    for column in range(len(body.extents)):
        cells = sorted((cell for cell in places if cell.column == column), key=places.__getitem__)
        moves |= _first_rows(cells, places, rows, bands, floating, body)
    for cell, index in moves.items():
        rows[places[cell]].remove(cell)
        rows[index].append(cell)
    return len(moves)


def _band(row: Row) -> Box:
    """The row's bounds, without the cells that may run on into the rows below."""
    shortest = min(row, key=lambda cell: len(cell.entries))
    return shortest.box


def _first_rows(
    cells: Sequence[Cell],
    places: dict[Cell, int],
    rows: Sequence[Row],
    bands: Sequence[Box],
    floating: Sequence[Cell],
    body: Body,
) -> dict[Cell, int]:
    """The first row of each cell of one column that spans rows from above where it is printed."""
    sure: dict[Cell, int] = {}
    likely: dict[Cell, int] = {}
    # A column that opens with a cell and then a blank has its cells at the top of their rows.
    tiled, start = (
        not (len(cells) > 1 and places[cells[0]] == 0 and places[cells[1]] > 1 and cells[0] not in floating),
        0,
    )
    for cell, following in pairwise([*cells, None]):
        assert cell
        at, column = places[cell], cell.column
        stop = places[following] if following else len(rows)

        def is_open(index: int) -> bool:
            row = rows[index]
            return column not in _columns(row) and not (
                len(row) == 1 and row[0].column == 0 and len(body.extents) > 2
            )

        first = last = at
        while (
            first > start and is_open(first - 1) and not _is_ruled(bands[first - 1], bands[first], cell, body)
        ):
            first -= 1
        while (
            last + 1 < stop and is_open(last + 1) and not _is_ruled(bands[last], bands[last + 1], cell, body)
        ):
            last += 1
        ends = [
            end
            for end in range(at, last + 1)
            if abs((bands[first].y0 + bands[end].y1) / 2 - cell.box.mid_y)
            <= _MAX_OFF_CENTRE * body.em * (1 + (end - first) / 8)
        ]
        drawn = _row_drawn_in(cell, rows, first, at)
        closed = last + 1 == len(rows) or _is_ruled(bands[last], bands[last + 1], cell, body)
        opened = first == 0 or _is_ruled(bands[first - 1], bands[first], cell, body)
        inner_rule = (first > 0 and opened) or (last + 1 < len(rows) and closed)
        if drawn is not None:
            sure[cell] = drawn
        elif first < at and opened and closed and inner_rule and (ends or body.rows_are_ruled):
            sure[cell] = first
        elif ends and first < at:
            (sure if cell in floating else likely)[cell] = first
        tiled = tiled and bool(ends) and (following is not None or ends[-1] == last)
        start = (ends[-1] if ends else at) + 1
    return sure | likely if tiled and (len(cells) > 1 or (cells and cells[0].column == 0)) else sure


def _is_ruled(upper: Box, lower: Box, cell: Cell, body: Body) -> bool:
    return any(rule.x0 <= cell.box.mid_x <= rule.x1 for rule in body.ruling.between(upper.mid_y, lower.mid_y))


def _row_drawn_in(cell: Cell, rows: Sequence[Row], first: int, at: int) -> int | None:
    """The row above its own, if any, among whose cells it was drawn."""
    start, end = cell.entries[0].phrase.order[0], cell.entries[-1].phrase.order[-1]
    for index in range(first, at):
        for other in rows[index]:
            if other.column > cell.column and other.entries[0].phrase.order[0] == end + 1:
                return index
            if (
                other.column < cell.column
                and other.entries[-1].phrase.order[-1] == start - 1
                and any(o.entries[0].phrase.order[0] > end for o in rows[index + 1] if o.column < cell.column)
            ):
                return index
    return None


def _texts(row: Row, extents: Sequence[Box], em: float) -> list[str]:
    lines: list[list[str]] = [[] for _ in extents]
    for cell in sorted(row, key=lambda cell: cell.top):
        column = 0 if len(row) == 1 and _is_centred_heading(cell, extents, em) else cell.column
        lines[column] += [entry.text for entry in cell.entries]
    return [join_lines(texts) for texts in lines]


def _is_centred_heading(cell: Cell, extents: Sequence[Box], em: float) -> bool:
    middle = (extents[0].x0 + extents[-1].x1) / 2
    return not cell.entries[0].phrase.is_value and abs(cell.box.mid_x - middle) <= 2 * em
