"""A cell that is centred on several rows belongs in the first of them."""

from collections.abc import Sequence

from harness.tables.grid.cells import Cell, Row, band, filled_columns
from harness.tables.grid.wraps import Body

_MAX_OFF_CENTRE = 0.45  # in ems
_DRIFT_A_ROW = 0.06  # by which that grows with each row spanned


def raise_spanning_cells(rows: Sequence[Row], floating: Sequence[Cell], body: Body) -> tuple[list[Row], int]:
    """The rows with such cells moved up, and how many moved. `floating` cells are level with no row."""
    grid = _Grid(rows, floating, body)
    moves = {
        cell: row for column in range(len(body.extents)) for cell, row in grid.first_rows(column).items()
    }
    raised: list[Row] = [[] for _ in rows]
    for cell, index in (grid.places | moves).items():
        raised[index].append(cell)
    return [row for row in raised if row], len(moves)


class _Grid:
    def __init__(self, rows: Sequence[Row], floating: Sequence[Cell], body: Body) -> None:
        self.rows, self.floating, self.body = rows, floating, body
        self.bands = [band(row) for row in rows]
        self.places = {cell: index for index, row in enumerate(rows) for cell in row}
        for cell in floating:
            self.places[cell] = max(0, sum(box.mid_y < cell.box.mid_y for box in self.bands) - 1)

    def first_rows(self, column: int) -> dict[Cell, int]:
        """Rules or the order of drawing can prove a span; centring only if the whole column tiles."""
        cells = sorted((cell for cell in self.places if cell.column == column), key=self.places.__getitem__)
        ats = [self.places[cell] for cell in cells]
        sure: dict[Cell, int] = {}
        likely: dict[Cell, int] = {}
        top_aligned = len(cells) > 1 and ats[0] == 0 and ats[1] > 1 and cells[0] not in self.floating
        tiled, start = not top_aligned and (len(cells) > 1 or column == 0), 0
        for cell, at, stop in zip(cells, ats, [*ats[1:], len(self.rows)], strict=False):
            room = self._room(cell, range(start, stop))
            ends = [end for end in range(at, room.stop) if self._is_centred(cell, room.start, end)]
            is_heading = self.rows[at] == [cell] and not self.body.rows_are_ruled
            if room.start < at and not is_heading:
                if (drawn := self._row_drawn_in(cell, range(room.start, at))) is not None:
                    sure[cell] = drawn
                elif self._is_fenced(cell, room) and (ends or self.body.rows_are_ruled):
                    sure[cell] = room.start
                elif ends:
                    (sure if cell in self.floating else likely)[cell] = room.start
            tiled = tiled and bool(ends) and (cell is not cells[-1] or ends[-1] == room[-1])
            start = (ends[-1] if ends else at) + 1
        return sure | likely if tiled else sure

    def _room(self, cell: Cell, within: range) -> range:
        """The rows about the cell that are blank in its column, up to a rule or a section heading."""
        first = last = self.places[cell]
        while (
            first - 1 in within and self._is_blank(first - 1, cell) and not self._is_ruled_above(first, cell)
        ):
            first -= 1
        while (
            last + 1 in within and self._is_blank(last + 1, cell) and not self._is_ruled_above(last + 1, cell)
        ):
            last += 1
        return range(first, last + 1)

    def _is_blank(self, index: int, cell: Cell) -> bool:
        filled = filled_columns(self.rows[index])
        return cell.column not in filled and not (filled == {0} and len(self.body.extents) > 2)

    def _is_ruled_above(self, index: int, cell: Cell) -> bool:
        rules = self.body.ruling.between(self.bands[index - 1].mid_y, self.bands[index].mid_y)
        return any(rule.x0 <= cell.box.mid_x <= rule.x1 for rule in rules)

    def _is_fenced(self, cell: Cell, room: range) -> bool:
        inner = [index for index in (room.start, room.stop) if 0 < index < len(self.rows)]
        return bool(inner) and all(self._is_ruled_above(index, cell) for index in inner)

    def _is_centred(self, cell: Cell, first: int, last: int) -> bool:
        off = abs((self.bands[first].y0 + self.bands[last].y1) / 2 - cell.box.mid_y) / self.body.em
        return off <= _MAX_OFF_CENTRE + _DRIFT_A_ROW * (last - first)

    def _row_drawn_in(self, cell: Cell, above: range) -> int | None:
        """The row, if any, among whose cells it was drawn."""
        for index in above:
            ahead_of_next_row = any(
                other.drawn.start >= cell.drawn.stop
                for other in self.rows[index + 1]
                if other.column < cell.column
            )
            for other in self.rows[index]:
                if other.column > cell.column and other.drawn.start == cell.drawn.stop:
                    return index
                if other.column < cell.column and other.drawn.stop == cell.drawn.start and ahead_of_next_row:
                    return index
        return None
