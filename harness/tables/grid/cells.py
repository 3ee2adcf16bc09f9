"""A cell of a table's body, before it has a row."""

from dataclasses import dataclass

from harness.core.geometry import Box
from harness.tables.grid.columns import Entry


@dataclass(eq=False)
class Cell:
    entries: list[Entry]
    """Its lines, from top to bottom."""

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

    @property
    def drawn(self) -> range:
        """The places of its words in the order of drawing."""
        return range(self.entries[0].phrase.order[0], self.entries[-1].phrase.order[-1] + 1)


Row = list[Cell]


def filled_columns(row: Row) -> set[int]:
    return {column for cell in row for entry in cell.entries for column in entry.columns}


def band(row: Row) -> Box:
    """Where the row stands, by its shortest cell, since a longer one may run on into the rows below."""
    return min(row, key=lambda cell: len(cell.entries)).box
