"""What goes into the grid builder, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import Rule, Word


@dataclass(frozen=True)
class Piece:
    """All that is printed in one region of a table, caption and footnotes included: upright, in points."""

    words: Sequence[Word]
    """In the order that they were drawn, if that is known, since it tells which lines share a cell."""
    rules: Sequence[Rule] = ()


@dataclass(frozen=True)
class Strain:
    """How much had to be guessed to make a grid."""

    close_calls: int = 0
    """Pairs of lines that could as well be one cell as two."""
    straddling: int = 0
    """Cells of the body that lie across columns or rows, or share a place with another."""
    guessed_spans: int = 0
    """Headers over several columns with no rule to show which."""
    pieces: int = 0

    def __add__(self, other: "Strain") -> "Strain":
        return Strain(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Reading:
    """A table as read. With neither headers nor rows, the pieces held no table."""

    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    caption: str = ""
    footnotes: str = ""
    notes: tuple[str, ...] = ()
    strain: Strain = Strain()
    unsure: frozenset[str] = frozenset()
    """The words that were garbled, or that OCR was not sure of."""
